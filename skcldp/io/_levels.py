"""The one rule that brings values of any range to 8 bits. doc/index-format.md states it.

Each step is continuous in the values and in how often each occurs, so that no single pixel can
change the look of the others by much. The one exception is a picture that would come out blank.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._pixels import row_bands

Floats = NDArray[np.float64]
_Line = tuple[float, float, float]  # a value, its level, and the levels that each further unit adds

# Enough values to place a percentile, and few enough to sort in a fraction of a millisecond
_SAMPLE_VALUES = 2**14
# A value that fills this share of the picture has the full weight of 1. A border of no-data
# therefore weighs no more than any one grey level, however wide it is.
_FULL_SHARE = 0.001
# Values begin to count as far at this many median deviations, and wholly at twice as many. That
# is twice, and four times, the whole range of evenly spread values.
_FAR_DEVIATIONS = 8
# The weight of far values that is dropped at each end: a no-data value, and as much again in hot
# pixels. More than that is a part of the picture, like bright cells on a dark ground.
_OUTLIER_WEIGHT = 2
# The shares of the weight over which a median and the lowest percentile are averaged
_MIDDLE, _LOWEST, _HIGHEST = (0.45, 0.55), (0.005, 0.015), (0.985, 0.995)
# The whites of 8-bit pictures as floats, as integers and widened to 16 bits
_WHITES = (1, 255, 65535)
# Each white hands over to the next by this multiple of itself, which is level 2 of the next.
_HANDOVER = 2
# Data that would span fewer levels than the first is stretched fully. 12 bits in 16 span as many.
# Data that spans the second is left as it is, since a dark or pale photograph may span no more.
_CRUSHED, _AMPLE = 16, 32
# A full stretch keeps black at zero, unless the data would then span fewer levels than this.
_STRETCHED = 128
# Values are scaled down by this first, so that the distance between any two floats is finite.
_SHRINK = 0.25


class _Range(NamedTuple):
    """Where a picture's values lie, outliers aside, and how many steps lead from low to high."""

    low: float
    high: float
    steps: float


def to_uint8(pixels: NDArray[Any], white: int | None = None) -> NDArray[np.uint8]:
    """Return values as 8-bit levels. Masked ones become 0, and NaN must be masked.

    `white` is the top of a range that the file declares, as 1023 for ten bits.
    """
    values, mask = np.asarray(pixels), np.ma.getmask(pixels)
    if values.dtype == np.uint8:
        return np.ma.filled(pixels, 0)
    whites = (white,) if white else _WHITES[1:] if values.dtype.kind in "iu" else _WHITES
    line = _fit_line(pixels, [w * _SHRINK for w in whites])
    result = np.empty(values.shape, np.uint8)
    for rows in row_bands(values):
        result[rows] = _levels(values[rows], line)
    if mask is not np.ma.nomask:
        result[mask] = 0
    return result


def _levels(values: ArrayLike, line: _Line) -> NDArray[np.uint8]:
    low, low_level, gain = line
    with np.errstate(over="ignore", invalid="ignore"):  # Outliers may overflow, and are clipped.
        levels = np.multiply(values, _SHRINK, dtype=np.float64)
        levels -= low
        levels *= gain
        levels += low_level + 0.5  # The cast below rounds down.
        return levels.clip(0, 255, out=levels).astype(np.uint8)


def _fit_line(pixels: NDArray[Any], whites: list[float]) -> _Line:
    seen = _measure(_sample(pixels))
    line = _choose_line(seen, whites)
    if seen.low < seen.high:
        return line
    # The picture looks blank, but the grid may have missed all that it shows, or dropped it as
    # outliers. If this line would erase most of that, it is all there is to go by.
    blank = np.float64(seen.low / _SHRINK)
    marks = _sample_marks(pixels, blank)
    if 2 * np.count_nonzero(_levels(marks, line) == _levels([blank], line)) <= len(marks):
        return line
    return _choose_line(_measure(np.append(marks, np.full(len(marks), blank))), whites)


