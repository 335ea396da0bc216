"""Memory, scaling and Ctrl-C on large inputs, and the overhead of Dask.

    python benchmarks/large.py [PART ...] [--folder FOLDER]

It needs Linux, 6 GB of memory and 2 GB of temporary files, which it removes.
"""

import argparse
import math
import re
import signal
import tempfile
import threading
import time
from contextlib import nullcontext
from functools import partial
from pathlib import Path

import numpy as np
from skimage import data
from timing import isolated

import skcldp
from skcldp import Grid, Windows, pattern_histogram

SIDE = 30_000


def texture(rows, cols):
    brick = data.brick()[:rows, :cols]
    return np.tile(brick, (math.ceil(rows / 512), math.ceil(cols / 512)))[:rows, :cols].copy()


def private_bytes():
    """Return the resident memory that is not pages of a mapped file."""
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path("/proc/self/status").read_text())[1])


def watch(call):
    """Return the seconds that `call` takes, and the MB that it needs beyond its result."""
    before = peak = private_bytes()
    done = threading.Event()

    def sample():
        nonlocal peak
        while not done.wait(0.002):
            peak = max(peak, private_bytes())

    sampler = threading.Thread(target=sample)
    sampler.start()
    start = time.perf_counter()
    result = call()
    seconds = time.perf_counter() - start
    done.set()
    sampler.join()
    size = sum(array.nbytes for array in (result if isinstance(result, tuple) else [result]))
    return seconds, max(0, max(peak, private_bytes()) - before - size) / 1e6


def best_time(call):
    return min(watch(call)[0] for _ in range(3))


