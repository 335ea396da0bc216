"""The distances and the order that a search gives."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.pictures import made_up

from skcldp import Grid, Windows, histogram_distances
from skcldp.retrieval import ColorTerm, ImageIndex, Recipe, _table, paper_recipe


def distance(recipe, query, stored):
    parts = [
        histogram_distances(x[None], y[None], term.metric)[0, 0]
        for term, x, y in zip(recipe.terms, query, stored, strict=True)
    ]
    return np.average(parts, weights=[term.weight for term in recipe.terms])


@pytest.mark.parametrize("recipe", [None, paper_recipe(Windows(128, 128), 1, lbp_weight=3)])
def test_distances_are_weighted_block_distances(recipe):
    shapes = [(40, 150), (96, 144), (150, 100), (99, 99), (3, 500), (1, 1)]
    images = {i: made_up(i, shape) for i, shape in enumerate(shapes)}
    index = ImageIndex(recipe=recipe)
    query = index.recipe.describe(made_up(9))
    for key, image in images.items():
        index.add(image, key)
        matches = index.search(made_up(9))
    expected = {
        key: distance(index.recipe, query, index.recipe.describe(im)) for key, im in images.items()
    }
    assert [match.key for match in matches] == sorted(expected, key=expected.get)
    assert dict(matches) == pytest.approx(expected, rel=1e-5)


def test_distance_does_not_depend_on_the_other_images():
    alone, crowded = ImageIndex(), ImageIndex()
    alone.add(made_up(3), key=3)
    crowded.add({i: made_up(i) for i in range(8)})
    assert alone.search(made_up(20))[0] in crowded.search(made_up(20))


SMALL = Recipe(
    [
        ColorTerm(bins=(n, 1, 1), blocks=Grid(1, n - 1), metric=metric, weight=n)
        for n, metric in [(4, "chi2"), (2, "relative_l1"), (3, "chi2")]
    ],
    side=32,
)


@pytest.fixture(scope="module")
def crowd():
    rng = np.random.default_rng(0)
    table, features = _table.Table(SMALL), {}
    for key in rng.permutation(4000).tolist():
        # Few values, so that many distances are equal.
        features[key] = [rng.integers(0, 3, (n - 1, n)).astype("f4") for n in SMALL.bins]
        table.put([key], [term[None] for term in features[key]], 0)
    table.keep(range(3000))
    return table, features


@given(source=st.integers(0, 3999), k=st.sampled_from([1, 10, 200]))
def test_pruning_changes_no_result(crowd, source, k):
    table, features = crowd
    everything = table.nearest(features[source], 5000, None)
    assert len(everything) == 3000
    assert table.nearest(features[source], k, None) == everything[:k]
    key, found = everything[k]
    assert found == pytest.approx(distance(SMALL, features[source], features[key]))


def test_equal_distances_are_ordered_by_key():
    index = ImageIndex()
    index.add(dict.fromkeys(["b", 10, "a", 2], made_up(0)))
    assert index.search(made_up(0), k=3) == [(2, 0), (10, 0), ("a", 0)]


def test_search_many_is_search_for_each(folder):
    index = ImageIndex()
    index.add(folder)
    queries = [made_up(7), folder / "0002.png", made_up(1)[..., 0]]
    assert index.search_many(iter(queries), 3, workers=2) == [index.search(q, 3) for q in queries]
    assert index.search_many([]) == []


def test_only_a_search_loads_features(folder, tmp_path, monkeypatch):
    ImageIndex(tmp_path / "index").add(folder)
    loaded, put = [], _table.Table.put
    monkeypatch.setattr(_table.Table, "put", lambda *a: loaded.extend(a[1]) or put(*a))
    with ImageIndex(tmp_path / "index") as index:
        index.add(folder)
        index.remove(folder / "0000.png")
        assert (len(index), len(list(index)), index.prune(), loaded) == (5, 5, [], [])
        index.search(made_up(0))
        index.add(made_up(9), key=9)
        assert index.search(made_up(9))[0] == (9, 0)
    assert len(loaded) == 6
