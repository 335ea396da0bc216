"""Distances between histograms, and between images that are sets of block histograms."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _kernels
from ._checks.histograms import METRICS as METRICS
from ._checks.histograms import check_pair, refuse_bad_values
from ._checks.memory import allocate, allocate_all
from ._checks.scalars import check_integer, shown
from ._engine.pieces import cut_range
from ._engine.threads import count_threads, run_tasks

_KERNEL_DTYPES = dict.fromkeys(map(np.dtype, ("u1", "u2", "i8", "f4", "f8")))  # narrowest first

# Bounds on one kernel call: its output stays in cache, its copies small and Ctrl-C prompt.
_MAX_PAIRS = 2**16
_MAX_TERMS = 2**29
_MAX_READ = 2**25
_MAX_COPIED = 2**22

_TERMS_PER_THREAD = 2**22

Distances = NDArray[np.float64]


def histogram_distances(
    X: ArrayLike, Y: ArrayLike | None = None, metric: str = "chi2", *, workers: int | None = None
) -> Distances:
    """Compute the distance from every histogram of `X` to every one of `Y`.

    Parameters
    ----------
    X : array_like of shape (n, bins), (n, blocks, bins) or (bins,)
        Finite, non-negative values of any real dtype. A single histogram counts as one row.
        With three axes each row is an image, and its distance to an image of `Y` is the sum,
        over its blocks, of the distance to that image's nearest block. This is not symmetric.
    Y : array_like of shape (m, bins), (m, blocks, bins) or (bins,), optional
        `X` by default. Its number of blocks may differ from that of `X`.
    metric : {"chi2", "relative_l1"}
        The sum over bins of ``(x - y)**2 / (x + y)``, or of ``abs(x - y) / (x + y)``. A bin
        that is empty in both adds nothing.
    workers : int, optional
        Threads to use, or -1 for all CPUs. By default it follows the size of the job.

    Returns
    -------
    ndarray of float64, shape (n, m)
        Each is within 1e-5, relatively, of the true distance, and depends on its two rows alone.

    See Also
    --------
    nearest_histograms : The nearest rows, without the whole matrix.

    Examples
    --------
    >>> from skcldp import histogram_distances
    >>> histogram_distances([[3, 1, 0], [1, 3, 0]]).tolist()
    [[0.0, 2.0], [2.0, 0.0]]

    An image of two blocks against an image of one:

    >>> histogram_distances([[[3, 1], [1, 3]]], [[[1, 3]]], "relative_l1").tolist()
    [[1.0]]
    """
    comparison = _Comparison(X, X if Y is None else Y, metric)
    out = allocate((len(comparison.X), len(comparison.Y)), np.float64)
    mirrored = Y is None and comparison.X.shape[1] == 1

    def store(rows: slice, columns: slice, found: Distances) -> None:
        out[rows, columns] = found
        if mirrored:
            out[columns, rows] = found.T

    comparison.run(store, workers, upper_half=mirrored)
    return out


def nearest_histograms(
    X: ArrayLike, Y: ArrayLike, k: int = 1, metric: str = "chi2", *, workers: int | None = None
) -> tuple[Distances, NDArray[np.intp]]:
    """Find the `k` rows of `Y` that are nearest to each row of `X`.

    The distances are those of `histogram_distances`, but their matrix is never held.

    Parameters
    ----------
    X : array_like of shape (n, bins), (n, blocks, bins) or (bins,)
        The queries, as in `histogram_distances`.
    Y : array_like of shape (m, bins), (m, blocks, bins) or (bins,)
        The histograms to search. A memory map is read in parts.
    k : int
        The number of neighbours, at most ``m``.
    metric : {"chi2", "relative_l1"}
        As in `histogram_distances`.
    workers : int, optional
        Threads to use, or -1 for all CPUs. By default it follows the size of the job.

    Returns
    -------
    distances : ndarray of float64, shape (n, k)
        Nearest first.
    indices : ndarray of intp, shape (n, k)
        The rows of `Y`. Of equally near rows the earlier comes first.

    Examples
    --------
    >>> from skcldp import nearest_histograms
    >>> distances, indices = nearest_histograms([[3, 1]], [[1, 3], [3, 1], [0, 9]], k=2)
    >>> distances.tolist(), indices.tolist()
    ([[0.0, 2.0]], [[1, 0]])
    """
    comparison = _Comparison(X, Y, metric)
    stored = len(comparison.Y)
    k = check_integer("k", k, 1)
    if k > stored:
        raise ValueError(f"k must be at most the number of rows of Y, {stored}, got {shown(k)}")
    distances, indices = allocate_all((len(comparison.X), k), [*map(np.dtype, (float, np.intp))])
    distances.fill(np.inf)
    indices.fill(stored)
    lock = threading.Lock()

    def keep(rows: slice, columns: slice, found: Distances) -> None:
        with lock:
            _kernels.distances.keep_nearest(found, columns.start, distances[rows], indices[rows])

    comparison.run(keep, workers)
    if k > 1:
        for rows in _slices(len(distances), _MAX_PAIRS // k):
            order = np.lexsort((indices[rows], distances[rows]))
            distances[rows] = np.take_along_axis(distances[rows], order, axis=1)
            indices[rows] = np.take_along_axis(indices[rows], order, axis=1)
    return distances, indices


def _slices(length: int, step: int) -> list[slice]:
    return cut_range(0, length, step, evenly=False)  # whole steps suit the kernel's tiles


def _readable(array: NDArray[Any]) -> bool:
    flags = array.flags
    return flags.c_contiguous and flags.aligned and array.dtype in _KERNEL_DTYPES


def _kernel_rows(images: NDArray[Any]) -> NDArray[Any]:
    """Return the blocks of `images` as rows that the kernel can read."""
    if not _readable(images):
        dtype = next((d for d in _KERNEL_DTYPES if np.can_cast(images.dtype, d)), np.dtype("f8"))
        with np.errstate(over="ignore"):
            images = images.astype(dtype, order="C")
    return images.reshape(-1, images.shape[-1])


class _Comparison:
    """Two checked sets of images, compared part by part. A plain histogram is one block."""

    def __init__(self, X: ArrayLike, Y: ArrayLike, metric: str) -> None:
        self.X, self.Y, metric = check_pair(X, Y, metric)
        self.chi2 = metric == "chi2"

    def run(
        self,
        receive: Callable[[slice, slice, Distances], None],
        workers: object,
        upper_half: bool = False,
    ) -> None:
        """Pass each part of the distance matrix to `receive`, in any order, from any thread."""
        (n, x_blocks, bins), (m, y_blocks, _) = self.X.shape, self.Y.shape
        x_rows, y_rows = n * x_blocks, m * y_blocks
        # Reading a row costs about as much as comparing it with eight others.
        terms = (x_rows * y_rows + 8 * (x_rows + y_rows)) * bins
        threads = count_threads(workers, terms / _TERMS_PER_THREAD)
        if not n or not m:
            return
        if terms <= _TERMS_PER_THREAD and n * m <= _MAX_PAIRS and x_blocks == y_blocks == 1:
            # Planning parts would take longer than comparing so few rows.
            return receive(slice(0, n), slice(0, m), self._pairs(self.X, self.Y))
        copied = not (_readable(self.X) and _readable(self.Y))
        x_step, y_step = _part_shape(x_rows, y_rows, bins, threads, copied)
        row_parts = _slices(n, x_step // x_blocks)
        column_parts = _slices(m, y_step // y_blocks)

        # Ctrl-C waits for the other threads' tasks, so they share a huge image instead.
        huge = max(x_step, x_blocks) * max(y_step, y_blocks) * bins > 2 * _MAX_TERMS
        across, within = (1, threads) if huge else (threads, 1)

        def work(task: int) -> None:
            row, column = divmod(task, len(column_parts))
            rows, columns = row_parts[row], column_parts[column]
            if upper_half and columns.stop <= rows.start:
                return
            if x_blocks == y_blocks == 1:
                found = self._pairs(self.X[rows], self.Y[columns])
            else:
                found = self._blocks(self.X[rows], self.Y[columns], x_step, y_step, within)
            receive(rows, columns, found)

        run_tasks(work, range(len(row_parts) * len(column_parts)), across)

    def _blocks(
        self, X: NDArray[Any], Y: NDArray[Any], x_step: int, y_step: int, threads: int
    ) -> Distances:
        """Return block distances. Only an image with more blocks than a step is split."""
        sums = np.zeros((len(X), len(Y)))
        for part in _slices(X.shape[1], x_step):
            _kernels.distances.add_rows(self._minima(X[:, part], Y, y_step, threads), sums)
        return sums

    def _minima(self, X: NDArray[Any], Y: NDArray[Any], y_step: int, threads: int) -> Distances:
        """Return the distance from every block in `X` to the nearest block of each image."""
        minima = np.full((len(X) * X.shape[1], len(Y)), np.inf)
        lock = threading.Lock()

        def lower(part: slice) -> None:
            pairs = self._pairs(X, Y[:, part])
            with lock:
                _kernels.distances.lower_minima(pairs, minima)

        run_tasks(lower, _slices(Y.shape[1], y_step), threads)
        return minima

    def _pairs(self, X: NDArray[Any], Y: NDArray[Any]) -> Distances:
        """Return the distance from every block in `X` to every block in `Y`."""
        x, y = _kernel_rows(X), _kernel_rows(Y)
        found = _kernels.distances.compare_rows(x, y, self.chi2)
        if found is None:
            refuse_bad_values("X", self.X)
            refuse_bad_values("Y", self.Y)
        return cast(Distances, found)


def _part_shape(x_rows: int, y_rows: int, bins: int, threads: int, copied: bool) -> tuple[int, int]:
    """Return how many rows of X and of Y go into one kernel call."""
    if x_rows > y_rows:
        return _part_shape(y_rows, x_rows, bins, threads, copied)[::-1]
    tile = _kernels.distances.TILE_ROWS
    pairs = max(1, min(_MAX_PAIRS, _MAX_TERMS // bins))
    if threads > 1:
        pairs = min(pairs, max(x_rows * y_rows // (4 * threads), min(x_rows, tile) * tile))
    most_rows = max(1, (_MAX_COPIED if copied else _MAX_READ) // bins)
    y_step = min(most_rows, pairs, max(tile, pairs // min(x_rows, math.isqrt(pairs))))
    if y_step > tile:
        y_step -= y_step % tile
    return min(most_rows, pairs // y_step), y_step
