"""The local ternary pattern (Tan and Triggs, 2010)."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks.axes import aligned
from .._descriptors.ternary import check_threshold, plan_ternary, plan_ternary_maps
from ._circle import Circle, circles, interior
from ._codes import CODE_OF, distinct_codes, largest_code
from ._inputs import join_channels, read_channels
from ._maps import tabulate
from ._patterns import magnitude_bits, sign_bits
from ._planes import Pixel, Plane, read_plane
from ._regions import Part, count_regions
from ._thresholds import Thresholds, least_set_values


class LTP(NamedTuple):
    upper: NDArray[Any]
    lower: NDArray[Any]


def _restored(channel: NDArray[Any], divisor: int) -> NDArray[Any]:
    """Return a float32 channel with each value from -1 to 1 as the level that was rounded to it."""
    if not divisor or channel.dtype.char != "f":
        return channel
    restored = channel.astype(np.float64)
    values = np.ma.getdata(restored)
    for pixel, value in np.ndenumerate(values):
        if abs(value) <= 1:
            level = Fraction(round(Fraction(value) * divisor), divisor)
            if abs(Fraction(value) - level) <= abs(level) / 2**23:
                values[pixel] = float(level)
    return restored


def _code(
    upper: bool, threshold: Any, method: str, plane: Plane, pixel: Pixel, ring: Circle
) -> int:
    least = least_set_values(plane, [ring], Thresholds(threshold, 0)).magnitude
    neighbours = zip(
        magnitude_bits(plane, pixel, ring, least), sign_bits(plane, pixel, ring), strict=True
    )
    return CODE_OF[method]([is_far and is_above == upper for is_far, is_above in neighbours])


def local_ternary_pattern(
    image: ArrayLike,
    P: int,
    R: float,
    threshold: float,
    method: str = "uniform",
    *,
    mode: str = "reflect",
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> LTP:
    """Return the upper and the lower map, as `skcldp.local_ternary_pattern` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> image = [[1, 9, 3], [7, 5, 2], [4, 8, 6]]
    >>> [int(codes[1, 1]) for codes in reference.local_ternary_pattern(image, 4, 1, 3, "default")]
    [10, 1]
    """
    (threshold, _), divisor = check_threshold(threshold)
    scales, _, mode = plan_ternary_maps(P, R, divisor, method, mode, spacing)
    ring: Any = scales.widest
    rings = circles(ring.P, ring.R, ring.spacing, ring.method)
    channels = read_channels(
        scales, image, channel_axis, workers, mask, needs_interior=mode == "valid"
    )
    channels = [_restored(channel, divisor) for channel in channels]
    dtype = np.min_scalar_type(largest_code(ring.P, ring.method))

    def side(upper: bool) -> NDArray[Any]:
        code = partial(_code, upper, threshold, ring.method)
        maps = [tabulate(code, each, read_plane(each), rings, mode, dtype) for each in channels]
        return join_channels(maps, image, channel_axis, len(rings) > 1)

    return LTP(side(True), side(False))


def ternary_histogram(
    image: ArrayLike,
    P: Any,
    R: Any,
    threshold: float,
    *,
    method: str = "uniform",
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    regions: Any = None,
    normalize: bool = False,
    workers: int | None = None,
) -> NDArray[Any]:
    """Return the upper histogram and then the lower, as `skcldp.ternary_histogram` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> image = [[1, 9, 3], [7, 5, 2], [4, 8, 6]]
    >>> reference.ternary_histogram(image, 4, 1, 3).nonzero()[0].tolist()
    [5, 7]
    """
    (threshold, _), divisor = check_threshold(threshold)
    scales: Any = plan_ternary(P, R, divisor, method, spacing)
    channels = read_channels(
        scales, image, channel_axis, workers, mask, regions, needs_interior=mask is None
    )
    channels = [_restored(channel, divisor) for channel in channels]

    def describe(region: list[Pixel]) -> list[Part]:
        parts = []
        for channel, scale in product(channels, scales.descriptors):
            plane, codes = read_plane(channel, region), distinct_codes(scale.P, scale.method)
            rings = circles(scale.P, scale.R, scale.spacing, scale.method)
            for ring, upper in product(rings, (True, False)):
                code = partial(_code, upper, threshold, scale.method, plane)
                bins = {p: bisect_left(codes, code(p, ring)) for p in interior(plane, ring)}
                parts.append((len(codes), bins))
        return parts

    return count_regions(describe, channels[0].shape, aligned(regions, image), normalize)
