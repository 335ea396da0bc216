"""Distances between histograms, in exact arithmetic."""

from __future__ import annotations

import sys
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks.histograms import check_pair, refuse_bad_values
from .._checks.scalars import check_integer
from .._engine.threads import count_threads

Histogram = list[Fraction]


def _images(histograms: ArrayLike) -> list[list[Histogram]]:
    """Return each row as a list of blocks. A plain histogram is a single block."""
    array = np.asarray(histograms, dtype=np.float64)
    return [[[Fraction(value) for value in block] for block in image] for image in array.tolist()]


def _distance(first: Histogram, second: Histogram, metric: str) -> Fraction:
    power = {"chi2": 2, "relative_l1": 1}[metric]
    terms = (abs(x - y) ** power / (x + y) for x, y in zip(first, second, strict=True) if x + y)
    return sum(terms, Fraction(0))


def histogram_distances(
    X: ArrayLike, Y: ArrayLike | None = None, metric: str = "chi2", *, workers: int | None = None
) -> NDArray[np.float64]:
    """Compute `skcldp.histogram_distances`, rounding only the result.

    Examples
    --------
    >>> from skcldp import reference
    >>> reference.histogram_distances([3, 1, 0], [1, 3, 0]).tolist()
    [[2.0]]
    """
    X, Y, metric = check_pair(X, X if Y is None else Y, metric)
    count_threads(workers)
    if len(X) and len(Y):
        refuse_bad_values("X", X)
        refuse_bad_values("Y", Y)
    queries, stored = _images(X), _images(Y)
    out = np.empty((len(queries), len(stored)))
    for i, query in enumerate(queries):
        for j, image in enumerate(stored):
            total = sum(min(_distance(x, y, metric) for y in image) for x in query)
            out[i, j] = total if total <= sys.float_info.max else np.inf
    return out


def nearest_histograms(
    X: ArrayLike, Y: ArrayLike, k: int = 1, metric: str = "chi2", *, workers: int | None = None
) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
    """Compute `skcldp.nearest_histograms` by sorting all the distances.

    Examples
    --------
    >>> from skcldp import reference
    >>> distances, indices = reference.nearest_histograms([3, 1], [[1, 3], [3, 1]], k=2)
    >>> distances.tolist(), indices.tolist()
    ([[0.0, 2.0]], [[1, 0]])
    """
    X, Y, metric = check_pair(X, Y, metric)
    k = check_integer("k", k, 1, len(Y))
    distances = histogram_distances(X, Y, metric, workers=workers)
    indices = np.argsort(distances, axis=1, kind="stable")[:, :k]
    return np.take_along_axis(distances, indices, axis=1), indices
