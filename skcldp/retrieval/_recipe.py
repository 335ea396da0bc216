"""Recipes: how an image becomes features, and how features become a distance."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import Grid, Windows
from .._checks.scalars import check_integer, shown
from ..io._picture import Picture, load_picture
from ..io._pixels import resize, scaled_shape, to_gray
from ._terms import ColorTerm, ContrastTerm, DCTTerm, PatternTerm, Term

Features = tuple[NDArray[np.float32], ...]

MAX_TERMS = 64
MAX_VALUES = 2**20

# A longer panorama is stretched to this, or its blocks would have no interior.
_MAX_ASPECT = 4

_TERMS: dict[str, Any] = {
    term.kind: term for term in (ColorTerm, ContrastTerm, DCTTerm, PatternTerm)
}
_LAYOUTS: dict[str, Any] = {"grid": Grid, "windows": Windows}


@dataclass(frozen=True)
class Recipe:
    """How images are described and compared.

    The distance from a query to an image is the weighted mean of the terms' block distances,
    as `skcldp.histogram_distances` computes them. It depends on those two images alone.

    Parameters
    ----------
    terms : sequence of PatternTerm, DCTTerm, ColorTerm and ContrastTerm
        Up to 64, with up to 2**20 values for an image in all. Those of weight 0 are dropped.
    side : int
        Every image is first reduced or enlarged until its longer side has this many pixels,
        from 32 to 4096. Its shorter side is stretched, if need be, to a quarter of that.
    bits : {32, 8}, optional
        The size of each stored value. With 8, its square root is rounded to a multiple of 1/255,
        which keeps rare bins apart and makes an index smaller and quicker.

    Attributes
    ----------
    bins : tuple of int
        The length of each term's histograms.

    See Also
    --------
    default_recipe, paper_recipe

    Examples
    --------
    >>> from skcldp.retrieval import Recipe, paper_recipe
    >>> from skimage import data
    >>> smaller = Recipe(paper_recipe().terms, side=256)
    >>> [histograms.shape for histograms in smaller.describe(data.coffee())]
    [(12, 64), (12, 177)]
    """

    terms: Sequence[Term]
    side: int
    bits: int = field(default=32, kw_only=True)
    bins: tuple[int, ...] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        given = self.terms
        if not isinstance(given, Sequence) or any(type(t) not in _TERMS.values() for t in given):
            raise TypeError(
                "terms must be a list of PatternTerm, DCTTerm, ColorTerm and ContrastTerm, "
                f"got {shown(given)}"
            )
        terms = tuple(term for term in given if term.weight)
        if not 1 <= len(terms) <= MAX_TERMS:
            raise ValueError(f"terms must have 1 to {MAX_TERMS} positive weights, got {len(terms)}")
        object.__setattr__(self, "terms", terms)
        object.__setattr__(self, "side", check_integer("side", self.side, 32, 4096))
        object.__setattr__(self, "bits", check_integer("bits", self.bits, 8, 32))
        if self.bits not in (8, 32):
            raise ValueError(f"bits must be 8 or 32, got {self.bits}")
        # What works on the narrowest image works on all, so no file is blamed for the recipe.
        shapes = (self.side // _MAX_ASPECT, self.side), (self.side, self.side)
        bins = tuple(term.count_bins(shapes[0]) for term in terms)
        values = sum(n * max(map(t.count_blocks, shapes)) for n, t in zip(bins, terms, strict=True))
        if values > MAX_VALUES:
            raise ValueError(f"terms must give at most {MAX_VALUES:,} values, got {values:,}")
        object.__setattr__(self, "bins", bins)

    def describe(self, image: Picture) -> Features:
        """Compute the features of one image.

        Parameters
        ----------
        image : path or array
            Grey, colour or of several bands, with its channels last.

        Returns
        -------
        features : tuple of ndarray of float32
            For each term, an array of shape (blocks, bins).
        """
        pixels = load_picture(image, self.side)
        rows, cols = scaled_shape(pixels.shape, self.side)
        least = self.side // _MAX_ASPECT
        pixels = resize(pixels, (max(rows, least), max(cols, least)))
        gray = to_gray(pixels)
        features = (term.describe(pixels, gray) for term in self.terms)
        return tuple(from_bytes(to_bytes(each)) if self.bits == 8 else each for each in features)

    def to_json(self) -> str:
        """Return the recipe as text, with every parameter spelled out."""
        bits = {"bits": self.bits} if self.bits != 32 else {}
        return json.dumps({"side": self.side, "terms": self.terms} | bits, default=_to_fields)

    @classmethod
    def from_json(cls, text: str) -> Self:
        """Return the recipe that `to_json` wrote.

        Parameters
        ----------
        text : str
            The JSON.
        """
        try:
            return cls(**json.loads(text, object_hook=_from_fields))
        except (KeyError, TypeError, ValueError, RecursionError) as error:
            raise ValueError(f"not a recipe that this release knows: {error}") from None


def to_bytes(values: NDArray[np.float32]) -> NDArray[np.uint8]:
    return np.rint(255 * np.sqrt(values)).astype(np.uint8)


def from_bytes(roots: NDArray[np.uint8]) -> NDArray[np.float32]:
    return np.square(roots / np.float32(255), dtype=np.float32)


def _to_fields(value: Any) -> dict[str, object]:
    kind = value.kind if isinstance(value, Term) else type(value).__name__.lower()
    return {"kind": kind} | {
        f.name: getattr(value, f.name) for f in fields(value) if f.name != "depth"
    }


def _from_fields(values: dict[str, Any]) -> object:
    return (_TERMS | _LAYOUTS)[values.pop("kind")](**values) if "kind" in values else values


def paper_recipe(
    blocks: Grid | Windows | None = None,
    radii: float | Sequence[float] = (1, 2.4, 5.4),
    *,
    dct_weight: float = 1,
    lbp_weight: float = 1,
) -> Recipe:
    """Return the method of Kobayashi and Chen: DCT signs and LBP in blocks, without colour.

    Parameters
    ----------
    blocks : Grid or Windows, optional
        The layout on a landscape image 384 pixels wide. By default ``Grid(3, 4)``.
    radii : float or sequence of float, optional
        Those of the ``nri_uniform`` LBP with 8 neighbours.
    dct_weight, lbp_weight : float, optional
        The weights of the two block distances. The paper does not give its own.

    Returns
    -------
    recipe : Recipe

    References
    ----------
    .. [1] K. Kobayashi, Q. Chen, "Image Retrieval Using Features in Spatial and Frequency
           Domains Based on Block-Division".

    Examples
    --------
    >>> from skcldp import Windows
    >>> from skcldp.retrieval import paper_recipe
    >>> paper_recipe(Windows(128, 128), radii=1, lbp_weight=2).bins
    (64, 59)
    """
    common: Any = {"blocks": Grid(3, 4) if blocks is None else blocks, "metric": "relative_l1"}
    dct = DCTTerm(block_size=8, step=1, weight=dct_weight, **common)
    lbp = PatternTerm(
        P=8, R=radii, sigma=0, scheme="S", method="nri_uniform", weight=lbp_weight, **common
    )
    return Recipe([dct, lbp], side=384)


def default_recipe() -> Recipe:
    """Return the recommended recipe: colour, LBP, DCT signs, CLDP and contrast, in 8 bits.

    An index records the recipe that it was built with, so it is not affected if this changes.
    It works on images 256 pixels long, and has these terms:

    ============================================ =========== =============== ======
    Histogram                                    Blocks      Metric          Weight
    ============================================ =========== =============== ======
    HSV, 16 × 4 × 4 bins                         whole image ``chi2``        60
    HSV, 8 × 4 × 4 bins                          2 × 2       ``relative_l1`` 0.6
    DCT signs                                    whole image ``relative_l1`` 2.5
    LBP, ``nri_uniform``, R = 1, 2.4 and 5.4     2 × 2       ``relative_l1`` 1
    CLDP ``S_D_M/C``, ``uniform``, R = 2         2 × 2       ``relative_l1`` 2
    CLBP ``M``, ``nri_uniform``, R = 8, σ = 2    2 × 2       ``relative_l1`` 1
    Contrast of brightness and colour            2 × 2       ``relative_l1`` 6
    ============================================ =========== =============== ======

    Returns
    -------
    recipe : Recipe

    Examples
    --------
    >>> from skcldp.retrieval import default_recipe
    >>> [term.kind for term in default_recipe().terms]
    ['color', 'color', 'dct', 'pattern', 'pattern', 'pattern', 'contrast']
    """
    contrast = ContrastTerm(blocks=Grid(2, 2), metric="relative_l1", weight=6)
    return Recipe([*first_default_recipe().terms, contrast], side=256, bits=8)


def first_default_recipe() -> Recipe:
    """Return the default of format 1, which an index that was made then still has."""
    whole = Grid(1, 1)
    quarters: Any = {"blocks": Grid(2, 2), "metric": "relative_l1"}
    patterns = partial(PatternTerm, P=8, **quarters)
    # The weights also even out the terms' scales: chi2 is at most 2, and relative_l1 up to 1 a bin.
    terms = [
        ColorTerm(bins=(16, 4, 4), blocks=whole, metric="chi2", weight=60),
        ColorTerm(bins=(8, 4, 4), weight=0.6, **quarters),
        DCTTerm(block_size=8, step=1, blocks=whole, metric="relative_l1", weight=2.5),
        patterns(R=(1, 2.4, 5.4), sigma=0, scheme="S", method="nri_uniform", weight=1),
        patterns(R=2, sigma=0, scheme="S_D_M/C", method="uniform", weight=2),
        patterns(R=8, sigma=2, scheme="M", method="nri_uniform", weight=1),
    ]
    return Recipe(terms, side=256)
