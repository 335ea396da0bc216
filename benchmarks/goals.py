"""The headline work, each beside its peer, with a check that the two agree."""

from functools import partial
from importlib.util import find_spec

import mahotas
import numpy as np
import peers
from recognition_methods import dinov2
from scipy.spatial.distance import cdist
from skimage import data, feature, measure, segmentation, util
from tables import print_header, print_row
from timing import best_times, duration, ratio

import skcldp
from skcldp.datasets import load_outex
from skcldp.estimators import PatternHistogram

lbp = partial(skcldp.local_binary_pattern, workers=1)
histogram = partial(skcldp.pattern_histogram, workers=1)


def agreement(ours, theirs, least=1.0):
    """Return how much of two results is equal, and stop if that is less than `least`."""
    share = np.mean(np.equal(ours, theirs))
    if share < least:
        raise SystemExit(f"only {share:.3%} of the results agree")
    return "equal" if share == 1 else f"{np.floor(share * 1e4) / 100:g}% equal"


def closeness(ours, theirs, tolerance):
    np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=1e-12)
    return f"within {tolerance:g}"


def deepened(image):
    """Return an image of 8 bits as one of 12, with noise in the new bits."""
    return image * np.uint16(16) + np.random.default_rng(0).integers(0, 16, image.shape, np.uint16)


def race(work, peer, ours, theirs, check=agreement, goal=""):
    agrees = check(ours(), theirs())
    our_time, their_time = best_times(ours, theirs)
    times = duration(our_time), duration(their_time)
    print_row(work, peer, *times, ratio(their_time / our_time), goal and f"{goal}×", agrees)


def maps(image):
    ties_aside = partial(agreement, least=0.99)
    for P, R, goal in ((8, 1, 60), (24, 3, 40)):
        work, ours = f"LBP ({P}, {R}), 512 × 512", partial(lbp, image, P, R, "uniform")
        theirs = partial(feature.local_binary_pattern, image, P, R, "uniform")
        race(work, "scikit-image", ours, theirs, ties_aside, goal)
        race(work, "NumPy", ours, partial(peers.numpy_lbp, image, P, R))
        plain = partial(ours, rounding="skimage")
        race(f'{work}, `rounding="skimage"`', "scikit-image", plain, theirs, goal=20)

    def same_signs(codes, features):
        height, width = codes.shape
        signs = np.packbits(features[:, :height, :width] > -1e-9, axis=0, bitorder="little")
        return agreement(codes, signs[0])

    ours = partial(skcldp.block_dct_sign, image, workers=1)
    theirs = partial(peers.opencv_dct_filters, image.astype(float), np.empty((6, *image.shape)))
    race("`block_dct_sign`, 512 × 512", "OpenCV, six filters", ours, theirs, same_signs, 8)


