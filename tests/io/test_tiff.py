import os

import numpy as np
import pytest
import tifffile
from PIL import Image
from skimage import color
from support.files import DEEP, PHOTO, assert_same, mean_error

from skcldp import pattern_histogram
from skcldp.io import _tiff_pages, read_image

SMALL = PHOTO[100:160, 200:290]
GRAY = SMALL[..., 1]
PLANES = np.array([GRAY, GRAY[::-1], GRAY[:, ::-1], ~GRAY, GRAY // 2])
BANDS = np.moveaxis(PLANES, 0, -1)
MAP = [(33550, "d", 3, (1, 1, 0), True)]


@pytest.fixture
def write(tmp_path):
    """Write a TIFF from (array, options) pairs, or from one array and its options."""

    def write(*pages, **options):
        if isinstance(pages[0], np.ndarray):
            tifffile.imwrite(tmp_path / "a.tif", pages[0], **options)
        else:
            with tifffile.TiffWriter(tmp_path / "a.tif", **options) as tiff:
                for image, page_options in pages:
                    tiff.write(image, **{"metadata": None} | page_options)
        return tmp_path / "a.tif"

    return write


def no_data(text):
    return [(42113, "s", 0, text, True)]


@pytest.mark.parametrize("options", [{}, {"compression": "lzw"}, {"byteorder": ">"}])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16, np.float32, np.float64])
@pytest.mark.parametrize("image", [DEEP, DEEP[..., 0]], ids=["rgb", "grey"])
def test_tiff_keeps_its_samples(tmp_path, image, dtype, options):
    photometric = "rgb" if image.ndim == 3 else None
    tifffile.imwrite(tmp_path / "a.tif", image.astype(dtype), photometric=photometric, **options)
    assert_same(read_image(tmp_path / "a.tif"), image.astype(dtype))


def test_planar_tiff(tmp_path):
    planes = np.moveaxis(DEEP, 2, 0)
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
    assert_same(read_image(tmp_path / "a.tif"), DEEP)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.int16])
def test_tiff_whose_zero_is_white(tmp_path, dtype):
    image = DEEP[..., 0].astype(dtype)
    tifffile.imwrite(tmp_path / "a.tif", image, photometric="miniswhite")
    assert_same(read_image(tmp_path / "a.tif"), ~image)


def write_packed(write, image, bits, **options):
    """Write grey of any depth. tifffile can do so only with imagecodecs 2026.3.6 or later."""
    digits = image[..., np.newaxis] >> np.arange(bits)[::-1] & 1
    path = write(np.packbits(digits.reshape(len(image), -1), axis=1), metadata=None, **options)
    with tifffile.TiffFile(path, mode="r+b") as tiff:
        tiff.pages.first.tags["ImageWidth"].overwrite(image.shape[1])
        tiff.pages.first.tags["BitsPerSample"].overwrite(bits)
    return path


def test_12_bit_tiff_whose_zero_is_white(write):
    image = DEEP[..., 0] >> 4
    assert_same(read_image(write_packed(write, 4095 - image, 12, photometric="miniswhite")), image)


