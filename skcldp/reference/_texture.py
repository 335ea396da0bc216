"""The recommended features, of images and volumes, of objects, and of each pixel."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cache
from itertools import combinations, product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks.arrays import as_labels
from .._checks.axes import aligned
from .._checks.objects import refuse_mask_of_several
from .._descriptors.sampling import check_spacing
from .._descriptors.texture import MAP_PLAN, check_window, plan_objects, plan_texture
from ._inputs import read_channels
from ._planes import Pixel, moved, read_plane
from ._regions import Part, count_regions

Levels = Callable[[Pixel], int]  # of any pixel, in the region or not
Codes = dict[Pixel, dict[str, int]]

TOP_LEVEL = 65535
N_CODES = {  # by the number of axes
    2: {"S": 10, "M": 10, "C": 2, "s": 6, "m": 3},
    3: {"S": 19, "M": 19, "C": 2, "A": 10},
}
COARSE_SIGNS = (0, 0, 1, 1, 2, 3, 3, 4, 4, 5)  # for each uniform code
COARSE_MAGNITUDES = (0, 0, 1, 1, 1, 2, 2, 2, 2)  # for each number of ones
TINT_EDGES = [Fraction(k * abs(k), 64) for k in range(-7, 8, 2)]


def _values(channel: NDArray[Any], region: list[Pixel]) -> dict[Pixel, Fraction]:
    plane = read_plane(channel, region)
    return {p: plane.origin + Fraction(v, plane.denominator) for p, v in plane.values.items()}


def _level(share: Fraction) -> int:
    """Round a share of the range. What falls short of a half only by a float's error goes up."""
    clipped = min(max(share, Fraction(0)), Fraction(1))
    return math.floor(clipped * TOP_LEVEL + Fraction(1, 2) + Fraction(1, 2**20))


def _range(values: dict[Pixel, Fraction]) -> tuple[Fraction, Fraction]:
    """Return the values that the lowest and the highest level stand for."""
    distinct = sorted(set(values.values())) or [Fraction(0)]
    low, high = distinct[0], distinct[-1]
    if len(distinct) > 3:
        span = distinct[-2] - distinct[1]
        low, high = max(low, distinct[1] - span), min(high, distinct[-2] + span)
    return low, high


def _stretch(channel: NDArray[Any], region: list[Pixel]) -> dict[Pixel, int]:
    values = _values(channel, region)
    low, high = _range(values)
    return {pixel: _level((value - low) / (high - low or 1)) for pixel, value in values.items()}


def _tint(channel: NDArray[Any], other: NDArray[Any], region: list[Pixel]) -> dict[Pixel, int]:
    own, others = _values(channel, region), _values(other, region)
    pairs = {pixel: (own[pixel], others[pixel]) for pixel in own if pixel in others}
    return {
        pixel: _level(((a - b) / (abs(a) + abs(b) or 1) + 1) / 2) for pixel, (a, b) in pairs.items()
    }


def _filled(levels: dict[Pixel, int], reach: Sequence[int]) -> Levels:
    """Give a pixel outside the level of the nearest within `reach`; of several, the least."""
    places, values = np.array(list(levels)), np.array(list(levels.values()))

    @cache
    def level(pixel: Pixel) -> int:
        offsets = abs(places - pixel)
        near = (offsets <= reach).all(axis=1)
        distances = (offsets[near] ** 2).sum(axis=1)
        return int(values[near][distances == distances.min()].min())

    return level


