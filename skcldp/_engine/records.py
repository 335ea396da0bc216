"""Arrays of the records that cross into C. `_kernels/core/records.pxd` defines their fields."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _kernels

Boxes = NDArray[np.void]  # grouped by subject
Statistics = NDArray[np.void]

_STATISTICS: Any = _kernels.pipeline.STATISTICS
# The same with each nested struct as an array, since all its members merge in one way.
_GROUPS = np.dtype([(name, "u8", _STATISTICS[name].itemsize // 8) for name in _STATISTICS.names])


def make_boxes(subjects: Any, starts: Any, stops: Any) -> Boxes:
    boxes = np.zeros(len(subjects), _kernels.pipeline.BOX)
    boxes["subject"], boxes["start"], boxes["stop"] = subjects, starts, stops
    return boxes


def box_sizes(boxes: Boxes, reach: tuple[int, ...] = (0, 0, 0)) -> NDArray[np.int64]:
    """Return the number of pixels in each box, with this margin on every side."""
    slices, rows, cols = (boxes["stop"] - boxes["start"] + 2 * np.array(reach)).T
    return slices * rows * cols


def group_starts(keys: NDArray[np.generic]) -> NDArray[np.intp]:
    """Return the index of each key that differs from the one before it."""
    changes = np.ones(len(keys), bool)
    changes[1:] = keys[1:] != keys[:-1]
    return np.flatnonzero(changes)


def no_statistics(*shape: int) -> Statistics:
    """Return the statistics of no pixels."""
    return np.zeros(shape, _STATISTICS)


def _merge_tails(shares: Any) -> NDArray[np.uint64]:
    keys = shares.reshape(*shares.shape[:-1], 2, 2)
    last = keys.max(axis=(0, -1))
    next_to_last = keys.max(axis=(0, -1), where=keys < last[..., np.newaxis], initial=0)
    return np.stack([last, next_to_last], axis=-1).reshape(shares.shape[1:])


_MERGES: dict[str, Any] = {"extremes": np.maximum.reduce, "tails": _merge_tails}  # the rest add up


def merge_statistics(shares: Any) -> Statistics:
    """Return the statistics of a whole, from those of its shares along the first axis."""
    shares = np.asarray(shares).view(_GROUPS)
    merged = np.empty(shares.shape[1:], _GROUPS)
    for name in _GROUPS.names or ():
        merged[name] = _MERGES.get(name, np.add.reduce)(shares[name])
    return merged.view(_STATISTICS)
