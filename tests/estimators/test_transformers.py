"""The transformers give what the functions give, for images in whatever container they come."""

import pickle

import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray
from numpy.testing import assert_array_equal
from PIL import Image
from skimage import data, util
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union

import skcldp
from skcldp import Grid, Windows
from skcldp._descriptors.ring import plan_patterns
from skcldp._engine import stacks
from skcldp.estimators import (
    MRELBP,
    ColorHistogram,
    DCTSignHistogram,
    MultiscaleCLDP,
    PatternHistogram,
    TernaryHistogram,
    TextureFeatures,
)

FUNCTIONS = {
    PatternHistogram: skcldp.pattern_histogram,
    MultiscaleCLDP: skcldp.multiscale_cldp,
    DCTSignHistogram: skcldp.dct_sign_histogram,
    MRELBP: skcldp.mrelbp,
    TextureFeatures: skcldp.texture_features,
    ColorHistogram: skcldp.color_histogram,
}
every_kind = pytest.mark.parametrize("kind", FUNCTIONS)
texture_kinds = pytest.mark.parametrize("kind", list(FUNCTIONS)[:-1])


def noise(*shape):
    """Return few grey levels, for ties, over a range that differs from image to image."""
    values = np.random.default_rng(0).integers(0, 9, shape, np.uint8)
    return (values.T * (1 + np.arange(shape[0], dtype=np.uint8) % 28)).T.copy()


def with_palette(image):
    """Return a picture whose indices sort the other way from the greys that they show."""
    picture = Image.fromarray(255 - image)
    picture.putpalette(np.arange(255, -1, -1, dtype=np.uint8).repeat(3).tobytes())
    return picture


def one_by_one(transformer, images):
    function = (FUNCTIONS | {TernaryHistogram: skcldp.ternary_histogram})[type(transformer)]
    return np.array([function(image, **transformer.get_params()).ravel() for image in images])


def assert_as_function(transformer, X, images=None):
    expected = one_by_one(transformer, X if images is None else images)
    assert_array_equal(transformer.fit_transform(X), expected, strict=True)
    assert len(set(transformer.get_feature_names_out())) == expected.shape[1]


def textures(side=48):
    tiles = [util.view_as_windows(load(), side, 128) for load in (data.brick, data.grass)]
    return np.reshape(tiles, (-1, side, side)), np.repeat(["brick", "grass"], 16)


@every_kind
@pytest.mark.parametrize("regions", [None, Grid(2, 3), Windows(20, (6, 9))])
@pytest.mark.parametrize("axis", [None, 0, -1])
@pytest.mark.parametrize("container", [np.asarray, list])
def test_a_stack_gives_what_the_function_gives(kind, regions, axis, container):
    stack = noise(4, 33, 40) if axis is None else np.moveaxis(noise(4, 33, 40, 3), 3, axis % 3 + 1)
    assert_as_function(kind(regions=regions, channel_axis=axis), container(stack))


@pytest.mark.parametrize(
    "transformer",
    [
        PatternHistogram(normalize=False),
        PatternHistogram((8, 16), (1, 2.5), "clbp_s_m/c", sigma=(0, 1)),
        PatternHistogram(np.int8(8), 2, "S_D", method="Ror", normalize=False),
        PatternHistogram(8.0, (2, 3), thresholds=((4, 9.5), None)),
        TernaryHistogram((4, 8), (1, 2), 2.5, method="ror", regions=Grid(2, 1)),
        DCTSignHistogram(5, 3, normalize=False),
        ColorHistogram((3, 2, 5), normalize=False),
    ],
    ids=repr,
)
def test_parameters_reach_the_kernels(transformer):
    stack = noise(5, 20, 23)
    assert_as_function(transformer, stack)
    assert_as_function(transformer, [stack[0], stack[3, 2:]])


@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize("shape", [(700, 32, 32), (3, 300, 400)])
@pytest.mark.parametrize("regions", [None, Windows(30, (2, 300))])
def test_threads_change_nothing(workers, shape, regions, isa):
    transformer = PatternHistogram(scheme="S_M/C", regions=regions, workers=workers)
    assert_as_function(transformer, noise(*shape))


