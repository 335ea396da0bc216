"""`texture_features` and `texture_table`: the definition, and what is promised of them."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from skimage import data, img_as_float32, img_as_float64, measure
from support import strategies as make
from support.descriptors import assert_same

import skcldp
from skcldp import Grid, Windows, reference, texture_features, texture_table
from skcldp.estimators import TextureFeatures

GRAVEL = data.gravel()[:96, :120]
TISSUE = data.immunohistochemistry()[:70, :90]
spacings = st.sampled_from([None, None, (1, 1), (2, 1), (0.3, 0.4), (1, 25)])
# The reference filters a margin of 17 pixels around every region, in plain Python.
fewer_examples = settings(max_examples=settings().max_examples // 4)


def distance(a, b):
    """The share of the counts that would have to move."""
    return np.abs(a - b).sum(axis=-1) / (a + b).sum(axis=-1)


def feature_rows(table):
    return np.column_stack(list(table.values())[2:])


@fewer_examples
@given(st.data(), make.images_and_axes(1, 13), spacings)
def test_features_equal_the_reference(isa, data, image_and_axis, spacing):
    image, axis = image_and_axis
    options = data.draw(make.region_arguments(make.plane_shape(image, axis)))
    del options["normalize"]
    options |= {"channel_axis": axis, "spacing": spacing}
    assert_same(texture_features(image, **options), reference.texture_features(image, **options))


def test_features_of_a_photograph_equal_the_reference(isa):
    # Wider than the margins, and with a hole so large that the filling does not reach its middle.
    image = TISSUE[:50, :60, :2]
    mask = np.hypot(*(np.indices((50, 60)) - 26)) > 21
    for options in ({}, {"mask": mask}):
        expected = reference.texture_features(image, channel_axis=-1, **options)
        assert_same(texture_features(image, channel_axis=-1, **options), expected)


@given(st.data(), make.images_and_axes(1, 13), spacings)
def test_table_equals_the_reference(isa, data, image_and_axis, spacing):
    image, axis = image_and_axis
    labels = 2 * data.draw(make.label_images(make.plane_shape(image, axis)))  # never a mask
    table = texture_table(image, labels, channel_axis=axis, spacing=spacing)
    expected = reference.texture_table(image, labels, channel_axis=axis, spacing=spacing)
    assert list(table) == list(expected)
    for name in ("label", "n_pixels"):
        assert_same(table[name], expected[name])
    assert_same(feature_rows(table), feature_rows(expected))


@pytest.mark.parametrize(
    "values",
    [
        np.array([0, 100, 101, 103, 60000], np.uint16),
        np.array([-(2**63), -5, 0, 7, 2**63 - 1]),
        np.array([0, 2**40, 2**40 + 1, 2**40 + 9], np.uint64),
        np.array([-3.4e38, 0.1, 0.2, 0.5, 1e30], np.float32),
        np.array([-1.7e308, -1e308, 0, 1e308, 1.7e308]),
        np.array([0, 5e-324, 2e-323, 5e-323, 1.0]),
        np.array([-1.0, -0.0, 0.0, 1e-9, 50]),
    ],
)
def test_stray_and_extreme_values_equal_the_reference(isa, values):
    image = np.random.default_rng(0).choice(values, (19, 9))
    assert_same(texture_features(image), reference.texture_features(image))


@given(st.data(), make.images(1, 50, channels=2), st.integers(0, 3), st.booleans())
def test_turning_and_mirroring_change_nothing(isa, data, image, turns, mirror):
    def moved(array):
        return np.rot90(array[::-1] if mirror else array, turns)

    mask = data.draw(st.none() | make.masks(image.shape[:2]))
    labels = data.draw(make.label_images(image.shape[:2]))
    spacing = data.draw(st.sampled_from([(1, 1), (1, 1.6)]))
    before = {"channel_axis": -1, "spacing": spacing}
    after = {"channel_axis": -1, "spacing": spacing[::-1] if turns % 2 else spacing}
    assert_same(
        texture_features(moved(image), mask=None if mask is None else moved(mask), **after),
        texture_features(image, mask=mask, **before),
    )
    assert_same(
        feature_rows(texture_table(moved(image), moved(labels), **after)),
        feature_rows(texture_table(image, labels, **before)),
    )


@pytest.mark.parametrize("image", [TISSUE, TISSUE // 4 + 20, TISSUE // 2 * 2])
def test_bit_depth_changes_nothing(image):
    features = texture_features(image, channel_axis=-1)
    deeper = [image * np.uint16(16), image * np.uint16(257), img_as_float64(image), image * 1e-9]
    for same in deeper:
        assert_same(texture_features(same, channel_axis=-1), features)
    assert distance(texture_features(img_as_float32(image), channel_axis=-1), features) < 0.005


@pytest.mark.parametrize(
    ("image", "stray"),
    [(GRAVEL.astype(np.uint16), 65535), (GRAVEL / 255, 1e9), (GRAVEL / 255, -3.4e38)],
)
def test_a_hot_pixel_changes_little(image, stray):
    spoilt = image.copy()
    spoilt[40, 50] = stray
    assert distance(texture_features(spoilt), texture_features(image)) < 0.02


def test_an_undeclared_no_data_border_does_not_erase_the_picture():
    def middle(no_data):
        image = np.pad(GRAVEL / 255, ((0, 0), (3, 0)), constant_values=no_data)
        return texture_features(image, regions=Grid(1, 3))[0, 1]

    assert_same(middle(-9999), middle(-3.4e38))
    signs = middle(-9999)[:200].reshape(10, 20).sum(axis=1)
    assert distance(signs, middle(0)[:200].reshape(10, 20).sum(axis=1)) < 0.01


@pytest.mark.parametrize("describe", [texture_features, reference.texture_features])
def test_a_flat_image_has_all_ones(describe):
    names = TextureFeatures(channel_axis=-1).fit([TISSUE]).get_feature_names_out()
    features = describe(np.full((3, 4, 3), (30, 10, 10)), channel_axis=-1)
    found = {name: share for name, share in zip(names, features, strict=True) if share}
    assert {name: share for name, share in found.items() if name.startswith("ch0_")} == {
        **{f"ch0_R{R}_S8_M8_C1": 1 for R in (1, 3, 6, 10)},
        "ch0_R1_s4_m2_R6_s4_m2_C1": 1,
        "ch0_R3_s4_m2_R10_s4_m2_C1": 1,
        "ch0_tint_R1_S8_M8_C1": 1,
        "ch0_tint_T7": 0.25,  # (30 - 10) / (30 + 10) is between 25/64 and 49/64
    }
    assert found["ch1_tint_T4"] == found["ch2_tint_T1"] == 0.25


def test_one_channel_is_grey_and_each_of_several_keeps_its_own_units():
    grey = texture_features(GRAVEL)
    assert_same(texture_features(GRAVEL[np.newaxis], channel_axis=0), grey)
    bands = np.stack([GRAVEL * 1e4, GRAVEL / 255, GRAVEL - 500.0, GRAVEL, GRAVEL])
    for own in texture_features(bands, channel_axis=0).reshape(5, -1):
        assert_same(own[: len(grey)], grey)


def test_a_channel_is_masked_alone_and_its_tint_with_the_next():
    hole = np.zeros(TISSUE.shape, bool)
    hole[10:30, 20:50, 0] = True
    image = np.ma.array(np.where(hole, np.nan, TISSUE), mask=hole)
    features = texture_features(image, channel_axis=-1).reshape(3, -1)
    whole = texture_features(TISSUE, channel_axis=-1).reshape(3, -1)
    holed = texture_features(TISSUE, channel_axis=-1, mask=~hole[..., 0]).reshape(3, -1)
    expected = [holed[0], whole[1], np.r_[whole[2, :2096], holed[2, 2096:]]]
    assert_same(features, np.array(expected))


def test_windows_on_the_border_are_as_typical_as_those_inside():
    rng, ratios, on_border = np.random.default_rng(0), [], 0
    border = np.pad(np.zeros((8, 8), bool), 1, constant_values=True)
    for sigma in (0.7, 1, 1.5, 2):
        image = ndimage.gaussian_filter(rng.normal(size=(320, 320)), sigma, mode="wrap")
        windows = texture_features(image, regions=Windows(32, 32)).reshape(100, -1)
        oddness = skcldp.histogram_distances(windows, [texture_features(image)])[:, 0]
        ratios.append(oddness[border.ravel()].mean() / oddness[~border.ravel()].mean())
        on_border += border.ravel()[np.argsort(oddness)[-10:]].sum()
    assert np.mean(ratios) < 1.08
    assert on_border <= 24  # of 40, where chance gives 14


@pytest.mark.parametrize("masked", [False, True])
def test_tiles_threads_and_chunks_change_nothing(isa, masked):
    # The two outermost values at each end lie in different chunks, and the least comes twice.
    image = np.dstack([make.patchwork((300, 1100), seed) for seed in range(2)]) / 255
    image[5, 5], image[-5, -5], image[150, 600], image[3, 900], image[290, 7] = -99, -99, -1, 40, 2
    mask = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(300, 1100)), 12) > 0
    mask = mask | (image[..., 0] < 0) | (image[..., 0] > 1) if masked else None
    expected = texture_features(image, channel_axis=-1, mask=mask, workers=1)
    assert_same(texture_features(image, channel_axis=-1, mask=mask, workers=3), expected)
    lazy = texture_features(da.from_array(image, (110, 170, 1)), channel_axis=-1, mask=mask)
    assert_same(lazy.compute(), expected)
    turned = texture_features(image.T, channel_axis=0, mask=None if mask is None else mask.T)
    assert_same(turned, expected)


def test_spacing_undoes_stretched_pixels():
    image = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(400, 400)), 2)
    square, squashed = texture_features(image), image[::2]
    told, untold = texture_features(squashed, spacing=(2, 1)), texture_features(squashed)
    assert distance(told, square) < 0.8 * distance(untold, square)


@pytest.mark.parametrize("ratio", [1, 1.2, 2, 3, 4, 6])
@pytest.mark.parametrize("error", [0.998, 0.9999, 1.0001, 1.002])
def test_a_rounded_spacing_gives_the_same_features(ratio, error):
    volume = GRAVEL[:60, :60].reshape(9, 20, 20)
    for image, fine in ((GRAVEL[:60, :60], [1]), (volume, [1, 1])):
        exact, rounded = (
            texture_features(image, spacing=(r, *fine)) for r in (ratio, ratio * error)
        )
        np.testing.assert_array_equal(exact, rounded)


@pytest.mark.parametrize(
    ("shape", "given", "meant"), [((3, 40, 48), -1, 0), ((1, 40, 48), -1, 0), ((40, 48, 3), 0, -1)]
)
def test_the_wrong_end_for_the_channels_is_refused(shape, given, meant):
    image = np.resize(GRAVEL, shape)
    with pytest.raises(ValueError, match=f"pass channel_axis={meant}"):
        texture_features(image, channel_axis=given)
    assert texture_features(image.swapaxes(1, meant), channel_axis=given).size > 32 * 2096


def test_a_small_patch_of_many_bands_is_described():
    assert texture_features(np.resize(GRAVEL, (3, 3, 100)), channel_axis=-1).size > 100 * 2096


@pytest.mark.parametrize("spacing", [2, (1,), (1, 0), (1, -1), (1, np.nan), ("a", "b"), "ab"])
def test_a_bad_spacing_is_refused(spacing):
    with pytest.raises((TypeError, ValueError), match="spacing"):
        texture_features(GRAVEL, spacing=spacing)


def test_table_joins_regionprops_and_has_no_empty_part():
    labels = measure.label(data.coins() > 120) * 3
    table = pd.DataFrame(texture_table(data.coins(), labels))
    shapes = pd.DataFrame(measure.regionprops_table(labels, properties=("label", "area")))
    assert_array_equal(table[["label", "n_pixels"]], shapes)
    assert table["n_pixels"].min() == 1
    assert_allclose(table.iloc[:, 2:].to_numpy().reshape(len(table), 6, 20).sum(axis=2), 1)


def test_nothing_outside_an_object_has_any_effect():
    labels = measure.label(ndimage.gaussian_filter(GRAVEL, 3) > GRAVEL.mean())
    rows = feature_rows(texture_table(GRAVEL, labels))
    assert len(rows) > 5
    for row, region in zip(rows, measure.regionprops(labels), strict=True):
        alone = np.where(region.image, GRAVEL[region.slice], np.nan)
        assert_same(feature_rows(texture_table(alone, region.image))[0], row)


def test_masked_pixels_belong_to_no_object():
    labels = np.arange(1, 4).repeat(40) * np.ones((96, 1), int)
    table = texture_table(np.ma.array(GRAVEL, mask=np.indices(GRAVEL.shape)[1] < 50), labels)
    assert table["n_pixels"].tolist() == [0, 30 * 96, 40 * 96]
    assert np.isnan(feature_rows(table)).mean(axis=1).tolist() == [1, 0, 0]


def test_a_table_of_no_objects_has_its_columns():
    table = texture_table(TISSUE, np.zeros(TISSUE.shape[:2], int), channel_axis=-1)
    assert pd.DataFrame(table).shape == (0, 362)


def test_the_largest_labels_keep_their_value():
    labels = np.array([[2**64 - 1, 5]], np.uint64)
    assert texture_table([[1, 2]], labels)["label"].tolist() == [5, 2**64 - 1]


@pytest.mark.parametrize(
    "labels", [None, Grid(2, 2), np.ones((3, 3), int), GRAVEL / 7, -np.ones(GRAVEL.shape, int)]
)
def test_bad_labels_are_refused_by_name(labels):
    with pytest.raises((TypeError, ValueError), match=r"^labels must"):
        texture_table(GRAVEL, labels)
