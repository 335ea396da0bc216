"""The recommended classifier, which chooses its two settings on rows that it holds out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, gen_batches
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, check_non_negative, validate_data

from .._checks.histograms import refuse_bad_values, refuse_unconvertible
from ._subspaces import MAX_DIRECTIONS, Floats, Subspaces

# `_subspaces` explains the ridge. The first suits whole images. The others suit small objects and
# windows, whose classes vary by chance in every direction.
RIDGES = (1e-4, 0.03, 1.0)
# A class with more rows has more directions, and so lies nearer to everything. To even that out,
# its squared distances grow by a power of their number. Whole images bear the first of these,
# and small tiles often none.
HANDICAPS = (0.15, 0.1, 0.06, 0.03, 0.0)

N_FOLDS = 5
# So many held-out rows give an error rate to within a point, and more would only cost time.
MAX_HELD_OUT = 2000
# Values in an array of rows by bins, or of rows by classes, that are held at once.
BATCH_VALUES = 2**21
# The share of held-out rows that `score_samples` accepts.
ACCEPTED = 0.95
# A class's probability is proportional to a power of its squared distance. This is the power where
# no row can be held out: a class that is 10% farther than another is about a fifth as likely.
DEFAULT_SHARPNESS = 8.0


class HistogramClassifier(ClassifierMixin, BaseEstimator):
    """The recommended classifier of histograms, which has nothing to tune.

    It takes any of skcldp's histograms, counted or normalised, and the feature columns of
    `skcldp.texture_table`. One row for each class is enough. Time and memory grow linearly with
    the rows.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The class labels, sorted.
    n_features_in_ : int
        The number of bins.
    feature_names_in_ : ndarray of shape (bins,)
        The names of the bins, if `fit` was given a data frame.

    Notes
    -----
    Each row is divided by its sum, and its square root is taken. A class is described by the mean
    of its rows and by up to 200 directions in which they vary, and the nearest class wins. A
    difference counts for little along that class's own directions, and is also discounted along
    those of the other classes. That favours a class with many rows over one with very few, which
    is evened out as far as it can be without more errors.

    `fit` holds out up to 2,000 rows, a fifth at a time, to choose how far to trust the directions
    and to calibrate `predict_proba` and `score_samples`. If the training rows are tiles of a few
    pictures, they are more alike than new pictures will be, and both are then too strict.

    Examples
    --------
    >>> from skcldp.estimators import HistogramClassifier
    >>> model = HistogramClassifier().fit([[9, 1, 0, 0], [1, 4, 5, 0]], ["smooth", "rough"])
    >>> model.predict([[0, 5, 5, 0], [7, 2, 0, 0]]).tolist()
    ['rough', 'smooth']
    >>> (model.score_samples([[8, 1, 0, 0], [0, 0, 1, 9]]) >= 0).tolist()
    [True, False]
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        # scikit-learn scores classifiers on points in a plane, which are no histograms.
        tags.classifier_tags.poor_score = True
        return tags

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the classes.

        Parameters
        ----------
        X : array_like of shape (n_samples, bins)
            Histograms: finite and non-negative, and counted or normalised.
        y : array_like of shape (n_samples,)
            Their classes.

        Returns
        -------
        self
        """
        refuse_unconvertible("X", X)
        histograms, labels = validate_data(self, X, y, ensure_all_finite=False)
        self._check_rows(histograms, need_counts=False)
        # A row of zeros has a class only if it was taught as one.
        self._needs_counts = bool(histograms.any(axis=1).all())
        # Twice over, since it warns that labels which are mostly distinct may be no classes.
        check_classification_targets(np.tile(labels, 2))
        self.classes_, classes = np.unique(labels, return_inverse=True)
        members = np.split(np.argsort(classes, kind="stable"), np.bincount(classes).cumsum()[:-1])

        trials, truths = [], []
        for held in _folds(members):
            rest = Subspaces(_roots(histograms[rows[~held[rows]]]) for rows in members)
            trials.append(rest.squared_distances(_roots(histograms[held]), RIDGES))
            truths.append(classes[held])
        self._subspaces = Subspaces(_roots(histograms[rows]) for rows in members)
        if not trials:
            self._ridge, self._sharpness = RIDGES[0], DEFAULT_SHARPNESS
            self._handicaps = np.zeros(len(members))
            self._limits = _to_next_class(self._subspaces)
            return self
        distances, truth = np.concatenate(trials, axis=1), np.concatenate(truths)
        chosen = _choose_ridge(distances.argmin(axis=2) != truth)
        self._ridge, logarithms = RIDGES[chosen], np.log(distances[chosen])
        n_directions = np.minimum(np.bincount(classes), min(MAX_DIRECTIONS, histograms.shape[1]))
        self._handicaps = _fit_handicaps(logarithms, truth, n_directions)
        logarithms += self._handicaps
        self._sharpness = _fit_sharpness(logarithms, truth)
        self._limits = _fit_limits(logarithms, truth)
        return self

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return the nearest class.

        Parameters
        ----------
        X : array_like of shape (n_queries, bins)

        Returns
        -------
        ndarray of shape (n_queries,)
        """
        nearest = np.concatenate([each.argmin(axis=1) for each in self._log_distances(X)])
        return np.asarray(self.classes_[nearest])

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return the probability of each class, given that the row is of one of them.

        Parameters
        ----------
        X : array_like of shape (n_queries, bins)

        Returns
        -------
        ndarray of shape (n_queries, n_classes)
            The columns follow `classes_`.
        """
        batches = self._log_distances(X)
        return np.concatenate([softmax(-self._sharpness * each, axis=1) for each in batches])

    def score_samples(self, X: ArrayLike) -> Floats:
        """Return how well each row fits its nearest class. Below 0, say "none of these".

        Parameters
        ----------
        X : array_like of shape (n_queries, bins)

        Returns
        -------
        ndarray of shape (n_queries,)
            1 less the row's distance from that class, in units of the distance within which 95%
            of held-out rows lay. So about one in twenty rows of the known classes is below 0,
            and -1 is twice as far. If no class has a second row to hold out, the unit is the
            distance to the next class, which is only a rough guide. A texture much like a known one
            may score above 0, and a known one under other light or blur may score below.
        """
        excesses = [
            each.min(axis=1) - self._limits[each.argmin(axis=1)] for each in self._log_distances(X)
        ]
        return np.asarray(1 - np.exp(np.concatenate(excesses) / 2))

    def _check_rows(self, histograms: NDArray[Any], *, need_counts: bool) -> None:
        check_non_negative(histograms, type(self).__name__)
        refuse_bad_values("X", histograms, need_counts=need_counts)

    def _log_distances(self, X: ArrayLike) -> Iterator[Floats]:
        """Yield the logarithms of the squared distances to the classes, for batches of rows."""
        check_is_fitted(self)
        refuse_unconvertible("X", X)
        queries = validate_data(self, X, reset=False, ensure_all_finite=False)
        self._check_rows(queries, need_counts=self._needs_counts)
        width = max(queries.shape[1], len(self.classes_))
        for batch in gen_batches(len(queries), max(1, BATCH_VALUES // width)):
            distances = self._subspaces.squared_distances(_roots(queries[batch]), [self._ridge])
            yield np.log(distances[0]) + self._handicaps


def _roots(histograms: NDArray[Any]) -> Floats:
    """Return unit vectors, the distance between which is that of Hellinger."""
    shares = histograms.astype(np.float64)
    totals = shares.sum(axis=1, keepdims=True)
    shares /= np.where(totals > 0, totals, 1)
    return np.sqrt(shares, out=shares)


def _folds(members: list[NDArray[np.intp]]) -> Iterator[NDArray[np.bool_]]:
    """Yield which rows to hold out each time. Every class keeps at least one."""
    fold_of = np.full(sum(map(len, members)), -1)
    for rows in members:
        if len(rows) > 1:
            fold_of[rows] = np.arange(len(rows)) % N_FOLDS
    wanted = max(1, min(MAX_HELD_OUT, BATCH_VALUES // len(members)))
    for fold in range(N_FOLDS):
        rows = np.flatnonzero(fold_of == fold)
        if len(rows) and wanted:
            rows = np.random.default_rng(0).permutation(rows)[:wanted]
            wanted -= len(rows)
            yield np.isin(np.arange(len(fold_of)), rows)


def _choose_ridge(wrong: NDArray[np.bool_]) -> int:
    """Return the index of the first ridge that errs no more than the best, but for chance."""
    errors = wrong.sum(axis=1)
    best = errors.argmin()
    # Two standard deviations of a sign test on the rows where they differ, as in McNemar's test.
    chance = 2 * np.sqrt((wrong != wrong[best]).sum(axis=1))
    return int(np.argmax(errors - errors[best] <= chance))


def _fit_handicaps(log_distances: Floats, truth: NDArray[np.intp], sizes: NDArray[Any]) -> Floats:
    """Return what to add to each class's log distance: the most that causes no more errors."""
    trials = np.outer(HANDICAPS, np.log(sizes / sizes.max()))
    errors = np.array([((log_distances + each).argmin(axis=1) != truth).sum() for each in trials])
    return np.asarray(trials[np.argmax(errors <= errors[-1])])


