"""Which picture holds a swatch, and where."""

import pickle

import numpy as np
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data
from support.pictures import made_up

from skcldp import _kernels
from skcldp.retrieval import ImageIndex, _finding, _sketch_rows, paper_recipe

NAMES = "astronaut", "brick", "camera", "cat", "coffee", "grass", "gravel", "immunohistochemistry"
PICTURES = {name: getattr(data, name)() for name in NAMES}


@pytest.fixture(scope="module")
def index():
    index = ImageIndex()
    index.add(PICTURES | {number: made_up(number) for number in range(20)})
    return index


def cut(name, angle=0, zoom=1):
    """Return a swatch of 110 by 150 pixels around row 170, column 260, and the box around it."""
    picture = Image.fromarray(PICTURES[name]).rotate(angle, Image.Resampling.BICUBIC, 0, (260, 170))
    swatch = picture.crop((185, 115, 335, 225)).resize((round(150 * zoom), round(110 * zoom)))
    sin, cos = abs(np.sin(np.radians(angle))), abs(np.cos(np.radians(angle)))
    down, across = 55 * cos + 75 * sin, 75 * cos + 55 * sin
    return np.asarray(swatch), (170 - down, 260 - across, 170 + down, 260 + across)


@pytest.mark.parametrize("name", ["astronaut", "camera", "cat", "coffee", "gravel"])
@pytest.mark.parametrize(("angle", "zoom"), [(0, 1), (37, 0.6), (250, 3)])
def test_swatch_is_found_in_its_place(index, name, angle, zoom):
    swatch, box = cut(name, angle, zoom)
    best, second = index.find(swatch, k=2)
    assert best.key == name
    assert best.box == pytest.approx(box, abs=4)
    assert best.distance < second.distance / 3


@pytest.mark.parametrize("light", [lambda x: x * (0.8, 0.65, 0.5), lambda x: x.mean(axis=2)])
@pytest.mark.parametrize("name", ["astronaut", "cat", "immunohistochemistry"])
def test_swatch_under_other_light_or_in_grey(index, name, light):
    swatch, box = cut(name, 20, 2)
    best = index.find(light(swatch).astype(np.uint8))[0]
    assert (best.key, best.box) == (name, pytest.approx(box, abs=6))


def on_ground(name, angle, ground):
    """Return the swatch of `cut`, turned with its corners, on this ground."""
    swatch = Image.fromarray(cut(name)[0]).convert("RGBA")
    turned = np.asarray(swatch.rotate(angle, Image.Resampling.BICUBIC, expand=True))
    outside = (turned[..., 3:] < 255).repeat(3, axis=2)
    if ground == "clear":
        return turned
    if ground == "masked":
        return np.ma.array(turned[..., :3], mask=outside)
    return np.where(outside, ground, turned[..., :3] / 255)


@pytest.mark.parametrize("name", ["astronaut", "cat", "coffee", "gravel"])
@pytest.mark.parametrize("ground", [0, 1, (0, 0.5, 1), np.nan, "clear", "masked"], ids=str)
@pytest.mark.parametrize("angle", [30, 225])
def test_the_ground_around_a_turned_swatch_is_left_out(index, name, angle, ground):
    best, second = index.find(on_ground(name, angle, ground), k=2)
    # Black runs into these pictures' shadows, which leaves less to lay on the thumbnail.
    error = 16 if ground == 0 else 8
    assert (best.key, best.box) == (name, pytest.approx(cut(name)[1], abs=error))
    assert best.distance < second.distance / 3


def test_swatch_with_no_data_across_its_middle(index):
    swatch = np.ma.array(PICTURES["cat"][40:200, 60:400])
    swatch[:, 150:200] = np.ma.masked
    best = index.find(swatch)[0]
    assert (best.key, best.box) == ("cat", pytest.approx((40, 60, 200, 400), abs=10))


def test_a_plain_ground_that_is_in_the_picture_stays_in_the_box():
    picture = np.full((300, 400, 3), 255, np.uint8)
    picture[100:200, 120:220] = PICTURES["cat"][80:180, 120:220]
    index = ImageIndex()
    index.add({"label": picture, "coffee": PICTURES["coffee"]})
    best = index.find(picture[70:230, 80:280])[0]
    assert (best.key, best.box) == ("label", pytest.approx((70, 80, 230, 280), abs=8))


def test_grey_swatch_is_not_kept_from_a_colourful_picture():
    swatch = np.asarray(Image.fromarray(cut("coffee")[0]).convert("L"))
    index = ImageIndex()
    index.add({"coffee": PICTURES["coffee"]})
    index.add({n: np.roll(PICTURES["camera"], 9 * n, axis=0)[::2, ::2] for n in range(60)})
    assert index.find(swatch)[0].key == "coffee"