def histograms(image):
    def holds_lbp(patches):
        """Check that S, summed out of the joint histogram, counts scikit-image's codes."""

        def check(joint, _):
            ours = np.reshape(joint, (-1, 10, 200)).sum(axis=(0, 2))
            maps = [feature.local_binary_pattern(patch, 8, 3, "uniform") for patch in patches]
            theirs = np.bincount(np.ravel([m[3:-3, 3:-3] for m in maps]).astype(int), minlength=10)
            return same_counts(ours, theirs)

        return check

    def same_counts(ours, theirs):
        moved = np.abs(ours / ours.sum() - theirs / theirs.sum()).sum() / 2
        if moved > 0.01:
            raise SystemExit(f"{moved:.2%} of the counts are in another bin")
        return f"{moved:.2%} of counts differ"

    patch, peer = image[:128, :128].copy(), "scikit-image LBP, `bincount`"
    work, ours = "CLDP (8, 3) histogram, 128 × 128", partial(histogram, patch)
    race(work, peer, ours, partial(peers.skimage_histogram, patch), holds_lbp([patch]), 40)
    race(work, "NumPy CLDP", ours, partial(peers.numpy_cldp_histogram, patch))
    deep = deepened(patch)
    ours, theirs = partial(histogram, deep), partial(peers.skimage_histogram, deep)
    race(f"{work}, 12 bits", peer, ours, theirs, holds_lbp([deep]), 27)

    stack = util.view_as_blocks(image, (32, 32)).reshape(-1, 32, 32)
    transformer = PatternHistogram(normalize=False, workers=1)

    def theirs():
        return [peers.skimage_histogram(patch) for patch in stack]

    for how, ours, goal in (
        ("one call each", lambda: [histogram(patch) for patch in stack], 6),
        ("as a stack", partial(transformer.transform, stack), 15),
    ):
        race(f"CLDP histograms, 256 of 32 × 32, {how}", peer, ours, theirs, holds_lbp(stack), goal)

    ours = partial(skcldp.mrelbp, patch, workers=1)
    race("`mrelbp`, 128 × 128", "NumPy, SciPy", ours, partial(peers.scipy_mrelbp, patch), goal=10)

    work, gravel = "LBP (8, 1) histogram, 512 × 512", data.gravel()  # it has few ties
    ours = partial(histogram, gravel, 8, 1, "S", method="default")
    race(work, "OpenCV LBPH", ours, partial(peers.opencv_lbph, gravel), same_counts)
    ours, peer_call = partial(ours, method="ror"), partial(mahotas.features.lbp, gravel, 1, 8)
    race(f"{work}, `ror`", "mahotas", ours, peer_call, not_compared)

    codes = lbp(image, 8, 1, "uniform", dtype=np.uint8)
    for size in (15, 63):
        half, windows = size // 2 + 1, skcldp.Windows(size, 1)
        race(
            f"LBP in every {size} × {size} window",
            "`windowed_histogram`, ready codes",
            partial(histogram, image, 8, 1, "S", regions=windows, normalize=True),
            partial(peers.skimage_windows, codes, size, 10),
            lambda a, b, half=half: closeness(a[1:-1, 1:-1], b[half:-half, half:-half], 1e-6),
            2,
        )

    photo = data.astronaut()
    ours = partial(skcldp.color_histogram, photo, workers=1)
    theirs = partial(peers.skimage_color_histogram, photo)
    race("`color_histogram`, 512 × 512", "scikit-image `rgb2hsv`", ours, theirs)


def not_compared(*_):
    return "not compared"


def recommended():
    def theirs(image):
        return [peers.skimage_histogram(image, P, R) for P, R in ((8, 1), (16, 2), (24, 3))]

    grey, peer = data.gravel()[:224, :224].copy(), "scikit-image LBP at three scales"
    for name, depth, image, goal in (
        ("texture_features", 8, grey, 40),
        ("texture_features", 12, deepened(grey), 40),
        ("multiscale_cldp", 8, grey, 25),
    ):
        work, ours = f"`{name}`, 224 × 224, {depth} bits", getattr(skcldp, name)
        race(
            work, peer, partial(ours, image, workers=1), partial(theirs, image), not_compared, goal
        )
    if find_spec("torch") and find_spec("transformers"):
        color = data.immunohistochemistry()[:224, :224].copy()
        ours = partial(skcldp.texture_features, color, channel_axis=-1, workers=1)
        for precision, halved in (("float32", False), ("bfloat16", True)):
            network = partial(dinov2, color, halved)
            work = "`texture_features`, 224 × 224, RGB"
            race(work, f"DINOv2-small, {precision}", ours, network, not_compared, 50)


