"""`texture_table` tells a thresholded image from a label image that holds one label."""

import dask.array as da
import numpy as np
import pytest
import xarray
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data, img_as_uint, measure
from support import strategies as make

import skcldp
from skcldp._checks import objects

COINS = data.coins()[:70, :200]
MASK = ndimage.binary_opening(COINS > 140, iterations=2)
LABELS = measure.label(MASK)
FORMS = {
    "bool": lambda mask: mask,
    "0 and 1": lambda mask: mask.astype(int),
    "0 and 255": lambda mask: mask * np.uint8(255),
    "0 and 65535": img_as_uint,
    "floats": lambda mask: mask.astype(float),
    "list": lambda mask: mask.tolist(),
    "xarray": xarray.DataArray,
    "masked": lambda mask: np.ma.array(np.ones(mask.shape, int), mask=~mask),
    "Dask bool": lambda mask: da.from_array(mask, 30),
    "Dask floats": lambda mask: da.from_array(mask * 255.0, 30),
    "Dask masked": lambda mask: da.ma.masked_array(da.ones(mask.shape, int, chunks=30), ~mask),
    "Dask band": lambda mask: da.from_array(mask[np.newaxis], 30),
}
every_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@every_form
def test_a_mask_of_several_objects_is_refused(form):
    assert LABELS.max() > 1
    with pytest.raises(ValueError, match=rf"^labels .* {LABELS.max()} separate.*measure\.label"):
        skcldp.texture_table(COINS, form(MASK))


def test_it_is_refused_beside_a_dask_image_in_a_volume_and_by_the_reference():
    mask = np.zeros((4, 5, 6), np.uint8, order="F")
    mask[0, 0, 0] = mask[2, 0, 0] = 1
    for call in (
        lambda: skcldp.texture_table(da.from_array(mask[:, 0], 2), mask[:, 0]),
        lambda: skcldp.texture_table(mask, mask, spacing=(1, 1, 1)),
        lambda: skcldp.reference.texture_table(mask, mask, spacing=(1, 1, 1)),
    ):
        with pytest.raises(ValueError, match="2 separate"):
            call()


@every_form
def test_a_mask_of_one_object_is_its_label_image(form):
    one = np.bincount(LABELS[MASK]).argmax() == LABELS
    table, expected = (skcldp.texture_table(COINS, each) for each in (form(one), 7 * one))
    assert len(table.pop("label")) == 1
    assert all(np.array_equal(table[name], expected[name]) for name in table)


def test_the_ways_out_that_the_message_names_work():
    mask = MASK * np.uint8(255)
    with pytest.raises(ValueError, match=r"measure\.label\(labels\).*2 \* \(labels > 0\)"):
        skcldp.texture_table(COINS, mask)
    assert len(skcldp.texture_table(COINS, measure.label(mask))["label"]) == LABELS.max()
    for labels in (mask, da.from_array(mask, 30)):
        assert skcldp.texture_table(COINS, 2 * (labels > 0))["n_pixels"].tolist() == [MASK.sum()]


def test_label_1_may_be_in_pieces_beside_other_labels():
    labels = np.where(LABELS == 2, 2, MASK)
    assert skcldp.texture_table(COINS, labels)["label"].tolist() == [1, 2]


@given(st.data(), st.lists(st.integers(1, 9), min_size=2, max_size=3), make.generators)
def test_objects_are_counted_across_blocks_as_in_one(monkeypatch, data, shape, rng):
    mask = rng.random(shape) < data.draw(st.sampled_from([0.1, 0.3, 0.5, 1]))
    expected = ndimage.label(mask, np.ones((3,) * mask.ndim))[1]
    sides = tuple(data.draw(st.integers(1 if len(shape) == 2 else 2, 5)) for _ in shape)
    monkeypatch.setattr(objects, "_BLOCK_SIDES", {mask.ndim: sides})
    assert objects.count_objects(mask) == expected
    assert objects.count_objects(da.from_array(mask, sides)) == expected
