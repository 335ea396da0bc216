"""Scores of ranked results."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._checks.scalars import check_integer, shown
from .._tuples import types_as_written


@types_as_written
class Scores(NamedTuple):
    """Means over the queries, each from 0 to 1. See `retrieval_scores`.

    Examples
    --------
    >>> from skcldp.retrieval import retrieval_scores
    >>> retrieval_scores([[True, False]], n_relevant=1).recall
    1.0
    """

    precision: float
    recall: float
    f_measure: float
    mean_average_precision: float


def retrieval_scores(relevant: ArrayLike, n_relevant: ArrayLike, k: int | None = None) -> Scores:
    """Score rankings by precision, recall, F-measure and mean average precision.

    Parameters
    ----------
    relevant : array_like of bool, shape (queries, results)
        Whether each result, nearest first, is relevant to its query.
    n_relevant : int or array_like of shape (queries,)
        How many images in the whole collection are relevant to each query.
    k : int, optional
        Take precision, recall and F-measure over the first `k` results, not over all of them.

    Returns
    -------
    scores : Scores
        Each score is computed for each query, then averaged. Average precision uses all the
        results given, and a relevant image that is not among them adds 0 to it.

    Examples
    --------
    >>> from skcldp.retrieval import retrieval_scores
    >>> retrieval_scores([[True, False, False, True]], n_relevant=2, k=2)
    Scores(precision=0.5, recall=0.5, f_measure=0.5, mean_average_precision=0.75)
    """
    hits = np.asarray(relevant)
    if hits.ndim != 2 or not hits.size:
        raise ValueError(f"relevant must have shape (queries, results), got {hits.shape}")
    if hits.dtype.kind not in "biuf" or ((hits != 0) & (hits != 1)).any():
        raise ValueError(f"relevant must hold True and False, got {shown(relevant)}")
    queries, results = hits.shape
    k = results if k is None else check_integer("k", k, 1, results)
    found = hits.cumsum(axis=1, dtype=np.int64)
    total = np.asarray(n_relevant)
    if (
        total.shape not in ((), (queries,))
        or total.dtype.kind not in "iuf"
        or not (np.isfinite(total) & (total >= found[:, -1].clip(min=1))).all()
    ):
        raise ValueError(
            f"n_relevant must be one count or {queries}, each positive and no less than the "
            f"relevant results of its query, got {shown(n_relevant)}"
        )
    total = total.astype(np.float64)
    found_at_k = found[:, k - 1]
    average_precision = (hits * found / np.arange(1, results + 1)).sum(axis=1) / total
    return Scores(
        precision=float(np.mean(found_at_k / k)),
        recall=float(np.mean(found_at_k / total)),
        f_measure=float(np.mean(2 * found_at_k / (k + total))),
        mean_average_precision=float(np.mean(average_precision)),
    )
