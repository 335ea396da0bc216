"""Timing for the benchmarks."""

import multiprocessing
import platform
import time
import timeit
from concurrent.futures import ProcessPoolExecutor
from importlib.metadata import version

import cpuinfo

from skcldp import _kernels


def best_times(*calls, seconds=0.4):
    """Return the least time of each call. They take turns, so that noise reaches all alike."""
    best = [float("inf")] * len(calls)
    stop = time.perf_counter() + seconds * len(calls)
    rounds = 0
    while rounds < 3 or time.perf_counter() < stop:
        for k, call in enumerate(calls):
            # The first batch of a turn finds the caches full of another call's data.
            for _ in range(3):
                repeats = max(1, int(0.002 / best[k]))
                best[k] = min(best[k], timeit.timeit(call, number=repeats) / repeats)
                if best[k] > 1:
                    break
        rounds += 1
    return best


def isolated(function, *arguments):
    """Call `function` in a new process, whose heap has no freed memory to reuse."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def ratio(value):
    return f"{value:,.0f}×" if value >= 10 else f"{value:.1f}×"


def print_machine():
    cpu = cpuinfo.get_cpu_info()
    packages = ("skcldp", "numpy", "scipy", "scikit-image", "scikit-learn")
    print(f"{cpu['brand_raw']}, {cpu['count']} CPUs, {_kernels.isa} kernels, {platform.system()}")
    print(f"Python {platform.python_version()},", ", ".join(f"{p} {version(p)}" for p in packages))
