"""The recipes of the recommended features. The manual defines and explains them."""

import itertools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import _kernels
from .._checks.axes import shortest_axis
from .._checks.scalars import check_integer
from .base import Descriptor, Prefilter, Scales, Triple, joined, numbered, remembered
from .sampling import check_spacing


class Scale(NamedTuple):
    radius: int
    smoothing: int  # the step of the 1-2-1 filter that makes it from the scale before; 0 for none


# At these radii a diagonal neighbour is within 6% of the circle though it falls on a pixel, except
# at the first. Each scale is smoothed about in proportion to its radius.
IMAGE_SCALES = (Scale(1, 1), Scale(3, 1), Scale(6, 2), Scale(10, 2))
# A small object has no pixels to spare for smoothing, and a wider ring would measure its shape.
OBJECT_SCALES = (Scale(1, 0), Scale(2, 0), Scale(3, 0))
# A volume's margins cost with the cube of their width, and its scans are seldom many voxels across
# a detail. Unsmoothed voxels show how the grid lies, so even small objects are smoothed.
VOLUME_SCALES = (Scale(1, 1), Scale(3, 1), Scale(4, 1))
VOLUME_OBJECT_SCALES = (Scale(1, 1), Scale(2, 0), Scale(3, 1))
# A window has few pixels, so it needs the finest detail, in which neighbours are least alike.
MAP_SCALES = (Scale(1, 0), Scale(2, 0), Scale(3, 1), Scale(6, 2))
# The kernel sums a column of the wider window in 31 bits, which hold 32,768 levels.
MAX_WINDOW = 10_000

# Between the bins of a normalised difference. They are finest near grey, where most colours lie.
TINT_EDGES = tuple(sign * (k / 8) ** 2 for sign in (-1, 1) for k in (1, 3, 5, 7))
# Any heavier, and a change of light or stain would outweigh the patterns.
TINT_WEIGHT = 0.25

_RING_CODES = {"S": 10, "M": 10, "C": 2, "K": 18}  # K is S in six classes, with M in three
_SPHERE_CODES = {"S": 19, "M": 19, "C": 2, "A": 10}  # A counts the opposite pairs that agree in S
_TOP_LEVEL = 65535
# Common spacings, such as 1 by 2, put lengths exactly on half a pixel. With this much added, those
# round the same way when a file's header says 0.999 by 2.
_LEEWAY = 1.01
# An array with so many channels and rows, but only a few columns, has its channels elsewhere.
_MANY = 32


def _steps(length: float, spacing: Sequence[float], least: int = 0) -> Triple:
    """Return the whole pixels nearest to a length, along the slices, rows and columns."""
    return (0, *(max(least, math.floor(length / each * _LEEWAY + 0.5)) for each in spacing))[-3:]


def _ring(radius: int, spacing: Sequence[float]) -> list[Triple]:
    """Return the offsets of eight neighbours, from the east and counter-clockwise."""
    _, up, right = _steps(radius, spacing, 1)
    _, rise, run = _steps(radius / math.sqrt(2), spacing, 1)
    half = [(0, right), (-rise, run), (-up, 0), (-rise, -run)]
    return [(0, sign * row, sign * col) for sign in (1, -1) for row, col in half]


def _sphere(radius: int, spacing: Sequence[float]) -> list[Triple]:
    """Return the offsets of the rings in three planes: nine neighbours, then their opposites."""
    steps = {1: _steps(radius, spacing, 1), 2: _steps(radius / math.sqrt(2), spacing, 1)}
    half = [
        np.multiply(direction, steps[n_axes])
        for direction in itertools.product((-1, 0, 1), repeat=3)
        if direction > (0, 0, 0) and (n_axes := sum(map(abs, direction))) in steps
    ]
    return [tuple((sign * offset).tolist()) for sign in (1, -1) for offset in half]


class _Filling(Prefilter):
    """Declares the margin. The kernel fills and filters for itself."""

    def __init__(self, margin: Triple) -> None:
        # A pixel within the margin may be filled from one that is as far again.
        self.margin, self.reach = margin, tuple(2 * each for each in margin)

    def reversed(self) -> "_Filling":
        return _Filling(self.margin[::-1])


