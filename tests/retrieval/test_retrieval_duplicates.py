"""Groups of copies."""

import io
import os
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage
from skimage import data
from support.pictures import made_up, write_pictures

from skcldp.retrieval import ImageIndex, _copies, _duplicates

NAMES = "astronaut", "brick", "camera", "cat", "coffee", "grass", "gravel", "rocket"
PICTURES = {name: Image.fromarray(getattr(data, name)()) for name in NAMES}


def groups_of(pictures):
    index = ImageIndex()
    index.add(pictures if isinstance(pictures, dict) else dict(enumerate(pictures)))
    return index.duplicates()


def compressed(picture):
    picture.save(file := io.BytesIO(), "JPEG", quality=25)
    return Image.open(file)


@pytest.mark.parametrize(
    "alter",
    [
        compressed,
        lambda picture: picture.reduce(4),
        lambda picture: picture.resize((224, 224)),
        lambda picture: picture.convert("L"),
        *(lambda picture, turn=turn: picture.transpose(turn) for turn in Image.Transpose),
    ],
)
def test_copy_is_grouped_with_its_source_alone(alter, monkeypatch):
    monkeypatch.setattr(_copies, "_BLOCK", 3)
    copies = {f"{name} copy": alter(picture) for name, picture in PICTURES.items()}
    assert groups_of(PICTURES | copies) == [[name, f"{name} copy"] for name in NAMES]


def test_largest_comes_first_and_a_large_group_stays_whole():
    cat = PICTURES["cat"]
    copies = [cat.resize((150 + 15 * n, 100 + 10 * n)) for n in range(20)]
    assert groups_of([*copies, *[copies[0]] * 5]) == [[*range(19, -1, -1), *range(20, 25)]]


def test_different_faces_and_pieces_of_one_material_stay_apart():
    tiles = [data.brick()[r : r + 64, c : c + 64] for r in range(0, 512, 64) for c in (0, 64, 128)]
    assert groups_of([*data.lfw_subset()[:100], *tiles]) == []


def test_small_pictures_need_closer_fingerprints():
    picture = np.asarray(PICTURES["astronaut"].resize((20, 20)), float)
    other = np.asarray(PICTURES["coffee"].resize((20, 20)))
    assert groups_of([x.astype(np.uint8) for x in (picture, 0.7 * picture + 0.3 * other)]) == []


def test_plain_colours_are_copies_only_if_they_are_the_same():
    colors = [(0, 0, 0), (255, 255, 255), (254, 254, 254), (200, 0, 0), (60, 60, 60), (200, 0, 0)]
    assert groups_of([Image.new("RGB", (50 + n, 40), c) for n, c in enumerate(colors)]) == [[5, 3]]


def test_colours_under_the_same_shading_stay_apart():
    shading = np.outer(np.hanning(120), np.hanning(160))[..., np.newaxis] * 0.3 + 0.7
    colors = [(200, 200, 200), (188, 188, 188), (220, 150, 150), (150, 185, 150)]
    assert groups_of([(shading * color).astype(np.uint8) for color in colors]) == []


def test_grey_copy_does_not_join_two_colours_of_one_pattern():
    gray = data.gravel()[:200, :200] // 2 + 60
    tinted = [
        (gray[..., None] + np.array(t)).astype(np.uint8) for t in ((40, -20, 0), (-40, 20, 0))
    ]
    for pictures in ([gray, *tinted], [*tinted, gray]):
        (group,) = groups_of(pictures)
        assert sorted(pictures[key].ndim for key in group) == [2, 3]


def test_pictures_that_differ_in_one_place_stay_apart():
    labelled = PICTURES["camera"].copy()
    ImageDraw.Draw(labelled).ellipse((400, 40, 450, 90), fill=120)
    assert groups_of([PICTURES["camera"], labelled]) == []


def test_a_picture_in_which_one_part_has_moved_is_no_copy():
    rows, cols = np.indices((512, 512))
    shift = 7 * np.exp(-((rows - 200) ** 2 + (cols - 260) ** 2) / 3200)
    moved = ndimage.map_coordinates(data.camera(), [rows, cols + shift], order=1)
    assert groups_of([data.camera(), moved, compressed(PICTURES["camera"])]) == [[0, 2]]


def test_pages_are_not_all_compared_with_one_another(monkeypatch):
    pages = np.tile(data.camera()[::4, ::4], (40, 1, 1))
    words = np.random.default_rng(0).integers(0, 256, (40, 6, 6))
    pages[:, 4:22, 100:118] = words.repeat(3, axis=1).repeat(3, axis=2)
    tried, are_copies = [], _duplicates.are_copies
    monkeypatch.setattr(_duplicates, "are_copies", lambda *a: tried.append(a) or are_copies(*a))
    assert groups_of([*pages, pages[7, ::-1]]) == [[7, 40]]
    assert 40 < len(tried) < 5 * 41


@pytest.fixture
def split(tmp_path):
    """An index of training images, of which one has a copy beside it and one is in the test set."""
    train = write_pictures(tmp_path / "train", 4)
    (tmp_path / "train-test").mkdir()
    twin = shutil.copy(train[0], tmp_path / "train" / "twin.png")
    leak = shutil.copy(train[1], tmp_path / "train-test" / "leak.png")
    index = ImageIndex()
    index.add(tmp_path)
    return index, [str(train[0]), str(twin)], [str(leak), str(train[1])]


def test_one_folder_and_two(split, tmp_path):
    index, twins, leak = split
    train, test = tmp_path / "train", tmp_path / "train-test"
    assert index.duplicates() == [leak, twins]
    assert index.duplicates(train) == [twins]
    for folders in ((train, test), (test, train), (tmp_path, test), (test, tmp_path)):
        assert index.duplicates(*folders) == [leak]
    with pytest.raises(ValueError, match="must differ"):
        index.duplicates(train, train / ".")
    with pytest.raises(ValueError, match=r"no images from .*typo"):
        index.duplicates(train, tmp_path / "typo")


@pytest.mark.parametrize("spoil", [os.remove, Image.fromarray(made_up(50)).save])
def test_file_that_is_gone_or_changed_is_no_copy(split, spoil):
    index, twins, leak = split
    spoil(twins[0])
    os.utime(leak[0], (0, 0))
    with pytest.warns(UserWarning, match=r"1 likely copies, such as .*0000\.png"):
        assert index.duplicates() == [leak]
