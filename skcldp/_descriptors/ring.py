"""LBP, CLBP and CLDP: the patterns S, M, D and C of a ring of neighbours."""

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any

import numpy as np

from .. import _kernels
from .._checks.scalars import check_choice, check_number, shown
from .base import Descriptor, Scales, per_scale, remembered
from .codes import METHODS, check_points, greatest_code, n_codes, ror_bins, ror_codes
from .sampling import check_radius, check_spacing, ring_margins, ring_offsets
from .schemes import parse_scheme
from .smoothing import MAX_SIGMA, Smoothing

# A tile's margin grows with the cube of these. At both, a thread needs about half a gigabyte.
_MAX_VOLUME_RADIUS, _MAX_VOLUME_SIGMA = 50, 10


class Ring(Descriptor):
    """A ring's patterns, as maps or, if `counting`, in the joint histograms of `scheme`."""

    def __init__(
        self,
        P: int,
        R: float,
        method: str,
        scheme: Sequence[str],
        spacing: tuple[float, ...],
        sigma: float = 0,
        *,
        counting: bool = False,
        as_skimage: bool = False,
        takes_nan: bool = False,
    ) -> None:
        if method == "sphere" and len(spacing) < 3:
            raise ValueError("method='sphere' is for volumes; pass spacing= with three lengths")
        if len(spacing) == 3 and (R > _MAX_VOLUME_RADIUS or sigma > _MAX_VOLUME_SIGMA):
            raise ValueError(
                f"in a volume, R must be at most {_MAX_VOLUME_RADIUS} and sigma at most "
                f"{_MAX_VOLUME_SIGMA}, got R={R:g} and sigma={sigma:g}; shrink the volume instead"
            )
        self.P, self.R, self.method, self.spacing, self.sigma = P, R, method, spacing, sigma
        self.ndim = len(spacing)
        self.n_orientations = 3 if self.ndim == 3 and method != "sphere" else 1
        self.counting, self.as_skimage, self.takes_nan = counting, as_skimage, takes_nan
        self.patterns = "".join(scheme)
        codes = 0 if method == "var" else n_codes(P, method)
        self.fields = {"S": codes, "M": codes, "D": codes, "C": 2}
        self.parts = scheme if counting else ()
        self.window = tuple(2 * margin + 1 for margin in ring_margins(R, spacing))
        self.prefilter = Smoothing((0, *(sigma / length for length in spacing))[-3:])
        uses_magnitudes = "M" in self.patterns  # which takes one more sweep, for their mean
        self.samples = (P if self.ndim == 2 else 3 * P) * (
            1 + uses_magnitudes + ("D" in self.patterns)
        )
        self.thresholds = ["difference"] * uses_magnitudes + ["level"] * ("C" in self.patterns)
        self.scale, self.setting = f"R{R:g}", f"R={R:g}"

    def kernel_arguments(self) -> dict[str, Any]:
        greatest = 2**63 if self.method == "var" else greatest_code(self.P, self.method)
        # The bins of a joint histogram are computed in the codes' type.
        greatest = max([greatest, *(size - 1 for size in self.part_sizes)])
        offsets = partial(
            ring_offsets, self.P, spacing=self.spacing, sphere=self.method == "sphere"
        )
        outer, inner = offsets(self.R, as_skimage=self.as_skimage), offsets(max(self.R - 1, 0))
        order = -1 if self.is_reversed else 1
        return {
            "outer": outer[:, ::order].copy(),
            "inner": inner[:, ::order].copy(),
            "P": len(outer) // self.n_orientations,
            "margins": [side // 2 for side in self.window],
            "method": "count" if self.method == "sphere" else self.method,
            "patterns": self.patterns,
            "code_size": max(2, np.min_scalar_type(greatest).itemsize),
            "bins": ror_bins(self.P) if self.counting and self.method == "ror" else None,
            "prefilter": self.prefilter.build(),
            "skimage_rounding": self.as_skimage,
            "takes_nan": self.takes_nan,
        }

    def build(self) -> "_kernels.pipeline.Kernel":
        kind = _kernels.pipeline.VarianceRing if self.method == "var" else _kernels.pipeline.Ring
        return kind(**self.kernel_arguments())

    def code_names(self, field: str) -> list[str]:
        if self.method == "ror" and field != "C":
            return [f"{field}{code}" for code in ror_codes(self.P).tolist()]
        return super().code_names(field)


def check_ring(
    P: object, R: object, method: str, patterns: str, *, counting: bool = False
) -> tuple[int, float]:
    """Return `P` and `R`, which must suit the method and the patterns."""
    return check_points(P, method, counting=counting), check_radius(R, "D" in patterns)


# Scales given as lists or arrays bypass `remembered`, and would build their kernels at each call.
_shared_ring = lru_cache(maxsize=256)(Ring)


@remembered
def plan_patterns(
    P: object, R: object, scheme: object, method: object, sigma: object, spacing: object = None
) -> Scales:
    """Plan `pattern_histogram`."""
    parts, method = parse_scheme(scheme, check_choice("method", method, METHODS))
    scales, listed = per_scale(P=P, R=R, sigma=sigma)
    rings = [
        _shared_ring(
            *check_ring(points, radius, method, "".join(parts), counting=True),
            method,
            parts,
            check_spacing(spacing),
            check_number("sigma", smoothing, 0, MAX_SIGMA),
            counting=True,
        )
        for points, radius, smoothing in scales
    ]
    remedy = (
        f"scheme={scheme!r} with P={shown(P)} and method={method!r} is too large: join fewer "
        "patterns, or use method='uniform' or a smaller P"
    )
    return Scales(rings, remedy, listed=listed)


def plan_multiscale() -> Scales:
    """Plan `multiscale_cldp`."""
    return plan_patterns(8, (2, 3, 5, 8), "S/M/D_S/M/C", "uniform", (0.5, 0.75, 1.25, 2))
