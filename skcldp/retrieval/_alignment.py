"""Laying a swatch on a thumbnail, at any place, angle and scale, to see whether it fits.

Only the disc in the middle of the swatch is used, since a disc is the same shape at every angle.
A coarse search tries every pose on a few pixels, and the best poses are then refined on all.
"""

import cmath
import math
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image

from ._contrast import to_logs
from ._windows import Box

Floats = NDArray[np.float32]

# The disc's width in the coarse search. At its rim, half a step in angle or in scale is then under
# a pixel.
_COARSE = 12
_ANGLES = 32
_SCALE_STEP = 1.1
# A disc that is fewer of the thumbnail's pixels across fits anywhere by chance.
_NARROWEST = 15
# More pixels across than this make a fit no surer.
_WIDEST = 48
# The coarse poses that are refined, and the most steps that each may take
_TRIED, _STEPS = 3, 8
# The noise of a thumbnail, in levels: detail that is fainter than this is not evidence.
_NOISE = 1.0
# Pixels by which refining may take a disc past an edge
_MARGIN = 8


class Fit(NamedTuple):
    """Where a swatch lies. Points are complex numbers, x + iy, in the thumbnail's pixels."""

    #: The correlation of the two pictures' fine detail there
    correlation: float
    centre: complex
    #: From the centre to the rim of the disc, towards the swatch's right
    radius: complex

    def box(self, points: NDArray[np.complex128]) -> Box:
        """Return the upright box around a swatch's points, given in units of its disc."""
        laid = self.centre + self.radius * points
        return laid.imag.min(), laid.real.min(), laid.imag.max(), laid.real.max()


def _as_logs(picture: Image.Image) -> Image.Image:
    return to_logs(picture.convert("L")).convert("F")


@cache
def _disc(width: int) -> tuple[NDArray[np.bool_], NDArray[np.complex128], Floats]:
    """Return a disc's mask, its points from -1 to 1, and a basis of the smooth shadings on it."""
    steps = (2 * np.arange(width) + 1) / width - 1
    points = steps + 1j * steps[:, np.newaxis]
    inside = abs(points) <= 1
    x, y = points[inside].real, points[inside].imag
    shadings = np.linalg.qr(np.column_stack([x**0, x, y, x * x, x * y, y * y]))[0]
    return inside, points[inside], shadings.astype(np.float32)


def _unshaded(values: Floats, shadings: Floats) -> Floats:
    """Return values less their shading, which follows the light and is alike in many places."""
    return values - values @ shadings @ shadings.T


def _padded(picture: Image.Image) -> Image.Image:
    """Repeat a picture's edges, so that a disc which touches one does not read black beyond it."""
    return Image.fromarray(np.pad(np.asarray(picture), _MARGIN, mode="edge"))


def _sample(padded: Image.Image, centre: complex, radius: complex, width: int) -> Floats:
    """Return the square around a disc, `width` pixels each way."""
    step = 2 * radius / width
    corner = centre + (_MARGIN - radius) * (1 + 1j)
    mapping = step.real, -step.imag, corner.real, step.imag, step.real, corner.imag
    square = padded.transform(
        (width, width), Image.Transform.AFFINE, mapping, Image.Resampling.BICUBIC
    )
    return np.asarray(square)


