"""Cuts work into tasks that are short enough for Ctrl-C and numerous enough for the threads."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from .records import Boxes, box_sizes, group_starts, make_boxes


def cut_range(start: int, stop: int, most: int, *, evenly: bool = True) -> list[slice]:
    """Split a range into slices no longer than `most`: even ones, or at the multiples of that."""
    most = max(1, most)
    count = -(-(stop - start) // most)
    if evenly:
        edges = [start + (stop - start) * k // count for k in range(count)]
    else:
        edges = [start] * (count > 0) + [*range(start - start % most + most, stop, most)]
    return list(itertools.starmap(slice, itertools.pairwise([*edges, stop])))


def batch_boxes(
    boxes: Boxes, starts: NDArray[np.intp], size: int, reach: tuple[int, ...]
) -> list[Boxes]:
    """Split `boxes`, only at `starts`, into lists that read about `size` pixels."""
    sizes = box_sizes(boxes, reach)
    before = (np.cumsum(sizes) - sizes)[starts]
    cuts = [*starts[group_starts(before // size)].tolist(), len(boxes)]
    return [boxes[start:stop] for start, stop in itertools.pairwise(cuts)]


def _piece_shape(shape: list[int], size: int, reach: tuple[int, ...]) -> tuple[int, int, int]:
    # Wide pieces are read in order, and tall or deep ones waste less on their margins.
    slices, rows, cols = shape
    depth = min(slices, max(16, 16 * reach[0]), math.ceil(size ** (1 / 3)))
    depth = min(slices, max(depth, size // (rows * cols)))
    area = -(-size // depth)
    width = min(cols, max(min(area, 512), area // min(rows, max(64, 16 * reach[1]))))
    return depth, -(-area // width), width


def cut_boxes(boxes: Boxes, size: int, reach: tuple[int, ...]) -> list[Boxes]:
    """Split one subject's boxes into lists of about `size` pixels."""
    is_large = box_sizes(boxes) > size
    large, starts, stops = boxes[is_large], [], []
    for start, stop in zip(large["start"].tolist(), large["stop"].tolist(), strict=True):
        shape = _piece_shape([b - a for a, b in zip(start, stop, strict=True)], size, reach)
        for slices, rows, cols in itertools.product(*map(cut_range, start, stop, shape)):
            starts.append((slices.start, rows.start, cols.start))
            stops.append((slices.stop, rows.stop, cols.stop))
    pieces: list[Boxes] = []
    if starts:
        pieces += list(make_boxes(large["subject"][:1].repeat(len(starts)), starts, stops)[:, None])
    if not is_large.all():
        small = boxes[~is_large]
        pieces += batch_boxes(small, np.arange(len(small)), size, reach)
    return pieces
