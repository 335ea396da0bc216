"""Ternary patterns and MRELBP, against the reference and against their definitions."""

from fractions import Fraction

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data, img_as_float32
from support import strategies as make
from support.descriptors import assert_same

import skcldp
from skcldp import reference
from skcldp._descriptors.medians import median_program
from skcldp.estimators import TernaryHistogram

pytestmark = pytest.mark.usefixtures("isa")
slow = settings(max_examples=settings().max_examples // 4)
thresholds = st.integers(1, 130) | st.sampled_from([0.1, 0.5, 0.41421, 1e-6, Fraction(7, 3), 1e6])


@given(st.data(), make.points, make.radii, thresholds, make.methods, st.sampled_from(make.MODES))
def test_ternary_maps_equal_the_reference(data, P, R, threshold, method, mode):
    image, axis = data.draw(make.images_and_axes(make.smallest_side(R), spare=5))
    mask = data.draw(st.none() | make.masks(make.plane_shape(image, axis)))
    options = {"mode": mode, "channel_axis": axis, "mask": mask}
    assert_same(
        skcldp.local_ternary_pattern(image, P, R, threshold, method, **options),
        reference.local_ternary_pattern(image, P, R, threshold, method, **options),
    )


@given(st.data(), st.sampled_from([1, 2.4, (1, 2)]), thresholds, make.methods)
def test_ternary_histograms_equal_the_reference(data, R, threshold, method):
    image = data.draw(make.images(8, spare=5))
    options = data.draw(make.region_arguments(image.shape)) | {"method": method}
    assert_same(
        skcldp.ternary_histogram(image, 8, R, threshold, **options),
        reference.ternary_histogram(image, 8, R, threshold, **options),
    )


@given(make.images(3, spare=30, dtypes=["uint8", "int16"]), st.integers(1, 60))
def test_ternary_bits_are_the_differences_that_reach_the_threshold(image, threshold):
    values = image.astype(int)
    around = values[1:-1, 2:], values[:-2, 1:-1], values[1:-1, :-2], values[2:, 1:-1]
    d = np.dstack(around) - values[1:-1, 1:-1, None]
    upper, lower = skcldp.local_ternary_pattern(image, 4, 1, threshold, "default", mode="valid")
    np.testing.assert_array_equal(upper, (d >= threshold) @ [1, 2, 4, 8])
    np.testing.assert_array_equal(lower, (d <= -threshold) @ [1, 2, 4, 8])


@given(make.images(5, spare=30, dtypes=["uint8"]), thresholds)
def test_the_negative_swaps_upper_and_lower(image, threshold):
    upper, lower = skcldp.local_ternary_pattern(image, 8, 2, threshold)
    assert_same(skcldp.local_ternary_pattern(~image, 8, 2, threshold), skcldp.LTP(lower, upper))


@pytest.mark.parametrize("threshold", [0, -1, np.nan, np.inf, None, "5", (1, 2)])
def test_a_ternary_threshold_must_be_a_positive_number(threshold):
    with pytest.raises((ValueError, TypeError), match="threshold must"):
        skcldp.ternary_histogram(np.eye(9), 8, 1, threshold)


@slow
@given(st.data())
def test_mrelbp_equals_the_reference(data):
    image = data.draw(make.images(17, spare=7))
    options = data.draw(make.region_arguments(image.shape))
    assert_same(skcldp.mrelbp(image, **options), reference.mrelbp(image, **options))


def test_mrelbp_of_a_ragged_region_equals_the_reference_wherever_it_is_cropped():
    image = np.random.default_rng(0).integers(0, 256, (36, 40), np.uint8)
    mask = np.hypot(*(np.indices(image.shape) - 18)) < 15
    mask[18, 5:9], mask[3:5, 17:20] = False, True
    expected = reference.mrelbp(image, mask=mask)
    assert np.isfinite(expected).all()
    assert_same(skcldp.mrelbp(image, mask=mask), expected)
    assert_same(skcldp.mrelbp(image[3:33, 4:33], mask=mask[3:33, 4:33]), expected)
    assert_same(skcldp.mrelbp(image.T, mask=mask.T), expected)


@pytest.mark.parametrize("shape", [(150, 700), (900, 19)])
def test_mrelbp_of_many_tiles_agrees_with_scipys_medians(shape):
    # CI is compared, since it needs no interpolation.
    image = np.random.default_rng(0).integers(0, 2**16, shape, np.uint16)
    counts = skcldp.mrelbp(image, normalize=False, workers=3).reshape(4, 100, 2)
    centres = ndimage.median_filter(image, 3, mode="reflect")  # which is numpy's "symmetric"
    for scale, r in zip(counts, (2, 4, 6, 8), strict=True):
        inner = centres[r:-r, r:-r]
        assert scale.sum(axis=0).tolist() == np.bincount((inner >= inner.mean()).ravel()).tolist()
    for copy in (image / 65535, image.astype(np.int64) - 2**40):
        assert_same(skcldp.mrelbp(copy, normalize=False, workers=1), counts.ravel())


@pytest.mark.parametrize("width", [3, 5, 7, 9])
def test_a_median_program_gives_the_median(width):
    rows = np.random.default_rng(width).integers(0, 40, (width, 5000))
    lines = dict(enumerate(rows))
    for step in median_program(width):
        pair = [np.roll(lines[step[k]], -step[f"{k}_shift"]) for k in ("first", "second")]
        result = lines[step["target"]] = (np.max if step["is_maximum"] else np.min)(pair, axis=0)
    windows = np.lib.stride_tricks.sliding_window_view(rows, (width, width))[0]
    np.testing.assert_array_equal(result[: len(windows)], np.median(windows, axis=(1, 2)))


@given(make.images(17, spare=40), thresholds, st.sampled_from([np.rot90, np.fliplr, np.transpose]))
def test_turning_and_mirroring_change_no_count(image, threshold, turn):
    assert_same(skcldp.mrelbp(turn(image)), skcldp.mrelbp(image))
    assert_same(
        skcldp.ternary_histogram(turn(image), 8, 2.4, threshold),
        skcldp.ternary_histogram(image, 8, 2.4, threshold),
    )


PHOTO = data.camera()[100:260, 100:400]
FLOAT32_COPIES = {
    "divided": (PHOTO, 255, lambda image: image.astype(np.float32) / 255),
    "skimage": (PHOTO, 255, img_as_float32),
    "16 bits": (PHOTO + np.uint16(60_000), 65535, img_as_float32),
    "12 bits": (PHOTO + np.uint16(3000), 4095, lambda image: image / np.float32(4095)),
    "10 bits": (PHOTO + np.uint16(700), 1023, lambda image: image / np.float32(1023)),
    "decimals": (PHOTO.astype(np.int16) - 9000, 10_000, lambda image: image * np.float32(1e-4)),
    "whole": (PHOTO + np.int32(16_000_000), 1, np.float32),
    "binary": (PHOTO, 256, lambda image: image / np.float32(256)),
    "big-endian": (PHOTO, 255, lambda image: (image / 255).astype(">f4")),
}


@pytest.mark.parametrize("R", [1, 2])
@pytest.mark.parametrize("name", FLOAT32_COPIES)
def test_ternary_codes_of_float32_are_those_of_the_integers(name, R):
    image, white, convert = FLOAT32_COPIES[name]
    for levels in (1, 5):
        expected = skcldp.local_ternary_pattern(image, 8, R, levels, "default")
        for threshold in (levels / white, np.float32(levels / white)):
            codes = skcldp.local_ternary_pattern(convert(image), 8, R, threshold, "default")
            assert_same(codes, expected)


@pytest.mark.parametrize("levels", [5, 4.5])
def test_every_way_to_ternary_counts_reads_float32_alike(levels):
    image, threshold = img_as_float32(PHOTO), levels / 255
    expected = skcldp.ternary_histogram(PHOTO, 8, 1, levels)
    transformer = TernaryHistogram(8, 1, threshold, normalize=False)
    assert_same(skcldp.ternary_histogram(image, 8, 1, threshold, workers=3), expected)
    assert_same(
        skcldp.ternary_histogram(da.from_array(image, 70), 8, 1, threshold).compute(), expected
    )
    assert_same(transformer.fit_transform([image, PHOTO / 255]), np.stack([expected] * 2))


@given(make.images(5, spare=4, dtypes=["uint8"]), st.sampled_from([255, 1023, 1000, 77]), st.data())
def test_ternary_maps_of_float32_levels_equal_the_reference(image, white, data):
    # Some values pass 1, and some lie a few roundings from their level.
    nudges = data.draw(make.generators).integers(-3, 4, image.shape) * np.float32(2**-24)
    image = (image % 8 + np.float32(white - 6)) / white * (1 + nudges.astype(np.float32))
    threshold = data.draw(st.sampled_from([float, np.float32]))(2 / white)
    assert_same(
        skcldp.local_ternary_pattern(image, 8, 1, threshold, "default"),
        reference.local_ternary_pattern(image, 8, 1, threshold, "default"),
    )
