"""Adding, keeping and removing the entries of an index."""

import os
import pickle
import shutil
import sqlite3
import sys
import warnings

import numpy as np
import pytest
from index_files import watch_reading
from PIL import Image
from support.files import not_found
from support.pictures import made_up, write_pictures

from skcldp.retrieval import ImageIndex, _sources


def test_keys_of_files_are_absolute_paths(folder, monkeypatch):
    monkeypatch.chdir(folder.parent)
    write_pictures(folder / "inner", 1)
    index = ImageIndex()
    assert index.add(["photos", "photos/0001.png", "photos/inner/.."]) == (7, 0, {})
    assert index.search("photos/0004.png")[0] == (str(folder / "0004.png"), 0)
    assert "photos/0004.png" in index
    assert folder / "0004.png" in index
    index.remove("photos/0004.png")
    assert "photos/0004.png" not in index
    assert None not in index
    assert len(index) == len(list(index)) == len(index.search(made_up(4))) == 6
    with pytest.raises(KeyError):
        index.remove("photos/0004.png")


def test_adding_is_incremental(folder, tmp_path):
    changed = folder / "0002.png"
    with ImageIndex(tmp_path / "index") as index:
        index.add(folder)
        assert index.add(folder) == (0, 6, {})
        assert index.search(made_up(2))[0] == (str(changed), 0)
        before = changed.stat()
        Image.fromarray(made_up(30)).save(changed, compress_level=0)
        os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
        assert changed.stat().st_size == before.st_size
        if os.name == "nt":
            # Python has no status-change time there: the manual gives this limit and its remedy.
            assert index.add(folder) == (0, 6, {})
            index.remove(changed)
        assert index.add(folder) == (1, 5, {})
        assert index.search(made_up(30))[0] == (str(changed), 0)
        assert index.search(made_up(2))[0].distance > 0
    with ImageIndex(tmp_path / "index") as index:
        assert index.add(folder) == (0, 6, {})


def test_prune_removes_only_vanished_files(folder, tmp_path):
    (other,) = write_pictures(tmp_path / "photos-2", 1)
    index = ImageIndex()
    index.add(tmp_path)
    index.add(made_up(0), key=str(folder / "array.png"))
    shutil.rmtree(other.parent)
    (folder / "0001.png").unlink()
    assert index.prune(folder) == [str(folder / "0001.png")]
    assert index.prune() == [str(other)]
    assert len(index) == 6


@pytest.mark.parametrize("mount_point_stays", [True, False])
def test_prune_keeps_the_files_of_a_drive_that_is_away(
    folder, tmp_path, monkeypatch, mount_point_stays
):
    drive, is_mount = tmp_path / "usb", os.path.ismount
    photos = write_pictures(drive / "album", 2)
    index = ImageIndex()
    with monkeypatch.context() as plugged_in:
        plugged_in.setattr(os.path, "ismount", lambda path: path == str(drive) or is_mount(path))
        index.add(tmp_path)
        photos[0].unlink()
        assert index.prune() == [str(photos[0])]
    shutil.rmtree(drive / "album" if mount_point_stays else drive)
    (folder / "0001.png").unlink()
    assert index.prune(drive) == []
    assert index.prune() == [str(folder / "0001.png")]
    assert index.remove_folder(drive) == [str(photos[1])]
    assert len(index) == 5


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_file_has_one_key_however_its_folder_is_reached(folder, tmp_path, monkeypatch):
    link = tmp_path / "link"
    link.symlink_to(folder)
    index = ImageIndex()
    assert index.add(link) == (6, 0, {})
    monkeypatch.chdir(link)
    for spelling in (".", "../link", tmp_path, folder):
        assert index.add(spelling) == (0, 6, {})
    assert link / "0001.png" in index
    (folder / "0001.png").unlink()
    assert index.prune(link) == [str(folder / "0001.png")]
    (tmp_path / "album").mkdir()
    (tmp_path / "album" / "inner").symlink_to(folder)
    (folder / "0002.png").unlink()
    assert index.prune(tmp_path / "album") == [str(folder / "0002.png")]


@pytest.mark.skipif(os.name != "posix", reason="needs links")
def test_link_to_a_file_keeps_its_name_and_stays_while_it_exists(folder, tmp_path):
    link = tmp_path / "best.png"
    link.symlink_to(folder / "0001.png")
    index = ImageIndex()
    index.add(link)
    shutil.rmtree(folder)
    assert index.prune() == []
    link.unlink()
    assert index.prune() == [str(link)]


def test_empty_path_is_not_the_current_folder(folder, monkeypatch):
    monkeypatch.chdir(folder)
    index = ImageIndex()
    assert index.add([""], on_error=len).added == 0
    index.add(".")
    with pytest.raises(ValueError, match="folder must"):
        index.remove_folder("")


