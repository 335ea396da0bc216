"""Tells a thresholded image of several objects from a label image that holds one label."""

from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, is_lazy

# What True becomes as a number, in an 8-bit file, and in a 16-bit one
_MASK_VALUES = (1, 255, 65535)
# By the number of axes. Most blocks this small are empty or full, and so need no labelling.
_BLOCK_SIDES = {2: (128, 512), 3: (32, 64, 64)}


class _Block(NamedTuple):
    """The objects in a block, which shares its last face on each axis with the next block."""

    n_objects: int
    # For each axis, the object of each run of pixels on the first face, and on the last
    faces: list[tuple[Array, ...]]


def refuse_mask_of_several(labels: Array, found: Array) -> None:
    """Refuse a mask in place of labels, since all its objects would share one row.

    `found` are the labels that it holds.
    """
    if len(found) == 1 and found[0] in _MASK_VALUES and (count := count_objects(labels)) > 1:
        raise ValueError(
            f"labels must give each object its own number, got a mask: {count} separate objects "
            f"all have the value {found[0]}. Pass skimage.measure.label(labels) to get a row for "
            "each. If they are pieces of one object, give that another number, as 2 * (labels > 0) "
            "does"
        )


def count_objects(mask: Any) -> int:
    """Count the groups of nonzero pixels that touch, if only at a corner, a block at a time."""
    if is_lazy(mask):
        blocks = mask.map_overlap(
            _as_element,
            depth={axis: (0, int(n > 1)) for axis, n in enumerate(mask.numblocks)},
            boundary="none",
            trim=False,
            chunks=(1,) * mask.ndim,
            meta=np.empty((0,) * mask.ndim, object),
        ).compute()
    else:
        sides = _BLOCK_SIDES[mask.ndim]
        blocks = np.empty(
            [-(-n // side) for n, side in zip(mask.shape, sides, strict=True)], object
        )
        for place in np.ndindex(blocks.shape):
            box = (
                slice(k * side, (k + 1) * side + 1) for k, side in zip(place, sides, strict=True)
            )
            blocks[place] = _find_objects(mask[tuple(box)])
    return _count_joined(blocks)


def _as_element(mask: Array) -> Array:
    holder = np.empty((1,) * mask.ndim, object)
    holder[(0,) * mask.ndim] = _find_objects(np.ma.filled(mask, 0))
    return holder


def _find_objects(mask: Array) -> _Block:
    n_inside = np.count_nonzero(mask)
    if not n_inside:
        return _Block(0, [])
    if n_inside == mask.size:
        objects, count = np.broadcast_to(np.int32(1), mask.shape), 1
    else:
        from scipy import ndimage  # It is slow to import, and seldom needed.

        objects, count = ndimage.label(mask != 0, np.ones((3,) * mask.ndim))
    ends = (np.moveaxis(objects, axis, 0)[[0, -1]] for axis in range(mask.ndim))
    return _Block(count, [tuple(f[np.diff(f, prepend=0) > 0] for f in faces) for faces in ends])


def _count_joined(blocks: Array) -> int:
    """Count the objects, once those that meet on the face between two blocks are joined."""
    counts = np.reshape([block.n_objects for block in blocks.flat], blocks.shape)
    if np.count_nonzero(counts) < 2:
        return int(counts.sum())
    from scipy.sparse import coo_array, csgraph

    # A block numbers its objects from 1. This makes that a number from 0 among all of them.
    shifts = counts.cumsum().reshape(counts.shape) - counts - 1
    links = [np.empty((2, 0), np.int64)]
    for place in map(tuple, np.argwhere(counts)):
        for axis in np.flatnonzero(place):
            before = (*place[:axis], place[axis] - 1, *place[axis + 1 :])
            if counts[before]:
                runs = blocks[before].faces[axis][1], blocks[place].faces[axis][0]
                links.append(np.add(runs, [[shifts[before]], [shifts[place]]], dtype=np.int64))
    pairs = np.concatenate(links, axis=1)
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), (int(counts.sum()),) * 2)
    return int(csgraph.connected_components(graph, directed=False, return_labels=False))