@every_kind
@pytest.mark.parametrize("shared_cost", [65_000, 400_000])  # between the images, for some kind
def test_a_list_may_mix_sizes_and_dtypes(kind, shared_cost, monkeypatch):
    monkeypatch.setattr(stacks, "_SHARED_COST", shared_cost)
    monkeypatch.setattr(stacks, "_THREADED_SIZE", 1)
    brick = data.brick()
    images = [brick[:32, :40], brick[:90, :33] / 255, brick[:50, :50] * np.uint16(257)] * 3
    assert_as_function(kind(regions=Grid(2, 2), workers=3), images)


def test_images_of_one_size_keep_their_own_dtypes():
    image = noise(1, 20, 20)[0]
    rows = PatternHistogram().transform([image.astype(np.int64) + 2**60, image / 255, image])
    assert_array_equal(rows, [skcldp.pattern_histogram(image, normalize=True)] * 3)


def as_objects(images):
    column = np.empty(len(images), object)
    column[:] = images
    return column


@every_kind
@pytest.mark.parametrize(
    "container",
    [
        tuple,
        iter,
        as_objects,
        lambda images: pd.Series(images, index=[7, 3]),
        lambda images: pd.DataFrame({"image": images}),
        lambda images: [image.tolist() for image in images],
        lambda images: [Image.fromarray(image) for image in images],
        lambda images: [with_palette(image) for image in images],
    ],
)
def test_containers(kind, container):
    images = [noise(2, 32, 40)[1], noise(3, 35, 32)[2]]
    assert_as_function(kind(), container(images), images)


def read_only(stack):
    return np.broadcast_to(stack, stack.shape)


def unaligned(stack):
    return np.frombuffer(b"." + stack.astype("f8").tobytes(), "f8", offset=1).reshape(stack.shape)


@texture_kinds
@pytest.mark.parametrize(
    "change",
    [
        read_only,
        unaligned,
        np.asfortranarray,
        np.ma.asarray,
        lambda stack: stack[::-1, ::-1, ::-1].copy()[::-1, ::-1, ::-1],
        lambda stack: (stack * np.uint16(257)).astype(">u2"),
        lambda stack: stack.astype(np.float16),
        lambda stack: stack.astype(np.longdouble),
        lambda stack: stack / 255,
        lambda stack: stack + np.array([0, 2**60, -(2**62)]).reshape(3, 1, 1),
    ],
)
def test_layouts_and_dtypes_change_nothing(kind, change):
    stack = noise(3, 32, 35)
    assert_array_equal(kind().transform(change(stack)), kind().transform(stack))


def test_a_memory_map_and_a_bool_stack(tmp_path):
    stack = noise(3, 20, 20) > 3
    np.save(tmp_path / "stack.npy", stack)
    mapped = np.load(tmp_path / "stack.npy", mmap_mode="r")
    assert_as_function(PatternHistogram(), mapped, stack.astype(np.uint8))


def test_worked_values():
    image = np.array([[1, 9, 3], [7, 5, 2], [4, 8, 6]])
    lbp = PatternHistogram(8, 1, "S", method="default")
    stack = np.array([image, image + 2**60])
    assert lbp.transform(stack).argmax(axis=1).tolist() == [244, 244]
    assert lbp.transform(np.full((1, 3, 3), 0.43)).argmax() == 255
    flat = np.broadcast_to(np.arange(256, dtype=np.uint8).reshape(-1, 1, 1), (256, 8, 8))
    assert (DCTSignHistogram().transform(flat)[:, 63] == 1).all()


@every_kind
@pytest.mark.parametrize("container", [np.ma.asarray, list])
def test_masked_pixels_are_left_out(kind, container):
    stack = noise(2, 40, 40) / 255
    spoilt = stack.copy()
    spoilt[1, :6] = np.nan
    X = container(np.ma.masked_invalid(spoilt))
    assert_as_function(kind(), X, [stack[0], stack[1, 6:]])