def test_unreadable_files_are_reported_and_stop_nothing(folder):
    index = ImageIndex()
    index.add(folder / "0000.png")
    os.truncate(folder / "0000.png", 500)
    (folder / "text.jpg").write_text("no image")
    with pytest.warns(UserWarning, match="cannot read") as warned:
        report = index.add([folder, folder / "missing.png"])
    causes = {"0000.png": "truncated", "text.jpg": "not an", "missing.png": not_found()}
    for name, cause in causes.items():
        assert name in report.failed[str(folder / name)]
        assert cause in report.failed[str(folder / name)]
    assert [str(warning.message) for warning in warned] == list(report.failed.values())
    assert (report.added, len(index)) == (5, 6)


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (PermissionError(13, "Permission denied"), "Permission denied"),
        (OSError(5, "Input/output error"), "Input/output"),
        (MemoryError(), "out of memory"),
        (ImportError("no decoder"), "no decoder"),
        (RuntimeError("the decoder gave up"), "gave up"),
        (EOFError(), "EOFError"),
    ],
)
@pytest.mark.parametrize("workers", [1, 2])
def test_file_that_fails_keeps_its_entry_and_is_tried_again(
    folder, monkeypatch, error, cause, workers
):
    index, bad = ImageIndex(), str(folder / "0000.png")
    index.add(folder)
    for number in range(2):
        Image.fromarray(made_up(20 + number)).save(folder / f"000{number}.png")

    def fail_on_one(image):
        if image == bad:
            raise error

    with monkeypatch.context() as patch:
        watch_reading(patch, fail_on_one)
        added, unchanged, failed = index.add(folder, workers=workers, on_error=len)
    assert (added, unchanged, list(failed)) == (1, 4, [bad])
    assert cause in failed[bad]
    assert index.prune() == []
    assert index.search(made_up(0))[0] == (bad, 0)
    assert index.add(folder) == (1, 5, {})
    assert index.search(made_up(20))[0] == (bad, 0)


def test_folder_that_cannot_be_listed_stops_no_other(folder, tmp_path, monkeypatch):
    locked = str(write_pictures(tmp_path / "locked", 1)[0].parent)
    find_images = _sources.find_images

    def find_unless_locked(path, **options):
        if path == locked:
            raise PermissionError(13, "Permission denied", path)
        return find_images(path, **options)

    monkeypatch.setattr(_sources, "find_images", find_unless_locked)
    report = ImageIndex().add([locked, folder], on_error=len)
    assert (report.added, list(report.failed)) == (6, [locked])


def test_files_that_are_passed_over_are_counted(folder):
    for name in ("notes.txt", "README"):
        (folder / name).touch()
    with ImageIndex(folder / "index.sqlite") as index:
        with warnings.catch_warnings(action="error"):
            index.add(folder)
        for name in ("a.NEF", "b.nef"):
            (folder / name).touch()
        with pytest.warns(UserWarning, match=r"passed over pictures.*: 2 \.nef;") as warned:
            report = index.add([folder, folder])
    assert [warning.filename for warning in warned] == [__file__]
    assert report == (0, 6, {})
    assert list(report.passed_over.items()) == [(".nef", 2), ("", 1), (".txt", 1)]
    assert pickle.loads(pickle.dumps(report)).passed_over == report.passed_over


@pytest.mark.skipif(sys.platform != "linux", reason="other systems restrict file names")
def test_any_file_name_works(tmp_path):
    names = ["a b", "'; DROP TABLE images; --", "%41?x=1#", "new\nline", "写真", "-k", "caf\udce9"]
    for number, name in enumerate(names):
        Image.fromarray(made_up(number)).save(tmp_path / f"{name}.png")
    path = tmp_path / "".join(names)
    with ImageIndex(path) as index:
        assert index.add(tmp_path).added == len(names)
    assert path.exists()
    with ImageIndex(path) as index:
        assert index.add(tmp_path).unchanged == len(names)
        for number, name in enumerate(names):
            assert index.search(made_up(number))[0].key == str(tmp_path / f"{name}.png")


def test_progress_bar_is_for_terminals(folder, capsys):
    ImageIndex().add(folder)
    assert capsys.readouterr().err == ""
    ImageIndex().add(folder, progress=True)
    assert "0/6" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda index: index.add(made_up(0)), TypeError, "key="),
        (lambda index: index.add([made_up(0)]), TypeError, "dict of arrays"),
        (lambda index: index.add("a.png", key="a"), TypeError, "only an array"),
        (lambda index: index.add(made_up(0), key=1.5), TypeError, "key must"),
        (lambda index: index.add(made_up(0), key=2**70), ValueError, "key must"),
        (lambda index: index.add(np.zeros(5), key=1), ValueError, "shape"),
        (lambda index: index.add("no-such-folder"), FileNotFoundError, "no-such-folder"),
        (lambda index: index.add([], executor=2), TypeError, "executor"),
        (lambda index: index.search(made_up(0), k=0), ValueError, "k must"),
        (lambda index: index.search(made_up(0), workers=0), ValueError, "workers"),
        (lambda index: index.search_many("a.png"), TypeError, "list of paths"),
        (lambda index: index.search_many(made_up(0)), TypeError, "list of paths"),
        (lambda index: index.close() or len(index), ValueError, "closed"),
        (lambda index: ImageIndex(recipe="paper"), TypeError, "recipe must"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(ImageIndex())


def test_an_index_that_is_dropped_closes_its_connection():
    index = ImageIndex()
    connection = index._store.database.connect()
    del index
    with pytest.raises(sqlite3.ProgrammingError, match="closed"):
        connection.execute("SELECT 1")