def write_slide(folder):
    """Write a texture and a round mask as .npy files."""
    image, mask = (
        np.lib.format.open_memmap(folder / name, "w+", dtype, (SIDE, SIDE))
        for name, dtype in [("image.npy", np.uint8), ("mask.npy", bool)]
    )
    image[:] = texture(SIDE, SIDE)
    for row in range(SIDE):
        half = math.isqrt(row * (SIDE - row))
        mask[row, SIDE // 2 - half : SIDE // 2 + half] = True


def from_zarr(folder):
    import dask.array as da

    return da.from_zarr(str(folder / "image.zarr"))


def watch_mapped(folder, function, masked, transposed):
    image, mask = (np.load(folder / name, mmap_mode="r") for name in ("image.npy", "mask.npy"))
    return watch(
        partial(function, image.T if transposed else image, **{"mask": mask} if masked else {})
    )


def memory(folder):
    """Memory beyond the mapped pages and the result, for a 30,000 × 30,000 uint8 memory map."""
    write_slide(folder)
    lbp = partial(skcldp.local_binary_pattern, P=8, R=1, dtype=np.uint8)
    for name, function, masked, transposed in [
        ("pattern_histogram", pattern_histogram, False, False),
        ("  with a mask", pattern_histogram, True, False),
        ("  in Fortran order", pattern_histogram, False, True),
        ("  Windows(1024, 512)", partial(pattern_histogram, regions=Windows(1024, 512)), 0, 0),
        ("texture_features", skcldp.texture_features, False, False),
        ("  with a mask", skcldp.texture_features, True, False),
        ("multiscale_cldp", skcldp.multiscale_cldp, False, False),
        ("  with a mask", skcldp.multiscale_cldp, True, False),
        ("dct_sign_histogram, with a mask", skcldp.dct_sign_histogram, True, False),
        ("color_histogram", skcldp.color_histogram, False, False),
        ("local_binary_pattern", lbp, False, False),
        ("cldp", skcldp.cldp, False, False),
        ("block_dct_sign", skcldp.block_dct_sign, False, False),
    ]:
        seconds, extra = isolated(watch_mapped, folder, function, masked, transposed)
        print(f"{name:34}{seconds:7.1f} s{extra:7.1f} MB")


def offsets(folder):
    """Counts and offsets past 2**31: a flat image with a texture in its last corner."""
    side, corner = 46_400, np.s_[-600:, -600:]
    image = np.lib.format.open_memmap(folder / "flat.npy", "w+", np.uint8, (side, side))
    image[-512:, -512:] = data.brick()
    crop = np.array(image[corner])
    expected = pattern_histogram(crop, scheme="S")
    expected[8] += (side - 6) ** 2 - expected.sum()
    assert expected[8] > 2**31

    levels = skcldp.pattern_thresholds(image)
    magnitudes = skcldp.pattern_thresholds(crop).magnitude * (600 - 6) ** 2
    codes = skcldp.local_binary_pattern(image, 8, 1, dtype=np.uint8)
    cells = pattern_histogram(image, scheme="S", regions=Grid(side // 580, side // 580))
    checks = {
        "one bin past 2**31": np.array_equal(pattern_histogram(image, scheme="S"), expected),
        "center": levels.center == int(crop.sum()) / side**2,
        "magnitude": math.isclose(levels.magnitude, magnitudes / (side - 6) ** 2, abs_tol=2e-10),
        "map": np.array_equal(
            codes[corner][1:, 1:], skcldp.local_binary_pattern(crop, 8, 1)[1:, 1:]
        ),
        "grid": np.array_equal(cells.sum(axis=(0, 1)), expected)
        and np.array_equal(cells[-1, -1], pattern_histogram(crop[17:, 17:], scheme="S")),
    }
    codes[:] = 0
    codes[-300:, -300:] = 7
    expected = pattern_histogram(crop[-300:, -300:])
    checks["label"] = np.array_equal(pattern_histogram(image, regions=codes), [expected])
    checks["mask"] = np.array_equal(pattern_histogram(image, mask=codes), expected)
    for name, right in checks.items():
        print(f"{name:34}{'right' if right else 'WRONG'}")
    if not all(checks.values()):
        raise SystemExit(1)


def watch_shape(function, shape):
    image = texture(math.prod(shape[:-1]), shape[-1]).reshape(shape)
    function(image[:9])
    return watch(partial(function, image))[1], best_time(partial(function, image)) / image.size


def count_each(images):
    return sum(pattern_histogram(image) for image in images)


def scaling(folder):
    """Time for each pixel and memory beyond the result, at a usual size and ten times it."""
    from skcldp.estimators import PatternHistogram

    for name, function, shapes in [
        ("square, histogram", pattern_histogram, [(2000, 2000), (6325, 6325)]),
        ("wide, histogram", pattern_histogram, [(16, 250_000), (16, 2_500_000)]),
        ("tall, histogram", pattern_histogram, [(250_000, 16), (2_500_000, 16)]),
        ("wide, cldp", skcldp.cldp, [(16, 250_000), (16, 2_500_000)]),
        ("tall, cldp", skcldp.cldp, [(250_000, 16), (2_500_000, 16)]),
        ("tiny, a call each", count_each, [(10_000, 16, 16), (100_000, 16, 16)]),
        (
            "tiny, a stack",
            PatternHistogram(scheme="S_M/C").fit_transform,
            [(10_000, 16, 16), (100_000, 16, 16)],
        ),
    ]:
        for shape in shapes:
            extra, seconds = isolated(watch_shape, function, shape)
            print(f"{name:20}{shape!s:18}{seconds * 1e9:7.2f} ns{extra:7.1f} MB")


def windows(folder):
    """Overlapping windows, 16 pixels apart, of a 4,096 × 4,096 image."""
    image = texture(4096, 4096)
    for size in (32, 128, 512, 2048):
        call = partial(pattern_histogram, image, scheme="S_M/C", regions=Windows(size, 16))
        print(f"size {size:<29}{best_time(call) * 1e3:7.0f} ms")


def label_image(kind, side=4000, count=10_000):
    """Return `count` labels of equal area."""
    rows, cols = np.ogrid[:side, :side]
    if kind == "compact":
        return (rows // 40 * 100 + cols // 40 + 1).astype(np.int32)
    if kind == "long and thin":  # slanting bands, whose bounding boxes are mostly other labels
        return ((rows + cols) % side // 16 * 40 + rows // 100 + 1).astype(np.int32)
    piece = {"scattered": 10, "scattered pixels": 1}[kind]
    labels = np.random.default_rng(0).permutation((side // piece) ** 2) % count + 1
    return labels.astype(np.int32).reshape(side // piece, -1)[rows // piece, cols // piece]


def watch_labels(kind):
    call = partial(
        pattern_histogram, texture(4000, 4000), scheme="S_M/C", regions=label_image(kind)
    )
    return watch(call)


def labels(folder):
    """Ten thousand labels that cover a 4,000 × 4,000 image."""
    whole = best_time(partial(pattern_histogram, texture(4000, 4000), scheme="S_M/C"))
    for kind in ("compact", "long and thin", "scattered", "scattered pixels"):
        seconds, extra = isolated(watch_labels, kind)
        print(f"{kind:20}{seconds:7.2f} s{seconds / whole:7.1f} × the whole image{extra:7.1f} MB")


def longest_wait(call, patience=2):
    """Return the longest time for which `call` is deaf to signals, or takes to stop after one."""
    times = [time.perf_counter()]

    def hear(*_):
        times.append(time.perf_counter())
        if times[-1] - times[0] > patience:
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, hear)
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        call()
        signal.setitimer(signal.ITIMER_REAL, 0)
    except KeyboardInterrupt:
        pass
    return np.diff([*times, time.perf_counter()]).max()


def interrupt(folder):
    """The longest wait for Ctrl-C in the first two seconds of a call."""
    image = texture(4000, 4000)
    count = partial(pattern_histogram, image)
    for name, call in {
        "multiscale_cldp": partial(skcldp.multiscale_cldp, np.tile(image, (3, 3))),
        "P=16384": partial(count, P=16384, R=100, scheme="S_M"),
        "P=16384, R=1000, map": partial(skcldp.cldp, image, 16384, 1000),
        "sigma=100": partial(count, sigma=100),
        "R=1000, sigma=100": partial(count, R=1000, sigma=100),
        "block_size=256": partial(skcldp.block_dct_sign, image, 256),
        "Windows(64, 8), 4 GB": partial(count, regions=Windows(64, 8), normalize=True),
        "Windows(4, 1), 4 GB": partial(pattern_histogram, image[:500, :500], regions=Windows(4, 1)),
        "compact labels, P=4096": partial(
            count, P=4096, scheme="S", regions=label_image("compact")
        ),
        "scattered labels": partial(count, sigma=30, regions=label_image("scattered")),
        "scattered pixels": partial(count, regions=label_image("scattered pixels")),
    }.items():
        print(f"{name:34}{longest_wait(call):7.2f} s")


def watch_zarr(folder, regions):
    image = from_zarr(folder)
    pattern_histogram(image[:9, :9]).compute()
    return watch(lambda: pattern_histogram(image, regions=regions).compute())


def dask(folder):
    """Dask's threads against the in-memory call on 8,192 × 8,192; then 30,000 × 30,000 in Zarr."""
    import dask.array as da

    image = texture(8192, 8192)
    for name, function in {
        "pattern_histogram": pattern_histogram,
        "  Windows(256, 128)": partial(pattern_histogram, regions=Windows(256, 128)),
        "multiscale_cldp": skcldp.multiscale_cldp,
        "local_binary_pattern": partial(skcldp.local_binary_pattern, P=8, R=1),
    }.items():
        eager = best_time(partial(function, image))
        line = f"{name:24}{eager:6.2f} s in memory"
        for side in (1024, 2048, 4096):
            lazy = da.from_array(image, side)
            seconds = best_time(lambda f=function, x=lazy: f(x).compute())
            line += f",{seconds / eager:5.1f} × in chunks of {side}"
        print(line)
    chunk = texture(2000, 2000)
    da.tile(da.from_array(chunk, -1), (SIDE // 2000,) * 2).to_zarr(str(folder / "image.zarr"))
    for regions in (None, Grid(2, 2)):
        seconds, extra = isolated(watch_zarr, folder, regions)
        print(f"Zarr in chunks of 2000, regions={regions!s:22}{seconds:7.1f} s{extra:7.1f} MB")


def graph(folder):
    """Building and expanding the graph of a float histogram of 10,000 chunks."""
    import dask.array as da

    image = da.random.default_rng(0).random((25_600, 25_600), chunks=256)
    overlap = partial(da.map_overlap, np.negative, depth=3, boundary="none")
    for name, call in {"pattern_histogram": pattern_histogram, "map_overlap": overlap}.items():
        start = time.perf_counter()
        n_tasks = len(dict(call(image).__dask_graph__()))
        print(f"{name:24}{time.perf_counter() - start:6.1f} s{n_tasks:10,} tasks")


def watch_volume(path, transposed):
    volume = np.load(path, mmap_mode="r")
    return watch(
        partial(pattern_histogram, volume.T if transposed else volume, R=1.5, spacing=(1, 1, 1))
    )


def volume(folder):
    """Memory beyond the mapped pages, for a 2,000³ uint8 memory map that is mostly a hole."""
    voxels = np.lib.format.open_memmap(folder / "volume.npy", "w+", np.uint8, (2000,) * 3)
    voxels[1000:1050] = texture(2000, 2000)
    for transposed in (False, True):
        seconds, extra = isolated(watch_volume, folder / "volume.npy", transposed)
        print(f"{'Fortran' if transposed else 'C':8} order{seconds:7.1f} s{extra:7.1f} MB")


def nuclei_in(rows, cols):
    """Label discs 15 pixels across, on a lattice of 21 that no chunk's edge follows."""
    rows, cols = rows[:, np.newaxis], cols[np.newaxis]
    inside = (rows % 21 - 10) ** 2 + (cols % 21 - 10) ** 2 < 56
    return (rows // 21 * 1000 + cols // 21 + 1) * inside


def watch_nuclei(folder, on_cluster):
    import dask.array as da
    from distributed import Client

    image, labels = (da.from_zarr(str(folder / name)) for name in ("image.zarr", "labels.zarr"))
    limits = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "4GB"}
    with (
        Client(host="127.0.0.1", dashboard_address=None, **limits) if on_cluster else nullcontext()
    ):
        return watch(lambda: tuple(skcldp.texture_table(image, labels).values()))


def nuclei(folder):
    """`texture_table` of a million nuclei on a 21,000 × 21,000 slide in Zarr. The table is 1 GB."""
    import dask.array as da

    places = da.arange(21_000, chunks=2048, dtype=np.int32)
    labels = da.blockwise(
        nuclei_in, "ij", places, "i", places, "j", dtype=np.int32, align_arrays=False
    )
    labels.to_zarr(str(folder / "labels.zarr"))
    image = da.tile(da.from_array(texture(2048, 2048), -1), (11, 11))[:21_000, :21_000]
    image.to_zarr(str(folder / "image.zarr"))
    for name, on_cluster in {"Dask's threads": False, "two workers of 4 GB": True}.items():
        seconds, extra = isolated(watch_nuclei, folder, on_cluster)
        print(f"{name:24}{seconds:7.1f} s{extra:7.1f} MB in the calling process")


def main():
    in_memory = memory, volume, offsets, scaling, windows, labels, interrupt
    parts = {part.__name__: part for part in (*in_memory, dask, graph, nuclei)}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; all by default")
    parser.add_argument("--folder", help="where to put the temporary files")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(parts):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    for name in arguments.parts or parts:
        print(f"\n{parts[name].__doc__}")
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            parts[name](Path(folder))


if __name__ == "__main__":
    main()