def _measure(sample: NDArray[Any]) -> _Range:
    values, counts = np.unique(sample, return_counts=True)
    if not len(values):
        return _Range(0, 0, 0)
    values = values.astype(np.float64) * _SHRINK
    weights = np.minimum(counts / max(1, _FULL_SHARE * counts.sum()), 1)

    offsets = values - _mean_between(values, weights, _MIDDLE)
    deviations = np.abs(offsets)
    order = np.argsort(deviations, kind="stable")  # Quick, as they fall and then rise.
    usual = _mean_between(deviations[order], weights[order], _MIDDLE)
    with np.errstate(over="ignore"):
        ratios = deviations / max(usual, np.finfo(np.float64).tiny)
    far = weights * (ratios / _FAR_DEVIATIONS - 1).clip(0, 1)
    for side, inwards in ((offsets < 0, slice(None)), (offsets > 0, slice(None, None, -1))):
        dropped = np.cumsum((far * side)[inwards]).clip(max=_OUTLIER_WEIGHT)
        weights[inwards] -= np.diff(dropped, prepend=0)

    low, high = (_mean_between(values, weights, shares) for shares in (_LOWEST, _HIGHEST))
    first, last = (_rank(values, value) for value in (low, high))
    return _Range(low, high, last - first)


def _rank(values: Floats, value: float) -> float:
    """Return the place of a value among sorted ones, with a fraction if it lies between two."""
    place = max(0, int(np.searchsorted(values, value, "right")) - 1)
    gap = values[min(place + 1, len(values) - 1)] - values[place]
    return place + float((value - values[place]) / gap if gap else 0)


def _sample(pixels: NDArray[Any]) -> NDArray[Any]:
    """Return the usable values on a grid over the picture, a finer one if few are usable."""
    step = math.ceil(math.sqrt(pixels.size / _SAMPLE_VALUES))
    while True:
        grid = pixels[::step, ::step]
        values = grid.compressed() if isinstance(grid, np.ma.MaskedArray) else grid.ravel()
        values = values[np.isfinite(values)]
        if step == 1 or values.size >= _SAMPLE_VALUES / 16:
            return values
        step //= 2


def _sample_marks(pixels: NDArray[Any], blank: np.float64) -> NDArray[Any]:
    """Return an even sample of the usable values that are not `blank`, wherever they lie."""

    def marks(rows: slice) -> NDArray[Any]:
        band = np.asarray(pixels[rows])
        found = band[(band != blank) & ~np.ma.getmask(pixels[rows])]
        return found[np.isfinite(found)]

    counts = [(rows, len(marks(rows))) for rows in row_bands(pixels)]
    step = math.ceil(sum(count for _, count in counts) / _SAMPLE_VALUES)
    # Each is copied, or it would keep the marks of its whole band.
    return np.concatenate([[], *(marks(rows)[::step].copy() for rows, count in counts if count)])


def _mean_between(values: Floats, weights: Floats, shares: tuple[float, float]) -> float:
    """Return the mean of sorted values between two shares of their weight: a smooth quantile."""
    reached = np.cumsum(weights)
    start, stop = (share * reached[-1] for share in shares)
    first, last = np.searchsorted(reached, (start, stop))
    parts = np.diff(reached[first : last + 1].clip(start, stop), prepend=start) / (stop - start)
    # Counted from the first, so that the mean of one value is exactly that value.
    return float(values[first] + parts @ (values[first : last + 1] - values[first]))


def _choose_line(values: _Range, whites: list[float]) -> _Line:
    top = values.high - min(values.low, 0)
    passed = [white for white in whites if white < top]
    fitting = [white for white in whites if white >= top] or [top]
    level, gain = _line_under(values, fitting[0])
    if passed and top < _HANDOVER * passed[-1]:
        # Just past a white, the picture is still shown as if its own top were white.
        share = (top / passed[-1] - 1) / (_HANDOVER - 1)
        own_level, own_gain = _line_under(values, top)
        level, gain = own_level + share * (level - own_level), own_gain + share * (gain - own_gain)
    return values.low, level, gain


def _line_under(values: _Range, white: float) -> tuple[float, float]:
    """Return the level of the low value and the gain, for a range from black to `white`."""
    spread, above_black = values.high - values.low, max(values.low, 0)
    gain = 255 / white
    span = spread * gain
    if spread > 0 and span < _AMPLE:
        full = max(255 * (spread / (spread + above_black)), _STRETCHED)
        wanted = float(np.interp(span, (_CRUSHED, _AMPLE), (full, _AMPLE)))
        # Values that are already a level apart gain nothing from a stretch. The twentieth allows
        # for the rounding of narrow floats.
        if (stretched := min(wanted, values.steps - span / 20)) > span:
            gain, span = min(stretched / spread, np.finfo(np.float64).max), stretched
    return min(above_black * gain, 255 - span), gain
