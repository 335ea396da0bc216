"""Room for results, or a refusal that gives their size."""

import math
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from .quotas import usable_memory

_SURELY_FITS = 2**16  # elements, for which the check would take longer than a small patch does


def _too_large(shape: tuple[int, ...], size: int) -> ValueError:
    return ValueError(
        f"the result, of shape {shape}, needs {size / 2**30:,.1f} GiB, which is more memory than "
        "is available; ask for a smaller result or work in parts"
    )


def allocate(shape: tuple[int, ...], dtype: DTypeLike, *, zeroed: bool = False) -> NDArray[Any]:
    """Return an array for a result, or refuse with its size where memory is too small."""
    if math.prod(shape) <= _SURELY_FITS:
        return np.zeros(shape, dtype) if zeroed else np.empty(shape, dtype)
    return allocate_all(shape, (np.dtype(dtype),), zeroed=zeroed)[0]


def allocate_all(
    shape: tuple[int, ...], dtypes: Collection[np.dtype[Any]], *, zeroed: bool = False
) -> list[NDArray[Any]]:
    """Return an array of each dtype, if they fit in memory together."""
    # The system may grant more than it has, and then kill the process that fills it.
    size, arrays = 0, []
    for dtype in dtypes:
        size += math.prod(shape) * dtype.itemsize
    if size > usable_memory():
        raise _too_large(shape, size)
    try:
        for dtype in dtypes:
            arrays.append(np.zeros(shape, dtype) if zeroed else np.empty(shape, dtype))
    except MemoryError:
        raise _too_large(shape, size) from None
    return arrays