def _fit_sharpness(log_distances: Floats, truth: NDArray[np.intp]) -> float:
    """Return the power that gives held-out rows the most likely probabilities."""
    n_rows = len(truth)
    # As in Platt scaling, one imagined error keeps a faultless trial from giving certainty.
    doubt = 1 / (n_rows + 2)
    rivals = np.where(np.arange(log_distances.shape[1]) == truth[:, None], np.inf, log_distances)
    rows, runners_up = np.arange(n_rows), rivals.argmin(axis=1)

    def loss(log_sharpness: float) -> float:
        logs = log_softmax(-np.exp(log_sharpness) * log_distances, axis=1)
        return -float(np.mean((1 - doubt) * logs[rows, truth] + doubt * logs[rows, runners_up]))

    # From nearly even odds to nearly certain.
    return float(np.exp(minimize_scalar(loss, bounds=np.log([0.1, 1000])).x))


def _fit_limits(log_distances: Floats, truth: NDArray[np.intp]) -> Floats:
    """Return for each class the log distance within which `ACCEPTED` of held-out rows lie."""
    n_rows, n_classes = log_distances.shape
    own = log_distances[np.arange(n_rows), truth]
    # Classes differ in breadth. Each is given one more, average row, since it may have none.
    sums = np.bincount(truth, own, n_classes) + own.mean()
    counts = np.bincount(truth, minlength=n_classes) + 1
    without_each = (sums[truth] - own) / (counts[truth] - 1)
    return np.asarray(sums / counts + np.quantile(own - without_each, ACCEPTED, method="higher"))


def _to_next_class(subspaces: Subspaces) -> Floats:
    """Return for each class the log squared distance to the nearest other."""
    nearest = []
    for batch in gen_batches(len(subspaces.means), max(1, BATCH_VALUES // len(subspaces.means))):
        distances = subspaces.squared_distances(subspaces.means[batch], RIDGES[:1])[0]
        # 2 is the farthest that two histograms can be, and serves where there is no other class.
        np.fill_diagonal(distances[:, batch], 2)
        nearest.append(distances.min(axis=1))
    return np.log(np.concatenate(nearest))