def test_other_piece_of_a_material_is_placed_by_its_texture():
    index = ImageIndex()
    scene = np.hstack([PICTURES["brick"][:256, :256], PICTURES["grass"][:256, :256]])
    index.add({"scene": scene, "gravel": PICTURES["gravel"], "camera": PICTURES["camera"]})
    key, _, (top, left, bottom, right) = index.find(PICTURES["grass"][350:450, 350:450])[0]
    assert key == "scene"
    assert left >= 240
    # The windows alone know the scale to about one of their levels, which are 1.41 apart.
    assert 100 / 1.5 < bottom - top == right - left < 100 * 1.5


def test_every_picture_that_holds_it_comes_first_and_its_own_colours_before_others():
    cat, index = PICTURES["cat"], ImageIndex()
    holders = {f"cat {n}": cat[n * 5 :, n * 5 :] for n in range(6)}
    index.add(holders | {"blue": cat[..., ::-1], "coffee": PICTURES["coffee"]})
    *first, blue, last = index.find(cut("cat")[0])
    assert ({key for key, *_ in first}, blue.key, last.key) == (set(holders), "blue", "coffee")
    for key, _, box in first:
        assert np.add(box, 5 * int(key[-1])) == pytest.approx(cut("cat")[1], abs=4)


@pytest.mark.parametrize("recipe", [None, paper_recipe()])
def test_box_is_in_the_pixels_of_the_upright_full_size_file(tmp_path, recipe):
    upright = Image.fromarray(PICTURES["coffee"]).resize((2400, 1600))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.jpg", exif=exif)
    index = ImageIndex(recipe=recipe)
    index.add(tmp_path)
    swatch, box = cut("coffee")
    assert index.find(swatch)[0].box == pytest.approx(np.multiply(box, 4), abs=16)


def test_results_do_not_depend_on_k_batches_or_other_swatches(index, monkeypatch):
    monkeypatch.setattr(_finding, "_SHORTLIST", 5)
    swatches = [cut("cat")[0], made_up(77)]
    everything = index.find_many(iter(swatches), 99, workers=2)
    assert [len(found) for found in everything] == [len(index)] * 2
    monkeypatch.setattr(_sketch_rows, "_BATCH_ROWS", 3)
    assert [index.find(swatch, 2) for swatch in swatches] == [found[:2] for found in everything]
    assert pickle.loads(pickle.dumps(everything)) == everything
    assert index.find_many([]) == ImageIndex().find(made_up(0)) == []


@pytest.mark.filterwarnings("error")
def test_any_shape_and_plain_pictures_give_boxes_inside_the_picture():
    shapes = [(1, 1), (2, 900), (900, 3), (17, 17), (40, 300)]
    pictures = [made_up(1, shape) for shape in shapes] + [np.zeros((50, 60), np.uint8)]
    index = ImageIndex()
    index.add(dict(enumerate(pictures)))
    for found in index.find_many(pictures):
        assert len(found) == len(pictures)
        for key, distance, (top, left, bottom, right) in found:
            assert distance >= 0
            assert 0 <= top < bottom <= pictures[key].shape[0]
            assert 0 <= left < right <= pictures[key].shape[1]


def test_an_entry_takes_under_10_kb(tmp_path):
    noise = np.random.default_rng(0).integers(0, 2, (100, 100, 3), np.uint8) * 255
    with ImageIndex(tmp_path / "index") as index:
        index.add(noise, key=0)
        lengths = "length(features), length(summary), length(windows), length(thumbnail)"
        (row,) = index._store.database.fetch(f"SELECT {lengths} FROM images, skcldp_sketches")
    assert sum(row) < 9300


@pytest.mark.parametrize(
    ("shape", "cells"), [((1, 1), (1, 1)), ((37, 53), (3, 4)), ((1100, 5), (1, 2))]
)
def test_cell_sums_follow_their_definition(shape, cells):
    rgb = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    gray = 255 - rgb[..., 0] // 64  # Bright, so that a tall cell's sums pass 32 bits.

    def blurred(plane, gap):
        weights = np.zeros(2 * gap + 1, int)
        weights[::gap] = 1, 2, 1
        return (ndimage.correlate(plane, np.outer(weights, weights), mode="nearest") + 8) // 16

    red, green, blue = 8 * np.moveaxis(rgb, 2, 0).astype(int)
    blurs = [8 * gray.astype(int)]
    for gap in (1, 2, 4):
        blurs.append(blurred(blurs[-1], gap))
    y, u, v = blurs[1], blurred(red - green, 1), blurred(blue - green, 1)
    sums = np.dstack(
        [y, u, v, y * y, u * u, v * v, y * u, u * v, v * y, *abs(np.diff(blurs, axis=0))]
    )
    for axis, count in enumerate(cells):
        sums = np.add.reduceat(sums, np.arange(count) * shape[axis] // count, axis)
    np.testing.assert_array_equal(_kernels.moments.cell_sums(rgb, gray, *cells), sums)
