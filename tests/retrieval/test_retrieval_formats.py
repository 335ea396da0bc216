"""Indexes of each format open whole, and the first write brings one to today's."""

import os
import shutil
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from index_files import (
    DATA,
    FORMAT_1,
    FORMAT_1_IMAGES,
    FORMAT_1_RECIPE,
    as_format_1,
    posix_only,
    query,
    run_python,
    run_sql,
    watch_reading,
)
from PIL import Image
from support.pictures import made_up, write_pictures

from skcldp.retrieval import ImageIndex, Recipe, _changes, _database, _terms, default_recipe
from skcldp.retrieval._sketch import make_sketch

# Written once by release 0.1.0, from made_up(n, (48, 64)) for n = 0 and 1. Its schemes are
# "CLBC _S_M", "CLBP_D" and "CLDP_S", with method "uniform". Its outer blocks count nothing.
PREFIXES = DATA / "index-format-1-prefixes.sqlite"
# Written once with the default recipe, from made_up(n) for the nth of these keys. The first is an
# array, and the others were files on two cards. Never write it again.
FORMAT_2 = DATA / "index-format-2.sqlite"
FORMAT_2_KEYS = [7, "/media/card/a.png [other drive 2]", "/media/card/a.png"]
# Written once by release 0.1.0 with its default recipe, from made_up(n) under the keys n = 0 to 3.
# These are the distances that it gave for made_up(9).
RELEASED = DATA / "index-format-1-default.sqlite"
RELEASED_MATCHES = {1: 12.665498, 2: 15.9471873, 0: 15.9593554, 3: 16.0497678}


@pytest.fixture
def copy(tmp_path):
    return lambda fixture: Path(shutil.copy(fixture, tmp_path / "index"))


def version(path):
    return query(path, "PRAGMA user_version")[0][0]


@pytest.mark.parametrize("preload", [True, False])
def test_format_1_opens_and_its_features_are_still_ours(copy, preload):
    path = copy(FORMAT_1)
    with ImageIndex(path, preload=preload) as index:
        assert index.recipe == FORMAT_1_RECIPE
        for key, image in FORMAT_1_IMAGES.items():
            assert index.search(image)[0] == (key, 0)
        assert (list(index), 7 in index, index.prune()) == (list(FORMAT_1_IMAGES), True, [])
        assert path.read_bytes() == FORMAT_1.read_bytes()
        index.add(made_up(5), key="new")
        assert len(index) == 6
    assert version(path) == 2
    assert query(path, "SELECT * FROM images")[:5] == query(FORMAT_1, "SELECT * FROM images")


def test_format_2_opens(copy):
    path = copy(FORMAT_2)
    with ImageIndex(path) as index:
        for number, key in enumerate(FORMAT_2_KEYS):
            assert index.search(made_up(number))[0] == (key, 0)
            assert index.find(made_up(number)[20:70, 40:110])[0].key == key
        drives = [record.drive for record in index._store.records()]
        assert drives == ["fedcba9876543210", "~0123456789abcdef", ""]
    assert path.read_bytes() == FORMAT_2.read_bytes()


def test_sketches_of_format_2_are_still_ours():
    for number, row in enumerate(query(FORMAT_2, "SELECT * FROM skcldp_sketches")):
        pixels = made_up(number)
        summary, windows, _ = make_sketch(pixels, pixels.shape[:2])
        for ours, stored in ((summary, row[2]), (windows, row[3])):
            ours, stored = np.frombuffer(ours, "i1"), np.frombuffer(stored[:-4], "i1")
            # Another system's logarithms and cosines may round a few the other way.
            assert abs(ours - stored).max() <= 1
            assert np.mean(ours == stored) > 0.99
    assert number == 2


def test_default_of_format_1_gives_the_results_that_it_gave(copy):
    path = copy(RELEASED)
    for expected in (1, 2):
        assert version(path) == expected
        with ImageIndex(path, default_recipe()) as index:
            assert dict(index.search(made_up(9))) == pytest.approx(RELEASED_MATCHES, rel=1e-6)
            index.add(made_up(0), key=0)


