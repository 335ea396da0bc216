"""`texture_features` and `texture_table` on volumes."""

import itertools

import dask.array as da
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import ndimage
from support import strategies as make
from support.descriptors import assert_same

from skcldp import Grid, Windows, reference, texture_features, texture_table
from skcldp.estimators import HistogramClassifier, TextureFeatures

CUBIC, THICK = (1, 1, 1), (3, 0.8, 1.1)
LARGE = make.patchwork((70 * 40, 150)).reshape(70, 40, 150)  # more than one tile, either way round
spacings = st.sampled_from([CUBIC, THICK, (0.977, 0.977, 3), (1, 25, 1)])
# The reference filters a margin of 8 voxels around every region, in plain Python.
few_examples = settings(max_examples=settings().max_examples // 6)


def columns(table):
    return np.column_stack(list(table.values()))


@few_examples
@given(st.data(), st.integers(1, 2).flatmap(lambda n: make.volumes(3, 1, 4, n)), spacings)
def test_features_equal_the_reference(isa, data, volume, spacing):
    options = data.draw(make.region_arguments(volume.shape[:3]))
    del options["normalize"]
    options |= {"channel_axis": -1, "spacing": spacing}
    assert_same(texture_features(volume, **options), reference.texture_features(volume, **options))


@few_examples
@given(st.data(), make.volumes(3, 2, 5), spacings)
def test_table_equals_the_reference(isa, data, volume, spacing):
    arguments = volume[..., 0], 2 * data.draw(make.label_images(volume.shape[:3]))  # never a mask
    table = texture_table(*arguments, spacing=spacing)
    expected = reference.texture_table(*arguments, spacing=spacing)
    assert list(table) == list(expected)
    assert_same(columns(table), columns(expected))


@pytest.mark.parametrize(("spacing", "order"), [(CUBIC, "C"), ((1.6, 1, 1), "F")])
def test_noise_with_a_hole_equals_the_reference(isa, spacing, order):
    volume = np.asarray(np.random.default_rng(0).integers(0, 4096, (6, 7, 9)), order=order)
    mask = np.linalg.norm(np.indices(volume.shape) - 2, axis=0) > 2
    for options in ({"spacing": spacing}, {"spacing": spacing, "mask": mask}):
        expected = reference.texture_features(volume, **options)
        assert_same(texture_features(volume, **options), expected)


@few_examples
@given(st.data(), make.volumes(3, 3, 14, 2), st.sampled_from([CUBIC, THICK]))
def test_the_48_symmetries_of_the_cube_change_nothing(isa, data, volume, spacing):
    mask = data.draw(make.masks(volume.shape[:3]))
    labels = data.draw(make.label_images(volume.shape[:3]))

    def describe(order, steps):
        image, inside, objects = (
            np.moveaxis(array, order, range(3))[tuple(slice(None, None, k) for k in steps)]
            for array in (volume, mask, labels)
        )
        options = {"channel_axis": -1, "spacing": np.take(spacing, order)}
        return np.r_[
            texture_features(image, **options),
            texture_features(image, mask=inside, **options),
            columns(texture_table(image, objects, **options)).ravel(),
        ]

    moves = itertools.product(
        itertools.permutations(range(3)), itertools.product([1, -1], repeat=3)
    )
    expected = describe(*next(moves))
    for move in moves:
        assert_same(describe(*move), expected)


@pytest.mark.parametrize("spacing", [CUBIC, THICK])
@pytest.mark.parametrize("kind", ["whole", "mask", "grid", "windows", "table"])
def test_order_threads_files_and_chunks_change_nothing(tmp_path, spacing, kind):
    blobs = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(14, 8, 30)), 1)
    labels = ndimage.label(blobs > 0.1)[0].repeat(5, 0).repeat(5, 1).repeat(5, 2)

    def describe(volume, workers=1):
        options = {"spacing": spacing, "workers": workers}
        if kind == "table":
            return columns(texture_table(volume, labels, **options))
        regions = {"grid": Grid(2, 1, 3), "windows": Windows((40, 30, 70), (30, 9, 40))}.get(kind)
        mask = labels > 0 if kind == "mask" else None
        return np.asarray(texture_features(volume, mask=mask, regions=regions, **options))

    expected = describe(LARGE)
    np.save(tmp_path / "volume.npy", np.asfortranarray(LARGE))
    assert_same(describe(np.load(tmp_path / "volume.npy", mmap_mode="r"), 3), expected)
    assert_same(describe(da.from_array(LARGE, (33, 21, 80))), expected)


def test_with_thick_slices_every_object_has_a_full_row():
    labels = np.zeros((5, 40, 40), np.uint8)
    labels[0, 5:20, 5:20], labels[2, 30, 30], labels[1:, 3, 39] = 1, 2, 3
    options = {"spacing": (5, 0.7, 0.7)}
    table = columns(texture_table(LARGE[:5, :, :40], labels, **options))
    assert table[:, 1].tolist() == [225, 1, 4]
    assert_allclose(table[:, 2:].sum(axis=1), 9)
    assert_allclose(texture_features(LARGE[:5, :, :40], regions=labels, **options).sum(axis=1), 6)


def test_a_ramp_has_its_worked_codes():
    ramp = np.broadcast_to(np.arange(18).reshape(-1, 1, 1), (18, 3, 3))
    names = TextureFeatures(spacing=CUBIC).get_feature_names_out()
    middle = texture_features(ramp, spacing=CUBIC, regions=Grid(18, 1, 1))[9, 0, 0]
    # Five neighbours are higher and five lower. The other eight tie, and are four opposite pairs.
    expected = [f"R{R}_{codes}_C1" for codes in ("S13_M10", "A4") for R in (1, 3, 4)]
    assert names[middle == 1].tolist() == expected


def test_rods_and_plates_are_told_apart_however_they_are_turned():
    rng = np.random.default_rng(0)

    def solid(sigmas, angle):
        noise = ndimage.gaussian_filter(rng.normal(size=(40, 40, 40)), sigmas)
        return ndimage.rotate(noise, angle, reshape=False, order=2)[6:-6, 6:-6, 6:-6]

    kinds = [(4, 1, 1), (1, 3, 3), (1.5, 1.5, 1.5)] * 3
    features, classes = TextureFeatures(spacing=CUBIC), [0, 1, 2] * 3
    model = HistogramClassifier().fit(features.transform([solid(k, 0) for k in kinds]), classes)
    turned = features.transform([solid(k, rng.uniform(25, 65)) for k in kinds])
    assert model.predict(turned).tolist() == classes


@pytest.mark.parametrize("regions", [None, Grid(2, 1, 3)])
def test_the_transformer_takes_volumes_of_any_size_and_order(regions):
    volumes = [LARGE[:9, :10, :22], np.asfortranarray(LARGE[9:20, :7, :30])]
    volumes = [each.reshape(*each.shape[:2], -1, 2, order="A") for each in volumes]
    options = {"spacing": THICK, "regions": regions, "channel_axis": -1}
    transformer = TextureFeatures(**options)
    expected = np.array([texture_features(each, **options).ravel() for each in volumes])
    assert_same(transformer.fit_transform(volumes), expected)
    assert len(set(transformer.get_feature_names_out())) == expected.shape[1]
    assert expected.shape[1] == 2 * 2957 * (6 if regions else 1)