@every_kind
@pytest.mark.parametrize("container", [np.asarray, list])
def test_the_image_with_nan_is_named(kind, container):
    stack = noise(300, 32, 32) / 255
    stack[288, 15, 15] = np.nan
    with pytest.raises(ValueError, match=r"image 288: .*NaN.*mask="):
        kind().transform(container(stack))


GOOD = noise(20, 20)


@pytest.mark.parametrize(
    ("X", "error", "message"),
    [
        ([GOOD, GOOD, GOOD[:5]], ValueError, "image 2: .*at least 7 × 7"),
        (noise(3, 5, 5), ValueError, "image 0: .*at least 7 × 7"),
        ([GOOD, noise(20, 20, 3)], ValueError, "image 1: .*channel_axis.*rgb2gray"),
        ([GOOD, GOOD[:0]], ValueError, "image 1: .*empty"),
        ([GOOD, GOOD * 1j], TypeError, "image 1: .*complex"),
        ([GOOD, None], TypeError, "image 1"),
        (["brick.png"], TypeError, "image 0: .*read_image"),
        (noise(2, 20, 20) * 1j, TypeError, "images must .*complex"),
        (noise(2, 20, 20).astype(object), TypeError, "images must .*object"),
        (GOOD, ValueError, "single image in a list"),
        (noise(20, 20, 3), ValueError, "single image in a list"),
        (Image.fromarray(GOOD), ValueError, "single image in a list"),
        (noise(2, 20, 20, 3), ValueError, "channel_axis.*rgb2gray"),
        ([], ValueError, "at least one image"),
        (noise(2, 20, 20)[:0], ValueError, "empty"),
        ("folder", TypeError, "stack or a list of images, got 'folder'"),
        (None, TypeError, "stack or a list of images, got None"),
    ],
)
def test_bad_images(X, error, message):
    with pytest.raises(error, match=message):
        PatternHistogram().transform(X)


def test_an_error_can_name_a_file():
    features = plan_patterns(8, 3, "S", "uniform", 0)
    with pytest.raises(ValueError, match=r"cannot describe 'b\.png'"):
        stacks.describe_stack(features, [GOOD, GOOD[:5]], names=["a.png", "b.png"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"P": 8.7}, "P must"),
        ({"R": 1}, "R must"),
        ({"R": np.nan}, "R must"),
        ({"method": "var"}, "method must be one of"),
        ({"scheme": "S/X"}, "scheme must"),
        ({"P": 24, "scheme": "S/M/D", "method": "default"}, "GiB"),
        ({"thresholds": 3}, "thresholds must"),
        ({"normalize": "yes"}, "normalize must"),
        ({"workers": 0}, "workers must"),
        ({"regions": GOOD}, "regions must be a Grid, Windows or None"),
        ({"regions": Windows(21)}, "window size that fits"),
        ({"channel_axis": -1}, "leave channel_axis out"),
    ],
)
def test_bad_parameters_are_refused_by_fit(options, message):
    transformer = PatternHistogram(**options)
    with pytest.raises((ValueError, TypeError), match=message):
        transformer.fit(noise(2, 20, 20))


@pytest.mark.parametrize(("shape", "axis"), [((2, 3, 20, 20), 1), ((2, 20, 20, 3), 3)])
def test_a_channel_axis_of_the_stack_is_refused(shape, axis):
    with pytest.raises(ValueError, match="channel_axis"):
        PatternHistogram(8, 1, "S", channel_axis=axis).transform(noise(*shape))


@every_kind
@pytest.mark.parametrize("container", [lambda stack: stack, list])
def test_a_dask_array_is_refused_and_not_loaded(kind, container):
    lazy = da.zeros((2, 32, 32)).map_blocks(lambda _: pytest.fail("loaded"), meta=np.empty(0))
    with pytest.raises(TypeError, match="Dask"):
        kind().fit_transform(container(lazy))


def test_rows_that_would_not_line_up_are_refused():
    wide, tall = noise(20, 30), noise(30, 20)
    transformer = PatternHistogram(regions=Windows(10))
    with pytest.raises(ValueError, match=r"image 1: .*same number of channels and of windows"):
        transformer.transform([wide, tall])
    with pytest.raises(ValueError, match="as it did in fit"):
        transformer.fit([wide]).transform([tall])


