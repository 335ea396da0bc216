import json
import os
import shutil
import sqlite3
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from support.files import not_found
from support.pictures import made_up

from skcldp._cli import main
from skcldp.retrieval import ImageIndex, paper_recipe


def test_index_then_search(run):
    summary = "4 added, 0 unchanged, 0 unreadable, 0 pruned; 4 in skcldp-index.sqlite"
    assert run("index", "photos") == (0, [summary], [])
    code, table, _ = run("search", "photos/0002.png", "-k", "2")
    assert (code, len(table)) == (0, 3)
    assert table[1].split(maxsplit=2) == ["1", "0.0000", os.path.abspath("photos/0002.png")]
    with ImageIndex("skcldp-index.sqlite") as index:
        expected = [match._asdict() for match in index.search("photos/0002.png")]
    assert json.loads("".join(run("search", "photos/0002.png", "--json")[1])) == expected


def test_recipe_is_remembered(run):
    assert run("index", "photos", "-i", "paper.db", "--recipe", "paper")[0] == 0
    assert run("index", "photos", "-i", "paper.db")[0] == 0
    assert run("index", "photos", "-i", "paper.db", "--recipe", "default")[0] == 1
    ImageIndex("paper.db", paper_recipe()).close()


def test_unreadable_and_vanished_files(run):
    run("index", "photos")
    os.remove("photos/0001.png")
    assert run("index", "photos")[1][0].startswith("0 added, 3 unchanged, 0 unreadable, 0 pruned")
    Path("photos/bad.jpg").touch()
    code, (summary,), (message,) = run("index", "photos", "--prune")
    assert code == 3
    assert summary.startswith("0 added, 3 unchanged, 1 unreadable, 1 pruned; 3 in")
    assert "bad.jpg': not an image" in message


def test_summary_counts_the_files_that_are_passed_over(run):
    for name in ("a.txt", "b.TXT", "c.x3f", *(f"log.{n}" for n in range(10, 22))):
        Path("photos", name).touch()
    code, (_, others), errors = run("index", "photos")
    assert (code, errors) == (0, [])
    assert others.startswith("passed over by their ending: 2 .txt, 1 .10, ")
    assert others.endswith("1 .18, 1 .x3f, 3 other")
    os.renames("photos/c.x3f", "raw/c.x3f")
    message = "skcldp: error: no images in 'raw'; passed over by their ending: 1 .x3f"
    assert run("index", "raw") == (1, [], [message])


def test_damaged_entry_is_named_and_indexed_again(run):
    run("index", "photos")
    with sqlite3.connect("skcldp-index.sqlite") as database:
        database.execute("UPDATE images SET checksum = 0 WHERE id = 2")
    database.close()
    code, table, (message,) = run("search", "photos/0000.png")
    assert (code, len(table)) == (0, 4)
    assert message.startswith("skcldp: the index")
    assert "0001.png" in message
    assert run("index", "photos")[1][0].startswith("1 added, 3 unchanged")
    assert run("search", "photos/0000.png")[2] == []


def test_missing_folder_prunes_nothing(run):
    run("index", "photos")
    os.rename("photos", "unplugged")
    assert run("index", "photos", "--prune")[0] == 1
    with ImageIndex("skcldp-index.sqlite") as index:
        assert len(index) == 4


def test_deleted_folder_is_removed_and_its_files_are_left(run):
    run("index", "photos")
    shutil.copytree("photos", "photos-2")
    run("index", "photos-2")
    shutil.rmtree("photos")
    summary = "5 removed; 3 in skcldp-index.sqlite"
    assert run("remove", "photos", "photos-2/0000.png") == (0, [summary], [])
    assert len(os.listdir("photos-2")) == 4
    assert run("remove", "photos") == (
        1,
        [],
        ["skcldp: error: the index has nothing from 'photos'"],
    )


@pytest.mark.skipif(sys.platform != "linux", reason="other systems restrict file names")
# Python hides these from users. Matplotlib 3.8 has many with a new pyparsing.
@pytest.mark.filterwarnings("ignore::DeprecationWarning:matplotlib._fontconfig_pattern")
@pytest.mark.filterwarnings("ignore::DeprecationWarning:matplotlib._mathtext")
def test_file_names_stay_text(run):
    name = "photos/\x1b[2J$\\nonsense$\n写真\udce9.png"
    Image.fromarray(made_up(9)).save(name)
    run("index", "photos")
    code, table, errors = run("search", name, "-k", "1", "--plot", "sheet.png")
    assert (code, errors) == (0, [])
    assert table[1].endswith(r"photos/\x1b[2J$\nonsense$\n写真\udce9.png")
    assert json.loads("".join(run("search", name, "--json")[1]))[0]["key"] == os.path.abspath(name)
    with Image.open("sheet.png") as sheet:
        assert np.asarray(sheet).std() > 20


@pytest.mark.parametrize("sheet", ["photos/0001.png", "photos/0001"])
def test_plot_overwrites_no_photograph(run, sheet):
    run("index", "photos")
    before = Path("photos/0001.png").read_bytes()
    assert run("search", "photos/0000.png", "--plot", sheet)[0] == 1
    assert Path("photos/0001.png").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("", 2, "COMMAND"),
        ("search a.png -k 0", 2, "positive"),
        ("search photos/0000.png", 1, "there is no index"),
        ("search photos/0000.png -i photos/0001.png", 1, "not an skcldp index"),
        ("remove photos", 1, "there is no index"),
        ("index typo", 1, f"{not_found()}: typo"),
        ("index empty", 1, "no images in 'empty'"),
        ("index photos -i typo/index", 1, "typo"),
        ("evaluate typo", 1, "typo"),
        ("evaluate . --scheme Q", 1, "error: scheme must"),
        ("evaluate photos", 1, "one subfolder"),
        ("evaluate .", 1, "two class folders"),
    ],
)
def test_errors_take_one_line_and_leave_no_file(run, arguments, code, message):
    os.mkdir("empty")
    actual, out, (line,) = run(*arguments.split())
    assert (actual, out) == (code, [])
    assert message in line
    assert sorted(os.listdir()) == ["empty", "photos"]


def test_entry_points():
    assert entry_points(group="console_scripts")["skcldp"].load() is main
    command = [sys.executable, "-X", "importtime", "-m", "skcldp", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "evaluate" in result.stdout
    assert "PIL" not in result.stderr


def test_commands_need_no_extra():
    command = [
        sys.executable,
        "-c",
        "import sys, skcldp._cli.querying, skcldp._cli.evaluating; print(*sys.modules)",
    ]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert not {"sklearn", "matplotlib", "dask", "scipy"} & set(loaded)
