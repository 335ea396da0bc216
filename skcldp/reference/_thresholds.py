"""The two thresholds that each channel and scale has."""

from __future__ import annotations

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._descriptors.base import Scales
from .._descriptors.ring import plan_patterns
from ._circle import WEIGHT, Circle, circles, differences, interior
from ._inputs import read_channels
from ._planes import Plane, read_plane, smooth

_TINY = Fraction(1, 2**960)  # a float below this has too few digits to stand for a mean


class Thresholds(NamedTuple):
    magnitude: Any
    center: Any


def threshold_shape(scales: Scales, channels: int, channel_axis: object) -> tuple[int, ...]:
    """Return ``(channels, scales)``, less the axes that the call does not have."""
    return (channels,) * (channel_axis is not None) + (len(scales.descriptors),) * scales.listed


def spread_thresholds(thresholds: Any, shape: tuple[int, ...]) -> list[Thresholds]:
    """Return the given thresholds for each channel and, within it, each scale."""
    pair = (None, None) if thresholds is None else thresholds
    magnitudes, centers = (np.broadcast_to(np.array(given, object), shape).flat for given in pair)
    return list(map(Thresholds, magnitudes, centers))


def _exactly(number: Any) -> Fraction:
    """Return a given threshold. A float is the decimal that it prints as, unless it is tiny."""
    number = np.asarray(number).item()
    if isinstance(number, int | Fraction) or abs(number) < _TINY:
        return Fraction(number)
    return Fraction(str(float(number)))


def slack(plane: Plane) -> Fraction:
    """Return how much a mean of inexact values is lowered, so that ties with it reach it."""
    return Fraction(max(map(abs, plane.values.values())), 2**47) if plane.tie else Fraction(0)


def _mean_magnitude(plane: Plane, rings: Sequence[Circle]) -> Fraction:
    """Return c_m in grey levels: the mean of ``abs(d[p])`` over the interior."""
    places = product(interior(plane, rings[0]), rings)
    sizes = [abs(d) for pixel, ring in places for d in differences(plane, pixel, ring)]
    if not sizes:
        raise ValueError(f"mask must leave an interior at R={rings[0].R}")
    mean = Fraction(sum(sizes), len(sizes) * WEIGHT) - slack(plane)
    return max(mean, Fraction(0)) / plane.denominator


def _mean_level(plane: Plane) -> Fraction:
    """Return c_I in grey levels: the mean of the whole region."""
    mean = Fraction(sum(plane.values.values()), len(plane.values)) - slack(plane)
    return plane.origin + mean / plane.denominator


def least_set_values(plane: Plane, rings: Sequence[Circle], given: Thresholds) -> Thresholds:
    """Return the least ``abs(d[p])`` that sets a bit of M, and the least value that sets C."""
    c_m = _mean_magnitude(plane, rings) if given.magnitude is None else _exactly(given.magnitude)
    c_I = plane.value_of(_mean_level(plane) if given.center is None else _exactly(given.center))
    return Thresholds(
        math.ceil(c_m * plane.denominator * WEIGHT), math.ceil(c_I - plane.tie * abs(c_I))
    )


def pattern_thresholds(
    image: ArrayLike,
    P: Any = 8,
    R: Any = 3,
    *,
    sigma: Any = 0,
    mask: ArrayLike | None = None,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    workers: int | None = None,
) -> Thresholds:
    """Return the means that M and C are compared with, as `skcldp.pattern_thresholds` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> reference.pattern_thresholds([[1, 9, 3], [7, 5, 2], [4, 8, 6]], 4, 1)
    Thresholds(magnitude=3.0, center=5.0)
    """
    scales = plan_patterns(P, R, "M_C", "count", sigma, spacing)
    channels = read_channels(scales, image, channel_axis, workers, mask)
    means = []
    scale: Any
    for channel, scale in product(channels, scales.descriptors):
        plane = smooth(read_plane(channel), [scale.sigma / length for length in scale.spacing])
        c_m = _mean_magnitude(plane, circles(scale.P, scale.R, scale.spacing, "count"))
        if not plane.tie:
            # No difference lies between the mean and this, which a float can spell.
            c_m = Fraction(math.ceil(c_m * WEIGHT), WEIGHT)
        means.append([c if 0 < abs(c) < _TINY else float(c) for c in (c_m, _mean_level(plane))])
    shape = threshold_shape(scales, len(channels), channel_axis)
    magnitude, center = (np.reshape(values, shape) for values in zip(*means, strict=True))
    return Thresholds(magnitude, center) if shape else Thresholds(*means[0])
