"""Maps of the codes of LBP, CLBP and CLDP."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from .._descriptors.ring_maps import plan_completed, plan_lbp
from ._circle import WEIGHT, Circle, circles, differences, interior, rounded_neighbours
from ._codes import CODE_OF, largest_code
from ._inputs import join_channels, read_channels
from ._patterns import pattern_code, sign_bits
from ._planes import Pixel, Plane, pad, read_plane
from ._thresholds import least_set_values, spread_thresholds, threshold_shape


class CLBP(NamedTuple):
    sign: NDArray[Any]
    magnitude: NDArray[Any]
    center: NDArray[Any]


class CLDP(NamedTuple):
    sign: NDArray[Any]
    magnitude: NDArray[Any]
    derivative: NDArray[Any]
    center: NDArray[Any]


def tabulate(
    code: Callable[[Plane, Pixel, Circle], float] | None,
    channel: NDArray[Any],
    plane: Plane,
    rings: list[Circle],
    mode: str,
    dtype: DTypeLike,
) -> NDArray[Any]:
    """Return the map of `code` on each circle. With no code, every pixel is masked."""
    margins = rings[0].margins
    padded = pad(plane, channel.shape, margins, mode)
    has_data = pad(read_plane(np.ma.zeros_like(channel)), channel.shape, margins, mode)
    counted = set(interior(has_data, rings[0]) if code else ())
    skipped = margins if mode == "valid" else [0] * len(margins)
    axes = [range(k, length - k) for k, length in zip(skipped, channel.shape, strict=True)]
    shape = [len(rings)] * (len(rings) > 1) + [*map(len, axes)]
    places = list(product(rings, product(*axes)))
    nothing = math.nan if np.dtype(dtype).kind == "f" else 0
    codes = [code(padded, p, ring) if code and p in counted else nothing for ring, p in places]
    masked = np.reshape([pixel not in counted for _, pixel in places], shape)
    result = np.array(codes, dtype).reshape(shape)
    return np.ma.array(result, mask=masked) if np.ma.isMaskedArray(channel) else result


def _exact_lbp(
    method: str, rings: list[Circle], plane: Plane, pixel: Pixel, circle: Circle
) -> float:
    try:
        d = {ring: differences(plane, pixel, ring) for ring in rings}[circle]
    except KeyError:
        return math.nan  # one of the pixel's rings touches NaN or infinity
    if method != "var":
        return CODE_OF[method](sign_bits(plane, pixel, circle))
    return (len(d) * sum(x * x for x in d) - sum(d) ** 2) / (
        len(d) * WEIGHT * plane.denominator
    ) ** 2


def _skimage_lbp(
    method: str, padded: NDArray[Any], _: Plane, pixel: Pixel, circle: Circle
) -> float:
    neighbours = rounded_neighbours(padded, pixel, circle.P, circle.R)
    if method != "var":
        centre = float(padded[pixel[0] + circle.margins[0], pixel[1] + circle.margins[1]])
        return CODE_OF[method]([g - centre >= 0 for g in neighbours])
    # The built-in sum would compensate for its roundings.
    total = squares = 0.0
    for g in neighbours:
        total += g
        squares += g * g
    return (squares - total * total / circle.P) / circle.P or math.nan


def local_binary_pattern(
    image: ArrayLike,
    P: int,
    R: float,
    method: str = "default",
    *,
    mode: str = "constant",
    rounding: str = "exact",
    dtype: DTypeLike = np.float64,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> NDArray[Any]:
    """Return the map of LBP codes, as `skcldp.local_binary_pattern` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> image = [[1, 9, 3], [7, 5, 2], [4, 8, 6]]
    >>> reference.local_binary_pattern(image, 8, 1, mode="valid").tolist()
    [[244.0]]
    """
    (scales, _, mode), dtype = plan_lbp(P, R, method, mode, rounding, dtype, spacing)
    ring: Any = scales.widest
    rings, maps = circles(ring.P, ring.R, ring.spacing, ring.method), []
    is_valid = mode == "valid"
    for channel in read_channels(
        scales, image, channel_axis, workers, mask, needs_interior=is_valid
    ):
        plane = read_plane(np.ma.masked_invalid(channel) if ring.takes_nan else channel)
        code: Any = partial(_exact_lbp, ring.method, rings)
        if ring.as_skimage:
            border: Any = "constant" if is_valid else mode
            padded = np.pad(np.ma.getdata(channel).astype(float), math.ceil(ring.R), border)
            code = partial(_skimage_lbp, ring.method, padded)
        maps.append(tabulate(code, channel, plane, rings, mode, dtype))
    return join_channels(maps, image, channel_axis, len(rings) > 1)


def _pattern_maps(
    letters: str, image: ArrayLike, parameters: tuple[Any, ...], thresholds: Any, *arguments: Any
) -> list[NDArray[Any]]:
    scales, _, mode = plan_completed(*parameters, letters)
    ring: Any = scales.widest
    channel_axis, workers, mask = arguments
    read = partial(read_channels, scales, image, channel_axis, workers, mask, None, thresholds)
    channels = read(needs_interior=mode == "valid")
    given = spread_thresholds(thresholds, threshold_shape(scales, len(channels), channel_axis))
    read(needs_interior=any(pair.magnitude is None for pair in given))
    rings = circles(ring.P, ring.R, ring.spacing, ring.method)
    maps: dict[str, list[NDArray[Any]]] = {letter: [] for letter in letters}
    for channel, pair in zip(channels, given, strict=True):
        plane = read_plane(channel)
        has_means = interior(plane, rings[0]) if pair.magnitude is None else plane.values
        least = least_set_values(plane, rings, pair) if has_means else pair
        for letter in letters:
            code = partial(pattern_code, letter, method=ring.method, least=least)
            dtype = np.min_scalar_type(1 if letter == "C" else largest_code(ring.P, ring.method))
            maps[letter].append(
                tabulate(code if has_means else None, channel, plane, rings, mode, dtype)
            )
    return [join_channels(maps[letter], image, channel_axis, len(rings) > 1) for letter in letters]


def clbp(
    image: ArrayLike,
    P: int = 8,
    R: float = 1,
    method: str = "uniform",
    *,
    mode: str = "reflect",
    thresholds: Any = None,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> CLBP:
    """Return the maps of S, M and C, as `skcldp.clbp` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> image = [[1, 9, 3], [7, 5, 2], [4, 8, 6]]
    >>> [codes.item() for codes in reference.clbp(image, 8, 1, "default", mode="valid")]
    [244, 85, 1]
    """
    parameters = P, R, method, mode, spacing
    return CLBP(*_pattern_maps("SMC", image, parameters, thresholds, channel_axis, workers, mask))


def cldp(
    image: ArrayLike,
    P: int = 8,
    R: float = 3,
    method: str = "uniform",
    *,
    mode: str = "reflect",
    thresholds: Any = None,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> CLDP:
    """Return the maps of S, M, D and C, as `skcldp.cldp` does.

    Examples
    --------
    >>> import numpy as np
    >>> from skcldp import reference
    >>> image = np.arange(25).reshape(5, 5) * 7 % 23
    >>> [codes.item() for codes in reference.cldp(image, 8, 2, "default", mode="valid")]
    [64, 145, 65, 1]
    """
    parameters = P, R, method, mode, spacing
    return CLDP(*_pattern_maps("SMDC", image, parameters, thresholds, channel_axis, workers, mask))