def labels():
    image, random = np.tile(data.gravel(), (4, 4)), np.random.default_rng(1)
    seeds = np.zeros(image.shape, np.int32)
    seeds.flat[random.choice(image.size, 4096, replace=False)] = np.arange(1, 4097)
    cells = measure.label(segmentation.expand_labels(seeds, 200)).astype(np.int32)

    def blocks(numbers, side):
        return numbers.astype(np.int32).repeat(side, 0).repeat(side, 1)

    regions = {
        "4,096 squares": (blocks(np.arange(1, 4097).reshape(64, 64), 32), 2),
        "4,096 round nuclei": (measure.label(segmentation.expand_labels(seeds, 9)), 2),
        "4,096 polygons that fill the image": (cells, 2),
        "10 classes, scattered in those polygons": (cells % 10 + 1, 5),
        "4,096 scattered in blocks of 16": (blocks(random.integers(1, 4097, (128, 128)), 16), 5),
        "4,096 scattered in blocks of 8": (blocks(random.integers(1, 4097, (256, 256)), 8), 5),
        "4,096 scattered pixel by pixel": (random.integers(1, 4097, image.shape, np.int32), 5),
    }
    print_header("CLDP of labels, 2048 × 2048", "Labels", "Time", "Over the whole image", "Goal")
    for name, (each, goal) in regions.items():
        ours, whole = best_times(partial(histogram, image, regions=each), partial(histogram, image))
        print_row(name, duration(ours), ratio(ours / whole), f"{goal}×")


def distances(outex):
    X, Y = np.random.default_rng(0).random((2, 500, 256), np.float32)
    ours = partial(skcldp.histogram_distances, X, Y, "relative_l1", workers=1)
    theirs, check = partial(cdist, X, Y, "canberra"), partial(closeness, tolerance=1e-5)
    race("relative L1, 500 × 500 × 256", "SciPy `cdist`", ours, theirs, check, 5)
    X, Y = np.random.default_rng(0).random((2, 10, 256))
    ours = partial(skcldp.histogram_distances, X, Y, "relative_l1")
    race(
        "relative L1, 10 × 10 × 256",
        "SciPy `cdist`",
        ours,
        partial(cdist, X, Y, "canberra"),
        check,
        1,
    )
    if outex is None:
        return

    train, test = load_outex(outex)
    transformer = PatternHistogram(normalize=False, workers=2)
    known, queries = (transformer.transform(x) for x in (train.images, test.images[::8]))
    race(
        "nearest by χ², Outex, 480 × 480 × 2,000",
        "scikit-learn",
        lambda: skcldp.nearest_histograms(queries, known, workers=1)[1][:, 0],
        partial(peers.sklearn_nearest, queries.astype(np.float32), known.astype(np.float32)),
        goal=30,
    )

    def ours():
        known, queries = (transformer.transform(part.images) for part in (train, test))
        return train.labels[skcldp.nearest_histograms(queries, known, workers=2)[1][:, 0]]

    def theirs():
        known, queries = (
            np.array([peers.numpy_cldp_histogram(image) for image in part.images], np.float32)
            for part in (train, test)
        )
        return train.labels[peers.sklearn_nearest(queries, known)]

    race("Outex, arrays to classes, two threads", "NumPy, scikit-learn", ours, theirs, goal=50)


def threads(image):
    large = np.tile(image, (8, 8))
    stacks = {n: util.view_as_blocks(large[:2048], (n, n)).reshape(-1, n, n) for n in (32, 128)}
    works = {
        "CLDP histogram, 4096 × 4096": partial(skcldp.pattern_histogram, large),
        "`cldp` maps, 4096 × 4096": partial(skcldp.cldp, large),
    }
    for side, stack in stacks.items():
        works[f"stack of {len(stack):,} of {side} × {side}"] = lambda workers, stack=stack: (
            PatternHistogram(workers=workers).transform(stack)
        )
    for work, call in works.items():
        two, one = partial(call, workers=2), partial(call, workers=1)
        race(f"{work}, two threads", "our one thread", two, one, goal=1.7)


def run(options):
    print_header("Beside the peers", "Work", "Peer", "Ours", "Peer's", "Ratio", "Goal", "Results")
    image = data.brick()
    recommended()
    maps(image)
    histograms(image)
    distances(options.outex)
    threads(image)
    labels()
