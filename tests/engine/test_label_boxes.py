"""Labels and large masks are visited in boxes. A small mask is not, so it gives what to expect."""

from functools import partial

import dask.array as da
import numpy as np
import pytest
from support import strategies as make
from support.descriptors import assert_same

import skcldp

describe = partial(skcldp.pattern_histogram, R=2, scheme="S_M/C")


def one_by_one(image, labels, **options):
    found = np.unique(labels[labels > 0])
    return np.array([describe(image, mask=labels == label, **options) for label in found])


def awkward_labels():
    """Return shapes that the cells, of 64 rows and 128 columns, cut in different ways."""
    rows, cols = np.indices((200, 400))
    labels = np.zeros(rows.shape, np.int32)
    labels[abs(2 * rows - cols) < 16] = 1  # long and thin
    labels[abs(np.hypot(rows - 100, cols - 200) - 90) < 5] = 2  # around a large hole
    labels[2:9, 300:390] = labels[10:17, 310:320] = labels[180:, :20] = 3  # a row apart, and far
    labels[58:70, 4:16] = labels[120:140, 380:] = labels[30:40, 122:129] = 4  # over cells' edges
    labels[100:128, 20:50] = 5  # up to one
    labels[150, ::2] = 6  # with no interior
    return labels


@pytest.mark.parametrize("sigma", [0, 1])
@pytest.mark.parametrize("specks", [0, 70])
def test_labels_of_awkward_shapes(specks, sigma):
    image, labels = make.patchwork((200, 400)), awkward_labels()
    # So many boxes that the finder starts again, with the wide labels alone.
    speckled = (labels == 0) & (np.indices(labels.shape).sum(axis=0) % 2 == 0) & (specks > 0)
    speckled[np.arange(200) % 4 > 0] = False
    labels[speckled] = 7 + np.arange(speckled.sum()) % max(specks, 1)
    expected = one_by_one(image, labels, sigma=sigma)
    assert_same(describe(image, regions=labels, sigma=sigma, workers=3), expected)


def test_labels_that_chunks_cut():
    image, labels = make.patchwork((200, 400)), awkward_labels()
    lazy = describe(da.from_array(image, (110, 215)), regions=labels)
    assert_same(lazy.compute(scheduler="synchronous"), one_by_one(image, labels))


def test_labels_in_a_volume():
    volume = make.patchwork((40 * 70, 80)).reshape(40, 70, 80)  # cells are 16 by 32 by 64
    labels = np.zeros(volume.shape, np.uint8)
    labels[1:7, 2:9, 2:9] = labels[8:22, 4:12, 4:12] = labels[30:, 60:, 58:] = 1
    labels[2:12, 14:21, 20:30] = labels[2:12, 22:40, 22:32] = labels[30:, :8, 70:] = 2
    options = {"spacing": (1, 1, 1)}
    assert_same(describe(volume, regions=labels, **options), one_by_one(volume, labels, **options))


def test_a_large_mask_loses_no_pixel_between_threads_or_tiles():
    count = partial(skcldp.pattern_histogram, thresholds=(20, 100))
    image, mask = make.patchwork((730, 730)), np.zeros((730, 730), bool)
    # Three threads part at rows 219 and 438, so the first has a sliver of the large rectangle.
    large, small = np.s_[205:600, 150:550], np.s_[5:15, 700:]
    mask[large] = mask[small] = True
    expected = count(image[large]) + count(image[small])
    cells = count(image, mask=mask, regions=skcldp.Grid(10, 10), workers=3)
    assert_same(cells.sum(axis=(0, 1)), expected)
    for workers in (1, 3):
        assert_same(count(image, mask=mask, workers=workers), expected)
