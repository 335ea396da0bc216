"""A picture as overlapping windows at four sizes, and the windows that are most like a swatch.

doc/index-format.md specifies a window's bytes, so nothing that makes them may ever change.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .. import Grid, pattern_histogram
from ._contrast import (
    COLOR_BYTES,
    CONTRAST_BYTES,
    cell_edges,
    contrast_sums,
    describe_contrast,
    to_logs,
)

Shape = tuple[int, int]
Box = tuple[float, float, float, float]

# The ten bins of S at radii 1 and 4, and of M at radius 2. Each scale is that part's weight.
_PATTERN_SCALES = np.repeat([255, 180, 160], 10)
_PATTERN_BYTES = len(_PATTERN_SCALES)
# M's threshold is fixed, at a step of 12% in brightness: a picture's mean is not its swatch's.
_EDGE = 10

WINDOW_BYTES = _PATTERN_BYTES + CONTRAST_BYTES

# A window is two cells each way. At this size a 30% crop fills one of the largest level's.
_CELL = 26
# The pixels of the largest level: those of a 3:2 photograph that is 256 long. Each further level
# has half as many, and the last is little more than a window.
_AREA = 43_690
_LEVELS = 4
# A thinner level would have few pixels whose widest ring fits.
_THINNEST = 16

# The sizes at which a swatch is described, as multiples of a window's side: two to each step
# between levels. Its middle is described too, in case its edges show something else.
_SWATCH_SIZES = 2 ** (np.arange(-2, 6) / 4)
_MIDDLE_SIZES = 2 ** (np.arange(-1, 3) / 4)

# BLAS shares a larger product among threads, and on a busy machine waits long for each of them.
_WINDOWS_AT_ONCE = 500


def shape_of_area(shape: Shape, area: float) -> Shape:
    """Return a shape of the same proportions with about `area` pixels, unless that is too thin."""
    factor = math.sqrt(area / (shape[0] * shape[1]))
    rows, cols = (int(min(max(n * factor, _THINNEST), area / _THINNEST) + 0.5) for n in shape)
    return rows, cols


def _levels(shape: Shape) -> list[tuple[Shape, Grid]]:
    shapes = [shape_of_area(shape, _AREA / 2**level) for level in range(_LEVELS)]
    return [(each, Grid(*(max(2, (n + _CELL // 2) // _CELL) for n in each))) for each in shapes]


def describe_windows(picture: Image.Image, shape: Shape) -> NDArray[np.uint8]:
    """Return a row for each window of a small RGB picture, whose full size is `shape`."""
    sources, sums = [to_logs(picture)] * 2, []
    for size, grid in _levels(shape):
        # Each of the later levels is made from the one of twice its size, which is quicker.
        sources.append(_resized(sources.pop(0), size))
        sums.append(_window_sums(sources[-1], grid))
    return _describe(np.vstack(sums))


def _resized(picture: Image.Image, shape: Shape) -> Image.Image:
    return picture.resize(shape[::-1], Image.Resampling.BICUBIC)


def _window_sums(level: Image.Image, grid: Grid) -> NDArray[np.int64]:
    gray = np.asarray(level.convert("L"))
    options: dict[str, Any] = {"method": "uniform", "regions": grid, "workers": 1}
    signs = pattern_histogram(gray, 8, (1, 4), "S", **options)
    edges = pattern_histogram(gray, 8, 2, "M", thresholds=(_EDGE, 0), **options)
    cells = np.dstack([signs, edges, contrast_sums(level, gray, grid)])
    windows = cells[:-1, :-1] + cells[:-1, 1:] + cells[1:, :-1] + cells[1:, 1:]
    return windows.reshape(-1, cells.shape[2])


def _describe(sums: NDArray[np.int64]) -> NDArray[np.uint8]:
    counts = sums[:, :_PATTERN_BYTES].reshape(len(sums), 3, -1)
    shares = (counts / counts.sum(axis=2, keepdims=True)).reshape(len(sums), -1)
    patterns = np.rint(_PATTERN_SCALES * np.sqrt(shares)).astype(np.uint8)
    return np.hstack([patterns, describe_contrast(sums[:, _PATTERN_BYTES:])])


def window_boxes(shape: Shape) -> list[Box]:
    """Return the top, left, bottom and right of each window, in the picture's own pixels."""
    boxes: list[Any] = []
    for level, grid in _levels(shape):
        rows = cell_edges(level[0], grid.rows) * (shape[0] / level[0])
        cols = cell_edges(level[1], grid.cols) * (shape[1] / level[1])
        for i, j in np.ndindex(grid.rows - 1, grid.cols - 1):
            boxes.append((rows[i], cols[j], rows[i + 2], cols[j + 2]))
    return boxes


class Views:
    """A swatch described at several sizes, since its scale is not known."""

    def __init__(self, swatch: Image.Image, *, gray: bool) -> None:
        logs = to_logs(swatch)
        # This square stays inside the swatch however that was turned.
        side = max(1, round(min(logs.size) / math.sqrt(2)))
        left, top = ((n - side) // 2 for n in logs.size)
        middle = logs.crop((left, top, left + side, top + side))
        views = [(logs, size) for size in _SWATCH_SIZES] + [(middle, s) for s in _MIDDLE_SIZES]
        sums = []
        for part, size in views:
            shape = shape_of_area((part.height, part.width), (2 * _CELL * size) ** 2)
            sums.append(_window_sums(_resized(part, shape), Grid(2, 2)))
        # A grey swatch may be from a picture of any colour.
        self._used = WINDOW_BYTES - COLOR_BYTES * gray
        self._values = _describe(np.vstack(sums))[:, : self._used].astype(np.float32)
        self._squares = np.square(self._values).sum(axis=1, keepdims=True)
        areas = [size**2 / math.prod(part.size) for part, size in views]
        self._shapes = np.outer(np.sqrt(areas), logs.size[::-1])

    def _squared_distances(self, windows: NDArray[np.float32]) -> NDArray[np.float32]:
        # All of these sums are whole numbers below 2**24, so float32 is exact in any order.
        used = windows[:, : self._used]
        squares, doubled = np.empty((len(self._values), len(used)), np.float32), -2 * self._values
        for start in range(0, len(used), _WINDOWS_AT_ONCE):
            part = slice(start, start + _WINDOWS_AT_ONCE)
            np.matmul(doubled, used[part].T, out=squares[:, part])
        squares += self._squares
        squares += np.einsum("ij,ij->i", used, used)
        return squares

    def distances(self, windows: NDArray[np.float32], starts: Sequence[int]) -> NDArray[np.float64]:
        """Return the least distance to each picture, whose windows begin at one of `starts`."""
        least = np.minimum.reduceat(self._squared_distances(windows).min(axis=0), starts)
        return np.sqrt(least, dtype=np.float64) / 255

    def likeliest_box(self, windows: NDArray[np.float32], shape: Shape) -> tuple[float, Box]:
        """Return the least squared distance, and a box of the swatch's size around that window."""
        squares = self._squared_distances(windows)
        view, window = np.unravel_index(squares.argmin(), squares.shape)
        top, left, bottom, right = window_boxes(shape)[window]
        rows, cols = self._shapes[view] * math.sqrt((bottom - top) * (right - left))
        row, col = (top + bottom) / 2, (left + right) / 2
        box = row - rows / 2, col - cols / 2, row + rows / 2, col + cols / 2
        return float(squares[view, window]), box
