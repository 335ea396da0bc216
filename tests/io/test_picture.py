"""Any image as the 8-bit picture that an index describes."""

import itertools
import tracemalloc

import dask.array as da
import imagecodecs
import numpy as np
import pytest
import tifffile
from hypothesis import given
from hypothesis.extra import numpy as hnp
from PIL import Image
from skimage import data
from support.files import assert_same, mean_error

from skcldp.io import read_image
from skcldp.io._picture import is_plain_picture, load_picture

PHOTO = data.coffee()[:256, :384]
GRAY = data.camera()[:256, :256]
NOISE = np.random.default_rng(0).random(GRAY.shape)
DISC = np.hypot(*np.indices((64, 64)) - 32) < 20


def prepared(image):
    return load_picture(image, 4096)


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: a / 255,
        lambda a: (a / 255).astype(np.float16),
        lambda a: a.astype(np.float32),
        lambda a: a + 0.01,
        lambda a: (a * np.uint16(257)).astype(">u2"),
        lambda a: a.tolist(),
        lambda a: np.dstack([a, np.full(a.shape[:2], 255, np.uint8)]),
        lambda a: np.dstack([a / 255, np.ones(a.shape[:2])]),
        np.atleast_3d,
        np.asfortranarray,
        np.ma.array,
        Image.fromarray,
    ],
)
@pytest.mark.parametrize(
    "image",
    [PHOTO, GRAY, PHOTO // 5 + 5, GRAY // 24, GRAY // 32 + 200, np.full((9, 9), 77, np.uint8)],
    ids=["rgb", "grey", "dark", "darker", "pale", "plain"],
)
def test_any_form_of_an_8_bit_picture_is_that_picture(image, convert):
    assert_same(prepared(convert(image)), image)


@pytest.mark.parametrize(
    "convert",
    [
        lambda a: np.rint(a * (4095 / 255)).astype(np.uint16),
        lambda a: (a - 100.0) / 30,
        lambda a: (a / 127.5 - 1) * 1e308,
        lambda a: a * 1e-300,
        lambda a: a / 65535,
        lambda a: a * np.int64(2**40),
        lambda a: a.astype(np.int16) - 1000,
    ],
)
def test_other_ranges_come_near_it(convert):
    image = data.camera()
    assert mean_error(prepared(convert(image)), image) < 15


@pytest.mark.parametrize("factor", [4, 16, 1 / 65535])
def test_8_bit_steps_are_found_again(factor):
    dark = GRAY // 2 + 20
    assert mean_error(prepared(dark.astype(int) * factor), dark) < 1


@pytest.mark.parametrize(
    "image", [20.1 + NOISE / 100, 29000 + np.uint16(500 * NOISE), NOISE * 1e-6, NOISE * 3e9]
)
def test_narrow_range_of_measurements_is_stretched(image):
    assert np.corrcoef(prepared(image).ravel(), NOISE.ravel())[0, 1] > 0.999
    assert np.ptp(prepared(image)) >= 128


def test_sparse_bright_cells_are_not_outliers():
    image = 100 + 10 * NOISE
    image[:12] = 1000 + 3000 * NOISE[:12]
    assert np.mean(prepared(image)[:12] == 255) < 0.4


@pytest.mark.parametrize("rows", [slice(1), slice(30), slice(200)])
@pytest.mark.parametrize("value", [-9999, -3.4e38, 65535, np.inf, np.nan])
@pytest.mark.parametrize("image", [GRAY, GRAY // 16, (GRAY > 99) * np.uint8(200)])
def test_no_data_decides_nothing_however_wide(image, value, rows):
    raster = (np.roll(image, 100, axis=0) / 255).astype(np.float32)
    raster[rows] = value
    assert_same(prepared(raster)[200:], np.roll(image, 100, axis=0)[200:])


@pytest.mark.parametrize("top", [1, 255, 1023, 4095, 16383])
@pytest.mark.parametrize("side", [32, 256])
def test_one_value_changes_no_other(top, side):
    image = np.rint(NOISE[:side, :side] * top) if top > 1 else NOISE[:side, :side].copy()
    before = prepared(image)
    for value in (top + 1, top * 1.3, top - 0.5, -0.3, 65535, -1e30):
        image[0, 0] = value
        assert np.abs(prepared(image).astype(int) - before).flat[1:].max() <= 1


@pytest.mark.parametrize("offset", [0, 3, -0.5])
def test_no_jump_at_any_scale(offset):
    image = NOISE[:32, :32] + offset
    pictures = [prepared(image * scale) for scale in np.geomspace(0.01, 1e5, 3300)]
    assert max(itertools.starmap(mean_error, itertools.pairwise(pictures))) < 4


@given(hnp.arrays(hnp.floating_dtypes() | hnp.integer_dtypes(), (5, 6)))
def test_any_values_keep_their_order(image):
    usable = ~np.isnan(image)
    if usable.any():
        levels = prepared(image)[usable][np.argsort(image[usable], kind="stable")]
        assert (np.diff(levels.astype(int)) >= 0).all()


def test_declared_depth_is_the_white(tmp_path):
    dark = PHOTO // 3
    deep = np.rint(dark * (4095 / 255)).astype(np.uint16)
    (tmp_path / "a.jp2").write_bytes(imagecodecs.jpeg2k_encode(deep, level=0, bitspersample=12))
    assert_same(prepared(tmp_path / "a.jp2"), dark)


@pytest.mark.parametrize("scale", [np.uint8(1), np.uint16(257), 1 / 255])
@pytest.mark.parametrize("alpha", [255, 100])
def test_drawings_of_every_colour_show(scale, alpha):
    colors = (255, 255, 255), (250, 250, 250), (128, 128, 128), (0, 0, 0), (255, 0, 0)
    pictures = [prepared(DISC[..., None] * np.uint8([*c, alpha]) * scale) for c in colors]
    for picture in pictures:
        assert (picture[~DISC] == 255).all()
        assert picture[DISC].min() < 240
    assert len({picture.tobytes() for picture in pictures}) == len(colors)


def test_masked_pixels_are_clear():
    picture = prepared(np.ma.array(np.ones(DISC.shape), mask=~DISC))
    assert_same(picture, np.where(DISC, 191, 255).astype(np.uint8))


def test_one_clear_pixel_changes_no_other_and_needs_no_floats():
    image = np.dstack([np.tile(PHOTO | 240, (6, 4, 1)), np.full((1536, 1536), 255, np.uint8)])
    image[0, 0, 3] = 0
    tracemalloc.start()
    picture = prepared(image)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert_same(picture[1:], image[1:, :, :3])
    assert peak < 1.5 * image.nbytes


@pytest.mark.parametrize("count", [2, 3, 4, 7])
def test_every_band_shows(tmp_path, count):
    bands = np.dstack([np.roll(GRAY, 9 * k).astype(np.uint16) * (1 + k) for k in range(count)])
    pictures = set()
    for band in range(count + 1):
        changed = bands.copy()
        changed[..., band : band + 1] = bands[::-1, :, band : band + 1]
        tifffile.imwrite(tmp_path / "a.tif", changed, photometric=1, planarconfig="contig")
        pictures.add(load_picture(tmp_path / "a.tif", 32).tobytes())
    assert len(pictures) == count + 1


def test_fourth_band_of_an_array_is_not_alpha():
    assert_same(prepared(np.dstack([PHOTO / 255, 0.1 + PHOTO[..., 0] / 300])), PHOTO)


def test_fourth_channel_of_zeros_is_padding():
    assert_same(prepared(np.dstack([PHOTO, np.zeros_like(PHOTO[..., 0])])), PHOTO)


def test_file_is_prepared_as_its_array_is(tmp_path):
    raster = GRAY.astype(np.int16) * 7
    raster[:50] = -1
    tifffile.imwrite(tmp_path / "a.tif", raster, extratags=[(42113, "s", 0, "-1", True)])
    picture = load_picture(tmp_path / "a.tif", 64)
    assert_same(picture, load_picture(read_image(tmp_path / "a.tif"), 64))
    assert (picture[:8] == 255).all()


def test_pillow_image_is_read_as_its_file_is(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PHOTO).quantize().save(tmp_path / "a.png", exif=exif)
    with Image.open(tmp_path / "a.png") as picture:
        assert_same(prepared(picture), prepared(tmp_path / "a.png"))


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros((0, 5)), "empty"),
        (np.zeros(5), "must have the shape"),
        (np.zeros((3, 50, 50)), "channels last"),
        (np.full((5, 5), np.nan), "no data"),
        (np.ma.masked_all((5, 5), np.uint8), "no data"),
        (np.zeros((5, 5), complex), "integers or floats"),
        (None, "integers or floats"),
        (da.zeros((5, 5)), "Dask"),
    ],
)
def test_bad_images(image, message):
    with pytest.raises((ValueError, TypeError), match=message):
        prepared(image)


