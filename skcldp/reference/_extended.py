"""The median robust extended LBP (Liu et al., 2015)."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction
from itertools import product
from statistics import median_low
from typing import Any

from numpy.typing import ArrayLike, NDArray

from .._checks.axes import aligned
from .._descriptors.extended import plan_mrelbp
from ._circle import Circle, interior, samples
from ._codes import CODE_OF
from ._inputs import read_channels
from ._planes import Pixel, Plane, moved, read_plane
from ._regions import Part, count_regions
from ._thresholds import slack


def _mirrored(plane: Plane, pixel: Pixel, axis: int, half: int) -> dict[int, int]:
    """Return where each offset lands if it is mirrored at the ends of the pixel's row or column."""
    run = [0]
    for sign in (-1, 1):
        for k in range(sign, sign * (half + 1), sign):
            if moved(pixel, (k, 0) if axis == 0 else (0, k)) not in plane.values:
                break
            run.append(k)
    there_and_back = sorted(run) + sorted(run, reverse=True)
    return {k: there_and_back[(k - min(run)) % len(there_and_back)] for k in range(-half, half + 1)}


def _median(plane: Plane, width: int) -> Plane:
    """Return the medians. For a rectangle, their border is that of numpy's "symmetric"."""
    values, medians = plane.values, {}
    for pixel, own in values.items():
        rows, cols = (_mirrored(plane, pixel, axis, width // 2) for axis in (0, 1))
        medians[pixel] = median_low(
            values.get(moved(pixel, (y, x)), values.get(moved(pixel, (rows[y], cols[x])), own))
            for y, x in product(rows, cols)
        )
    return replace(plane, values=medians)


def _parts(plane: Plane) -> list[Part]:
    M = {width: _median(plane, width) for width in (3, 5, 7, 9)}
    parts = []
    for r in (2, 4, 6, 8):
        pixels, bins = interior(plane, Circle(8, r)), {}
        mean = Fraction(sum(M[3].values[pixel] for pixel in pixels), len(pixels) or 1)
        for pixel in pixels:
            centre = M[3].values[pixel]
            outer = list(samples(M[r + 1], pixel, Circle(8, r), centre))
            inner = [*samples(M[max(3, r - 1)], pixel, Circle(8, r - 2), centre)]
            least_total = sum(a - error for a, error in outer)
            ni = [8 * (a + error) >= least_total for a, error in outer]
            rd = [a + e >= b - f for (a, e), (b, f) in zip(outer, inner, strict=True)]
            ci = centre >= mean - slack(plane)
            bins[pixel] = 20 * CODE_OF["uniform"](ni) + 2 * CODE_OF["uniform"](rd) + ci
        parts.append((200, bins))
    return parts


def mrelbp(
    image: ArrayLike,
    *,
    channel_axis: int | str | None = None,
    mask: ArrayLike | None = None,
    regions: Any = None,
    normalize: bool = True,
    workers: int | None = None,
) -> NDArray[Any]:
    """Return the joint histograms of NI, RD and CI at four radii, as `skcldp.mrelbp` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> reference.mrelbp([[7] * 17] * 17).nonzero()[0].tolist()
    [177, 377, 577, 777]
    """
    channels = read_channels(
        plan_mrelbp(), image, channel_axis, workers, mask, regions, needs_interior=mask is None
    )

    def describe(region: list[Pixel]) -> list[Part]:
        return [part for channel in channels for part in _parts(read_plane(channel, region))]

    return count_regions(describe, channels[0].shape, aligned(regions, image), normalize)
