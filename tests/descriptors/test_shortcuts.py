"""The rings' shortcuts, each on images where it is hardest for it to give the exact result."""

from functools import cache

import numpy as np
import pytest
from support import strategies as make
from support.descriptors import assert_same

import skcldp
from skcldp import reference

_EXPECTED = {}


@pytest.fixture
def check(isa, request):
    """Compare a call with the reference, which is run once for all the instruction sets."""
    case = {key: repr(value) for key, value in request.node.callspec.params.items() if key != "isa"}
    key = (request.node.originalname, *case.items())

    def compare(name, *arguments, **options):
        if key not in _EXPECTED:
            _EXPECTED[key] = getattr(reference, name)(*arguments, **options)
        assert_same(getattr(skcldp, name)(*arguments, **options), _EXPECTED[key])

    return compare


@cache
def noise(*shape):
    return np.random.default_rng(0).random(shape)


def black_and_white(*shape):
    return (noise(*shape) < 0.5) * np.uint16(65535)


# Neighbours that fall on a pixel are compared as 16-bit integers.


@pytest.mark.parametrize("threshold", [0, 65534.5, 65535, 65535.5, 65536, 1e9])
def test_thresholds_at_the_ends_of_16_bits(check, threshold):
    check("clbp", black_and_white(5, 9), 8, 1, "default", thresholds=(threshold, 1))


@pytest.mark.parametrize("white", [np.uint8(255), np.uint16(65535)], ids=str)
def test_more_than_four_neighbours_on_pixels(check, white):
    image = (noise(7, 12) * white).astype(white.dtype)
    check("cldp", image, 12, 2, "default", spacing=(3**0.5, 1))  # a hexagon of pixels


@pytest.mark.parametrize(
    ("offset", "span", "threshold"),
    [(70_000, 3, 2), (-70_000, 65536, 40_000), (2**40, 2**20, 2**41)],
)
def test_a_border_of_zeros_far_from_the_values(check, offset, span, threshold):
    image = offset + (noise(5, 32) * span).astype(np.int64)
    check("clbp", image, 8, 1, "default", mode="constant", thresholds=(threshold, offset))


# An image of one tile keeps its differences in float32, from the pass that finds their mean.


@pytest.mark.parametrize("nudge", [-1, 0, 1])
@pytest.mark.parametrize("white", [np.uint8(254), np.uint16(65534)], ids=str)
def test_differences_within_a_rounding_of_their_mean(check, white, nudge):
    image = (np.indices((16, 40)).sum(axis=0) % 2 * white).astype(white.dtype)
    image[0, 3] = int(white) + nudge  # which moves one difference, and the mean by far less
    check("clbp", image, 4, 1.5, "default", mode="valid")


# Floats are screened in float32, unless many pixels are tied with the next in their row.


@pytest.mark.parametrize("scale", [1, 1e-300, -1e300])
@pytest.mark.parametrize("down", [0, 1])
def test_a_ramp_of_near_ties(check, down, scale):
    rows, cols = np.indices((6, 140))
    image = ((cols + down * rows - 70) / 71 + 1e-10 * noise(6, 140)) * scale
    thresholds = abs(scale) / 71, 0
    check("clbp", image, 8, 1, "default", mode="valid", thresholds=thresholds)


@pytest.mark.parametrize("step", [0, 0.25])
def test_scattered_near_ties(check, step):
    image = noise(8, 140).copy()
    for row, col in [(2, 2), (2, 33), (2, 70), (3, 137), (4, 64), (5, 100), (5, 137)]:
        image[row - 1, col] = image[row, col] + 1e-10 * (-1) ** col
        image[row + 2, col] = image[row, col] + step - 1e-10 * (-1) ** col
    check("cldp", image, 20, 2, "default", mode="valid", thresholds=(0.25, 0.5))


# Sums over the longest runs, and the reading of rows.


def test_the_sums_of_the_largest_interpolated_differences_are_exact(isa):
    stripes = np.tile(np.uint16([0, 65535]), (12, 256))
    expected = reference.pattern_thresholds(stripes[:3, :4], 200, 1)
    assert_same(skcldp.pattern_thresholds(stripes, 200, 1), expected)


def four_signs(image):
    """Return the LBP of the four nearest pixels, with the edges repeated."""
    padded = np.pad(image, 1, "edge")
    ring = padded[1:-1, 2:], padded[:-2, 1:-1], padded[1:-1, :-2], padded[2:, 1:-1]
    return sum((neighbours >= image) * 2.0**p for p, neighbours in enumerate(ring))


@pytest.mark.parametrize("dtype", make.DTYPES)
def test_rows_of_every_length_are_read_whole(isa, dtype):
    levels = noise(40, 1100) < 0.5 if dtype == "bool" else noise(40, 1100) * 127
    whole = levels.astype(dtype)
    for image in [whole, *(whole[:17, n : 2 * n] for n in range(1, 131))]:
        expected = four_signs(image)
        for copy in (image, np.asfortranarray(image)):
            found = skcldp.local_binary_pattern(copy, 4, 1, mode="edge")
            assert np.array_equal(found, expected), image.shape


@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_smoothing_under_an_empty_mask_counts_nothing(dtype):
    # The range of no pixels must not become an offset. Only the sanitizers would see that.
    image = (noise(20, 20) * 127).astype(dtype)
    assert not skcldp.pattern_histogram(image, sigma=1, mask=np.zeros((20, 20), bool)).any()
