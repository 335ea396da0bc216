"""The signs of six features of a block's DCT (Kobayashi and Chen).

The cosines are irrational, yet whether a feature is zero can be decided. Scaled as it is here, a
feature of whole numbers is an algebraic integer of degree at most 2N, for a block of side N. The
product of its conjugates is a whole number and none of them is larger than some bound B, so the
feature is either zero or larger than ``B ** -2N``. Enough digits tell the two apart.
"""

from __future__ import annotations

import math
from decimal import Decimal, localcontext
from functools import cache
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._descriptors.dct import plan_dct
from ._inputs import join_channels, read_channels
from ._planes import Pixel, Plane, covered, read_plane

# The vertical and horizontal frequencies that each bit's feature averages, from bit 0.
FEATURES = [
    ((0,), (1,)),
    ((1,), (1,)),
    ((1,), (0,)),
    ((0, 1), (2, 3)),
    ((2, 3), (2, 3)),
    ((2, 3), (0, 1)),
]
GUARD_DIGITS = 40


def _cos(x: Decimal) -> Decimal:
    total = term = Decimal(1)
    for n in count(2, 2):
        term *= -x * x / (n * (n - 1))
        if 1 + term == 1:
            break
        total += term
    return total


def _gap_digits(N: int) -> int:
    """Return k such that a feature of 16-bit numbers is zero or larger than ``10 ** -k``."""
    bound = 4 * N * N * 2 * 2 * 2**16  # Coefficients, pixels, two basis values and a grey level.
    return math.ceil(2 * N * math.log10(bound))


@cache
def _basis(N: int) -> list[list[Decimal]]:
    """Return the first four orthonormal DCT-II vectors, times ``sqrt(2N)``."""
    with localcontext(prec=_gap_digits(N) + GUARD_DIGITS) as context:
        right_angle = Decimal(math.pi / 2)
        for _ in range(math.ceil(math.log(context.prec, 3))):
            right_angle += _cos(right_angle)  # Each step triples the number of right digits.
        # cosines[k] is 2 cos(k pi / 2N).
        cosines = [Decimal(2), 2 * _cos(right_angle / N)]
        while len(cosines) < 6 * N:
            cosines.append(cosines[1] * cosines[-1] - cosines[-2])
        constant = [Decimal(2).sqrt()] * N
    return [constant] + [[cosines[(2 * x + 1) * u] for x in range(N)] for u in (1, 2, 3)]


def _dot(a: list[Decimal], b: list[Any]) -> Decimal:
    return sum((x * y for x, y in zip(a, b, strict=True)), Decimal(0))


def dct_code(plane: Plane, corner: Pixel, N: int) -> int:
    """Return the code of the block whose top left pixel is `corner`."""
    top, left = corner
    block = [[plane.values[top + y, left + x] for x in range(N)] for y in range(N)]
    basis = _basis(N)
    with localcontext(prec=_gap_digits(N) + GUARD_DIGITS):
        along_rows = [[_dot(vector, row) for row in block] for vector in basis]
        F = [[_dot(basis[u], along_rows[v]) for v in range(4)] for u in range(4)]
        if plane.tie:
            size = 16 * sum(abs(value) for row in block for value in row)
            zero = Decimal(size * plane.tie.numerator) / plane.tie.denominator
        else:
            zero = Decimal(10) ** -_gap_digits(N)
        features = [sum(F[u][v] for u in us for v in vs) for us, vs in FEATURES]
        return sum((feature >= -zero) << bit for bit, feature in enumerate(features))


def block_dct_sign(
    image: ArrayLike,
    block_size: int = 8,
    step: int = 1,
    *,
    channel_axis: int | str | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> NDArray[np.uint8]:
    """Return the code of each whole block, as `skcldp.block_dct_sign` does.

    Examples
    --------
    >>> from skcldp import reference
    >>> reference.block_dct_sign([list(range(8))] * 8).tolist()
    [[54]]
    """
    scales, maps = plan_dct(block_size, step), []
    size, step = scales.widest.window[-1], scales.widest.step
    for channel in read_channels(scales, image, channel_axis, workers, mask):
        plane = read_plane(channel)
        whole = set(covered(plane, (0, 0), (size - 1, size - 1)))
        tops, lefts = (range(0, length - size + 1, step) for length in channel.shape)
        codes = [
            [dct_code(plane, (y, x), size) if (y, x) in whole else -1 for x in lefts] for y in tops
        ]
        result = np.ma.array(np.maximum(codes, 0), np.uint8, mask=np.less(codes, 0))
        maps.append(result if np.ma.isMaskedArray(channel) else result.data)
    return join_channels(maps, image, channel_axis)
