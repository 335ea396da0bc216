"""What the tests of Dask share."""

import dask
import dask.array as da
import numpy as np
import pytest
from support import strategies as make
from support.descriptors import each_map

IMAGE = make.patchwork((61, 70))
MASK = np.hypot(*(np.indices(IMAGE.shape) - 33)) < 29
LAZY = da.from_array(IMAGE, 32)


def refuse_to_compute(*args, **kwargs):
    raise AssertionError("something was computed")


@pytest.fixture(autouse=True)
def nothing_is_computed_unasked():
    with dask.config.set(scheduler=refuse_to_compute):
        yield


def computed(result, scheduler="synchronous"):
    """Compute a lazy result, and check that each chunk has the shape that it declares."""

    def checked(array):
        assert isinstance(array, da.Array)
        return array.map_blocks(check_chunk, dtype=array.dtype, meta=array) if array.ndim else array

    def check_chunk(chunk, block_info):
        assert chunk.shape == block_info[None]["chunk-shape"]
        assert block_info[None]["dtype"] in (chunk.dtype, object)
        return chunk

    return dask.compute(each_map(checked, result), scheduler=scheduler)[0]
