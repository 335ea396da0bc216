"""The part of a swatch that shows its picture, where it was cut out or turned on a plain ground."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

# Compression moves a plain colour by so many levels, and by far more within a block of an edge.
_PLAIN, _RINGING, _BLOCK = 2, 16, 16
# A plain area that is narrower than this is more likely a detail of the picture.
_NARROWEST_GROUND = 5
# Ground that covers less of the swatch than this hardly disturbs it.
_LEAST_GROUND = 0.05
# Pixels at the ground's edge that turning or resizing has mixed with it
_FRINGE = 2
# In pixels. A smaller disc has too little to go by.
_LEAST_RADIUS = 8


class Cutout(NamedTuple):
    """The square around a disc, and the points that the swatch covers."""

    pixels: NDArray[np.uint8]
    #: Complex numbers, x + iy, from the disc's centre and in units of its radius
    points: NDArray[np.complex128]


def whole(pixels: NDArray[np.uint8]) -> Cutout:
    """Return all of a swatch, whose disc is in its middle."""
    rows, cols = pixels.shape[:2]
    corners = np.add.outer([-1j * rows, 1j * rows], [-cols, cols]).ravel()
    return Cutout(pixels, corners / min(rows, cols))


def _find_ground(pixels: NDArray[np.uint8]) -> NDArray[np.bool_] | None:
    """Flag what has the colour of two corners, or the white of clear and masked pixels."""
    levels = pixels.astype(np.int16)
    corners = levels[[0, 0, -1, -1], [0, -1, 0, -1]]
    is_shared = (abs(corners[:, np.newaxis] - corners).max(axis=2) <= _PLAIN).sum(axis=1) > 1
    ground = np.zeros(pixels.shape[:2], bool)
    for color in {*map(tuple, corners[is_shared]), (255, 255, 255)}:
        apart = abs(levels - color).max(axis=2)
        if (plain := apart <= _PLAIN).mean() < _LEAST_GROUND:
            continue
        from scipy import ndimage  # It is slow to load, and most swatches have no ground.

        if (plain := ndimage.grey_opening(plain, _NARROWEST_GROUND)).mean() >= _LEAST_GROUND:
            ground |= ndimage.binary_dilation(plain, iterations=_BLOCK, mask=apart <= _RINGING)
    return ground if ground.any() else None


def largest_disc(pixels: NDArray[np.uint8]) -> Cutout | None:
    """Return the largest disc that is clear of any ground, unless that of `whole` will do."""
    if (ground := _find_ground(pixels)) is None:
        return None
    from scipy import ndimage

    rows, cols = ground.shape
    clearance = ndimage.distance_transform_edt(np.pad(~ground, 1))[1:-1, 1:-1]
    row, col = divmod(int(clearance.argmax()), cols)
    radius = int(clearance[row, col]) - _FRINGE
    is_middle_clear = clearance[rows // 2, cols // 2] >= min(rows, cols) // 2 - _FRINGE
    if is_middle_clear or radius < _LEAST_RADIUS:
        return None
    y, x = np.nonzero(~ground)
    square = pixels[row - radius : row + radius + 1, col - radius : col + radius + 1]
    return Cutout(square, (x - col + 1j * (y - row)) / (radius + 0.5))
