"""Regions laid over an image as rows and columns of cells."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._checks.scalars import check_integer, shown

_MAX_LENGTH = 2**31


class Cells(NamedTuple):
    """For slices, rows and columns: the first pixel (row 0) and the end (row 1) of each cell."""

    edges: tuple[NDArray[np.int64], ...]
    overlapping: bool

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple([edges.shape[1] for edges in self.edges])

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def _cells(edges: list[NDArray[np.int64]], overlapping: bool) -> Cells:
    one_slice = np.array([[0], [1]], np.int64)
    return Cells((one_slice, *edges)[-3:], overlapping)


def _check_axes(regions: object, n_axes: int, image_shape: tuple[int, ...], advice: str) -> None:
    if n_axes != len(image_shape):
        raise ValueError(
            f"regions must have a number for each of the {len(image_shape)} spatial axes, got "
            f"{regions} for shape {image_shape}; {advice}"
        )


@dataclass(frozen=True, repr=False)
class Grid:
    """Equal cells that cover the image, for ``regions=``.

    The codes are computed once, with the whole image's thresholds, so the cells' histograms add
    up to the image's. Row ``i`` of cells starts at pixel ``i * height // rows``.

    Parameters
    ----------
    rows, cols : int
        Number of cells down and across, which is along axis 0 and 1.
    depth : int, optional
        For a volume, the number along axis 2.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import Grid, pattern_histogram
    >>> pattern_histogram(data.brick(), scheme="S", regions=Grid(3, 4)).shape
    (3, 4, 10)
    """

    rows: int
    cols: int
    depth: int | None = None

    def __post_init__(self) -> None:
        for name, count in zip(("rows", "cols", "depth"), self._counts, strict=False):
            object.__setattr__(self, name, check_integer(name, count, 1, _MAX_LENGTH))

    def __repr__(self) -> str:
        depth = "" if self.depth is None else f", depth={self.depth}"
        return f"Grid(rows={self.rows}, cols={self.cols}{depth})"

    @property
    def _counts(self) -> tuple[int, ...]:
        return (self.rows, self.cols) if self.depth is None else (self.rows, self.cols, self.depth)

    def shape(self, image_shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the number of cells along each axis of an image whose space has this shape."""
        counts = self._counts
        if any(count > length for count, length in zip(counts, image_shape, strict=False)):
            raise ValueError(
                f"regions must not have more cells than the image has pixels, got {self} for "
                f"shape {image_shape}"
            )
        return counts

    def _cells(self, image_shape: tuple[int, ...]) -> Cells:
        _check_axes(self, len(self._counts), image_shape, "write Grid(2, 2) or Grid(2, 2, 2)")
        edges = [
            np.add.outer([0, 1], np.arange(n, dtype=np.int64)) * length // n
            for n, length in zip(self.shape(image_shape), image_shape, strict=True)
        ]
        return _cells(edges, False)


def _lengths(name: str, value: object) -> tuple[int, ...]:
    if isinstance(value, np.ndarray):
        value = value.tolist()
    lengths = value if isinstance(value, tuple | list) else (value, value)
    if len(lengths) not in (2, 3):
        raise ValueError(f"{name} must be a number, or one for each axis, got {shown(value)}")
    return tuple(check_integer(name, length, 1, _MAX_LENGTH) for length in lengths)


@dataclass(frozen=True, init=False)
class Windows:
    """Sliding windows, for ``regions=``.

    Window ``(i, j)`` starts at pixel ``(i * step, j * step)``, and only whole windows are kept.
    The codes are computed once, with the whole image's thresholds. Overlapping windows share
    their counts, so a large window takes no longer than a small one.

    Parameters
    ----------
    size : int or tuple of int
        Side of a square window in pixels, or of a cube in a volume, or its length along each axis.
    step : int or tuple of int, optional
        Distance from one window to the next. By default `size`, so that they do not overlap.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import Windows, pattern_histogram
    >>> pattern_histogram(data.brick(), scheme="S", regions=Windows(64, 16)).shape
    (29, 29, 10)
    """

    size: tuple[int, ...]
    step: tuple[int, ...]

    def __init__(self, size: int | Sequence[int], step: int | Sequence[int] | None = None) -> None:
        object.__setattr__(self, "size", _lengths("size", size))
        object.__setattr__(self, "step", self.size if step is None else _lengths("step", step))

    def _along(self, image_shape: tuple[int, ...]) -> list[tuple[int, int, int]]:
        """Return the size, the step and the number of the windows along each axis."""
        # One number is kept as an equal pair, and serves for a volume too.
        sizes, steps = (
            each[:1] * len(image_shape) if each == each[:1] * 2 else each
            for each in (self.size, self.step)
        )
        for each in (sizes, steps):
            _check_axes(self, len(each), image_shape, "a single number applies to every axis")
        axes = [
            (size, step, (n - size) // step + 1)
            for size, step, n in zip(sizes, steps, image_shape, strict=True)
        ]
        if any(count < 1 for *_, count in axes):
            raise ValueError(
                f"regions must have a window size that fits in the image, got {self} for shape "
                f"{image_shape}"
            )
        return axes

    def shape(self, image_shape: tuple[int, ...]) -> tuple[int, ...]:
        """Return the number of windows along each axis of an image whose space has this shape."""
        return tuple(count for *_, count in self._along(image_shape))

    def _cells(self, image_shape: tuple[int, ...]) -> Cells:
        axes = self._along(image_shape)
        edges = [
            np.add.outer([0, size], np.arange(n, dtype=np.int64) * step) for size, step, n in axes
        ]
        return _cells(edges, any(size > step for size, step, _ in axes))


_remembered_cells = lru_cache(maxsize=32)(lambda regions, shape: regions._cells(shape))


def lay_out_cells(regions: Grid | Windows, image_shape: tuple[int, ...]) -> Cells:
    """Return the cells of an image. For a small one, that takes as long as counting in them."""
    is_small = max(image_shape) <= 4096
    return _remembered_cells(regions, image_shape) if is_small else regions._cells(image_shape)