def test_each_name_is_that_of_its_codes():
    image = data.astronaut()[:60, 200:260]
    transformer = PatternHistogram(
        R=(2, 3), method="ror", scheme="M_S/C", channel_axis=-1, regions=Grid(1, 2), normalize=False
    )
    row = transformer.set_output(transform="pandas").fit_transform([image]).iloc[0]
    codes = skcldp.cldp(image[..., 2], 8, 3, "ror", mode="valid")
    sign, center = codes.sign[:, 27:], codes.center[:, 27:]
    assert row["row0_col1_ch2_R3_S15_C1"] == np.sum((sign == 15) & (center == 1)) > 0


def test_names():
    assert PatternHistogram().get_feature_names_out()[841] == "R3_S4_M2_D0_C1"
    shared = PatternHistogram(4, 1.5, "C", sigma=(0, 0)).get_feature_names_out()
    assert shared.tolist() == [f"scale{k}_R1.5_C{c}" for k in (0, 1) for c in (0, 1)]
    assert DCTSignHistogram().get_feature_names_out()[-1] == "DCT63"
    colors = ColorHistogram().set_output(transform="pandas")
    blue = colors.fit_transform(np.broadcast_to(np.uint8([0, 0, 100]), (1, 5, 5, 3)))
    assert blue.iloc[0].idxmax() == "H10_S3_V1"
    with pytest.raises(NotFittedError, match="call fit first"):
        PatternHistogram(regions=Grid(2, 2)).get_feature_names_out()


@every_kind
def test_clone_and_pickle(kind):
    X, _ = textures()
    original = kind(regions=Windows(32, 16), workers=2).fit(X)
    restored = pickle.loads(pickle.dumps(original))
    assert_array_equal(restored.get_feature_names_out(), original.get_feature_names_out())
    for copy in (restored, clone(original)):
        assert copy.get_params() == original.get_params()
        assert_array_equal(copy.transform(X), original.transform(X))


def test_feature_union():
    X, _ = textures()
    parts = [PatternHistogram(scheme="S"), DCTSignHistogram()]
    table = make_union(*parts).set_output(transform="pandas").fit_transform(list(X))
    assert table.columns[[0, -1]].tolist() == ["patternhistogram__R3_S0", "dctsignhistogram__DCT63"]
    assert_array_equal(table, np.hstack([one_by_one(part, X) for part in parts]))


def test_a_column_of_images_beside_other_columns():
    table = pd.DataFrame({"image": [GOOD, GOOD[2:]], "age": [4, 5]}, index=["a", "b"])
    columns = ColumnTransformer(
        [("lbp", PatternHistogram(scheme="S"), "image")], remainder="passthrough"
    )
    result = columns.set_output(transform="pandas").fit_transform(table)
    assert result.index.tolist() == ["a", "b"]
    assert_array_equal(
        result.iloc[1], [*skcldp.pattern_histogram(GOOD[2:], scheme="S", normalize=True), 5]
    )


def test_grid_search_in_processes_over_a_pipeline():
    X, y = textures()
    X = [image[index % 5 :] for index, image in enumerate(X)]
    model = make_pipeline(PatternHistogram(thresholds=(None, 0)), KNeighborsClassifier(1))
    splits = ShuffleSplit(2, test_size=0.5, random_state=0)
    grid = {"patternhistogram__scheme": ["C", "S/M"]}  # C is always 1 at this threshold
    search = GridSearchCV(model, grid, cv=splits, n_jobs=2, error_score="raise").fit(X, y)
    assert search.best_params_ == {"patternhistogram__scheme": "S/M"}
    assert search.best_score_ == 1


@every_kind
def test_a_channel_axis_by_name(kind):
    stack = xarray.DataArray(noise(2, 3, 24, 26), dims=("time", "band", "y", "x"))
    expected = kind(channel_axis=0).transform(stack.values)
    for X in (stack, [stack[0], stack[1].transpose("y", "x", "band")]):
        assert_array_equal(kind(channel_axis="band").fit(X).transform(X), expected)
