"""The arguments of the commands that work on an index. It imports nothing slow, for --help."""

from collections.abc import Callable
from typing import Any

DEFAULT_INDEX = "skcldp-index.sqlite"

#: The module that has the function of each command
INDEX_MODULES = {
    **dict.fromkeys(["index", "remove", "upgrade", "info"], "indexing"),
    **dict.fromkeys(["search", "find", "duplicates"], "querying"),
}


def add_index_commands(commands: Any, positive: Callable[[str], int]) -> None:
    index = commands.add_parser(
        "index",
        help="add a folder of images to an index",
        description="Add the images in folders and their subfolders to an index. Run it again to "
        "pick up new, changed and moved files, or to carry on after an interruption.",
    )
    index.add_argument("folders", nargs="+", metavar="FOLDER", help="a folder, or an image file")
    index.add_argument(
        "--recipe",
        choices=("default", "paper"),
        help="for a new index: colour and texture (default), or DCT signs and LBP alone (paper)",
    )
    index.add_argument(
        "--prune", action="store_true", help="also forget files that were deleted from FOLDER"
    )

    search = commands.add_parser(
        "search",
        help="list the indexed images that are most like an image",
        description="List the indexed images that are nearest to each IMAGE in colour and texture.",
    )
    search.add_argument("queries", nargs="+", metavar="IMAGE", help="a query, or a folder of them")

    find = commands.add_parser(
        "find",
        help="list the indexed images that hold a swatch, and where",
        description="List the indexed images that hold each SWATCH, with the box around it. It may "
        "be turned, at another scale and under other light.",
    )
    find.add_argument("queries", nargs="+", metavar="SWATCH", help="a query, or a folder of them")

    duplicates = commands.add_parser(
        "duplicates",
        help="list the groups of copies in a folder, between two, or in an index",
        description="List the images that are copies of one another: recompressed, resized, grey, "
        "mirrored or turned. With two folders, list only the groups that span both. With none, "
        "look in the index. Nothing is deleted.",
    )
    duplicates.add_argument("folder", nargs="?", metavar="FOLDER", help="where to look")
    duplicates.add_argument("other", nargs="?", metavar="OTHER", help="a folder to compare it with")
    duplicates.add_argument(
        "-i",
        "--index",
        metavar="FILE",
        help="an index to add the folders to, which makes the next run quick; with no folder, the "
        f"index to look in (default: {DEFAULT_INDEX} in the current folder)",
    )

    info = commands.add_parser(
        "info",
        help="say what an index holds",
        description="Print an index's format, size and recipe, its folders, and how many of its "
        "files are missing or need an upgrade.",
    )

    remove = commands.add_parser(
        "remove",
        help="take images or folders out of an index",
        description="Take images, or all those of folders, out of an index. The files are left "
        "alone, and need not exist.",
    )
    remove.add_argument("paths", nargs="+", metavar="PATH", help="a folder, or an image file")

    upgrade = commands.add_parser(
        "upgrade",
        help="add to an older index what find and duplicates need",
        description="Read again each indexed file whose entry lacks what find and duplicates need. "
        "Entries whose files cannot be found are kept. Run it again after an interruption.",
    )

    for command in (search, find):
        command.add_argument("-k", type=positive, default=10, help="how many to list (default: 10)")
        command.add_argument(
            "--plot",
            metavar="FILE",
            help="also save one query's contact sheet, such as sheet.png or sheet.pdf; "
            "needs the plot extra",
        )
    for command in (search, find, duplicates):
        command.add_argument(
            "--html", metavar="FILE", help="also save a self-contained page of thumbnails"
        )
    for command in (search, find, duplicates, info):
        command.add_argument("--json", action="store_true", help="print JSON, not text")
    for command in (index, search, find, info, remove, upgrade):
        command.add_argument(
            "-i",
            "--index",
            default=DEFAULT_INDEX,
            metavar="FILE",
            help=f"the index (default: {DEFAULT_INDEX} in the current folder)",
        )
    for command in (index, search, find, duplicates, upgrade):
        command.add_argument(
            "--workers", type=positive, metavar="N", help="threads (default: one for each CPU)"
        )
