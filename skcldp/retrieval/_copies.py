"""Whether two pictures are copies: by their fingerprints first, and then by their thumbnails.

A symmetry is a number from 0 to 7. Its bit 2 transposes a picture, and then its bits 0 and 1
reverse the rows and the columns.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ._sketch import FINGERPRINT_SIDE, SUMMARY, Sketch

Floats = NDArray[np.float32]

# The least cosines between the fingerprints of copies: of the terms' sizes alone, which no symmetry
# changes, and of the damped terms. Copies of photographs pass 0.99 in both, and those of faint
# materials fall this low when they are strongly compressed.
_LIKE_SIZES, _LIKE_TERMS = 0.9, 0.8
# Pictures whose sizes are compared with all the others' at once: 50 MB for 100,000.
_BLOCK = 128

# Thumbnails are compared in tiles of this many pixels a side, and so many tiles each way at most.
# Finer detail than that is mostly their own compression.
_TILE, _MOST_TILES = 6, 8
# In a tile, the squared difference of the slopes as a share of their squares. It is 0 for the same
# pixels and 1 for unrelated ones, so above a half they differ more than they agree.
_MOST_MISFIT = 0.5
# Unless a copy is resized or made grey, only compression takes its tiles past this misfit, and that
# changes a quarter of a tile by less than so many levels. Past both, something in the picture has
# moved, as between slices of a scan.
_CLOSE_MISFIT, _LOCAL_NOISE = 0.3, 9
# Small pictures have too few tiles to tell two faces apart, so their fingerprints must be closer:
# by this much short of a cosine of 1, and more the fainter they are.
_SMALL_SHORTFALL = 0.01
# Strong compression alone makes squared slopes of about this size, in levels.
_SLOPE_NOISE = 16
# Strong compression rounds brightness by the first number of levels, and chroma by the second. The
# more detail two pictures share, the surer it is that a further change is an edit of one picture.
_LEVEL_NOISE, _CHROMA_NOISE, _CHROMA_PER_SLOPE = 2, 3, 0.3
# Chroma is compared on this many pixels a side, and is none if it stays under this many levels.
_CHROMA_SIDE, _GRAY_CHROMA = 4, 1
# Formulas for grey differ by up to this share of the chroma.
_GRAY_SHIFT = 0.3

_ALTERNATING = (-1) ** np.arange(FINGERPRINT_SIDE)
# Reversing an axis negates the terms of odd frequency along it.
_SIGNS = np.array(
    [np.outer(_ALTERNATING ** (turn & 1), _ALTERNATING ** (turn >> 1)) for turn in range(4)],
    np.float32,
)


def _unit(vectors: Floats) -> Floats:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def _damped(fingerprints: NDArray[np.int8]) -> Floats:
    """Return unit vectors. Undamped, one strong stripe or shadow would make two materials alike."""
    terms = fingerprints.reshape(len(fingerprints), FINGERPRINT_SIDE**2).astype(np.float32)
    return _unit(terms / (abs(terms) + abs(terms).mean(axis=1, keepdims=True)))


def _cosines(ours: Floats, theirs: Floats) -> Floats:
    """Compare one damped fingerprint with others, in a row for each of their symmetries."""
    flipped = _SIGNS * ours.reshape(_SIGNS.shape[1:])
    return np.concatenate([flipped, flipped.swapaxes(1, 2)]).reshape(8, -1) @ theirs.T


def like_fingerprints(
    fingerprints: NDArray[np.int8],
) -> Iterator[tuple[int, NDArray[np.intp]]]:
    """Yield a picture and the later ones that are like it, likest first.

    No fingerprint may be all zeros.
    """
    rows, cols = np.triu_indices(FINGERPRINT_SIDE)
    mirrored = fingerprints[:, cols, rows] * (rows != cols)
    sizes = _unit(np.hypot(fingerprints[:, rows, cols], mirrored, dtype=np.float32))
    terms = _damped(fingerprints)
    for start in range(0, len(terms), _BLOCK):
        close = sizes[start : start + _BLOCK] @ sizes[start:].T >= _LIKE_SIZES
        for i, row in enumerate(close, start):
            others = i + 1 + np.flatnonzero(row[i + 1 - start :])
            if not len(others):
                continue
            best = _cosines(terms[i], terms[others]).max(axis=0)
            if len(like := np.flatnonzero(best >= _LIKE_TERMS)):
                yield i, others[like[np.argsort(-best[like], kind="stable")]]


class Look(NamedTuple):
    """A picture's own rows and columns, damped fingerprint, grey thumbnail and coarse chroma."""

    shape: tuple[int, int]
    terms: Floats
    gray: Image.Image
    chroma: Floats

    @classmethod
    def of(cls, sketch: Sketch) -> "Look":
        picture = sketch.picture()
        picture.draft("YCbCr", None)  # As it is stored
        coarse = np.asarray(picture.resize((_CHROMA_SIDE,) * 2, Image.Resampling.BOX), np.float32)
        (terms,) = _damped(np.frombuffer(sketch.summary, SUMMARY)["fingerprint"])
        return cls(sketch.shape, terms, picture.getchannel(0), coarse[..., 1:] - 128)

    @property
    def has_color(self) -> bool:
        return bool(abs(self.chroma).max() > _GRAY_CHROMA)


