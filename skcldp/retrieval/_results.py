"""What `ImageIndex.search` and `ImageIndex.find` return."""

from collections.abc import Iterable
from typing import NamedTuple, TypeVar

Key = str | int


class _Match(NamedTuple):
    key: Key
    distance: float


class Match(_Match):
    """One result of `ImageIndex.search`. It unpacks and compares as ``(key, distance)``.

    Attributes
    ----------
    key : str or int
        The absolute path of a file, or the key that an array was added with.
    distance : float
        From the query, under the index's recipe. It is 0 for the same pixels.
    missing : bool
        Whether it is a file that is not there now: deleted, moved, or on an unplugged drive.

    Examples
    --------
    >>> from skcldp.retrieval import Match
    >>> key, distance = Match("cat", 0.25)
    """

    missing = False


class _Location(NamedTuple):
    key: Key
    distance: float
    box: tuple[int, int, int, int]


class Location(_Location):
    """One result of `ImageIndex.find`. It unpacks and compares as ``(key, distance, box)``.

    Attributes
    ----------
    key : str or int
        The absolute path of a file, or the key that an array was added with.
    distance : float
        From the swatch to the most similar part of the picture. It ranks the pictures for one
        swatch, and is not on the scale of `Match.distance`.
    box : tuple of four ints
        The top, left, bottom and right of that part, in the pixels of the upright, full-size
        picture: it is ``picture[top:bottom, left:right]``. It encloses a turned swatch.
    missing : bool
        As in `Match`.

    Examples
    --------
    >>> from skcldp.retrieval import Location
    >>> key, distance, (top, left, bottom, right) = Location("cat", 0.25, (10, 20, 90, 140))
    """

    missing = False


Result = TypeVar("Result", Match, Location)


def first_matches(matches: Iterable[Result], k: int) -> list[Result]:
    """Return the `k` nearest, and of equally near ones those with the least keys."""
    return sorted(matches, key=lambda m: (m.distance, isinstance(m.key, str), m.key))[:k]
