"""An image or an argument, in any form that people have it, gives what the plain form gives."""

import dask
import numpy as np
import pytest
import xarray
from PIL import Image
from support import strategies as make
from support.descriptors import FUNCTIONS, HISTOGRAMS, TEXTURE_FUNCTIONS, assert_same
from support.scripts import run_script

import skcldp

pytestmark = pytest.mark.filterwarnings("error")
every_function = pytest.mark.parametrize("describe", FUNCTIONS.values(), ids=FUNCTIONS)
every_histogram = pytest.mark.parametrize("describe", HISTOGRAMS.values(), ids=HISTOGRAMS)
IMAGE = make.patchwork((40, 44))
MASK = np.hypot(*(np.indices(IMAGE.shape) - 20)) < 21
LABELS = np.where(np.indices(IMAGE.shape)[1] < 24, 1, 2) * MASK


def assert_same_or_refused(call, expected, cause):
    try:
        result = call()
    except (TypeError, ValueError):
        with pytest.raises((TypeError, ValueError), match=cause):
            call()
    else:
        assert expected is not None, "the call should have been refused"
        assert_same(result, expected)


@every_function
@pytest.mark.parametrize("layout", make.LAYOUTS.values(), ids=make.LAYOUTS)
def test_memory_layouts(describe, layout):
    for image in [IMAGE, IMAGE.astype(np.uint16) * 257, IMAGE / 255, (IMAGE / 255).astype("f4")]:
        assert_same(describe(layout(image)), describe(image))


@every_function
def test_a_memory_map(describe, tmp_path):
    np.save(tmp_path / "image.npy", IMAGE)
    assert_same(describe(np.load(tmp_path / "image.npy", mmap_mode="r")), describe(IMAGE))


@every_function
def test_a_broadcast_row(describe):
    image = np.broadcast_to(IMAGE[7], IMAGE.shape)
    assert_same(describe(image), describe(image.copy()))


@every_function
def test_nested_lists(describe):
    assert_same(describe((IMAGE / 255).tolist()), describe(IMAGE / 255))
    assert_same(describe(IMAGE.tolist()), describe(IMAGE))


@every_function
def test_pillow_images(describe):
    for image in [IMAGE, IMAGE.astype(np.uint16) * 257, IMAGE > 127, (IMAGE / 255).astype("f4")]:
        assert_same(describe(Image.fromarray(image)), describe(image))


@every_function
def test_a_palette_image_is_not_read_as_its_indices(describe):
    greys = np.random.default_rng(0).permutation(256).astype(np.uint8)
    picture = Image.fromarray(np.argsort(greys).astype(np.uint8)[IMAGE])
    picture.putpalette(greys.repeat(3).tobytes())
    assert_same_or_refused(lambda: describe(picture), describe(IMAGE), "palette|channel_axis")


@every_function
def test_bool_and_float16(describe):
    white, halves = IMAGE > 127, (IMAGE / 255).astype(np.float16)
    plain = white * np.uint8(255 if describe is skcldp.color_histogram else 1)
    assert_same(describe(white), describe(plain))
    # A view of other bytes than 0 and 1 is still a valid bool array to NumPy.
    assert_same(describe((white * np.uint8(200)).view(bool)), describe(white))
    assert_same(describe(halves), describe(halves.astype(np.float64)))


@pytest.mark.parametrize("describe", TEXTURE_FUNCTIONS.values(), ids=TEXTURE_FUNCTIONS)
@pytest.mark.parametrize("dtype", [*"hHiIlLqQefdg"])
def test_every_numeric_dtype(describe, dtype):
    assert_same(describe(IMAGE.astype(dtype)), describe(IMAGE))


@every_histogram
def test_forms_of_a_mask(describe):
    expected = describe(IMAGE, mask=MASK)
    forms = [MASK * np.uint8(255), MASK * 256, MASK * 1.0, MASK.tolist(), Image.fromarray(MASK)]
    for mask in forms + [layout(MASK) for layout in make.LAYOUTS.values()]:
        assert_same(describe(IMAGE, mask=mask), expected)


@every_histogram
def test_forms_of_a_label_image(describe):
    expected = describe(IMAGE, regions=LABELS)
    forms = [LABELS.tolist()] + [LABELS.astype(dtype) for dtype in ("int8", "uint16", "uint64")]
    for labels in forms + [layout(LABELS) for layout in make.LAYOUTS.values()]:
        assert_same(describe(IMAGE, regions=labels), expected)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_masked_array_is_honoured(name):
    describe = FUNCTIONS[name]
    assert_same(describe(np.ma.array(IMAGE, mask=~MASK)), describe(IMAGE, mask=MASK))
    assert_same(describe(np.ma.array(IMAGE)), describe(IMAGE, mask=np.ones(IMAGE.shape)))


@pytest.mark.parametrize("name", ["local_binary_pattern", "clbp", "cldp", "pattern_histogram"])
def test_forms_of_the_parameters(name):
    describe = getattr(skcldp, name)
    expected = describe(IMAGE, 8, 2, method="uniform")
    for P, R in [(8.0, 2.0), (np.int64(8), np.float32(2)), (np.uint8(8), np.array(2))]:
        assert_same(describe(IMAGE, P, R, method="Uniform", workers=np.int32(2)), expected)