def _turned(pixels: Floats, symmetry: int) -> Floats:
    pixels = pixels.swapaxes(0, 1) if symmetry & 4 else pixels
    return pixels[:: -1 if symmetry & 1 else 1, :: -1 if symmetry & 2 else 1]


def _levels(look: Look, tiles: int) -> Floats:
    side = tiles * _TILE + 1
    return np.asarray(look.gray.resize((side, side), Image.Resampling.BICUBIC), np.float32)


def _slopes(levels: Floats) -> Floats:
    return np.array([levels[1:, 1:] - levels[:-1, 1:], levels[1:, 1:] - levels[1:, :-1]])


def _tile_means(slopes: Floats, tiles: int) -> Floats:
    return slopes.reshape(2, tiles, _TILE, tiles, _TILE).mean(axis=(0, 2, 4))


def _local_change(changes: Floats, tiles: int) -> float:
    """Return the most by which a quarter of a tile has changed, beyond the whole picture."""
    quarters = changes[1:, 1:].reshape(2 * tiles, _TILE // 2, 2 * tiles, _TILE // 2)
    return float(abs(quarters.mean(axis=(1, 3)) - changes.mean()).max())


def are_copies(first: Look, second: Look) -> bool:
    """Tell whether the second picture, turned, has the first one's detail, level and colour."""
    cosines = _cosines(first.terms, second.terms)
    symmetry = int(cosines.argmax())
    least = min(*first.shape, *second.shape)
    is_resized = sorted(first.shape) != sorted(second.shape)
    # Resizing blurs the finest detail that a small copy could hold.
    shared = least // 2 if is_resized else least
    tiles = min(max(shared // _TILE, 2), _MOST_TILES)
    ours, theirs = _levels(first, tiles), _turned(_levels(second, tiles), symmetry)
    a, b = _slopes(ours), _slopes(theirs)
    # Each tile must agree: two pages, or two things on one background, differ in only a few.
    misfits = _tile_means((a - b) ** 2, tiles) / (_tile_means(a * a + b * b, tiles) + _SLOPE_NOISE)
    if misfits.max() > _MOST_MISFIT:
        return False
    is_loose = misfits.max() > _CLOSE_MISFIT and first.has_color == second.has_color
    if is_loose and not is_resized and _local_change(ours - theirs, tiles) > _LOCAL_NOISE:
        return False
    if tiles < _MOST_TILES:
        # Two tiles hold about the same frequencies as a fingerprint.
        strength = sum(np.square(_slopes(_levels(look, 2))).mean() for look in (first, second))
        if (1 - cosines.max() - _SMALL_SHORTFALL) * strength > _SLOPE_NOISE:
            return False

    detail = min(abs(each - each.mean(axis=(1, 2), keepdims=True)).mean() for each in (a, b))
    tint = np.sqrt(np.square(first.chroma - _turned(second.chroma, symmetry)).mean())
    allowed = _LEVEL_NOISE + detail
    if first.has_color != second.has_color:
        allowed += _GRAY_SHIFT * tint
    elif tint > _CHROMA_NOISE + _CHROMA_PER_SLOPE * detail:
        return False
    return bool(abs(ours.mean() - theirs.mean()) <= allowed)
