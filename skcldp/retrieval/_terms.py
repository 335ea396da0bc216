"""The parts of a recipe: each is one kind of histogram, its blocks, its metric and its weight.

No field has a default, and each is passed on, so a stored recipe means the same in any release.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .. import Grid, Windows, color_histogram, dct_sign_histogram, pattern_histogram
from .._checks.scalars import check_choice, check_integer, check_number, shown
from .._distances import METRICS
from ._contrast import CONTRAST_BYTES, contrast_sums, describe_contrast, to_logs

Pixels = NDArray[np.uint8]


@dataclass(frozen=True, kw_only=True)
class Term(ABC):
    """Fields are put in one form here, so that equal recipes compare equal once stored.

    Their ranges are checked by the histogram functions, which `Recipe` tries at once.
    """

    kind: ClassVar[str]

    blocks: Grid | Windows
    metric: str
    weight: float

    def __post_init__(self) -> None:
        if not isinstance(self.blocks, Grid | Windows):
            raise TypeError(
                "blocks must be a Grid or Windows, and Grid(1, 1) for the whole image, "
                f"got {shown(self.blocks)}"
            )
        self._convert("metric", check_choice, METRICS)
        self._convert("weight", check_number, 0, 1e100)

    def _convert(self, field: str, check: Callable[..., object], *limits: object) -> None:
        object.__setattr__(self, field, check(field, getattr(self, field), *limits))

    def describe(self, image: Pixels, gray: Pixels) -> NDArray[np.float32]:
        """Return one normalised histogram for each block."""
        regions = _fit_blocks(self.blocks, gray.shape)
        histograms = self._histograms(image, gray, regions=regions, normalize=True, workers=1)
        blocks = histograms.reshape(-1, histograms.shape[-1]).astype(np.float32)
        # In an index, a part that counted nothing is stored and compared as zeros.
        blocks[np.isnan(blocks)] = 0
        return blocks

    def count_blocks(self, shape: tuple[int, ...]) -> int:
        return math.prod(_fit_blocks(self.blocks, shape).shape(shape))

    def count_bins(self, shape: tuple[int, int]) -> int:
        blank = np.zeros(shape, np.uint8)
        return len(self._histograms(blank, blank, workers=1))

    @abstractmethod
    def _histograms(self, image: Pixels, gray: Pixels, **options: Any) -> NDArray[Any]: ...


def _fit_blocks(blocks: Grid | Windows, shape: tuple[int, ...]) -> Grid | Windows:
    """Transpose the layout for a portrait image, and cut windows down to a narrow one."""
    order = -1 if shape[0] > shape[1] else 1
    if isinstance(blocks, Grid):
        return Grid(*(blocks.rows, blocks.cols)[::order])
    rows, cols = blocks.size[::order]
    down, across = blocks.step[::order]
    return Windows((min(rows, shape[0]), min(cols, shape[1])), (down, across))


def _each(check: Callable[..., object]) -> Callable[..., tuple[object, ...]]:
    return lambda name, values, *limits: tuple(check(name, v, *limits) for v in np.ravel(values))


def _check_text(name: str, value: object, case: Callable[[str], str]) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{name} must be a str, got {shown(value)}")
    return case(value)


@dataclass(frozen=True, kw_only=True)
class PatternTerm(Term):
    """Local patterns of the grey image, as a part of a `Recipe`.

    Parameters
    ----------
    blocks : Grid or Windows
        The layout on a landscape image. It is transposed for a portrait one.
    metric : {"chi2", "relative_l1"}
        The distance between two blocks.
    weight : float
        The weight of this term's block distance in the recipe's mean.
    P, R, sigma, scheme, method
        As in `skcldp.pattern_histogram`.

    Examples
    --------
    >>> from skcldp import Grid
    >>> from skcldp.retrieval import PatternTerm, Recipe
    >>> lbp = PatternTerm(P=8, R=(1, 2), sigma=0, scheme="S", method="uniform",
    ...                   blocks=Grid(2, 2), metric="chi2", weight=1)
    >>> Recipe([lbp], side=256).bins
    (20,)
    """

    kind = "pattern"

    P: int | Sequence[int]
    R: float | Sequence[float]
    sigma: float | Sequence[float]
    scheme: str
    method: str

    def __post_init__(self) -> None:
        super().__post_init__()
        self._convert("P", _each(check_integer), 1)
        self._convert("R", _each(check_number), 0, math.inf)
        self._convert("sigma", _each(check_number), 0, math.inf)
        self._convert("scheme", _check_text, str.upper)
        self._convert("method", _check_text, str.lower)

    def _histograms(self, image: Pixels, gray: Pixels, **options: Any) -> NDArray[Any]:
        return pattern_histogram(
            gray, self.P, self.R, self.scheme, method=self.method, sigma=self.sigma, **options
        )


@dataclass(frozen=True, kw_only=True)
class DCTTerm(Term):
    """DCT signs of the grey image, as a part of a `Recipe`.

    Parameters
    ----------
    blocks, metric, weight
        As in `PatternTerm`.
    block_size, step : int
        As in `skcldp.dct_sign_histogram`.

    Examples
    --------
    >>> from skcldp import Windows
    >>> from skcldp.retrieval import DCTTerm, Recipe
    >>> dct = DCTTerm(block_size=8, step=1, blocks=Windows(64, 64), metric="chi2", weight=1)
    >>> Recipe([dct], side=256).bins
    (64,)
    """

    kind = "dct"

    block_size: int
    step: int

    def __post_init__(self) -> None:
        super().__post_init__()
        self._convert("block_size", check_integer, 1)
        self._convert("step", check_integer, 1)

    def _histograms(self, image: Pixels, gray: Pixels, **options: Any) -> NDArray[Any]:
        return dct_sign_histogram(gray, self.block_size, self.step, **options)


@dataclass(frozen=True, kw_only=True)
class ColorTerm(Term):
    """Hue, saturation and value, as a part of a `Recipe`.

    Parameters
    ----------
    blocks, metric, weight
        As in `PatternTerm`.
    bins : tuple of three ints
        As in `skcldp.color_histogram`.

    Examples
    --------
    >>> from skcldp import Grid
    >>> from skcldp.retrieval import ColorTerm, Recipe
    >>> color = ColorTerm(bins=(8, 3, 3), blocks=Grid(1, 1), metric="chi2", weight=1)
    >>> Recipe([color], side=256).bins
    (72,)
    """

    kind = "color"

    bins: tuple[int, int, int]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._convert("bins", _each(check_integer), 1)

    def _histograms(self, image: Pixels, gray: Pixels, **options: Any) -> NDArray[Any]:
        return color_histogram(image, self.bins, channel_axis=-1, **options)


@dataclass(frozen=True, kw_only=True)
class ContrastTerm(Term):
    """How brightness and colour vary, as a part of a `Recipe`.

    A block gives 13 numbers from 0 to 1, which are compared as a histogram is: its mean level and
    colour, their spreads, how colour follows brightness, and the strength of detail at three sizes.

    Parameters
    ----------
    blocks : Grid
        The layout on a landscape image. It is transposed for a portrait one.
    metric, weight
        As in `PatternTerm`.

    Examples
    --------
    >>> from skcldp import Grid
    >>> from skcldp.retrieval import ContrastTerm, Recipe
    >>> Recipe([ContrastTerm(blocks=Grid(2, 2), metric="relative_l1", weight=1)], side=256).bins
    (13,)
    """

    kind = "contrast"

    def __post_init__(self) -> None:
        if not isinstance(self.blocks, Grid) or self.blocks.depth is not None:
            raise TypeError(f"blocks must be a Grid of rows and columns, got {shown(self.blocks)}")
        super().__post_init__()

    def count_bins(self, shape: tuple[int, int]) -> int:
        return CONTRAST_BYTES

    def _histograms(self, image: Pixels, gray: Pixels, **options: Any) -> NDArray[Any]:
        logs = to_logs(Image.fromarray(image).convert("RGB"))
        sums = contrast_sums(logs, np.asarray(logs.convert("L")), options["regions"])
        # Squared, since a recipe of 8 bits stores square roots.
        return np.square(describe_contrast(sums.reshape(-1, sums.shape[2])) / 255)
