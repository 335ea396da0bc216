"""The local ternary pattern (LTP) of Tan and Triggs."""

import math
import numbers
from typing import Any, NamedTuple

import numpy as np

from .. import _kernels
from .._checks.scalars import check_choice, check_number, shown
from .base import Scales, per_scale, remembered
from .codes import METHODS
from .ring import Ring, check_ring
from .ring_maps import MODES, Maps, smallest_dtype
from .sampling import check_spacing

# What people divide whole levels by: the white of 16 bits, which 255 divides, those of 12 and 10
# bits, and the scale of reflectances.
_DIVISORS = (65535, 4095, 1023, 10_000)
# The relative error of a level in float32: one rounding of the divisor's reciprocal, by which
# img_as_float32 multiplies, and one of the product.
_ROUNDING = 2**-23


class Ternary(Ring):
    """A neighbour is above or below where M is set, so this is a ring with a given threshold."""

    def __init__(
        self, P: object, R: object, divisor: int, method: str, spacing: object, counting: bool
    ) -> None:
        P, R = check_ring(P, R, method, "SM", counting=counting)
        super().__init__(P, R, method, ("S", "M"), check_spacing(spacing), counting=counting)
        self.fields = {"upper": self.fields["S"], "lower": self.fields["M"], "D": 0, "C": 0}
        self.parts = [["upper"], ["lower"]] * counting
        self.divisor = divisor

    def build(self) -> "_kernels.pipeline.Kernel":
        return _kernels.pipeline.TernaryRing(self.divisor, _ROUNDING, **self.kernel_arguments())


class Threshold(NamedTuple):
    """A checked threshold."""

    pair: tuple[Any, None]  # as a request takes it
    divisor: int  # of the levels of which it is a whole number, or 0 if there are none


def check_threshold(threshold: Any) -> Threshold:
    """Check `threshold`, and find the levels that it tells a float32 image has."""
    size = check_number("threshold", threshold, 0, math.inf)
    if size == 0:
        raise ValueError(f"threshold must be positive, got {shown(threshold)}; 0 would give LBP")
    exact = threshold if isinstance(threshold, numbers.Rational) else size  # keeps its digits
    for divisor in _DIVISORS if size < 1 else ():
        if abs((levels := round(size * divisor)) - size * divisor) <= _ROUNDING * levels:
            is_float32 = getattr(threshold, "dtype", None) == np.float32
            return Threshold((levels / divisor if is_float32 else exact, None), divisor)
    return Threshold((exact, None), 0)


@remembered
def plan_ternary_maps(
    P: object, R: object, divisor: int, method: object, mode: object, spacing: object
) -> Maps:
    """Plan `local_ternary_pattern`."""
    ring = Ternary(P, R, divisor, check_choice("method", method, METHODS), spacing, counting=False)
    fields = dict.fromkeys(("upper", "lower"), smallest_dtype(ring.P, ring.method))
    return Maps(Scales([ring]), fields, check_choice("mode", mode, MODES))


@remembered
def plan_ternary(P: object, R: object, divisor: int, method: object, spacing: object) -> Scales:
    """Plan `ternary_histogram`."""
    method = check_choice("method", method, METHODS)
    rings = [
        Ternary(p, r, divisor, method, spacing, counting=True) for p, r in per_scale(P=P, R=R)[0]
    ]
    return Scales(rings, f"use method='uniform', or a smaller P than {shown(P)}", listed=True)
