"""Classification by the nearest training histograms."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.stats import mode
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from .._checks.histograms import refuse_bad_values, refuse_unconvertible
from .._checks.memory import allocate
from .._checks.scalars import check_choice, check_integer, shown
from .._distances import METRICS, nearest_histograms
from .._engine.threads import count_threads


class NearestHistogramClassifier(ClassifierMixin, BaseEstimator):
    """Give a histogram the most common class among its nearest training histograms.

    The search is exhaustive, by `skcldp.nearest_histograms`. Of equally near histograms the
    earlier is nearer, and a tied vote goes to the class that is first in `classes_`.

    Parameters
    ----------
    n_neighbors : int, optional
        How many neighbours vote.
    metric : {"chi2", "relative_l1"}, optional
        As in `skcldp.histogram_distances`.
    workers : int, optional
        Threads to use, or -1 for all CPUs. By default it follows the size of the job.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels, sorted.
    n_features_in_ : int
        The number of bins.
    feature_names_in_ : ndarray of shape (bins,)
        The names of the bins, if `fit` was given a data frame.
    n_samples_fit_ : int
        The number of training histograms.

    Examples
    --------
    >>> from skcldp.estimators import NearestHistogramClassifier
    >>> model = NearestHistogramClassifier().fit([[9, 1, 0], [1, 4, 5]], ["smooth", "rough"])
    >>> model.predict([[0, 5, 5], [7, 2, 1]]).tolist()
    ['rough', 'smooth']
    """

    def __init__(
        self, n_neighbors: int = 1, *, metric: str = "chi2", workers: int | None = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.workers = workers

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Keep the training histograms. A C-ordered array is kept as it is, not copied.

        Parameters
        ----------
        X : array_like of shape (n_samples, bins)
            Finite, non-negative values.
        y : array_like of shape (n_samples,)
            Their classes.

        Returns
        -------
        self
        """
        check_integer("n_neighbors", self.n_neighbors, 1)
        check_choice("metric", self.metric, METRICS)
        count_threads(self.workers)
        refuse_unconvertible("X", X)
        histograms, labels = validate_data(self, X, y, order="C", ensure_all_finite=False)
        check_non_negative(histograms, type(self).__name__)
        refuse_bad_values("X", histograms)
        check_classification_targets(labels)
        self.classes_, self._labels = np.unique(labels, return_inverse=True)
        self._histograms = histograms
        self.n_samples_fit_ = len(histograms)
        return self

    def kneighbors(
        self,
        X: ArrayLike | None = None,
        n_neighbors: int | None = None,
        return_distance: bool = True,
    ) -> Any:
        """Find the nearest training histograms.

        Parameters
        ----------
        X : array_like of shape (n_queries, bins), optional
            By default the training histograms, none of which is then its own neighbour.
        n_neighbors : int, optional
            By default the classifier's own.
        return_distance : bool, optional
            If false, return the indices alone.

        Returns
        -------
        distances : ndarray of shape (n_queries, n_neighbors)
            Nearest first.
        indices : ndarray of shape (n_queries, n_neighbors)
            The rows of the training set.
        """
        check_is_fitted(self)
        k = check_integer(
            "n_neighbors", self.n_neighbors if n_neighbors is None else n_neighbors, 1
        )
        candidates = self.n_samples_fit_ - (X is None)
        if k > candidates:
            raise ValueError(
                f"n_neighbors must be at most {candidates}, as the training set has n_samples = "
                f"{self.n_samples_fit_}, got {shown(k)}"
            )
        if X is None:
            distances, indices = self._search(self._histograms, k + 1)
            others = indices != np.arange(len(indices))[:, np.newaxis]
            # Earlier duplicates can push a row out of its own list.
            others[others.all(axis=1), -1] = False
            distances, indices = distances[others].reshape(-1, k), indices[others].reshape(-1, k)
        else:
            refuse_unconvertible("X", X)
            queries = validate_data(self, X, reset=False, ensure_all_finite=False)
            # A row of zeros has a class only if it was taught as one.
            untaught = not queries.any(axis=1).all() and self._histograms.any(axis=1).all()
            refuse_bad_values("X", queries, need_counts=bool(untaught))
            distances, indices = self._search(queries, k)
        return (distances, indices) if return_distance else indices

    def _search(self, queries: NDArray[Any], k: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
        return nearest_histograms(queries, self._histograms, k, self.metric, workers=self.workers)

    def predict_proba(self, X: ArrayLike | None) -> NDArray[np.float64]:
        """Return the share of the neighbours that are of each class.

        Parameters
        ----------
        X : array_like of shape (n_queries, bins) or None
            None gives the leave-one-out result on the training set.

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            The columns follow `classes_`.
        """
        votes = self._votes(X)
        shares = allocate((len(votes), len(self.classes_)), np.float64, zeroed=True)
        np.add.at(shares, (np.arange(len(votes))[:, np.newaxis], votes), 1)
        shares /= votes.shape[1]
        return shares

    def predict(self, X: ArrayLike | None) -> NDArray[Any]:
        """Return the most common class among the neighbours.

        Parameters
        ----------
        X : array_like of shape (n_queries, bins) or None
            None gives the leave-one-out result on the training set.

        Returns
        -------
        ndarray of shape (n_queries,)
        """
        winners = mode(self._votes(X), axis=1).mode
        return self.classes_[winners]

    def _votes(self, X: ArrayLike | None) -> NDArray[np.intp]:
        indices = self.kneighbors(X, return_distance=False)
        return self._labels[indices]
