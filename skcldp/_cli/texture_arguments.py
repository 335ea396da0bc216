"""The arguments of the commands that describe textures. It imports nothing slow, for --help."""

from collections.abc import Callable
from typing import Any

#: The module that has the function of each command
TEXTURE_MODULES = {"features": "exporting", "evaluate": "evaluating"}

RECOMMENDED = "texture_features"
#: The functions that --features can name
DESCRIPTORS = (
    *(RECOMMENDED, "pattern_histogram", "multiscale_cldp", "mrelbp"),
    *("ternary_histogram", "dct_sign_histogram", "color_histogram"),
)
# Enough to show the spread, and few enough to wait for
DEFAULT_SPLITS = 5


def add_texture_commands(commands: Any, positive: Callable[[str], int]) -> None:
    features = commands.add_parser(
        "features",
        help="write the texture features of images to CSV or NPZ",
        description="Write a row for each image in the folders and their subfolders: its path, "
        "and its features in named columns. FILE is replaced only once the new table is whole.",
    )
    features.add_argument("folders", nargs="+", metavar="FOLDER", help="a folder, or an image file")
    features.add_argument(
        "-o", "--output", required=True, metavar="FILE", help="a name that ends in .csv or .npz"
    )

    evaluate = commands.add_parser(
        "evaluate",
        help="measure texture classification accuracy",
        description="Classify images that lie in a subfolder for each class, and print the "
        "accuracy. It trains on FOLDER and tests on TEST, or on FOLDER's own train and test or "
        "val, or as the problems of an Outex suite say. Otherwise it splits each class in half "
        "at random, several times.",
    )
    evaluate.add_argument(
        "folder", metavar="FOLDER", help="class folders, train and test folders, or an Outex suite"
    )
    evaluate.add_argument("test", nargs="?", metavar="TEST", help="class folders to test on")
    evaluate.add_argument(
        "--classifier",
        choices=("recommended", "nearest"),
        help="HistogramClassifier, the default for texture_features, or the papers' chi-squared "
        "nearest neighbour, the default for the other features",
    )
    evaluate.add_argument(
        "--splits",
        type=positive,
        metavar="N",
        help=f"random splits of one folder (default: {DEFAULT_SPLITS}, or leave-one-out for the "
        "nearest neighbour)",
    )
    evaluate.add_argument(
        "--tile",
        type=positive,
        metavar="N",
        help="train and test on each image's squares of N pixels, such as 128, as suits a few "
        "large photographs; the squares of one image stay on one side of a split",
    )
    evaluate.add_argument(
        "--confusion",
        action="store_true",
        help="print the confusion matrix, with a row for each actual class; past 30 classes, "
        "list the errors",
    )
    evaluate.add_argument(
        "--plot",
        metavar="FILE",
        help="draw it for up to six problems, as in confusion.png or .pdf; needs the plot extra",
    )
    evaluate.add_argument("--json", action="store_true", help="print JSON, not text")

    for command in (features, evaluate):
        _add_descriptor(command.add_argument_group("features"), positive)


def _add_descriptor(group: Any, positive: Callable[[str], int]) -> None:
    group.add_argument(
        "--features",
        choices=DESCRIPTORS,
        metavar="NAME",
        help=f"one of {', '.join(DESCRIPTORS)} (default: the first, or the second if -P, -R or "
        "--scheme is given)",
    )
    group.add_argument("-P", type=positive, help="number of neighbours (default: 8)")
    group.add_argument("-R", type=float, help="radius (default: 3)")
    group.add_argument("--scheme", help="patterns to count, such as S_M/C (default: S/M/D/C)")
    group.add_argument(
        "--threshold", type=float, metavar="X", help="of ternary_histogram, in the images' units"
    )
    channels = group.add_mutually_exclusive_group()
    channels.add_argument("--gray", action="store_true", help="make every image grey")
    channels.add_argument(
        "--color", action="store_true", help="use the channels, and take a grey image as RGB"
    )
    group.add_argument(
        "--max-side",
        type=positive,
        metavar="N",
        help="reduce larger images to N pixels a side, as suits pictures of a similar area at "
        "differing resolutions",
    )
    group.add_argument(
        "--workers", type=positive, metavar="N", help="threads (default: one for each CPU)"
    )
