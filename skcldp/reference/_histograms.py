"""Histograms of patterns, of DCT signs and of colours."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._checks.axes import aligned
from .._descriptors.color import plan_color
from .._descriptors.dct import plan_dct
from .._descriptors.ring import plan_patterns
from ._circle import Circle, circles, interior
from ._codes import distinct_codes
from ._dct import dct_code
from ._inputs import read_channels
from ._patterns import pattern_code
from ._planes import Pixel, Plane, covered, read_plane, smooth
from ._regions import Part, count_regions
from ._thresholds import Thresholds, least_set_values, spread_thresholds, threshold_shape


def _scheme_parts(
    plane: Plane, rings: list[Circle], scheme: str, method: str, given: Thresholds
) -> list[Part]:
    pixels = interior(plane, rings[0])
    least = least_set_values(plane, rings, given) if pixels else given
    joints = "".join(scheme.split()).upper().split("_")
    method = "count" if joints[0] == "CLBC" and method != "sphere" else method
    joints = ["S"] if joints == ["LBP"] else joints[joints[0].startswith("CL") :]
    parts = []
    for ring, joint in product(rings, joints):
        length, bins = 1, dict.fromkeys(pixels, 0)
        for letter in joint.split("/"):
            codes = range(2) if letter == "C" else distinct_codes(ring.P, method)
            length *= len(codes)
            for pixel in pixels:
                code = pattern_code(letter, plane, pixel, ring, method, least)
                bins[pixel] = bins[pixel] * len(codes) + bisect_left(codes, code)
        parts.append((length, bins))
    return parts


def pattern_histogram(
    image: ArrayLike,
    P: Any = 8,
    R: Any = 3,
    scheme: str = "S/M/D/C",
    *,
    method: str = "uniform",
    sigma: Any = 0,
    thresholds: Any = None,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    regions: Any = None,
    normalize: bool = False,
    workers: int | None = None,
) -> NDArray[Any]:
    """Return the histogram of the interior's codes, as `skcldp.pattern_histogram` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> reference.pattern_histogram([[1, 9, 3], [7, 5, 2], [4, 8, 6]], 4, 1, "S_C").tolist()
    [0, 0, 0, 1, 0, 0, 0, 1]
    """
    scales = plan_patterns(P, R, scheme, method, sigma, spacing)
    channels = read_channels(
        scales, image, channel_axis, workers, mask, regions, thresholds, needs_interior=mask is None
    )
    given = spread_thresholds(thresholds, threshold_shape(scales, len(channels), channel_axis))

    def describe(region: list[Pixel]) -> list[Part]:
        parts = []
        scale: Any
        for (channel, scale), pair in zip(
            product(channels, scales.descriptors), given, strict=True
        ):
            plane = smooth(read_plane(channel, region), [scale.sigma / s for s in scale.spacing])
            rings = circles(scale.P, scale.R, scale.spacing, method.lower())
            parts += _scheme_parts(plane, rings, scheme, method.lower(), pair)
        return parts

    return count_regions(describe, channels[0].shape, aligned(regions, image), normalize)


def multiscale_cldp(
    image: ArrayLike,
    *,
    channel_axis: int | str | None = None,
    mask: ArrayLike | None = None,
    regions: Any = None,
    normalize: bool = True,
    workers: int | None = None,
) -> NDArray[Any]:
    """Return CLDP at several scales, as `skcldp.multiscale_cldp` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> float(reference.multiscale_cldp([list(range(17))] * 17).sum().round())
    8.0
    """
    return pattern_histogram(
        image,
        P=8,
        R=(2, 3, 5, 8),
        scheme="S/M/D_S/M/C",
        sigma=(0.5, 0.75, 1.25, 2),
        channel_axis=channel_axis,
        mask=mask,
        regions=regions,
        normalize=normalize,
        workers=workers,
    )


def dct_sign_histogram(
    image: ArrayLike,
    block_size: int = 8,
    step: int = 1,
    *,
    channel_axis: int | str | None = None,
    mask: ArrayLike | None = None,
    regions: Any = None,
    normalize: bool = False,
    workers: int | None = None,
) -> NDArray[Any]:
    """Return the histogram of the blocks' codes, as `skcldp.dct_sign_histogram` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> int(reference.dct_sign_histogram([list(range(10))] * 8)[54])
    3
    """
    scales = plan_dct(block_size, step)
    channels = read_channels(
        scales, image, channel_axis, workers, mask, regions, needs_interior=mask is None
    )
    size, step = scales.widest.window[-1], scales.widest.step
    seat = (size - 1) // 2

    def describe_channel(plane: Plane) -> Part:
        # A region is an image of its own, so its blocks start at its own top and left edges.
        top, left = (min((pixel[axis] for pixel in plane.values), default=0) for axis in (0, 1))
        return 64, {
            (row + seat, col + seat): dct_code(plane, (row, col), size)
            for row, col in covered(plane, (0, 0), (size - 1, size - 1))
            if (row - top) % step == 0 and (col - left) % step == 0
        }

    def describe(region: list[Pixel]) -> list[Part]:
        return [describe_channel(read_plane(channel, region)) for channel in channels]

    return count_regions(describe, channels[0].shape, aligned(regions, image), normalize)


def _hsv(red: Fraction, green: Fraction, blue: Fraction, tie: Fraction) -> list[Fraction]:
    """Return hue, saturation and value, each raised by what rounding may have taken from it."""
    value = max(red, green, blue)
    chroma, error = value - min(red, green, blue), tie * value
    if chroma == 0:
        return [Fraction(0), Fraction(0), value + error]
    if value == red:
        sixths = (green - blue) / chroma % 6
    elif value == green:
        sixths = 2 + (blue - red) / chroma
    else:
        sixths = 4 + (red - green) / chroma
    return [(sixths + error / chroma) / 6, (chroma + error) / value, value + error]


def color_histogram(
    image: ArrayLike,
    bins: tuple[int, int, int] = (16, 4, 4),
    *,
    channel_axis: int | str | None = -1,
    mask: ArrayLike | None = None,
    regions: Any = None,
    normalize: bool = False,
    workers: int | None = None,
) -> NDArray[Any]:
    """Return the joint histogram of hue, saturation and value, as `skcldp.color_histogram` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> reference.color_histogram([[[1.0, 0, 0], [0, 0, 1.0]]], (3, 1, 1)).tolist()
    [1, 0, 1]
    """
    scales = plan_color(bins)
    channels = read_channels(scales, image, channel_axis, workers, mask, regions)
    rgb = channels[:3] if len(channels) >= 3 else channels[:1] * 3
    dtype, counts = rgb[0].dtype, [int(n) for n in bins]
    white = 1 if dtype.kind in "fb" else 65535 if dtype.name == "uint16" else 255
    overshoot = 0.25 if dtype.kind == "f" else 0
    # Rounding may leave a float just below the edge of a bin that it belongs on.
    tie = Fraction(dtype.kind in "fb", 2**20 if dtype.itemsize < 8 else 2**45)

    def share(level: float) -> Fraction:
        if not -overshoot <= level <= white + overshoot:
            raise ValueError(f"image must have values from 0 to {white}, got {level}")
        return Fraction(min(max(level, 0), white)) / white

    def bin_of(red: Any, green: Any, blue: Any) -> int:
        hsv = _hsv(share(red.item()), share(green.item()), share(blue.item()), tie)
        index = 0
        for component, n in zip(hsv, counts, strict=True):
            index = index * n + min(math.floor(component * n), n - 1)
        return index

    def describe(region: list[Pixel]) -> list[Part]:
        colors = {pixel: [channel[pixel] for channel in rgb] for pixel in region}
        has_data = {p: color for p, color in colors.items() if not any(map(np.ma.is_masked, color))}
        return [(math.prod(counts), {pixel: bin_of(*color) for pixel, color in has_data.items()})]

    return count_regions(describe, rgb[0].shape, aligned(regions, image), normalize)
