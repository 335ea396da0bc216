import csv
import io
import os
import sys
import weakref
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from skimage import data
from support.commands import run_command

import skcldp
from skcldp._cli import describing, exporting
from skcldp.estimators import TextureFeatures

BRICK, TISSUE = data.brick()[:48, :64], data.immunohistochemistry()[:40, :56]


@pytest.fixture
def features(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    return partial(run_command, capsys, "features")


def save(path, image):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(image).save(path)


def test_csv_and_npz_hold_the_features_with_their_names(features):
    images = {"tiles/a.png": TISSUE, "tiles/more/b.png": TISSUE[5:, 9:]}
    for path, image in images.items():
        save(path, image)
    transformer = TextureFeatures(channel_axis=-1)
    expected = transformer.fit_transform(list(images.values()))
    assert features("tiles", "-o", "f.csv") == (0, ["2 rows of 6915 features in f.csv"], [])
    table = pd.read_csv("f.csv", index_col="path")
    assert list(map(Path, table.index)) == list(map(Path, images))
    assert list(table.columns) == list(transformer.get_feature_names_out())
    assert_allclose(table, expected, rtol=1e-8)
    assert features("tiles", "-o", "f.NPZ", "--workers", "2")[0] == 0
    with np.load("f.NPZ") as stored:
        assert_array_equal(stored["features"], expected)
        assert_array_equal(stored["paths"], table.index)
        assert_array_equal(stored["columns"], table.columns)
    assert sorted(os.listdir()) == ["f.NPZ", "f.csv", "tiles"]


@pytest.mark.parametrize(
    ("name", "arguments", "options"),
    [
        ("texture_features", "--gray", {}),
        ("multiscale_cldp", "", {}),
        ("mrelbp", "", {}),
        ("mrelbp", "--color", {"channel_axis": -1}),
        ("pattern_histogram", "-P 4 --scheme S_M", {"P": 4, "scheme": "S_M", "normalize": True}),
        ("ternary_histogram", "--threshold 5", {"P": 8, "R": 3, "threshold": 5, "normalize": True}),
        ("dct_sign_histogram", "", {"normalize": True}),
        ("color_histogram", "", {"channel_axis": -1, "normalize": True}),
    ],
)
def test_each_descriptor_can_be_named(features, name, arguments, options):
    save("a.png", TISSUE)
    assert features("a.png", "-o", "f.npz", "--features", name, *arguments.split())[0] == 0
    image = skcldp.io.read_image("a.png", gray="channel_axis" not in options)
    with np.load("f.npz") as stored:
        assert_array_equal(stored["features"], [getattr(skcldp, name)(image, **options)])
        assert len(set(stored["columns"])) == stored["features"].size


def test_depths_and_no_data_give_the_features_of_the_clean_picture(features):
    save("set/a.png", BRICK)
    save("set/b.png", BRICK.astype(np.uint16) * 16)
    tifffile.imwrite("set/c.tif", np.pad(BRICK / 1, 9, constant_values=np.nan))
    tagged = np.pad(BRICK.astype(np.int16), 5, constant_values=-9999)
    tifffile.imwrite("set/d.tif", tagged, extratags=[(42113, "s", 0, "-9999")])
    assert features("set", "-o", "f.npz")[::2] == (0, [])
    assert_array_equal(np.load("f.npz")["features"], [skcldp.texture_features(BRICK)] * 4)


def test_grey_among_colour_makes_all_grey_and_says_so(features):
    save("set/a.png", TISSUE)
    Path("set/b.png").write_text("damaged")
    save("set/c.png", BRICK)
    code, _, (damaged, mixed) = features("set", "-o", "f.npz")
    assert code == 3
    assert "b.png" in damaged
    assert "c.png' is grey, so all are described in grey" in mixed
    grey = skcldp.io.read_image("set/a.png", gray=True)
    assert_array_equal(np.load("f.npz")["features"], TextureFeatures().transform([grey, BRICK]))

    features("set", "-o", "f.npz", "--color")
    expected = TextureFeatures(channel_axis=-1).transform([TISSUE, np.dstack([BRICK] * 3)])
    assert_array_equal(np.load("f.npz")["features"], expected)


def test_files_that_fail_are_named_and_the_rest_keep_their_rows(features):
    save("set/b.png", BRICK)
    tifffile.imwrite("set/a.tif", np.full((30, 30), np.nan))
    Path("set/c.cr3").touch()
    code, out, (unread, empty) = features("set", "-o", "f.csv")
    assert (code, out) == (3, ["1 rows of 2096 features in f.csv; 1 left out"])
    assert "1 ending in '.cr3'" in unread
    assert "a.tif" in empty
    assert [Path(path).name for path in pd.read_csv("f.csv").path] == ["b.png"]


def test_names_stay_text_and_still_name_their_files(features):
    names = ["=1+1.png", "+a.png", "-a.png", "@a.png", " =a.png", "a;=b, é.png"]
    names += ['"=a\n=b".png'] * (os.name == "posix")
    for name in names:
        save(name, BRICK)
    features(".", "-o", "f.csv")
    with open("f.csv", encoding="utf-8", newline="") as file:
        cells = [row[0] for row in csv.reader(file)][1:]
    assert sorted(map(Path, cells)) == sorted(map(Path, names))
    assert not [cell for cell in cells if cell.strip()[0] in "=+-@"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("set -o set/a.png", "must end in .csv or .npz"),
        ("picture.csv -o picture.csv", "would overwrite the input"),
        ("set -o typo/f.csv", "typo"),
        ("typo -o f.csv", "typo"),
        ("empty -o f.csv", "no images in 'empty'"),
        ("set -o f.csv --features mrelbp -R 2", "-R is for"),
        ("set -o f.csv --threshold 2", "--threshold is for"),
        ("set -o f.csv --features ternary_histogram", "needs --threshold"),
        ("set -o f.csv --features ternary_histogram --threshold 2", "cannot suit both"),
    ],
)
def test_errors_take_one_line_and_change_no_file(features, arguments, message):
    save("set/a.png", BRICK)
    save("set/b.png", BRICK * np.uint16(257))
    Image.fromarray(BRICK).save("picture.csv", "PNG")
    os.mkdir("empty")

    def contents():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = contents()
    code, out, (line,) = features(*arguments.split())
    assert (code, out, contents()) == (1, [], before)
    assert message in line


def test_interruption_keeps_the_older_table(features, monkeypatch):
    def interrupt(path):
        raise KeyboardInterrupt

    save("a.png", BRICK)
    Path("f.csv").write_text("older")
    monkeypatch.setattr(exporting, "_as_cell", interrupt)
    assert features(".", "-o", "f.csv")[0] == 130
    assert (Path("f.csv").read_text(), sorted(os.listdir())) == ("older", ["a.png", "f.csv"])


def test_images_are_streamed_in_order_with_progress(features, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    def read(path, **options):
        image = skcldp.io.read_image(path, **options).copy()
        read_so_far.append(weakref.ref(image))
        held.append(sum(each() is not None for each in read_so_far))
        return image

    read_so_far, held, images = [], [], [data.brick()[k : k + 20, :20] for k in range(70)]
    for number, image in enumerate(images):
        save(f"set/{number:02}.png", image)
    monkeypatch.setattr(describing, "read_image", read)
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    features("set", "-o", "f.npz", "--workers", "2")
    assert max(held) <= 2
    assert "/70" in terminal.getvalue()
    assert_array_equal(np.load("f.npz")["features"], TextureFeatures().transform(images))