def test_later_format_is_not_written_to_by_an_index_that_was_open(copy):
    with ImageIndex(path := copy(FORMAT_2)) as index:
        run_sql(path, "PRAGMA user_version = 3")
        with pytest.raises(ValueError, match="format 3"):
            index.remove(7)


def test_prefixes_of_format_1_still_mean_nothing(copy):
    path = copy(PREFIXES)
    for expected in (1, 2):
        assert version(path) == expected
        with ImageIndex(path) as index:
            assert [term.scheme for term in index.recipe.terms] == ["S_M", "D", "S"]
            assert {term.method for term in index.recipe.terms} == {"uniform"}
            assert index.search(made_up(1, (48, 64)))[0] == (1, 0)
            index.add(made_up(5), key=5)
    *others, last = index.recipe.terms
    ImageIndex(path, Recipe([*others, replace(last, scheme="CLDP_S")], side=64)).close()
    with pytest.raises(ValueError, match="another recipe"):
        ImageIndex(path, Recipe([*others, replace(last, scheme="CLBC_S", method="count")], 64))


def test_block_that_counts_nothing_is_zeros(copy, monkeypatch):
    histogram = _terms.pattern_histogram

    def nan_for_nothing(*arguments, **options):
        counts = histogram(*arguments, **options)
        return np.where(counts.sum(axis=-1, keepdims=True) > 0, counts, np.nan)

    monkeypatch.setattr(_terms, "pattern_histogram", nan_for_nothing)
    with ImageIndex(copy(PREFIXES)) as index:
        for blocks in index.recipe.describe(made_up(0, (48, 64))):
            assert blocks.any(axis=1).tolist() == [False, *[True] * 14, False]
        assert index.search(made_up(0, (48, 64)))[0] == (0, 0)


@pytest.fixture
def old(tmp_path):
    """An index of format 1, of two ordinary files, a deep one and a transparent one."""
    (photos := tmp_path / "photos").mkdir()
    for number in range(2):
        Image.fromarray(made_up(number)).save(photos / f"{number}.jpg")
    Image.fromarray(made_up(2)[..., 0].astype(np.uint16) * 4).save(photos / "deep.png")
    Image.fromarray(np.dstack([made_up(3), made_up(4)[..., 0]])).save(photos / "clear.png")
    with ImageIndex(tmp_path / "index") as index:
        index.add(photos)
    as_format_1(index.path)
    return index.path, photos


def test_only_files_that_are_now_prepared_differently_are_redone(old, monkeypatch):
    path, photos = old
    described = watch_reading(monkeypatch)
    with ImageIndex(path) as index:
        assert index.add(photos / "0.jpg") == (0, 1, {})
        assert index.add(photos) == (2, 2, {})
        assert sorted(described) == ["clear.png", "deep.png"]
        monkeypatch.delattr(_changes, "is_plain_picture")
        before = path.read_bytes()
        assert index.add(photos) == (0, 4, {})
        assert path.read_bytes() == before


def test_redoing_that_fails_is_tried_again(old, monkeypatch):
    path, photos = old
    with ImageIndex(path) as index:
        with monkeypatch.context() as patch:
            patch.setattr(Recipe, "describe", None)
            assert len(index.add(photos, on_error=len).failed) == 2
        assert len(index) == 4
        assert index.add(photos) == (2, 2, {})


def test_read_only_index_of_format_1_finds_nothing_to_add(old, monkeypatch):
    path, photos = old
    before, address = path.read_bytes(), _database.file_address
    monkeypatch.setattr(_database, "file_address", lambda *a: address(*a).replace("=rw", "=ro"))
    with ImageIndex(path) as index:
        assert index.add(photos / "0.jpg") == (0, 1, {})
        assert index.search(photos / "0.jpg")[0].distance == 0
        with pytest.raises(OSError, match="read-only"):
            index.add(photos)
    assert path.read_bytes() == before


