"""What threads share stays right when they truly run at once, as they do without the GIL.

A race between two threads needs two processors to show.
"""

import sys
import sysconfig
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image
from scipy import ndimage
from skimage import data
from support import strategies as make
from support.descriptors import FUNCTIONS, assert_same
from support.scripts import run_script

import skcldp
from skcldp._engine import driver, threads
from skcldp.estimators import HistogramClassifier, NearestHistogramClassifier, TextureFeatures
from skcldp.retrieval import ImageIndex, _duplicates

free_threaded = pytest.mark.skipif(
    not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs a free-threaded Python"
)
N_THREADS = 6
PHOTO = data.coffee()[:160, :200]


@pytest.fixture(autouse=True)
def frequent_switches():
    """Where there is a GIL, have it change hands as often as it can."""
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(before)


def at_once(work):
    """Return ``work(k)`` for each of several threads, which start together."""
    start = threading.Barrier(N_THREADS)

    def run(k):
        start.wait(60)
        return work(k)

    with ThreadPoolExecutor(N_THREADS) as pool:
        return list(pool.map(run, range(N_THREADS), timeout=300))


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A folder with a file for each decoder."""
    folder, picture = tmp_path_factory.mktemp("formats"), Image.fromarray(PHOTO)
    for ending in ("avif", "bmp", "jp2", "jpg", "png", "tga", "webp"):
        picture.save(folder / f"a.{ending}")
    picture.save(folder / "a.tif", compression="tiff_lzw")
    pillow_heif.from_pillow(picture).save(folder / "a.heic")
    (folder / "a.jxl").write_bytes(imagecodecs.jpegxl_encode(PHOTO))
    (folder / "deep.png").write_bytes(imagecodecs.png_encode(PHOTO * np.uint16(257)))
    return folder


@free_threaded
def test_no_kernel_and_no_dependency_turns_the_gil_on(files, monkeypatch):
    monkeypatch.delenv("PYTHON_GIL", raising=False)  # which would keep it off regardless
    printed = run_script(f"""
        import pathlib, sys
        import skcldp
        from skcldp import _cli, datasets, estimators, io, plot, reference, retrieval

        for isa in skcldp._kernels.available():
            skcldp._kernels.select(isa)
        for path in pathlib.Path({str(files)!r}).iterdir():
            io.read_image(path)
        _cli.main(["demo"])
        print(sys._is_gil_enabled())
    """)
    assert printed.split()[-1] == "False"


@pytest.mark.parametrize("kind", [range, lambda n: list(range(n))], ids=["range", "list"])
def test_each_task_is_run_once(kind):
    done = []
    threads.run_tasks(done.append, kind(300_000), N_THREADS)
    assert Counter(Counter(done).values()) == {1: 300_000}


def test_each_of_many_tiny_pieces_is_counted_once(monkeypatch):
    image = make.patchwork((300, 300))
    expected = skcldp.pattern_histogram(image, 8, 1, scheme="S")
    monkeypatch.setattr(driver, "is_one_task", lambda *_: False)
    monkeypatch.setattr(driver, "share", lambda *_: (N_THREADS, 16))
    monkeypatch.setattr(driver, "least_piece", lambda _: 16)
    for _ in range(20):
        assert_same(skcldp.pattern_histogram(image, 8, 1, scheme="S"), expected)


@pytest.mark.skipif(np.__version__.startswith("1."), reason="NumPy 1 has settings for each thread")
def test_the_pool_works_in_the_settings_of_each_caller():
    def settings():
        seen, meeting = [], threading.Barrier(3)
        threads.run_tasks(lambda _: seen.append((meeting.wait(60), np.geterr())[1]), range(3), 3)
        return seen

    for action in ("raise", "ignore"):
        with np.errstate(all=action):
            assert settings() == [np.geterr()] * 3


def test_threads_may_share_their_arrays_and_race_to_plan():
    image = make.patchwork((70, 90))
    labels, volume = ndimage.label(image > 128)[0], image.reshape(7, 10, 90)
    rows = np.random.default_rng(0).random((300, 70))
    calls = [lambda workers, f=f: f(image, workers=workers) for f in FUNCTIONS.values()] + [
        lambda workers: skcldp.texture_map(image, workers=workers),
        lambda workers: skcldp.texture_table(image, labels, workers=workers)["R1_S4_C1"],
        lambda workers: skcldp.texture_features(volume, spacing=(2, 1, 1), workers=workers),
        lambda workers: skcldp.multiscale_cldp(image, regions=skcldp.Windows(40), workers=workers),
        lambda workers: skcldp.histogram_distances(rows, workers=workers),
        lambda workers: skcldp.nearest_histograms(rows, rows, 3, workers=workers)[1],
    ]
    # More rings than are cached, so that some are dropped while other threads use them.
    calls += [
        lambda workers, R=R: skcldp.pattern_histogram(image, 8, R, scheme="S", workers=workers)
        for R in np.linspace(1, 4, 300)
    ]
    results = at_once(lambda k: [call(1 + k % 3) for call in calls])
    for call, *found in zip(calls, *results, strict=True):
        expected = call(1)
        for each in found:
            assert_same(each, expected)


@pytest.mark.parametrize("classifier", [HistogramClassifier, NearestHistogramClassifier])
def test_threads_may_share_fitted_estimators(classifier):
    tiles = [make.patchwork((40, 40), seed) for seed in range(24)]
    transformer = TextureFeatures(workers=2).fit(tiles)
    model = classifier().fit(transformer.transform(tiles[:12]), np.arange(12) % 3)
    expected = model.predict_proba(transformer.transform(tiles))
    for found in at_once(lambda _: model.predict_proba(transformer.transform(tiles))):
        assert_same(found, expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", [None, "a.sqlite"])
def test_threads_may_add_to_one_index_and_ask_it(tmp_path, name):
    pictures = {k: data.astronaut()[60 * k :, 50 * k :][:150, :150] for k in range(N_THREADS)}

    def answers(index, k):
        matches, (place,) = index.search(pictures[k]), index.find(pictures[k][20:120, 30:130], 1)
        return [(match.key, match.distance) for match in matches], place.key, place.box

    with ImageIndex() as alone, ImageIndex(name and tmp_path / name) as shared:
        alone.add(pictures, workers=1)

        def add(k):
            shared.add({k: pictures[k], f"copy {k}": pictures[k]})
            assert {match.key for match in shared.search(pictures[k], 2)} == {k, f"copy {k}"}
            assert {k, f"copy {k}"} in map(set, shared.duplicates())
            shared.remove(f"copy {k}")

        at_once(add)
        assert at_once(lambda k: answers(shared, k)) == [answers(alone, k) for k in pictures]


@pytest.mark.filterwarnings("error")
def test_an_entry_that_is_removed_while_copies_are_sought_is_not_called_damaged(monkeypatch):
    index, read = ImageIndex(), _duplicates.sketch_of
    index.add({"a": PHOTO, "b": PHOTO, "c": PHOTO})

    def remove_first(*arguments):
        if "c" in index:
            index.remove("c")
        return read(*arguments)

    monkeypatch.setattr(_duplicates, "sketch_of", remove_first)
    assert index.duplicates() == [["a", "b"]]


def test_threads_may_be_the_first_to_load_everything(files):
    printed = run_script(f"""
        import pathlib, threading
        from concurrent.futures import ThreadPoolExecutor
        import skcldp

        paths = sorted(pathlib.Path({str(files)!r}).iterdir())
        start = threading.Barrier(len(paths))

        def describe(path):
            image = skcldp.io.read_image(path, gray=True)
            skcldp.retrieval.ImageIndex().add(path)
            return skcldp.estimators.TextureFeatures().fit_transform([image]).tolist()

        with ThreadPoolExecutor(len(paths)) as pool:
            found = list(pool.map(lambda path: (start.wait(60), describe(path))[1], paths))
        print(found == list(map(describe, paths)))
    """)
    assert printed == "True\n"


@pytest.mark.parametrize("module", ["dask", "PIL.Image"])
def test_a_call_works_while_another_thread_imports_a_library_that_it_looks_for(module):
    printed = run_script(f"""
        import importlib.machinery, sys, threading
        from skcldp import local_binary_pattern

        begun, called = threading.Event(), threading.Event()
        loader = importlib.machinery.SourceFileLoader
        execute = loader.exec_module

        def pause(self, module):
            if module.__name__ == {module!r}:
                begun.set()
                called.wait(20)
            execute(self, module)

        loader.exec_module = pause
        threading.Thread(target=__import__, args=[{module!r}]).start()
        assert begun.wait(60)
        try:
            print(local_binary_pattern([[1, 2], [3, 4]], 4, 1).shape)
        finally:
            called.set()
    """)
    assert printed == "(2, 2)\n"