class LevelRings(Descriptor):
    """S, M and C at several scales, at every pixel. A field's name ends in its radius."""

    thresholds = ()  # none that a caller can give
    edges: Sequence[int] = ()

    def __init__(
        self,
        scales: Sequence[Scale],
        parts: Sequence[str],
        spacing: Sequence[float],
        *,
        median: bool,
    ) -> None:
        self.ndim = len(spacing)
        neighbours, codes = (_ring, _RING_CODES) if self.ndim == 2 else (_sphere, _SPHERE_CODES)
        self.median = _steps(median, spacing)
        self.smoothings = [_steps(scale.smoothing, spacing) for scale in scales]
        self.rings = [neighbours(scale.radius, spacing) for scale in scales]
        filtered = self.median + np.cumsum(self.smoothings, axis=0)
        self.margin = tuple((filtered + np.max(self.rings, axis=1)).max(axis=0).tolist())
        self.prefilter = _Filling(self.margin)
        self.fields = {f"{f}{scale.radius}": n for scale in scales for f, n in codes.items()}
        self.parts = [part.split("/") for part in parts]
        self.samples = sum(map(len, self.rings))

    def kernel_arguments(self) -> dict[str, Any]:
        order = -1 if self.is_reversed else 1
        return {
            "median": self.median[::order],
            "smoothings": [steps[::order] for steps in self.smoothings],
            "rings": [[offset[::order] for offset in ring] for ring in self.rings],
            "reach": self.margin[::order],
            "edges": self.edges,
            "paired": self.reads_next_channel,
        }

    def build(self) -> "_kernels.pipeline.Kernel":
        kind = _kernels.pipeline.LevelRings if self.ndim == 2 else _kernels.pipeline.LevelSpheres
        return kind(**self.kernel_arguments())

    def channels_read(self, shape: tuple[int, ...], n_channels: int) -> int:
        # Any region is large enough for these features, so no check of size would notice.
        if min(n_channels, sorted(shape)[1]) >= _MANY and min(shape[0], shape[-1]) <= 4:
            raise ValueError(
                f"image of shape {shape} would have {n_channels} channels and be only {min(shape)} "
                f"pixels across; pass channel_axis={shortest_axis(shape)}. If it is such a strip, "
                "transpose it so that its short axis is in the middle"
            )
        return n_channels

    def code_names(self, field: str) -> list[str]:
        if field[0] == "K":
            return joined([numbered("s", 6), numbered("m", 3)])
        return numbered(field[0], self.fields[field])

    def part_names(self, part: Sequence[str]) -> list[str]:
        axes, radius = [], ""
        for field in part:
            if field[1:] != radius:
                radius = field[1:]
                axes.append([f"R{radius}"])
            axes.append(self.code_names(field))
        return joined(axes)


class Tint(LevelRings):
    """The finest patterns and the values of the normalised difference from the next channel."""

    scale, reads_next_channel = "tint", True
    edges = tuple(sorted(math.ceil((edge + 1) * _TOP_LEVEL / 2) for edge in TINT_EDGES))

    def __init__(self, spacing: Sequence[float]) -> None:
        super().__init__(IMAGE_SCALES[:1], ["S1/M1/C1", "T"], spacing, median=True)
        self.fields["T"] = len(self.edges) + 1

    @property
    def part_weights(self) -> list[float]:
        return [1, TINT_WEIGHT]


class LocalRings(LevelRings):
    """What `texture_map` averages. It needs no threshold, so it means the same in every image."""

    def __init__(self) -> None:
        super().__init__(MAP_SCALES, [], (1, 1), median=False)
        codes = {"S": 10, "contrast": 0, "level": 0, "s": 6}  # 0 for what is measured in levels
        self.fields = {f"{f}{R}": n for R, _ in MAP_SCALES for f, n in codes.items()}
        wanted = ["level1", *(f"{f}{R}" for R, _ in MAP_SCALES for f in ("contrast", "s"))]
        self.averaged = {field: self.fields[field] for field in wanted}
        self.n_features = sum(max(n, 1) for n in self.averaged.values())

    def build(self) -> "_kernels.pipeline.Kernel":
        return _kernels.pipeline.LocalRings(**self.kernel_arguments())

    def conversions(self, lowest: float, step: float) -> tuple[list[float], list[float]]:
        """Return the gain and the offset that bring each feature to the image's units."""
        gains = [gain for n in self.averaged.values() for gain in [1.0] * n or [step]]
        return gains, [lowest] + [0.0] * (len(gains) - 1)  # only the mean has an origin


LOCAL_RINGS = LocalRings()
MAP_PLAN = Scales([LOCAL_RINGS])


def check_window(size: object) -> tuple[int, int]:
    """Return the sides of the two windows of `texture_map`."""
    side = check_integer("size", size, 1, MAX_WINDOW)
    return side, 2 * side + 1


@remembered
def plan_texture(spacing: Any, has_color: bool) -> Scales:
    """Plan `texture_features`, for one channel or for several."""
    spacing = check_spacing(spacing)
    scales = IMAGE_SCALES if len(spacing) == 2 else VOLUME_SCALES
    radii = [scale.radius for scale in scales]
    parts = [f"S{R}/M{R}/C{R}" for R in radii]
    if len(spacing) == 2:
        # What a pixel is at one scale, given what it is two scales up, outlasts noise and blur.
        parts += [f"K{fine}/K{wide}/C{wide}" for fine, wide in zip(radii, radii[2:], strict=False)]
    else:
        # A count of ones has lost their arrangement, which is what tells rods from plates.
        parts += [f"A{R}/C{R}" for R in radii]
    own = LevelRings(scales, parts, spacing, median=True)
    return Scales([own, Tint(spacing)] if has_color else [own])


@remembered
def plan_objects(spacing: Any) -> Scales:
    """Plan `texture_table`."""
    spacing = check_spacing(spacing)
    scales, letters = (OBJECT_SCALES, "SM") if len(spacing) == 2 else (VOLUME_OBJECT_SCALES, "SMA")
    parts = [f"{letter}{R}/C{R}" for R, _ in scales for letter in letters]
    return Scales([LevelRings(scales, parts, spacing, median=False)])
