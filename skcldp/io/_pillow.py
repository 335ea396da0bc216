"""The formats that Pillow reads rightly, and pictures that it has opened."""

from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from ._contents import Contents, RefusedError, check_size, from_samples
from ._pixels import row_bands

# Their further frames are an animation or a drawing's layers, for which the first one stands.
_FIRST_FRAME_IS_THE_PICTURE = ("AVIF", "FLI", "GIF", "PSD", "WEBP")
# NumPy gets a picture from Pillow through two copies, so a larger one is taken in bands.
_WHOLE_PIXELS = 2**22


def read_with_pillow(file: BinaryIO, max_side: int | None) -> Contents:
    # Left to itself, Image.open can miss a format whose plugin another thread is loading.
    Image.init()
    picture = Image.open(file)
    if picture.format == "EPS":
        raise OSError("PostScript is a program, not a raster image")
    if picture.format not in _FIRST_FRAME_IS_THE_PICTURE and getattr(picture, "n_frames", 1) > 1:
        raise RefusedError("it holds several pictures; choose one with PIL.Image.open and seek")
    check_size(picture.height, picture.width)
    return from_pillow(picture)


def is_plain_for_pillow(file: BinaryIO) -> bool:
    picture = Image.open(file, formats=("BMP", "GIF", "PPM", "SUN", "TGA", "WEBP"))
    return picture.mode in ("1", "L", "P", "RGB") and not picture.has_transparency_data


def from_pillow(picture: Image.Image) -> Contents:
    """Return the grey or RGB pixels of a picture in any mode."""
    if picture.mode.startswith(("I", "F")):
        contents = Contents(np.asarray(picture))
    else:
        picture.load()  # Some formats settle their mode only now.
        mode = "L" if picture.mode in ("1", "L", "LA", "La") else "RGB"
        contents = from_samples(_to_array(picture, mode + "A" * picture.has_transparency_data))
    # Loading a TIFF applies its orientation and drops the tag, so this comes last.
    return contents._replace(orientation=exif_orientation(picture))


def _to_array(picture: Image.Image, mode: str) -> NDArray[np.uint8]:
    if picture.height * picture.width <= _WHOLE_PIXELS:
        return np.asarray(picture if picture.mode == mode else picture.convert(mode))
    samples = np.empty((picture.height, picture.width, len(mode)), np.uint8)
    for rows in row_bands(samples):
        band = picture.crop((0, rows.start, picture.width, rows.stop))
        samples[rows] = np.atleast_3d(np.asarray(band if band.mode == mode else band.convert(mode)))
    return samples


def exif_orientation(picture: Image.Image) -> object:
    """Return the orientation that a picture's EXIF or XMP data gives, or None."""
    try:
        return picture.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Viewers show a picture whose metadata is damaged, in whatever way.
        return None


def orientation_in(metadata: dict[Any, Any]) -> object:
    """Return the orientation in blocks of EXIF or XMP data, named as Pillow names them."""
    if not metadata:
        return None
    holder = Image.Image()
    holder.info = metadata
    return exif_orientation(holder)
