from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

BOX: np.dtype[np.void]
GIVEN: np.dtype[np.void]
MEDIAN_STEP: np.dtype[np.void]
PART: np.dtype[np.void]
STATISTICS: np.dtype[np.void]
TILE_SIDE: int

class Pass(IntEnum):
    SURVEY = 1
    MEASURE = 2
    EMIT = 4

class Prefilter: ...
class Kernel: ...
class Sink: ...

@final
class Job:
    def __init__(
        self, kernel: Kernel, request: Any, channel: int, given: NDArray[np.void] | None
    ) -> None: ...
    @property
    def passes(self) -> int: ...
    def run(
        self,
        sink: Sink | None,
        passes: int = ...,
        boxes: NDArray[np.void] | None = None,
        statistics: NDArray[np.void] | None = None,
    ) -> None: ...

def passes_needed(
    kernel: Kernel, dtype: np.dtype[Any], masked: bool, given: NDArray[np.void] | None
) -> int: ...
def measured_thresholds(
    kernel: Kernel, dtype: np.dtype[Any], seen: NDArray[np.void]
) -> tuple[float, float | None, int, float]: ...

@final
class LabelFinder:
    def __init__(self, image: NDArray[Any], width: int, gap: int, is_mask: bool) -> None: ...
    @property
    def holds_boxes(self) -> bool: ...
    def scan(
        self, within: NDArray[np.void], cell_shape: Sequence[int], most_boxes: int
    ) -> None: ...
    def restart_with_wide(self) -> bool: ...
    def values(self) -> NDArray[np.int64]: ...
    def boxes_of(
        self, values: NDArray[np.int64], within: NDArray[np.void], margins: Sequence[int]
    ) -> NDArray[np.void]: ...

@final
class MapSink(Sink):
    def __init__(
        self,
        fields: Iterable[str],
        wanted: Iterable[str],
        maps: Sequence[NDArray[Any]],
        counted: NDArray[np.bool_] | None,
        channel: int,
        mode: str,
    ) -> None: ...

@final
class Layout:
    def __init__(self, parts: NDArray[np.void]) -> None: ...

@final
class CountSink(Sink):
    def __init__(
        self, layout: Layout, counts: NDArray[np.int64], first_bin: int, cells: Any
    ) -> None: ...

def accumulate_cells(marks: NDArray[np.int64], start: int, stop: int) -> None: ...
def normalize_parts(
    counts: NDArray[np.int64], edges: NDArray[np.int64], weights: NDArray[np.float64]
) -> None: ...

@final
class Smoothing(Prefilter):
    def __init__(self, weights: Sequence[NDArray[np.float64]], exact: bool) -> None: ...

@final
class Medians(Prefilter):
    def __init__(self, widths: Sequence[int], programs: Sequence[NDArray[np.void]]) -> None: ...

class Ring(Kernel):
    def __init__(
        self,
        *,
        outer: NDArray[np.int64],
        inner: NDArray[np.int64],
        P: int,
        margins: Sequence[int],
        method: str,
        patterns: str,
        code_size: int,
        bins: NDArray[np.uint32] | None = None,
        prefilter: Prefilter | None = None,
        skimage_rounding: bool = False,
        takes_nan: bool = False,
    ) -> None: ...

@final
class VarianceRing(Ring):
    def __init__(self, **arguments: Any) -> None: ...

@final
class TernaryRing(Ring):
    def __init__(self, divisor: float, rounding: float, **arguments: Any) -> None: ...

@final
class ExtendedRing(Kernel):
    def __init__(
        self,
        *,
        outer: NDArray[np.int64],
        inner: NDArray[np.int64],
        outer_plane: int,
        inner_plane: int,
        margin: int,
        prefilter: Prefilter | None,
    ) -> None: ...

@final
class BlockSigns(Kernel):
    def __init__(self, width: int, step: int, steps_from_corner: bool) -> None: ...

@final
class ColorBins(Kernel):
    def __init__(self, bins: Sequence[int]) -> None: ...

class LevelRings(Kernel):
    def __init__(
        self,
        *,
        median: Sequence[int],
        smoothings: Sequence[Sequence[int]],
        rings: Sequence[Sequence[Sequence[int]]],
        reach: Sequence[int],
        edges: Sequence[int],
        paired: bool,
    ) -> None: ...

@final
class LevelSpheres(LevelRings): ...

@final
class LocalRings(LevelRings):
    def __init__(self, **arguments: Any) -> None: ...

def level_units(dtype: np.dtype[Any], seen: NDArray[np.void]) -> tuple[float, float]: ...

@final
class WindowMeans:
    def __init__(
        self,
        maps: Sequence[NDArray[np.uint16]],
        n_codes: Sequence[int],
        missing: NDArray[np.uint8],
        size: int,
        gains: Sequence[float],
        offsets: Sequence[float],
    ) -> None: ...
    def fill(self, features: NDArray[np.float32], top: int, left: int) -> None: ...