@pytest.mark.parametrize("ending", ["jpg", "png", "tif", "bmp", "ppm", "gif", "webp"])
def test_ordinary_files_are_plain(tmp_path, ending):
    Image.fromarray(PHOTO).save(tmp_path / f"a.{ending}")
    assert is_plain_picture(tmp_path / f"a.{ending}")


def test_other_files_are_not_plain(tmp_path):
    picture = Image.fromarray(GRAY)
    for ending in ("png", "tif", "pgm"):
        Image.fromarray(GRAY.astype(np.uint16) * 9).save(tmp_path / f"deep.{ending}")
    for ending in ("png", "tif", "webp"):
        Image.fromarray(np.dstack([GRAY, GRAY])).save(tmp_path / f"alpha.{ending}")
    for ending in ("png", "gif"):
        picture.save(tmp_path / f"keyed.{ending}", transparency=200)
    picture.save(tmp_path / "pages.tif", save_all=True, append_images=[picture])
    tifffile.imwrite(tmp_path / "map.tif", GRAY, extratags=[(42113, "s", 0, "0", True)])
    (tmp_path / "lossless.jpg").write_bytes(imagecodecs.jpeg8_encode(GRAY, lossless=True))
    (tmp_path / "empty.jpg").touch()
    assert not [p for p in (*tmp_path.iterdir(), tmp_path / "gone.png") if is_plain_picture(p)]


