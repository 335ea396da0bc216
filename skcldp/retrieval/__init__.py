"""Search a collection of images for similar ones, for those that hold a swatch, and for copies."""

from ._index import ImageIndex
from ._recipe import Recipe, default_recipe, paper_recipe
from ._report import AddReport
from ._results import Location, Match
from ._scores import Scores, retrieval_scores
from ._terms import ColorTerm, ContrastTerm, DCTTerm, PatternTerm

__all__ = [
    "AddReport",
    "ColorTerm",
    "ContrastTerm",
    "DCTTerm",
    "ImageIndex",
    "Location",
    "Match",
    "PatternTerm",
    "Recipe",
    "Scores",
    "default_recipe",
    "paper_recipe",
    "retrieval_scores",
]
