import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import data, transform
from skimage.util import view_as_blocks
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from skcldp import histogram_distances, texture_features, texture_table
from skcldp.estimators import (
    HistogramClassifier,
    NearestHistogramClassifier,
    TextureFeatures,
    _histogram_classifier,
    _subspaces,
)

TEXTURES = {"brick": data.brick(), "grass": data.grass(), "gravel": data.gravel()}


@parametrize_with_checks([HistogramClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def sample(n_rows, n_classes=4, bins=30, pixels=60, seed=1):
    """Return the counts of so many pixels, from classes that overlap, and those classes."""
    shares = np.random.default_rng(0).dirichlet(np.full(bins, 20), n_classes)
    y = np.arange(n_rows) % n_classes
    return np.random.default_rng(seed).multinomial(pixels, shares[y]), y


@pytest.mark.parametrize("bins", [5, 40])
def test_distances_are_those_of_mahalanobis(bins, monkeypatch):
    monkeypatch.setattr(_subspaces, "BATCH_PRODUCTS", 50)
    rng, ridges = np.random.default_rng(0), [1e-3, 0.5]
    classes, points = [rng.random((n, bins)) for n in (1, 9, 3, 9)], rng.random((7, bins))
    scatters = [np.cov(each.T, bias=True) if len(each) > 1 else 0 for each in classes]
    pooled = sum(len(each) * own for each, own in zip(classes, scatters, strict=True)) / 22
    shared = np.eye(bins) + pooled / np.trace(pooled) / _subspaces.SHRINKAGE
    left = np.trace(np.linalg.solve(shared, pooled))
    found = _subspaces.Subspaces(classes).squared_distances(points, ridges)
    for i, k in np.ndindex(2, 4):
        offsets = points - classes[k].mean(axis=0)
        solved = np.linalg.solve(shared + scatters[k] / left / ridges[i], offsets.T)
        assert_allclose(found[i, :, k], (offsets * solved.T).sum(axis=1), rtol=1e-6)


@pytest.mark.filterwarnings("error")
def test_one_image_for_each_class_is_enough():
    model = make_pipeline(TextureFeatures(), HistogramClassifier())
    model.fit([image[:200, :200] for image in TEXTURES.values()], list(TEXTURES))
    turned = [
        transform.rotate(image[212:, 212:], 35, order=3)[60:240, 60:240]
        for image in TEXTURES.values()
    ]
    assert model.predict(turned).tolist() == list(TEXTURES)
    assert model.predict_proba(turned).diagonal().min() > 0.8
    assert model.score_samples(turned).min() > 0 > model.score_samples([data.checkerboard()])[0]
    HistogramClassifier().fit(*sample(50, n_classes=50))  # and no warning that y is no classes


@pytest.mark.parametrize("n_rows", [120, 600, 20000])
def test_many_rows_of_few_pixels_are_no_worse_than_by_a_discriminant(n_rows):
    (X, y), (queries, truth) = sample(n_rows), sample(4000, seed=2)
    peer = LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto").fit(np.sqrt(X), y)
    accuracy = HistogramClassifier().fit(X, y).score(queries, truth)
    assert accuracy > peer.score(np.sqrt(queries), truth) - (0.1 if n_rows < 200 else 0.03)


def test_a_class_with_few_rows_is_not_crowded_out(monkeypatch):
    rng, rows = np.random.default_rng(0), []
    for name in ("grass", "gravel"):
        for side in rng.integers(64, 200, 100):
            top, left = rng.integers(0, 512 - side, 2)
            tile = transform.resize(TEXTURES[name][top : top + side, left : left + side], (64, 64))
            rows.append(texture_features(tile))
    X, y = np.array(rows), np.repeat([0, 1], 100)

    def recalls():
        model = HistogramClassifier().fit(X[40:102], y[40:102])
        return model.score(X[:40], y[:40]), model.score(X[102:], y[102:])

    common, rare = recalls()
    monkeypatch.setattr(_histogram_classifier, "HANDICAPS", (0.0,))
    assert common >= 0.95
    assert rare > recalls()[1] + 0.2


def test_rare_classes_cost_the_common_ones_little_where_they_overlap():
    (X, y), (queries, truth) = sample(2000, bins=300), sample(4000, bins=300, seed=2)
    kept = (y > 0) | (np.arange(2000) < 20)
    model, without = (HistogramClassifier().fit(X[rows], y[rows]) for rows in (kept, y > 0))
    common = queries[truth > 0], truth[truth > 0]
    assert model.score(*common) > without.score(*common) - 0.02


def test_classes_that_differ_only_in_how_they_vary_are_told_apart():
    def draw(rng, n):
        y = np.arange(n) % 2
        X = 1 + 0.002 * rng.normal(size=(n, 300))
        X[np.arange(n), y] += rng.uniform(-0.9, 0.9, n)
        return X, y

    rng = np.random.default_rng(0)
    assert HistogramClassifier().fit(*draw(rng, 60)).score(*draw(rng, 500)) > 0.9


@pytest.mark.parametrize("pixels", [20, 150])
def test_probabilities_are_calibrated(pixels):
    model = HistogramClassifier().fit(*sample(2000, pixels=pixels))
    queries, truth = sample(4000, pixels=pixels, seed=2)
    confidence = model.predict_proba(queries).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(queries, truth), abs=0.03)


@pytest.mark.parametrize("n_classes", [1, 3])
def test_one_known_row_in_twenty_scores_below_zero(n_classes):
    def draw(n_rows, seed):
        # Each class is ten times as broad as the next, so no one limit would suit them all.
        y = np.arange(n_rows) % n_classes
        shares = np.random.default_rng(0).dirichlet(np.full(30, 2), n_classes)
        return np.random.default_rng(seed).multinomial(300 * 10**y, shares[y]), y

    model = HistogramClassifier().fit(*draw(1500, 1))
    queries, truth = draw(3000, 2)
    refused = model.score_samples(queries) < 0
    for k in range(n_classes):
        assert 0.015 < refused[truth == k].mean() < 0.1


def test_an_unknown_texture_is_none_of_these():
    tiles = [view_as_blocks(each, (64, 64)).reshape(-1, 64, 64) for each in TEXTURES.values()]
    X = TextureFeatures().transform(np.concatenate(tiles))
    model = HistogramClassifier().fit(X[64::2], np.repeat(["grass", "gravel"], 32))
    assert (model.score_samples(X[65::2]) >= 0).mean() > 0.85
    assert model.score_samples(X[:64]).max() < 0
    # Small tiles of gravel are so like grass that many are accepted, but they do score lower.
    model.fit(X[:128:2], np.repeat(["brick", "grass"], 32))
    assert np.median(model.score_samples(X[128:])) < np.quantile(
        model.score_samples(X[65:128:2]), 0.25
    )


def test_counts_and_shares_are_the_same_to_it():
    (X, y), (queries, _) = sample(100), sample(20, seed=2)
    model = HistogramClassifier().fit(X, y)
    scaled = HistogramClassifier().fit(X / 60, y).predict_proba(queries * np.arange(1, 21)[:, None])
    assert_allclose(scaled, model.predict_proba(queries), rtol=1e-4)
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(queries), model.predict(queries))


