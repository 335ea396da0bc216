"""The commands find, duplicates, info and upgrade, and the page of results."""

import json
import os
import shutil
import sqlite3
import sys
from contextlib import closing
from html.parser import HTMLParser
from pathlib import Path

import pytest
from PIL import Image
from skimage import data
from support.pictures import made_up


def as_json(result):
    code, lines, errors = result
    assert (code, errors) == (0, [])
    return json.loads("".join(lines))


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data)


@pytest.fixture
def swatch(run):
    # The made-up pictures repeat themselves, so a swatch of one has no single place.
    photo = Image.fromarray(data.coffee()).resize((144, 96))
    photo.save("photos/0002.png", compress_level=0)
    photo.crop((36, 24, 108, 72)).save("swatch.png")
    run("index", "photos")
    return "swatch.png"


def test_find(run, swatch):
    (best,) = as_json(run("find", swatch, "-k", "1", "--json", "--html", "a.html", "--plot", "a"))
    assert (best["key"], best["box"]) == (os.path.abspath("photos/0002.png"), [24, 36, 72, 108])
    assert run("find", swatch)[1][1].split()[2:] == ["24", "36", "72", "108", best["key"]]
    page = Page("a.html")
    assert {"144 × 96", "rows 24–72, columns 36–108"} <= {t.partition(", 4")[0] for t in page.text}
    assert ("div", {"class": "box", "style": "inset: 25.00% 25.00% 25.00% 25.00%"}) in page.tags
    assert [a["src"][:15] for tag, a in page.tags if tag == "img"] == ["data:image/jpeg"] * 2
    assert os.path.exists("a.png")


@pytest.mark.parametrize("command", ["search", "find"])
def test_many_queries(run, swatch, command):
    rows = as_json(run(command, "photos", swatch, "-k", "1", "--json"))
    assert [Path(row["query"]).name for row in rows] == [*sorted(os.listdir("photos")), swatch]
    assert [row["key"] for row in rows[:4]] == [os.path.abspath(row["query"]) for row in rows[:4]]
    assert run(command, swatch, "photos/0001.png", "-k", "1")[1][3:5] == ["", "photos/0001.png:"]
    assert "use --html" in run(command, "photos", "--plot", "a.png")[2][0]


def test_result_that_is_gone_is_marked_until_it_is_found_again(run, swatch):
    os.rename("photos", "moved")
    assert run("search", swatch, "--html", "a.html")[1][1].endswith(".png  (not found)")
    assert all(row["missing"] for row in as_json(run("find", swatch, "--json")))
    page = Page("a.html")
    assert (page.text.count("file not found"), [tag for tag, _ in page.tags].count("img")) == (4, 5)
    assert "not found: 4; index their new place, or index with --prune" in run("info")[1]
    summary, moved = run("index", "moved")[1]
    assert summary.startswith("0 added, 4 unchanged, 0 unreadable, 0 pruned; 4 in")
    assert moved.startswith("4 of the unchanged had moved")


@pytest.mark.parametrize("name", ["photos/0001.png", "swatch.png", "skcldp-index.sqlite", "b.jpg"])
def test_page_overwrites_no_picture_or_index(run, swatch, name):
    shutil.copy(swatch, "b.jpg")
    before = Path(name).read_bytes()
    assert "would overwrite" in run("find", swatch, "--html", name)[2][0]
    assert Path(name).read_bytes() == before


def test_duplicates_need_no_index_and_leave_none(run):
    os.mkdir("test")
    Image.fromarray(made_up(1)[:, ::-1]).reduce(2).save("test/leak.jpg")
    shutil.copy("photos/0003.png", "photos/twin.png")
    leak = [os.path.abspath(name) for name in ("photos/0001.png", "test/leak.jpg")]
    assert as_json(run("duplicates", "photos", "test", "--json")) == [leak]
    code, lines, _ = run("duplicates", ".")
    assert (code, lines[-1]) == (0, "2 groups of copies, with 4 images")
    assert lines[1].split()[:3] == ["72", "x", "48"]
    assert sorted(os.listdir()) == ["photos", "test"]
    groups = as_json(run("duplicates", ".", "-i", "kept", "--json"))
    assert as_json(run("duplicates", "-i", "kept", "--json")) == groups
    Path("test/bad.jpg").touch()
    assert run("duplicates", "test")[:2] == (3, ["0 groups of copies, with 0 images"])


@pytest.mark.skipif(sys.platform != "linux", reason="other systems restrict file names")
@pytest.mark.parametrize("command", ["search", "find", "duplicates"])
def test_file_names_stay_text_on_the_page(run, command):
    name = "photos/\"><script x='1'>&amp;\udce9.png"
    os.symlink("0001.png", name)
    run("index", "photos")
    assert run(command, *[name] * (command != "duplicates"), "--html", "a.html")[0] == 0
    page = Page("a.html")
    assert "script" not in dict(page.tags)
    assert os.path.abspath(name).replace("\udce9", r"\udce9") in page.text
    assert run("duplicates")[1][1].endswith("  (link)")


def test_info_and_the_command_that_a_message_names(run, swatch):
    with closing(sqlite3.connect("skcldp-index.sqlite")) as database:
        database.executescript(
            "DROP TABLE skcldp_files; DROP TABLE skcldp_sketches; PRAGMA user_version = 1"
        )
    os.remove("photos/0000.png")
    expected = {"format": 1, "images": 4, "files": 4, "arrays": 0, "missing": 1, "need_upgrade": 4}
    facts = as_json(run("info", "--json"))
    assert facts.items() >= expected.items()
    assert (facts["recipe"], facts["folders"]) == ("default", {os.path.abspath("photos"): 4})
    code, _, (message,) = run("find", swatch)
    assert code == 1
    code, (summary, _), _ = run(*message.split("`")[1].split()[1:])
    assert (code, summary.partition(";")[0]) == (0, "3 upgraded, 1 not found, 0 unreadable")
    code, table, (warning,) = run("find", swatch)
    assert (code, len(table), "for 1 of its images" in warning) == (0, 4, True)