def test_small_numpy_integers_do_not_overflow():
    assert skcldp.n_codes(np.uint8(200), "NRI_uniform") == 39803
    assert_same(
        skcldp.block_dct_sign(make.patchwork((300, 300)), np.int8(100), np.uint8(200)),
        skcldp.block_dct_sign(make.patchwork((300, 300)), 100, 200),
    )


def test_scales_as_lists_arrays_and_ranges():
    expected = skcldp.pattern_histogram(IMAGE, (8, 8), (2, 3), sigma=(0, 1))
    for form in (list, np.array, lambda values: range(values[0], values[1] + 1)):
        assert_same(skcldp.pattern_histogram(IMAGE, 8, form((2, 3)), sigma=form((0, 1))), expected)


@pytest.mark.parametrize("name", FUNCTIONS)
@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32", "float64", ">u2"])
def test_inputs_are_never_modified(name, dtype):
    image = (IMAGE / 256 if "float" in dtype else IMAGE // 2 + 3).astype(dtype)
    mask, labels = MASK * np.uint8(255), LABELS * 5
    inputs = [image, mask, labels]
    before = [array.copy() for array in inputs]
    FUNCTIONS[name](image)
    if name in HISTOGRAMS:
        HISTOGRAMS[name](image, mask=mask)
        HISTOGRAMS[name](image, mask=mask, regions=labels)
    for array, copy in zip(inputs, before, strict=True):
        assert_same(array, copy)


@every_function
def test_a_result_is_not_overwritten_by_the_next_call(describe):
    first = describe(IMAGE)
    kept = np.array(first)
    describe(np.flipud(255 - IMAGE))
    np.testing.assert_array_equal(np.array(first), kept)


@every_function
@pytest.mark.parametrize("chunks", [None, 20])
def test_a_channel_axis_by_name_and_a_mask_with_its_axes_in_another_order(describe, chunks):
    bands = np.stack([IMAGE[:, :40], IMAGE[::-1, :40], IMAGE[:, 4:]], axis=1)
    raster = xarray.DataArray(bands, dims=("y", "band", "x"))
    mask = xarray.DataArray(LABELS[:, :40].T == 1, dims=("x", "y"))
    result = describe(raster.chunk(chunks) if chunks else raster, channel_axis="band", mask=mask)
    expected = describe(bands, channel_axis=1, mask=LABELS[:, :40] == 1)
    assert_same(dask.compute(result)[0], expected)
    with pytest.raises(ValueError, match=r"'y', 'band', 'x'.*got 'time'"):
        describe(raster, channel_axis="time")
    with pytest.raises(ValueError, match="channel_axis must be a number"):
        describe(bands, channel_axis="band")


@pytest.mark.parametrize("module", [skcldp, skcldp.reference])
def test_labels_follow_the_names_of_the_images_axes(module):
    image, labels = IMAGE[:12, :12], np.repeat([[1] * 5 + [2] * 7], 12, axis=0)
    named = xarray.DataArray(image, dims=("y", "x"))
    turned = xarray.DataArray(labels.T, dims=("x", "y"))
    expected = skcldp.pattern_histogram(image, R=2, regions=labels)
    assert_same(module.pattern_histogram(named, R=2, regions=turned), expected)
    table = module.texture_table(named, turned)
    assert np.allclose(*(list(t.values()) for t in (table, skcldp.texture_table(image, labels))))


def test_the_callers_settings_of_numpy_and_dask_change_nothing():
    run_script("""
        import dask, dask.array as da, numpy as np
        import skcldp
        from support.descriptors import FUNCTIONS, assert_same
        from support.strategies import patchwork

        image = patchwork((40, 44)) / 255
        settings = {"tokenize.ensure-deterministic": True, "optimization.fuse.active": True}
        calls = [*FUNCTIONS.values(), lambda x, mask: skcldp.pattern_histogram(x, sigma=0.02)]
        with np.errstate(all="raise"), dask.config.set(settings, scheduler="sync"):
            for describe in calls:
                lazy = da.from_array(image, 25)
                (result,) = dask.compute(describe(lazy, mask=lazy >= 0))
                assert_same(result, describe(image, mask=image >= 0))
    """)


def test_numbers_may_come_from_xarray():
    five, spacing = xarray.DataArray([4, 6]).mean(), xarray.DataArray([2.0, 1.0], dims="axis")
    for module in (skcldp, skcldp.reference):
        assert_same(
            module.ternary_histogram(IMAGE, 8, five / 5, five, spacing=spacing),
            skcldp.ternary_histogram(IMAGE, 8, 1, 5, spacing=(2, 1)),
        )
    assert_same(
        skcldp.clbp(IMAGE, thresholds=(five, 20 * five)), skcldp.clbp(IMAGE, thresholds=(5, 100))
    )
    mean = xarray.DataArray([4, 6]).chunk().mean()
    for lazy in (mean, mean.data):
        with pytest.raises(TypeError, match=r"^threshold must.*compute"):
            skcldp.ternary_histogram(IMAGE, 8, 1, lazy)


@every_function
def test_a_masked_matrix_is_a_masked_array(describe):
    expected = describe(np.ma.array(IMAGE, mask=~MASK))
    assert_same(describe(np.ma.array(IMAGE.view(np.matrix), mask=~MASK)), expected)
    assert_same(describe(IMAGE, mask=np.ma.array(MASK.view(np.matrix), mask=~MASK)), expected)