def test_identical_rows_give_finite_answers():
    model = HistogramClassifier().fit([[1, 2, 3]] * 3 + [[3, 2, 1]] * 3, [0, 0, 0, 1, 1, 1])
    queries = [[1, 2, 3], [3, 2, 1.5]]
    assert model.predict(queries).tolist() == [0, 1]
    assert np.isfinite([model.predict_proba(queries)[:, 0], model.score_samples(queries)]).all()


def test_a_row_that_counted_nothing_is_refused_by_number():
    image = data.brick()[:40, :40]
    good, empty = texture_features(image), texture_features(image, mask=np.zeros((40, 40)))
    model = HistogramClassifier().fit([good, texture_features(image.T + 99)], [0, 1])
    with pytest.raises(ValueError, match=r"row 1.*counted nothing"):
        HistogramClassifier().fit([good, empty], [0, 1])
    for method in (model.predict, model.predict_proba, model.score_samples):
        for row in (empty, 0 * good):
            with pytest.raises(ValueError, match=r"row 2.*counted nothing"):
                method([good, good, row])


@pytest.mark.parametrize("make", [HistogramClassifier, NearestHistogramClassifier])
def test_a_whole_table_is_refused(make):
    columns = texture_table(data.brick()[:8, :8], np.arange(64).reshape(8, 8) // 32 + 1)
    table = pd.DataFrame(columns)
    features = table.drop(columns=["label", "n_pixels"])
    model = make().fit(features.to_numpy(), [0, 1])
    for wrong in (table, table.drop(columns="label"), table.drop(columns="n_pixels"), columns):
        for call in (lambda X: make().fit(X, [0, 1]), model.predict, histogram_distances):
            with pytest.raises(ValueError, match=r"X has a column.*drop"):
                call(wrong)
    assert make().fit(features, [0, 1]).predict(features).tolist() == [0, 1]


def test_memory_is_linear_in_the_rows_and_the_model_does_not_grow():
    peaks, sizes = [], []
    for n_rows in (5000, 20000):
        X, y = sample(n_rows, n_classes=2, bins=100)
        tracemalloc.start()
        model = HistogramClassifier().fit(X, y)
        model.predict(X)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        sizes.append(len(pickle.dumps(model)))
    assert peaks[1] < 5 * peaks[0]
    assert sizes[1] == sizes[0]