@pytest.mark.parametrize("image", [PHOTO, PHOTO[..., 0]], ids=["rgb", "grey"])
def test_truncated_jpeg_in_a_tiff_is_refused(tmp_path, image):
    tifffile.imwrite(tmp_path / "a.tif", image, compression="jpeg", rowsperstrip=len(image))
    assert mean_error(read_image(tmp_path / "a.tif"), image) < 5
    os.truncate(tmp_path / "a.tif", (tmp_path / "a.tif").stat().st_size // 2)
    with pytest.raises(OSError, match="truncated"):
        read_image(tmp_path / "a.tif")


@pytest.mark.parametrize(
    ("image", "options"),
    [
        (BANDS, {}),
        (BANDS, {"photometric": "minisblack", "planarconfig": "contig"}),
        (BANDS, {"photometric": "rgb", "extrasamples": [0, 0]}),
        (PLANES, {"photometric": "minisblack", "planarconfig": "separate"}),
        (PLANES, {"imagej": True, "metadata": {"axes": "CYX"}}),
        (PLANES, {"imagej": True, "truncate": True, "metadata": {"axes": "CYX"}}),
        (PLANES, {"ome": True, "metadata": {"axes": "CYX"}, "compression": "zlib"}),
    ],
)
def test_every_channel_is_kept(write, image, options):
    path = write(image, **options)
    assert_same(read_image(path), BANDS)
    assert read_image(path, max_side=45).shape == (30, 45, 5)
    is_rgb = options.get("photometric") == "rgb"
    expected = BANDS[..., :3] @ [0.299, 0.587, 0.114] if is_rgb else BANDS.mean(axis=2)
    assert np.abs(read_image(path, gray=True) - expected).max() < 0.51


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "5 like pages"),
        ({"metadata": None}, "5 like pages"),
        ({"truncate": True}, "5 like pages"),
        ({"imagej": True, "metadata": {"axes": "ZYX"}}, "stack of 5 slices"),
        ({"ome": True, "metadata": {"axes": "TYX"}}, "series of 5 times"),
        ({"volumetric": True, "tile": (16, 16)}, "stack of 5 slices"),
    ],
)
def test_stack_is_never_one_slice(write, options, message):
    path = write(PLANES, **options)
    with pytest.raises(ValueError, match=rf"a\.tif.*{message}.*tifffile\.imread"):
        read_image(path)
    os.truncate(path, path.stat().st_size * 3 // 10)
    with pytest.raises((OSError, ValueError), match=r"a\.tif"):
        read_image(path)


def test_many_channels_that_tifffile_took_for_columns_are_read(write):
    cube = np.random.default_rng(0).integers(0, 4096, (60, 80, 20), np.uint16)
    assert_same(read_image(write(cube)), cube)
    # These may as well be slices, or crops that are taller than they are wide.
    for shape in ((20, 60, 80), (60, 80, 21), (300, 64, 32)):
        with pytest.raises(ValueError, match=f"{shape[0]} like pages"):
            read_image(write(np.resize(cube, shape)))


@pytest.mark.parametrize("other", [GRAY, SMALL[:20, :80], SMALL[:40, :60]])
def test_separate_pictures_are_refused(write, other):
    with pytest.raises(ValueError, match="2 separate pictures"):
        read_image(write((SMALL, {}), (other, {})))


@pytest.mark.parametrize(
    "pages",
    [
        [(SMALL[:16, :16], {"subfiletype": 1}), (SMALL, {})],
        [(SMALL[::7, ::7], {}), (SMALL, {})],
        [(SMALL, {}), (SMALL[::2, ::2], {}), (SMALL[::4, ::4], {})],
        [(SMALL, {"subifds": 1}), (SMALL[::2, ::2], {"subfiletype": 1})],
        [(SMALL[::3, ::3], {"subifds": 1, "subfiletype": 1}), (SMALL, {})],
    ],
)
def test_previews_are_passed_over(write, pages):
    assert_same(read_image(write(*pages)), SMALL)


def test_slide_over_the_limit_is_reduced_from_a_level(write, monkeypatch):
    monkeypatch.setattr(_tiff_pages, "MAX_PIXELS", 5000)
    levels = [(SMALL[::step, ::step], {"subfiletype": 1}) for step in (2, 4)]
    assert_same(read_image(write((SMALL, {"subifds": 2}), *levels), max_side=45), SMALL[::2, ::2])


@pytest.mark.parametrize(
    "description", ["ImageJ=1.5\nimages=9\nslices=9\n", '{"shape": [9, 60, 90]}', '{"shape": oh']
)
def test_lone_page_that_describes_another_file(tmp_path, description):
    Image.fromarray(GRAY).save(tmp_path / "a.tif", description=description)
    assert_same(read_image(tmp_path / "a.tif"), GRAY)


@pytest.mark.parametrize(
    ("dtype", "value", "text"),
    [
        (np.int16, -9999, "-9999"),
        (np.uint8, 0, "0.0"),
        (np.int64, 2**62 + 1, str(2**62 + 1)),
        (np.float32, -99.9, "-99.9"),
        (np.float32, np.finfo(np.float32).min, "-3.40282e+38"),
        (np.float64, np.nan, "nan"),
    ],
)
def test_declared_no_data_is_masked(write, dtype, value, text):
    clean = (GRAY | 1).astype(dtype)
    assert type(read_image(write(clean, extratags=no_data(text)))) is np.ndarray
    holed = clean.copy()
    holed[:20] = value
    path = write(holed, extratags=no_data(text))
    image = read_image(path)
    assert_same(image.data, holed)
    assert_same(pattern_histogram(image), pattern_histogram(clean[20:]))

    halved = read_image(path, max_side=45)
    assert halved.dtype == dtype
    assert halved.mask[:10].all()
    assert not halved.mask[10:].any()
    assert mean_error(halved[10], read_image(write(clean[20:]), max_side=45)[0]) < 1


def test_each_band_has_its_own_mask_and_grey_has_them_all(write):
    bands = BANDS | 1
    bands[:9, :, 1] = 0
    path = write(bands, photometric="minisblack", planarconfig="contig", extratags=no_data("0"))
    assert_same(read_image(path).mask, bands == 0)
    assert_same(read_image(path, gray=True).mask, bands[..., 1] == 0)
    assert read_image(path, max_side=30).mask.sum(axis=(0, 1)).tolist() == [0, 90, 0, 0, 0]


def test_mask_page_and_a_maps_alpha_are_masks(write):
    inside = GRAY > 100
    expected = np.dstack([~inside] * 3)
    mask_page = inside, {"subfiletype": 4, "photometric": "mask"}
    assert_same(read_image(write((SMALL, {}), mask_page)).mask, expected)
    image = read_image(write(np.dstack([SMALL, inside * np.uint8(255)]), extratags=MAP))
    assert_same(image.mask, expected)
    assert_same(image.data, SMALL)


@pytest.mark.parametrize(
    ("scale", "tags"), [(np.uint8(1), MAP), (np.uint16(9), []), (np.float32(0.3), [])]
)
def test_band_that_is_tagged_as_alpha(write, scale, tags):
    bands = BANDS[..., :4].astype(scale.dtype) * scale
    assert_same(read_image(write(bands, photometric="rgb", extratags=tags)), bands)


@pytest.mark.parametrize(
    ("dtype", "opaque"), [(np.float32, 1), (np.float32, 255), (np.uint16, 255), (np.uint16, 65535)]
)
def test_opaque_alpha_of_any_range_changes_nothing(write, dtype, opaque):
    samples = np.dstack([SMALL, np.full(GRAY.shape, opaque)]).astype(dtype)
    assert_same(read_image(write(samples, photometric="rgb")), SMALL.astype(dtype))


@pytest.mark.parametrize("factor", [1, 256, 257])
def test_palette_of_any_depth(write, factor):
    table = np.random.default_rng(1).integers(0, 256, (256, 3), np.uint8)
    assert_same(read_image(write(GRAY, colormap=table.T * np.uint16(factor))), table[GRAY])


def test_imagej_lookup_table_leaves_the_values(write):
    green = np.outer([0, 256, 0], np.arange(256)).astype(np.uint16)
    assert_same(read_image(write(GRAY, imagej=True, colormap=green)), GRAY)


@pytest.mark.parametrize("bits", [2, 4])
def test_shallow_grey_reaches_white(write, bits):
    levels = GRAY >> (8 - bits)
    assert_same(read_image(write_packed(write, levels, bits)), levels * (255 // (2**bits - 1)))


@pytest.mark.parametrize(
    ("mode", "compression"),
    [("1", "group4"), ("CMYK", None), ("LAB", None), ("LAB", "jpeg"), ("RGBX", None)],
)
def test_eight_bit_models_look_as_in_pillow(tmp_path, mode, compression):
    Image.fromarray(SMALL).convert(mode).save(tmp_path / "a.tif", compression=compression)
    with Image.open(tmp_path / "a.tif") as picture:
        expected = np.asarray(picture.convert("L" if mode == "1" else "RGB"))
    assert_same(read_image(tmp_path / "a.tif"), expected)


@pytest.mark.parametrize("compression", [None, "lzw"])
@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(256)])
def test_turned_ycbcr(write, scale, compression):
    samples = np.asarray(Image.fromarray(SMALL).convert("YCbCr")) * scale
    options = {"subsampling": (1, 1), "extratags": [(274, "H", 1, 6, True)]}
    image = read_image(write(samples, photometric="ycbcr", compression=compression, **options))
    assert mean_error(image / scale, np.rot90(SMALL, -1)) < 1.5


def test_deep_cmyk_and_lab_keep_their_depth(write):
    inks = np.dstack([~DEEP, np.full_like(DEEP[..., 0], 13107)])
    assert mean_error(read_image(write(inks, photometric="separated")), DEEP * 0.8) < 0.5
    lab = np.rint(color.rgb2lab(SMALL) * [655.35, 256, 256]).astype(int).astype(np.uint16)
    assert mean_error(read_image(write(lab, photometric="cielab")) / 257, SMALL) < 0.1


@pytest.mark.parametrize(
    ("dtype", "offset"),
    [(np.int32, 2**30), (np.int64, -(2**63)), (np.uint64, 2**64 - 256), (np.float64, 10**12)],
)
def test_wide_values_keep_their_detail(write, dtype, offset):
    options = {"gray": True, "max_side": 40}
    expected = read_image(write(SMALL.astype(np.float32), photometric="rgb"), **options)
    image = read_image(write(SMALL.astype(dtype) + dtype(offset), photometric="rgb"), **options)
    assert image.dtype == dtype
    assert np.abs(image - dtype(offset) - expected).max() <= 1.01


def test_nan_does_not_spread_when_reduced(write):
    image = GRAY.astype(np.float32)
    expected = read_image(write(image), max_side=45)
    image[:20], image[41, 41] = np.nan, np.nan
    halved = read_image(write(image), max_side=45)
    assert np.isnan(halved[:10]).all()
    assert mean_error(halved[10:], expected[10:]) < 0.2


def test_raw_file_is_not_its_thumbnail(write):
    path = write(
        (SMALL[::4, ::4], {"subifds": 1, "subfiletype": 1}), (GRAY, {"photometric": "cfa"})
    )
    with pytest.raises(ValueError, match="rawpy"):
        read_image(path)
