"""How far each kernel is from the time of only its loads, stores, increments or divisions."""

import os
import tempfile
from functools import partial
from importlib import import_module

import numpy as np
import pyximport
from skimage import data
from tables import print_header, print_row
from timing import best_times, duration, ratio

import skcldp


def build_probes():
    width = 512 if skcldp._kernels.isa == "avx512" else 256
    os.environ["CFLAGS"] = f"-O3 -funroll-loops -march=native -mprefer-vector-width={width}"
    with tempfile.TemporaryDirectory() as folder:
        pyximport.install(build_dir=folder)
        return import_module("probes")


def run(options):
    probes = build_probes()
    image, random = data.brick(), np.random.default_rng(0)
    patch, codes = image[:128, :128].copy(), np.empty(image.shape)
    bins = random.integers(0, 2000, 2**16, np.uint16)
    X, Y = random.random((2, 500, 256), np.float32)
    load, increment, divide, fill = np.divide(
        best_times(
            partial(probes.load, np.ones(4096, np.uint32), 2048, 128, 500),
            partial(probes.increment, bins, np.zeros(2000, np.int64)),
            partial(probes.divide, *np.ones((2, 2048), np.float32), 500),
            partial(codes.fill, 1),
        ),
        [4 * 2048 * 500, bins.size, 2048 * 500, codes.size],
    )

    lbp = partial(skcldp.local_binary_pattern, image, method="uniform", workers=1)
    distances = partial(skcldp.histogram_distances, X, Y, workers=1)
    terms = len(X) * Y.size
    # A neighbour takes four loads or, if it is on a pixel, one of half the size. CLDP goes over its
    # outer ring a second time, with one load for each neighbour.
    rows = [
        ("LBP (8, 1)", partial(lbp, 8, 1), image.size, "18 loads, 1 store", 18 * load + fill),
        ("LBP (24, 3)", partial(lbp, 24, 3), image.size, "82 loads, 1 store", 82 * load + fill),
        (
            "CLDP (8, 3) histogram",
            partial(skcldp.pattern_histogram, patch),
            122**2,
            "42 loads, 1 increment",
            42 * load + increment,
        ),
        (
            "DCT signs",
            partial(skcldp.block_dct_sign, image, workers=1),
            505**2,
            "32 loads",
            32 * load,
        ),
        ("χ², dense", partial(distances, "chi2"), terms, "1 division", divide),
        ("relative L1, dense", partial(distances, "relative_l1"), terms, "1 division", divide),
    ]
    print_header("Floors, for each pixel or bin", "Kernel", "Ours", "It needs", "Floor", "Ratio")
    for name, call, count, needs, floor in rows:
        ours = best_times(call)[0] / count
        print_row(name, duration(ours), needs, duration(floor), ratio(ours / floor))