def _median(levels: Levels, steps: Sequence[int]) -> Levels:
    """Take the median of 3 × 3 pixels, `steps` apart. In a volume, take the middle of three."""
    axes = range(len(steps))
    squares = [
        list(product(*((-steps[a], 0, steps[a]) if a in plane else (0,) for a in axes)))
        for plane in combinations(axes, 2)
    ]

    @cache
    def level(pixel: Pixel) -> int:
        medians = [sorted(levels(moved(pixel, k)) for k in square)[4] for square in squares]
        return sorted(medians)[len(medians) // 2]

    return level


def _smoothed(levels: Levels, steps: Sequence[int]) -> Levels:
    """Weight the pixels that are `steps` apart by 1, 2 and 1 along each axis, and round."""
    offsets = list(product(*((-step, 0, step) for step in steps)))
    weights = [math.prod(each) for each in product((1, 2, 1), repeat=len(steps))]

    @cache
    def level(pixel: Pixel) -> int:
        total = sum(w * levels(moved(pixel, k)) for w, k in zip(weights, offsets, strict=True))
        return (total + sum(weights) // 2) // sum(weights)

    return level


def _uniform(bits: list[bool]) -> int:
    return sum(bits) if sum(bits[p] != bits[p - 1] for p in range(8)) <= 2 else 9


def _pixels_along(length: float, spacing: Sequence[float], least: int = 0) -> list[int]:
    return [max(least, math.floor(length / each * 1.01 + 0.5)) for each in spacing]


def _neighbours(R: int, spacing: Sequence[float]) -> list[Pixel]:
    """Return a ring in order, or a sphere in which the last is opposite the first, and so on."""
    straight, diagonal = _pixels_along(R, spacing, 1), _pixels_along(R / math.sqrt(2), spacing, 1)
    if len(spacing) == 2:
        (a, b), (y, x) = straight, diagonal
        return [(0, b), (-y, x), (-a, 0), (-y, -x), (0, -b), (y, -x), (a, 0), (y, x)]
    return [
        tuple(k * n for k, n in zip(way, diagonal if way.count(0) == 1 else straight, strict=True))
        for way in product((-1, 0, 1), repeat=3)
        if way.count(0) in (1, 2)
    ]


def _patterns(signs: list[bool], magnitudes: list[bool]) -> dict[str, int]:
    if len(signs) == 18:
        agreeing = sum(signs[p] == signs[-1 - p] for p in range(9))
        return {"S": sum(signs), "M": sum(magnitudes), "A": agreeing}
    S, m = _uniform(signs), COARSE_MAGNITUDES[sum(magnitudes)]
    return {"S": S, "M": _uniform(magnitudes), "s": COARSE_SIGNS[S], "m": m}


def _scale_codes(levels: Levels, region: list[Pixel], R: int, spacing: Sequence[float]) -> Codes:
    around = _neighbours(R, spacing)
    differences = {
        pixel: [levels(moved(pixel, offset)) - levels(pixel) for offset in around]
        for pixel in region
    }
    mean_size = Fraction(
        sum(abs(d) for each in differences.values() for d in each), len(around) * len(region)
    )
    mean_level = Fraction(sum(map(levels, region)), len(region))
    codes: Codes = {}
    for pixel, each in differences.items():
        own = _patterns([d >= 0 for d in each], [abs(d) >= mean_size for d in each])
        own["C"], own["level"] = int(levels(pixel) >= mean_level), levels(pixel)
        own["contrast"] = (sum(map(abs, each)) + len(each) // 2) // len(each)
        codes[pixel] = {f"{name}{R}": code for name, code in own.items()}
    return codes


def _codes(
    inside: dict[Pixel, int], scales: dict[int, int], spacing: Any, *, median: bool
) -> Codes:
    """Return each pixel's codes. `scales` has the step of the smoothing for each radius."""
    codes: Codes = {pixel: {} for pixel in inside}
    if not inside:
        return codes
    spacing = check_spacing(spacing)
    steps = [_pixels_along(step, spacing) for step in (median, *scales.values())]
    reach = np.sum([*steps, _pixels_along(max(scales), spacing, 1)], axis=0)
    levels = _median(_filled(inside, reach), steps[0])
    for R, step in zip(scales, steps[1:], strict=True):
        levels = _smoothed(levels, step)  # which steps of 0 leave as they are
        for pixel, more in _scale_codes(levels, list(inside), R, spacing).items():
            codes[pixel] |= more
    return codes


def _joint(codes: Codes, fields: str, ndim: int) -> Part:
    names = fields.split()
    sizes = [N_CODES[ndim][name[0]] for name in names]
    return math.prod(sizes), {
        pixel: int(np.ravel_multi_index([own[name] for name in names], sizes))
        for pixel, own in codes.items()
    }


def texture_features(
    image: ArrayLike,
    *,
    channel_axis: int | str | None = None,
    spacing: Any = None,
    mask: ArrayLike | None = None,
    regions: Any = None,
    workers: int | None = None,
) -> NDArray[Any]:
    """Return the recommended features, as `skcldp.texture_features` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> float(reference.texture_features([[1, 9, 3], [7, 5, 2]]).sum().round())
    6.0
    """
    plan = plan_texture(spacing, False)
    channels = read_channels(plan, image, channel_axis, workers, mask, regions)
    edges = [(edge + 1) / 2 * TOP_LEVEL for edge in TINT_EDGES]
    ndim = channels[0].ndim
    if ndim == 2:
        scales, others = {1: 1, 3: 1, 6: 2, 10: 2}, ["s1 m1 s6 m6 C6", "s3 m3 s10 m10 C10"]
    else:
        scales, others = {1: 1, 3: 1, 4: 1}, ["A1 C1", "A3 C3", "A4 C4"]

    def describe(region: list[Pixel]) -> list[Part]:
        parts = []
        for channel, following in zip(channels, channels[1:] + channels[:1], strict=True):
            codes = _codes(_stretch(channel, region), scales, spacing, median=True)
            parts += [_joint(codes, f"S{R} M{R} C{R}", ndim) for R in scales]
            parts += [_joint(codes, fields, ndim) for fields in others]
            if len(channels) > 1:
                codes = _codes(_tint(channel, following, region), {1: 1}, spacing, median=True)
                bins = {p: sum(own["level1"] >= edge for edge in edges) for p, own in codes.items()}
                parts += [_joint(codes, "S1 M1 C1", ndim), (len(edges) + 1, bins)]
        return parts

    weights = [1 / 4 if length == len(edges) + 1 else 1 for length, _ in describe([])]
    features = count_regions(describe, channels[0].shape, aligned(regions, image), True)
    return features * np.repeat(weights, [length for length, _ in describe([])])


def texture_table(
    image: ArrayLike,
    labels: ArrayLike,
    *,
    channel_axis: int | str | None = None,
    spacing: Any = None,
    workers: int | None = None,
) -> dict[str, NDArray[Any]]:
    """Return the features of each labelled object, as `skcldp.texture_table` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> reference.texture_table([[1, 9, 3], [7, 5, 2]], [[4, 4, 0], [4, 0, 7]])["n_pixels"].tolist()
    [3, 1]
    """
    channels = read_channels(plan_objects(spacing), image, channel_axis, workers, None, labels)
    ndim = channels[0].ndim
    scales, letters = ({1: 0, 2: 0, 3: 0}, "SM") if ndim == 2 else ({1: 1, 2: 0, 3: 1}, "SMA")

    def describe(region: list[Pixel]) -> list[Part]:
        parts = []
        for channel in channels:
            codes = _codes(_stretch(channel, region), scales, spacing, median=False)
            parts += [
                _joint(codes, f"{letter}{R} C{R}", ndim) for R in scales for letter in letters
            ]
        return parts

    prefixes = [""] if channel_axis is None else [f"ch{k}_" for k in range(len(channels))]
    names = [
        f"{prefix}R{R}_{letter}{code}_C{center}"
        for prefix, R, letter in product(prefixes, scales, letters)
        for code, center in product(range(N_CODES[ndim][letter]), range(2))
    ]
    labels = as_labels(aligned(labels, image), channels[0].shape)
    found = np.setdiff1d(labels, [0])
    refuse_mask_of_several(labels, found)
    sizes = [max(np.ma.count(each[np.equal(labels, k)]) for each in channels) for k in found]
    features = count_regions(describe, channels[0].shape, labels, True)
    table = {"label": found.astype(np.int64), "n_pixels": np.array(sizes, np.int64)}
    return table | dict(zip(names, features.T, strict=True))


def texture_map(
    image: ArrayLike,
    size: int = 15,
    *,
    channel_axis: int | str | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> NDArray[Any]:
    """Return the features around each pixel, as `skcldp.texture_map` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> reference.texture_map([[1, 9, 3], [7, 5, 2]], 3)[0, :, 0].round(2).tolist()
    [5.5, 4.5, 4.75]
    """
    sides = check_window(size)
    channels = read_channels(MAP_PLAN, image, channel_axis, workers, mask)
    pixels, scales = list(np.ndindex(channels[0].shape)), {1: 0, 2: 0, 3: 1, 6: 2}
    features = np.full((*channels[0].shape, len(channels), len(sides), 29), np.nan, np.float32)
    for k, channel in enumerate(channels):
        low, high = _range(_values(channel, pixels))
        step = (high - low) / TOP_LEVEL
        measures = {}
        for pixel, own in _codes(_stretch(channel, pixels), scales, None, median=False).items():
            measures[pixel] = [float(low + step * own["level1"])]
            for R in scales:
                shares = [float(own[f"s{R}"] == s) for s in range(6)]
                measures[pixel] += [float(step * own[f"contrast{R}"]), *shares]
        places, values = np.array(list(measures)), np.array(list(measures.values()))
        for pixel, (which, side) in product(measures, enumerate(sides)):
            corner = np.subtract(pixel, side // 2)
            within = ((places >= corner) & (places < corner + side)).all(axis=1)
            features[*pixel, k, which] = values[within].mean(axis=0)
    result = features.reshape(*channels[0].shape, -1)
    return (
        np.ma.array(result, mask=np.isnan(result)) if np.ma.isMaskedArray(channels[0]) else result
    )
