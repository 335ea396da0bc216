"""Checks of the histograms that distances and classifiers are given."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import refuse_lazy
from .scalars import check_choice, shown

METRICS = ("chi2", "relative_l1")

_WHY_EMPTY = (
    "its region, cell or mask has no room for a whole ring or block. Drop such rows, or describe "
    "them with a smaller radius"
)


def refuse_unconvertible(name: str, value: object) -> None:
    """Refuse what conversion to an array would silently compute, unmask or take for a bin."""
    refuse_lazy(name, value)
    columns = value if isinstance(value, dict) else getattr(value, "columns", ())
    for column in ("label", "n_pixels"):  # which texture_table puts before its features
        if column in columns:
            raise ValueError(
                f"{name} has a column {column!r}, which is no bin of a histogram. Pass only the "
                'features, as with pandas.DataFrame(table).drop(columns=["label", "n_pixels"])'
            )
    parts = value if isinstance(value, list | tuple) else [value]
    if any(isinstance(part, np.ma.MaskedArray) and np.ma.is_masked(part) for part in parts):
        raise ValueError(f"{name} has masked values; say what they count as with .filled(0)")


def refuse_bad_values(name: str, histograms: NDArray[Any], *, need_counts: bool = False) -> None:
    """Name the first row that is not finite and non-negative or, with `need_counts`, is all 0."""
    rows_at_once = max(1, 2**20 // histograms[:1].size)  # which bounds the temporary arrays
    for first in range(0, len(histograms), rows_at_once):
        rows = histograms[first : first + rows_at_once]
        with np.errstate(over="ignore"):
            rows = rows.reshape(len(rows), -1).astype(np.float64, copy=False)
        for row, column in np.argwhere(~(np.isfinite(rows) & (rows >= 0)))[:1]:
            why = f". A normalised part is NaN if it counted nothing: {_WHY_EMPTY}"
            raise ValueError(
                f"{name} must hold finite, non-negative values, got {shown(rows[row, column])} in "
                f"row {first + row}{why if np.isnan(rows[row, column]) else ''}"
            )
        for row in np.flatnonzero(~rows.any(axis=1))[: int(need_counts)]:
            raise ValueError(
                f"row {first + row} of {name} is all zeros, so it counted nothing: {_WHY_EMPTY}"
            )


def _as_dense(name: str, value: ArrayLike) -> NDArray[Any]:
    refuse_unconvertible(name, value)
    if hasattr(value, "toarray"):
        raise TypeError(f"{name} must be a dense array, got a sparse one; use {name}.toarray()")
    try:
        return np.asarray(value)
    except ValueError as error:
        raise ValueError(f"{name} must hold histograms of equal shape: {error}") from None


def _check_histograms(name: str, value: ArrayLike) -> NDArray[Any]:
    """Return `value` with two or three axes. The kernel checks the values as it reads them."""
    array = value if type(value) is np.ndarray else _as_dense(name, value)
    if array.dtype.kind not in "buif":
        hint = f"; try np.array({name}.values.tolist())" if hasattr(value, "iloc") else ""
        raise TypeError(f"{name} must hold real numbers, got dtype {array.dtype}{hint}")
    if not 1 <= array.ndim <= 3 or 0 in (array.shape[1:] or array.shape):
        raise ValueError(
            f"{name} must have the shape (bins,), (n, bins) or (n, blocks, bins), with at least "
            f"one bin and block, got {array.shape}"
        )
    return array[np.newaxis] if array.ndim == 1 else array


def check_pair(
    X: ArrayLike, Y: ArrayLike, metric: object
) -> tuple[NDArray[Any], NDArray[Any], str]:
    """Return both as (images, blocks, bins), in which a plain histogram is one block."""
    metric = check_choice("metric", metric, METRICS)
    X, Y = _check_histograms("X", X), _check_histograms("Y", Y)
    if X.ndim != Y.ndim:
        raise ValueError(
            "X and Y must both be (n, bins) or both (n, blocks, bins), got shapes "
            f"{X.shape} and {Y.shape}; write image[None] for the blocks of a single image, or "
            "cells.reshape(-1, bins) to compare a grid's or windows' histograms one by one"
        )
    if X.shape[-1] != Y.shape[-1]:
        raise ValueError(
            f"X and Y must have the same number of bins, got {X.shape[-1]} and {Y.shape[-1]}"
        )
    return (X, Y, metric) if X.ndim == 3 else (X[:, np.newaxis], Y[:, np.newaxis], metric)