def test_format_1_names_the_command_that_adds_what_it_lacks(old):
    path, photos = old
    before, command = path.read_bytes(), f"4 of its images.*`skcldp upgrade -i .*{path.name}`$"
    with ImageIndex(path) as index:
        for ask in (index.duplicates, lambda: index.find(made_up(0))):
            with pytest.raises(ValueError, match=command):
                ask()
        assert path.read_bytes() == before
        matches = index.search(made_up(9))
        assert index.upgrade() == (4, 0, {})
        assert index.upgrade() == (0, 0, {})
        assert index.search(made_up(9)) == matches
        assert index.find(made_up(1)[20:70, 40:110])[0].key == str(photos / "1.jpg")
        assert index.duplicates() == []


def test_upgrade_keeps_what_is_not_at_hand(old):
    path, photos = old
    with ImageIndex(path) as index:
        index.add(made_up(8), key="array")
    as_format_1(path)
    os.remove(photos / "0.jpg")
    os.truncate(photos / "deep.png", 100)
    with ImageIndex(path) as index:
        matches = index.search(made_up(9))
        added, kept, failed = index.upgrade(on_error=len)
        assert (added, kept, list(failed)) == (2, 2, [str(photos / "deep.png")])
        assert index.search(made_up(9)) == matches
        with pytest.warns(UserWarning, match="for 3 of its images.*add its arrays again"):
            assert len(index.find(made_up(1))) == 2


def test_folder_of_format_1_that_has_moved_is_there_once(old):
    path, photos = old
    os.remove(photos / "1.jpg")
    moved = photos.rename(photos.with_name("moved"))
    with ImageIndex(path) as index:
        index.add(moved)
        assert set(index) == {str(photos / "1.jpg"), *map(str, moved.iterdir())}


UPGRADE = """
import resource, signal, sys, skcldp._cli.indexing, skcldp.retrieval._adding
skcldp.retrieval._adding._COMMIT_IMAGES = 5
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[3]),) * 2)
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
sys.exit(skcldp._cli.main(["upgrade", "-i", sys.argv[1]]))
"""


@posix_only
@pytest.mark.parametrize(("handler", "code"), [("SIG_IGN", 1), ("SIG_DFL", None)])
def test_upgrade_survives_a_full_disk_and_a_kill(tmp_path, handler, code):
    write_pictures(tmp_path / "photos", 60)
    with ImageIndex(path := tmp_path / "index") as index:
        index.add(tmp_path / "photos")
        matches = index.search(made_up(0), k=99)
    as_format_1(path)
    run_sql(path, "VACUUM")
    result = run_python(UPGRADE, path, handler, str(path.stat().st_size + 6 * 2**16))
    assert result.returncode == (code or -signal.SIGXFSZ)
    with ImageIndex(path) as index:
        assert index.search(made_up(0), k=99) == matches
        assert 0 < index.upgrade().added < 60
        assert len(index.find(made_up(0), k=99)) == 60


# The migration needs one more page than this limit allows.
MIGRATE = """
import os, resource, signal, sys
from skcldp.retrieval import ImageIndex
index = ImageIndex(sys.argv[1])
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (os.path.getsize(index.path),) * 2)
signal.signal(signal.SIGXFSZ, getattr(signal, sys.argv[2]))
index.remove(sys.argv[3])
"""


@posix_only
@pytest.mark.parametrize(("handler", "code"), [("SIG_IGN", 1), ("SIG_DFL", None)])
def test_migration_survives_a_full_disk_and_a_kill(old, handler, code):
    path, photos = old
    run_sql(path, "VACUUM")
    before = path.read_bytes()
    result = run_python(MIGRATE, path, handler, photos / "0.jpg")
    assert result.returncode == (code or -signal.SIGXFSZ)
    assert code or path.read_bytes() != before
    with ImageIndex(path) as index:
        assert len(index.search(made_up(0))) == 4
        assert path.read_bytes() == before
        index.remove(photos / "0.jpg")
    assert version(path) == 2
