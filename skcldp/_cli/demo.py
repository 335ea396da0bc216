"""The demo: classify rotated patches of scikit-image's textures, beside its own LBP."""

import timeit
from argparse import Namespace
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from importlib.metadata import version
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image
from scipy import ndimage
from skimage import data
from skimage.feature import local_binary_pattern
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC

from .. import _kernels, pattern_histogram, texture_features
from ..estimators import HistogramClassifier, NearestHistogramClassifier

TEXTURES = ("brick", "grass", "gravel")
SIDE = 64
N_TRAIN, N_TEST = 20, 20  # patches of each texture in one trial
# One draw of the training patches can move LBP's accuracy by 30 points, so several are averaged.
N_TRIALS = 5
NOISE, BLUR, SPECKLE = 10, 1, 0.05  # in grey levels, in pixels, and as a share of the pixels
RINGS = ((8, 1), (16, 2), (24, 3))  # the multiresolution LBP of Ojala et al.

Describe = Callable[[NDArray[np.uint8]], NDArray[Any]]


class Patches(NamedTuple):
    images: NDArray[np.uint8]
    labels: NDArray[np.intp]


class Trial(NamedTuple):
    train: Patches
    tests: dict[str, Patches]


def cut_patch(texture: NDArray[np.uint8], angle: float, rng: np.random.Generator) -> NDArray[Any]:
    """Return a patch from a random place in `texture`, turned by `angle` degrees."""
    reach = 0.75 * SIDE  # past the corners at any angle
    # The centre falls between pixels, so that upright patches are resampled as turned ones are.
    row, col = rng.uniform(reach, np.subtract(texture.shape, reach))
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    matrix = cos, -sin, col - (cos - sin) * SIDE / 2, sin, cos, row - (sin + cos) * SIDE / 2
    picture = Image.fromarray(texture).transform(
        (SIDE, SIDE), Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC
    )
    return np.array(picture)


def split_textures(rng: np.random.Generator) -> tuple[Patches, Patches]:
    """Return upright patches of each texture's top half, and turned ones of its bottom half."""
    train, test = [], []
    for name in TEXTURES:
        top, bottom = np.split(getattr(data, name)(), 2)
        train += [cut_patch(top, 0, rng) for _ in range(N_TRAIN)]
        test += [cut_patch(bottom, angle, rng) for angle in rng.uniform(0, 360, N_TEST)]
    classes = np.arange(len(TEXTURES))
    return (
        Patches(np.array(train), classes.repeat(N_TRAIN)),
        Patches(np.array(test), classes.repeat(N_TEST)),
    )


def skimage_histogram(patch: NDArray[np.uint8]) -> NDArray[Any]:
    """Count scikit-image's uniform LBP codes, leaving out those whose rings leave the patch."""
    parts = []
    for P, R in RINGS:
        codes = local_binary_pattern(patch, P, R, "uniform")[R:-R, R:-R]
        parts.append(np.bincount(codes.astype(np.intp).ravel(), minlength=P + 2))
    return np.concatenate(parts)


def skcldp_histogram(patch: NDArray[np.uint8]) -> NDArray[Any]:
    """Count the same codes with skcldp."""
    P, R = zip(*RINGS, strict=True)
    return pattern_histogram(patch, P, R, "S", workers=1)


def recommended_features(patch: NDArray[np.uint8]) -> NDArray[Any]:
    return texture_features(patch, workers=1)


def degrade(patches: Patches, rng: np.random.Generator) -> dict[str, Patches]:
    """Return the patches as they are, and as three worse cameras would take them."""
    images, chance = patches.images, rng.random(patches.images.shape)
    versions = {
        "clean": images,
        "noisy": images + rng.normal(0, NOISE, images.shape),
        "blurred": ndimage.gaussian_filter(images / 1, (0, BLUR, BLUR)),
        "speckled": np.where(chance < SPECKLE, 255 * (chance < SPECKLE / 2), images),
    }
    return {
        name: patches._replace(images=np.rint(each).clip(0, 255).astype(np.uint8))
        for name, each in versions.items()
    }


def draw_trials(seed: int) -> list[Trial]:
    """Return independent draws of training patches, each with its test patches in four states."""
    rng = np.random.default_rng(seed)
    splits = [split_textures(rng) for _ in range(N_TRIALS)]
    return [Trial(train, degrade(test, rng)) for train, test in splits]


def lbp_classifiers() -> list[Any]:
    """Return the classifiers that LBP may choose from. None is the best in every test."""
    on_square_roots = make_pipeline(FunctionTransformer(np.sqrt), SVC(C=10))
    return [HistogramClassifier(), NearestHistogramClassifier(), on_square_roots]


def accuracies(describe: Describe, models: Sequence[Any], trials: Iterable[Trial]) -> NDArray[Any]:
    """Return each test's mean accuracy over the trials, with the model that does best in it."""
    scores = []
    for train, tests in trials:
        known = np.array([describe(image) for image in train.images])
        unknown = [(np.array(list(map(describe, X))), y) for X, y in tests.values()]
        fitted = [model.fit(known, train.labels) for model in models]
        scores.append([[model.score(X, y) for X, y in unknown] for model in fitted])
    return np.mean(scores, axis=0).max(axis=0)


def seconds_a_patch(describe: Describe, patches: Patches) -> float:
    """Return the median time to describe one patch, which a busy machine hardly moves."""
    return median(timeit.timeit(partial(describe, image), number=1) for image in patches.images)


def demo(options: Namespace) -> int:
    """Print the accuracy and the speed of each library's features."""
    trials = draw_trials(0)
    train, tests = trials[0]
    columns = "".join(f"{name:>9}" for name in tests)
    print(
        f"Classifying {len(tests['clean'].images)} randomly rotated {SIDE} x {SIDE} patches of "
        f"{', '.join(TEXTURES)},\nafter training on {len(train.images)} clean, upright ones from "
        f"the other half of each picture.\n\n{'':34}{f' accuracy, mean of {N_TRIALS} trials ':-^36}"
        f"\n{'library':14}{'features':20}{columns}{'ms':>8}{'speed':>8}"
    )
    rows: list[tuple[str, str, Describe, list[Any]]] = [
        ("scikit-image", "LBP, radii 1, 2, 3", skimage_histogram, lbp_classifiers()),
        ("skcldp", "LBP, radii 1, 2, 3", skcldp_histogram, lbp_classifiers()),
        ("skcldp", "texture_features", recommended_features, [HistogramClassifier()]),
    ]
    times = [seconds_a_patch(describe, tests["clean"]) for _, _, describe, _ in rows]
    for (library, features, describe, models), seconds in zip(rows, times, strict=True):
        shares = "".join(f"{each:9.1%}" for each in accuracies(describe, models, trials))
        print(f"{library:14}{features:20}{shares}{seconds * 1000:8.3f}{times[0] / seconds:7.1f}x")
    print(
        "\nThe last row is the recommended way: texture_features with HistogramClassifier. In "
        "each\ncolumn, LBP gets the best of that classifier, a nearest neighbour and an SVM.\n"
        "Much of the difference is that texture_features filters the image first.\n"
        f"Noise: {NOISE} grey levels. Blur: {BLUR} pixel. Speckle: {SPECKLE:.0%} of the pixels.\n"
        "Times are for one patch's features, on one thread "
        f"(scikit-image {version('scikit-image')}, {_kernels.isa})."
    )
    return 0
