"""Dask arrays give lazy results that equal the in-memory ones, whatever the chunks."""

import tracemalloc
from fractions import Fraction

import dask
import dask.array as da
import numpy as np
import pytest
import xarray
from hypothesis import given, settings
from hypothesis import strategies as st
from lazy_arrays import IMAGE, LAZY, MASK, computed
from lazy_arrays import nothing_is_computed_unasked as nothing_is_computed_unasked
from support import strategies as make
from support.descriptors import FUNCTIONS, HISTOGRAMS, assert_same
from support.scripts import run_script

import skcldp
from skcldp import Grid, Windows

fewer = settings(max_examples=settings().max_examples // 2)


@st.composite
def chunked(draw, array):
    """Draw `array` in regular chunks, or in uneven ones of which some may be empty."""
    chunks = []
    for length in array.shape:
        cuts = st.lists(st.integers(0, length), max_size=5).map(sorted)
        regular = st.integers(max(1, length // 8), length).map(lambda n, m=length: range(n, m, n))
        chunks.append(tuple(np.diff([0, *draw(regular | cuts), length]).tolist()))
    return da.from_array(array, tuple(chunks))


def assert_lazy_is_eager(data, function, image, **options):
    expected = function(image, **options)
    if options.get("mask") is not None and data.draw(st.booleans()):
        options["mask"] = data.draw(chunked(options["mask"]))
    assert_same(computed(function(data.draw(chunked(image)), **options)), expected)


def region_arguments(shape):
    return st.fixed_dictionaries(
        {
            "mask": st.none() | make.masks(shape),
            "regions": st.none() | make.grids(shape) | make.windows(shape),
            "normalize": st.booleans(),
        }
    )


@fewer
@given(
    st.data(),
    make.radii,
    st.sampled_from([*make.METHODS, "var"]),
    st.sampled_from(make.MODES),
    st.sampled_from(["exact", "skimage"]),
)
def test_local_binary_pattern(data, R, method, mode, rounding):
    least = make.smallest_side(R) if mode == "valid" else 1
    image, axis = data.draw(make.images_and_axes(least, 24))
    options = {"P": 12, "R": R, "method": method, "mode": mode, "rounding": rounding}
    assert_lazy_is_eager(data, skcldp.local_binary_pattern, image, channel_axis=axis, **options)


@fewer
@given(
    st.data(),
    st.sampled_from([skcldp.clbp, skcldp.cldp]),
    make.radii_above_one,
    st.sampled_from(make.MODES),
    st.sampled_from([None, None, (1, None), (None, 0.5), (2, 100)]),
)
def test_completed_patterns(data, function, R, mode, thresholds):
    image, axis = data.draw(make.images_and_axes(make.smallest_side(R), 20))
    options = {"R": R, "method": "default", "mode": mode, "thresholds": thresholds}
    assert_lazy_is_eager(data, function, image, channel_axis=axis, **options)


@fewer
@given(st.data(), st.integers(4, 9), st.integers(1, 12))
def test_dct_signs(data, block_size, step):
    image, axis = data.draw(make.images_and_axes(block_size, 24))
    options = {"block_size": block_size, "step": step, "channel_axis": axis}
    assert_lazy_is_eager(data, skcldp.block_dct_sign, image, **options)


@fewer
@given(st.data(), st.sampled_from([2, 1.5, (3, 2)]), st.sampled_from([0, 0.5, (0, 1.2)]))
def test_pattern_histogram(data, R, sigma):
    image, axis = data.draw(make.images_and_axes(make.smallest_side(R), 28))
    options = data.draw(region_arguments(make.plane_shape(image, axis)))
    options |= {
        "R": R,
        "sigma": sigma,
        "scheme": data.draw(make.schemes(8, "uniform", "SMDC", 200)),
    }
    assert_lazy_is_eager(data, skcldp.pattern_histogram, image, channel_axis=axis, **options)


@fewer
@given(st.data(), st.integers(4, 9), st.integers(1, 12))
def test_dct_histogram(data, block_size, step):
    image, axis = data.draw(make.images_and_axes(block_size, 28))
    options = data.draw(region_arguments(make.plane_shape(image, axis)))
    if options["mask"] is not None:  # its corner sets where the blocks start
        options["mask"][: data.draw(st.integers(0, 5))] = False
        options["mask"][:, : data.draw(st.integers(0, 5))] = False
    options |= {"block_size": block_size, "step": step, "channel_axis": axis}
    assert_lazy_is_eager(data, skcldp.dct_sign_histogram, image, **options)


@fewer
@given(st.data(), st.integers(1, 4))
def test_color_histogram(data, channels):
    image = data.draw(make.images(1, 12, ["uint8", "uint16"], channels))
    options = data.draw(region_arguments(image.shape[:2]))
    assert_lazy_is_eager(data, skcldp.color_histogram, image, **options)


@fewer
@given(st.data(), st.sampled_from([2, (3, 2)]), st.sampled_from([0, 0.8]))
def test_lazy_thresholds_are_the_eager_ones_and_give_the_same_counts(data, R, sigma):
    image, axis = data.draw(make.images_and_axes(make.smallest_side(R), 20))
    options = {"R": R, "sigma": sigma, "channel_axis": axis}
    levels = skcldp.pattern_thresholds(data.draw(chunked(image)), **options)
    eager = skcldp.pattern_thresholds(image, **options)
    assert_same(computed(levels), eager)
    other = np.roll(image, 3) if data.draw(st.booleans()) else image
    counts = skcldp.pattern_histogram(data.draw(chunked(other)), thresholds=levels, **options)
    assert_same(computed(counts), skcldp.pattern_histogram(other, thresholds=eager, **options))


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("wrap", [da.asarray, xarray.DataArray])
def test_every_function_is_lazy(name, wrap):
    result = FUNCTIONS[name](wrap(da.from_array(IMAGE, (25, 36))))
    assert_same(computed(result, "threads"), FUNCTIONS[name](IMAGE))


@pytest.mark.parametrize("mode", make.MODES)
def test_chunks_of_one_pixel(mode):
    image = IMAGE[:15, :16]
    codes = skcldp.cldp(da.from_array(image, 1), mode=mode)
    assert_same(computed(codes), skcldp.cldp(image, mode=mode))


def test_maps_have_the_chunks_of_the_image():
    image = da.from_array(IMAGE, ((1, 40, 20), (30, 2, 38)))
    assert skcldp.cldp(image).magnitude.chunks == image.chunks


def test_a_mask_and_the_blocks_of_its_crop():
    mask = np.zeros(IMAGE.shape, bool)
    mask[14:, 22:] = True
    counts = skcldp.dct_sign_histogram(da.from_array(IMAGE, 10), 5, 3, mask=da.from_array(mask, 17))
    assert_same(computed(counts), skcldp.dct_sign_histogram(IMAGE[14:, 22:], 5, 3))


def test_one_lazy_argument_makes_the_result_lazy():
    counts = skcldp.multiscale_cldp(IMAGE, mask=xarray.DataArray(da.from_array(MASK, 32)))
    assert_same(computed(counts), skcldp.multiscale_cldp(IMAGE, mask=MASK))
    lazy = da.from_array(IMAGE, 32)
    for lazily, eagerly in [
        (skcldp.pattern_thresholds(lazy), skcldp.pattern_thresholds(IMAGE)),
        ((None, xarray.DataArray(lazy).max()), (None, IMAGE.max())),
        (da.from_array(np.array([4.5, 100]), 1), (4.5, 100)),
    ]:
        codes = skcldp.cldp(IMAGE[:20], thresholds=lazily)
        assert_same(computed(codes), skcldp.cldp(IMAGE[:20], thresholds=eagerly))
    counts = skcldp.pattern_histogram(IMAGE, R=(2, 3), thresholds=(5, [lazy.mean(), 9]))
    expected = skcldp.pattern_histogram(IMAGE, R=(2, 3), thresholds=(5, [IMAGE.mean(), 9]))
    assert_same(computed(counts), expected)


def test_a_mean_too_large_for_a_float():
    image = IMAGE.astype(np.int64) + 2**60
    center = computed(skcldp.pattern_thresholds(da.from_array(image, 32)).center)
    assert center == 2**60 + Fraction(int(IMAGE.sum()), IMAGE.size)


def test_results_that_differ_in_one_argument_can_be_computed_together():
    image = da.from_array(IMAGE, 40)
    variants = [
        {},
        {"R": 2},
        {"sigma": 1},
        {"mask": MASK},
        {"mask": ~MASK},
        {"thresholds": (3, None)},
        {"thresholds": (30, None)},
        {"regions": Windows(20, 10)},
        {"regions": Windows(21, 10)},
        {"normalize": True},
    ]
    lazy = [skcldp.pattern_histogram(image, **options) for options in variants]
    for counts, options in zip(dask.compute(*lazy, scheduler="threads"), variants, strict=True):
        assert_same(counts, skcldp.pattern_histogram(IMAGE, **options))


def test_a_mask_may_be_changed_once_the_call_has_returned():
    mask = MASK.copy()
    counts = skcldp.pattern_histogram(da.from_array(IMAGE, 32), mask=mask)
    mask[:] = False
    assert_same(computed(counts), skcldp.pattern_histogram(IMAGE, mask=MASK))


def from_tuples(array):
    """Return the negative of an array, from tasks in the old form."""
    keys = dask.core.flatten(array.__dask_keys__())
    tasks = {("negative", *key[1:]): (np.negative, key) for key in keys}
    return da.Array(dict(array.dask) | tasks, "negative", array.chunks, array.dtype)


@pytest.mark.parametrize(
    "derive",
    [
        lambda x: x.rechunk(17)[3:, ::-1],
        lambda x: x.map_overlap(np.negative, depth=2, boundary="reflect"),
        lambda x: x - x.mean(axis=0),
        lambda x: x // 2 + da.from_array(MASK, x.chunks),
        lambda x: da.concatenate([x, x[[5, 1, 40]]]),
        lambda x: da.from_delayed(dask.delayed(np.flip)(x), x.shape, x.dtype),
        lambda x: da.random.default_rng(0).random(x.shape, chunks=32),
        lambda x: (x + 1).persist(scheduler="synchronous"),
        lambda x: skcldp.cldp(x).magnitude,
        from_tuples,
    ],
)
def test_images_from_other_graphs(derive):
    image = derive(da.from_array(IMAGE, 32))
    values = computed(image)
    assert_same(computed(skcldp.cldp(image)), skcldp.cldp(values))
    levels = skcldp.pattern_thresholds(da.from_array(IMAGE.T, 40))
    expected = skcldp.cldp(values, thresholds=computed(levels))
    assert_same(computed(skcldp.cldp(image, thresholds=levels)), expected)


@pytest.mark.parametrize("name", HISTOGRAMS)
def test_masked_chunks_are_honoured_by_histograms(name):
    colors = np.ma.array(np.dstack([IMAGE, IMAGE[::-1], IMAGE[:, ::-1]]), mask=False)
    colors[~MASK, 1] = np.ma.masked
    mask = np.ma.array(np.ones(IMAGE.shape), mask=np.indices(IMAGE.shape)[0] > 50)
    counts = HISTOGRAMS[name](
        da.from_array(colors, (32, 40, 1)), mask=da.from_array(mask, 40), channel_axis=-1
    )
    assert_same(computed(counts), HISTOGRAMS[name](colors, mask=mask, channel_axis=-1))


def noise(n_rows, n_cols, side):
    rng = da.random.default_rng(0)
    return rng.integers(0, 256, (n_rows * side, n_cols * side), np.uint8, chunks=side)


@pytest.mark.parametrize("regions", [None, Grid(2, 2), Windows(64, 32), Windows(600, 100)])
def test_the_graph_is_linear_in_the_chunks(regions):
    def size(n):
        result = skcldp.pattern_histogram(noise(n, n, 256), regions=regions)
        return len(result.__dask_graph__()) / n**2

    assert size(24) < 1.3 * size(12) < 60


@pytest.mark.parametrize(
    "describe",
    [
        lambda image: skcldp.pattern_histogram(image, regions=Grid(2, 2)),
        lambda image: skcldp.pattern_histogram(image.rechunk((512, 2048))[9:], scheme="C"),
        lambda image: skcldp.clbp(image, thresholds=skcldp.pattern_thresholds(image)).center.sum(),
    ],
)
def test_the_image_is_not_kept_between_passes(describe):
    image = noise(40, 2, 1024)
    result = describe(image)
    tracemalloc.start()
    try:
        result.compute(scheduler="synchronous")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < image.nbytes / 3


def test_annotated_chunks_are_not_copied_without_their_annotations():
    calls = []
    with dask.annotate(resources={"GPU": 1}):
        image = LAZY.map_blocks(lambda chunk: calls.append(1) or chunk, meta=IMAGE)
    assert_same(computed(skcldp.pattern_histogram(image)), skcldp.pattern_histogram(IMAGE))
    assert len(calls) == image.npartitions


def test_dense_windows_come_in_chunks_of_bounded_size():
    counts = skcldp.pattern_histogram(noise(2, 2, 1024), regions=Windows(32, 8))
    assert counts.nbytes > 2**29
    assert np.prod(counts.chunksize) * counts.itemsize <= 2**25
    image = computed(noise(2, 2, 1024))
    levels = skcldp.pattern_thresholds(image)
    window = image[800 - 3 : 832 + 3, 1016 - 3 : 1048 + 3]
    assert_same(computed(counts[100, 127]), skcldp.pattern_histogram(window, thresholds=levels))


def test_dask_is_not_imported_for_arrays_in_memory():
    run_script("""
        import sys, numpy, skcldp
        skcldp.pattern_histogram(numpy.eye(9), mask=numpy.ones((9, 9)), thresholds=(1, None))
        assert "dask" not in sys.modules
    """)


def test_lazy_thresholds_are_ordinary_dask_arrays():
    image = np.random.default_rng(0).integers(0, 256, (20, 20), np.uint8)
    lazy, expected = (skcldp.pattern_thresholds(a) for a in (da.from_array(image, 8), image))
    with dask.config.set(scheduler="sync"):
        assert float(lazy.center) == expected.center
        assert da.stack(lazy).compute().tolist() == list(expected)


def test_a_float_histogram_needs_fewer_tasks_than_map_overlap():
    image = da.random.default_rng(0).random((3000, 3000), chunks=100)
    ours, theirs = (
        skcldp.pattern_histogram(image),
        image.map_overlap(np.negative, depth=3, boundary="none"),
    )
    assert len(ours.__dask_graph__()) < len(theirs.__dask_graph__())