@pytest.mark.parametrize("side", [100, 700, 2500])
@pytest.mark.parametrize(("blank", "contrast"), [(0, 1e-3), (0.5, 1e-3), (0, -1e-9), (3e4, 50)])
def test_one_faint_row_on_a_blank_picture_shows_wherever_it_lies(side, blank, contrast):
    marks = contrast * np.resize(NOISE, side)
    for row in (0, 1):  # The grid of samples has the first, and misses the second.
        image = np.full((side, side), blank, np.float32)
        image[row] += marks
        image[-1, -1], image[-2, -1] = np.nan, 1e9
        pixels = prepared(image)
        assert np.ptp(pixels[2:-2]) == 0
        assert np.ptp(pixels[row]) > 50
        assert np.corrcoef(pixels[row], marks)[0, 1] > 0.99


def test_an_even_faint_line_shows():
    image = np.zeros((2000, 2000, 3))
    image[:, 7] = 1e-4
    assert np.array_equal(prepared(image) > 0, image > 0)


def test_a_few_plain_pixels_leave_a_blank_picture_its_level():
    image = np.full((700, 700), 100, np.uint8)
    image[1, :40] = np.arange(80, 120)
    assert_same(prepared(image / 255), image)
    hot = np.full((700, 700), 100 / 255)
    hot[1, 1], hot[1, 2] = 1e6, -9999
    assert prepared(hot)[5, 5] == 100