class Template:
    """A swatch, ready to be laid on thumbnails."""

    def __init__(self, swatch: Image.Image) -> None:
        self._logs = _as_logs(swatch)
        self._sized: dict[int, tuple[Floats, Floats, Floats]] = {}
        inside, _, shadings = _disc(_COARSE)
        # Turning blurs it less once it is enlarged.
        twice = _padded(self._square(_COARSE).resize((2 * _COARSE,) * 2, Image.Resampling.LANCZOS))
        radii = _COARSE * np.exp(-2j * np.pi * np.arange(_ANGLES) / _ANGLES)
        turns = (_sample(twice, complex(_COARSE, _COARSE), radius, _COARSE) for radius in radii)
        discs = np.array([turn[inside] for turn in turns])
        discs = _unshaded(discs - discs.mean(), shadings)
        discs /= np.linalg.norm(discs, axis=1, keepdims=True) + _NOISE
        self._filters = np.vstack([discs, shadings.T])

    def _square(self, width: int) -> Image.Image:
        (cols, rows), side = self._logs.size, min(self._logs.size)
        middle = (cols - side) / 2, (rows - side) / 2, (cols + side) / 2, (rows + side) / 2
        return self._logs.resize((width, width), Image.Resampling.BICUBIC, middle)

    def fit(self, thumbnail: Image.Image) -> Fit:
        """Return the pose in which the swatch agrees best with a thumbnail."""
        logs = _as_logs(thumbnail)
        widest = min(logs.size)
        scales = 1 + int(math.log(max(1, widest / _NARROWEST), _SCALE_STEP))
        coarse = [self._search(logs, widest / _SCALE_STEP**step) for step in range(scales)]
        best = sorted(coarse, key=lambda fit: -fit.correlation)[:_TRIED]
        return max((self._refine(logs, fit) for fit in best), key=lambda fit: fit.correlation)

    def _search(self, logs: Image.Image, width: float) -> Fit:
        """Return the best place and angle for a disc that is `width` pixels across."""
        size = [round(n * _COARSE / width) for n in logs.size]
        small = np.asarray(logs.resize((size[0], size[1]), Image.Resampling.BICUBIC))
        rows, cols = (n - _COARSE + 1 for n in small.shape)
        shifts = sliding_window_view(small - small.mean(), (rows, cols))
        # A product for each row of places is too small for BLAS to wait for threads.
        patches = shifts[_disc(_COARSE)[0]].swapaxes(0, 1)
        products = self._filters @ patches
        turns, shading = products[:, :_ANGLES], products[:, _ANGLES:]
        whole, smooth = (np.einsum("rpc,rpc->rc", each, each) for each in (patches, shading))
        energy = (whole - smooth).clip(min=0) + patches.shape[1] * _NOISE**2
        scores = turns.max(axis=1) / np.sqrt(energy)
        row, col = divmod(int(scores.argmax()), cols)
        x, y = ((n + _COARSE / 2) * logs.size[i] / size[i] for i, n in enumerate((col, row)))
        angle = 2 * math.pi * int(turns[row, :, col].argmax()) / _ANGLES
        return Fit(float(scores[row, col]), complex(x, y), cmath.rect(width / 2, angle))

    def _at_width(self, width: int) -> tuple[Floats, Floats, Floats]:
        """Return the square, its disc, and the matrix that turns a misfit into a change of pose."""
        if width not in self._sized:
            square = np.asarray(self._square(width))
            inside, points, shadings = _disc(width)
            down, across = (slope[inside] * width / 2 for slope in np.gradient(square))
            x, y = points.real, points.imag
            changes = np.array([across, down, across * x + down * y, down * x - across * y])
            solver = np.linalg.pinv(_unshaded(changes, shadings).T)
            self._sized[width] = square, _unshaded(square[inside], shadings), solver
        return self._sized[width]

    def _refine(self, logs: Image.Image, start: Fit) -> Fit:
        """Improve a pose by the Gauss-Newton steps of Lucas and Kanade, and score it."""
        _, centre, radius = start
        width = min(round(2 * abs(radius)), _WIDEST)
        # A coarse pose may be too far out for fine detail to guide it, so half the size is first.
        for size in (width // 2, width) if width >= 2 * _COARSE else (width,):
            zoom = min(1, size / (2 * abs(start.radius)))
            cols, rows = (round(n * zoom) for n in logs.size)
            area = 0, 0, min(cols / zoom, logs.width), min(rows / zoom, logs.height)
            level = _padded(logs.resize((cols, rows), Image.Resampling.BICUBIC, area))
            square, disc, solver = self._at_width(size)
            inside, _, shadings = _disc(size)
            for _ in range(_STEPS):
                under = _sample(level, centre * zoom, radius * zoom, size)
                seen = _unshaded(under[inside], shadings)
                gain = np.linalg.norm(disc) / (np.linalg.norm(seen) + _NOISE)
                step = solver @ (disc - gain * seen)
                # A longer step than two pixels is a guess, and a tenth of one is close enough.
                if not 0.1 < (pixels := float(np.linalg.norm(step)) * size / 2) < 2:
                    break
                centre += radius * complex(*step[:2])
                radius *= 1 + complex(*step[2:])
            if pixels >= 2:
                return start._replace(correlation=0)
        return Fit(_detail_correlation(square, under, inside), centre, radius)


def _detail_correlation(first: Floats, second: Floats, inside: NDArray[np.bool_]) -> float:
    """Correlate two squares' slopes. Steep ones are damped, or any edge would fit any other."""
    slopes = []
    for square in (first, second):
        down, across = np.gradient(square)
        slope = np.asarray(across + 1j * down)[inside]
        slope -= slope.mean()
        slopes.append(slope / (abs(slope) + abs(slope).mean() + _NOISE))
    lengths = np.linalg.norm(slopes[0]) * np.linalg.norm(slopes[1])
    return float(np.vdot(*slopes).real / lengths) if lengths else 0.0
