"""Time indexing, and the three kinds of query.

The large photographs and the large index are made up from the Wang images, in a temporary folder.
"""

import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from timing import isolated

from skcldp import histogram_distances
from skcldp.io import find_images, read_image
from skcldp.retrieval import ImageIndex, default_recipe
from skcldp.retrieval._entries import Entry
from skcldp.retrieval._recipe import from_bytes, to_bytes
from skcldp.retrieval._sketch import SUMMARY, Sketch, fingerprint
from skcldp.retrieval._sources import Source, describe_source
from skcldp.retrieval._store import Store

WORKERS = 2


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - start, result


def time_indexing(folder):
    """Return the seconds, those of processor time, and the bytes for each image."""
    with tempfile.TemporaryDirectory() as scratch, ImageIndex(Path(scratch, "index")) as index:
        start = time.process_time()
        seconds, report = timed(lambda: index.add(folder, workers=WORKERS, progress=False))
        return seconds, time.process_time() - start, index.path.stat().st_size / report.added


def decode_reduced(path):
    with Image.open(path) as picture:
        picture.draft(None, (picture.width // 8, picture.height // 8))
        picture.load()


def time_large(paths, scratch, options):
    rng = np.random.default_rng(0)
    grain = rng.normal(0, 3, (3000, 4000, 1)).astype(np.int16)
    for number, path in enumerate(paths[::25]):
        pixels = np.asarray(Image.fromarray(read_image(path)).resize((4000, 3000)))
        photo = Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))
        photo.save(scratch / f"{number}.jpg", quality=90)
    files = find_images(scratch)
    decoding, indexing = [], []
    with ThreadPoolExecutor(WORKERS) as pool:
        for _ in range(5):
            decoding.append(timed(lambda: list(pool.map(decode_reduced, files)))[0])
            indexing.append(time_indexing(scratch)[0])
    megabytes = statistics.mean(file.stat().st_size for file in files) / 1e6
    print(
        f"{len(files)} JPEGs of 12 megapixels and {megabytes:.1f} MB: decoded at 1/8 in "
        f"{min(decoding):.2f} s, indexed in {min(indexing):.2f} s, "
        f"{min(indexing) / min(decoding):.2f} times as long"
    )


def time_wang(paths, scratch, options):
    seconds, processor, size = sorted(time_indexing(options.wang) for _ in range(3))[1]
    print(
        f"{len(paths):,} Wang images: indexed in {seconds:.2f} s, {processor:.2f} s of processor "
        f"time, {size / 1000:.2f} kB each"
    )


def made_up_entries(paths, count):
    """Yield entries that are all different, but for a copy of every twentieth.

    Features and windows are blends of two images', and so closer together than real ones. Each
    fingerprint is that of a random crop.
    """
    rng, recipe = np.random.default_rng(0), default_recipe()
    real = [describe_source(recipe, Source(0, "", path)) for path in paths]
    real = [entry for entry in real if entry.sketch.shape == real[-1].sketch.shape]
    grays = [entry.sketch.picture().convert("L") for entry in real]
    for key in range(count):
        if key % 20 != 1:
            first, second = (real[i] for i in rng.integers(len(real), size=2))
            share = rng.random()
            pairs = zip(first.features, second.features, strict=True)
            features = tuple(share * a + (1 - share) * b for a, b in pairs)
            a, b = (np.frombuffer(entry.sketch.windows, np.uint8) for entry in (first, second))
            windows = (share * a + (1 - share) * b).astype(np.uint8).tobytes()
            summary = np.frombuffer(first.sketch.summary, SUMMARY).copy()
            gray = grays[rng.integers(len(grays))]
            box = rng.uniform((0, 0, 0.7, 0.7), (0.3, 0.3, 1, 1)) * (gray.size * 2)
            summary["fingerprint"] = fingerprint(gray.crop(box.tolist()))
            sketch = Sketch(summary.tobytes(), windows, first.sketch.thumbnail)
        yield Entry(key, "", features, sketch=sketch)


# The system counts a parent's memory in its child's peak, so a small process starts the command.
RUN = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, "-m", "skcldp", *sys.argv[1:]], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - start, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""
PEAK_UNIT = 1 if sys.platform == "darwin" else 1024


def time_command(runs, *arguments):
    command = [sys.executable, "-c", RUN, *map(str, arguments)]
    outputs = (subprocess.check_output(command).split() for _ in range(runs))
    seconds, processor, peak = min([*map(float, output)] for output in outputs)
    print(
        f"skcldp {arguments[0]}: {seconds:.2f} s, {processor:.2f} s of processor time, "
        f"{peak * PEAK_UNIT / 1e6:.0f} MB"
    )


def search_all(path, queries):
    """Return the seconds to open and search once, and the seconds and matches of each query."""
    start = time.perf_counter()
    with ImageIndex(path) as index:
        index.search(queries[0], workers=WORKERS)  # The first search loads the features.
        opening = time.perf_counter() - start
        results = [timed(lambda q=query: index.search(q, workers=WORKERS)) for query in queries]
    return opening, results


def time_query(paths, scratch, options):
    recipe = default_recipe()
    queries = paths[::50]
    asked = [np.stack(term) for term in zip(*map(recipe.describe, queries), strict=True)]
    weights = [term.weight for term in recipe.terms]
    store, exhaustive = Store(scratch / "index", recipe), []
    store.create()
    entries = made_up_entries([path for path in paths if path not in queries], options.images)
    while batch := list(islice(entries, 5000)):
        store.write(batch)
        stored = map(np.stack, zip(*(entry.features for entry in batch), strict=True))
        stored = (from_bytes(to_bytes(term)) for term in stored)
        parts = map(histogram_distances, asked, stored, (term.metric for term in recipe.terms))
        exhaustive.append(np.average(list(parts), axis=0, weights=weights))
    store.close()

    opening, results = isolated(search_all, scratch / "index", queries)
    seconds, matches = zip(*results, strict=True)
    nearest = np.argsort(np.hstack(exhaustive), kind="stable")[:, :10]
    if [[match.key for match in row] for row in matches] != nearest.tolist():
        sys.exit("the search differs from an exhaustive one")
    print(
        f"{options.images:,} images, {(scratch / 'index').stat().st_size / 1e9:.2f} GB on disk: "
        f"opened and first searched in {opening:.2f} s; "
        f"the exact top 10 in {statistics.median(seconds):.3f} s "
        f"(slowest of {len(seconds)}: {max(seconds):.3f} s)"
    )
    Image.fromarray(read_image(paths[1])[60:140, 100:215]).save(scratch / "swatch.png")
    time_command(3, "search", queries[0], "-i", scratch / "index")
    time_command(3, "find", scratch / "swatch.png", "-i", scratch / "index")
    time_command(1, "duplicates", "-i", scratch / "index")


def run(options):
    if options.wang is None:
        return
    print("\n## The index, on two threads\n")
    for part in (time_large, time_wang, time_query):
        with tempfile.TemporaryDirectory() as scratch:
            part(find_images(options.wang), Path(scratch), options)
