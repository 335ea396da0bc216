"""Find image files, and read them."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._checks.paths import PathLike, check_path
from .._checks.scalars import check_flag, check_integer
from . import _contents
from ._decoding import decode_file
from ._folders import list_files
from ._pixels import on_white, resize, to_gray

__all__ = ["IMAGE_SUFFIXES", "MAX_PIXELS", "find_images", "read_image"]

#: The most pixels that `read_image` decodes from one file.
MAX_PIXELS = _contents.MAX_PIXELS

#: The endings by which `find_images` knows an image, in any letter case.
IMAGE_SUFFIXES = frozenset(
    {".jfif", ".jpe", ".jpeg", ".jpg", ".mpo", ".apng", ".png", ".gif", ".webp", ".jxl"}
    | {".avif", ".heic", ".heif", ".hif", ".j2c", ".j2k", ".jp2", ".jpc", ".jpf", ".jpx"}
    | {".btf", ".lsm", ".svs", ".tf8", ".tif", ".tiff", ".pbm", ".pgm", ".pnm", ".ppm"}
    | {".bmp", ".dib", ".pcx", ".qoi", ".ras", ".tga"}
)


def read_image(path: PathLike, *, gray: bool = False, max_side: int | None = None) -> NDArray[Any]:
    """Read a picture as a viewer shows it, or a scientific image as it is stored.

    A picture is turned upright, palettes and CMYK become RGB, and transparent parts are laid on
    white. Deep samples keep their dtype and values, and every band or channel is kept. The
    manual's page on files lists the formats.

    Parameters
    ----------
    path : str or path-like
        The file. Its content tells its format, whatever its name ends in.
    gray : bool, optional
        Return one channel, in the same dtype: ``0.299 R + 0.587 G + 0.114 B`` for colour, and
        the mean of channels that are not colours. It is masked where any of them is.
    max_side : int, optional
        Reduce a larger image until its longer side has this many pixels. A JPEG is reduced
        while it is decoded, which saves most of the time and memory. A new pixel is masked, or
        NaN, only if half or more of what it covers is.

    Returns
    -------
    image : ndarray of shape (rows, cols) or (rows, cols, channels)
        It is a masked array if the file marks some of its values as no data. The histogram
        functions leave those out.

    Raises
    ------
    OSError
        If the file is missing, damaged or not an image.
    ValueError
        If it is not one picture, like a stack of slices, or has more than `MAX_PIXELS`
        (268 million) pixels. Nothing is decoded then. The frames of a PNG or JPEG XL count as
        slices if they are grey or have more than 8 bits.

    Notes
    -----
    Programs often tag a TIFF's fourth band as alpha when it is a measurement. In a GeoTIFF, OME or
    ImageJ file, it is taken as alpha only if every pixel is fully opaque or fully clear. In other
    TIFFs it is alpha if it has 8 bits or is premultiplied, or if at least one pixel in a thousand
    is opaque and none exceeds that value. Otherwise it is kept as a band.

    An array that tifffile wrote without naming its axes is read as (rows, cols, channels) if the
    first two exceed 16, and the last is at most 16 or at most a third of both.

    For the formats that Pillow decodes, other than JPEG and PNG, your program's own settings of
    its ``LOAD_TRUNCATED_IMAGES`` and ``MAX_IMAGE_PIXELS`` apply.

    Examples
    --------
    >>> from skimage import data, io
    >>> from skcldp.io import read_image
    >>> io.imsave("coffee.png", data.coffee())
    >>> read_image("coffee.png").shape
    (400, 600, 3)
    >>> read_image("coffee.png", gray=True, max_side=150).shape
    (100, 150)
    """
    name = check_path("path", path)
    gray = check_flag("gray", gray)
    if max_side is not None:
        max_side = check_integer("max_side", max_side, 1)
    contents, shape = decode_file(name, max_side)
    image, is_rgb = on_white(contents), contents.is_rgb
    del contents  # Resizing makes another copy.
    image = resize(image, shape)
    if gray:
        image = to_gray(image, is_rgb=is_rgb)
    dtype = image.dtype.newbyteorder("=")
    if np.ma.is_masked(image):
        return image.astype(dtype, order="C", copy=False)
    return np.require(np.asarray(image), dtype, ["C", "W"])


def find_images(
    folder: PathLike,
    *,
    on_error: Callable[[OSError], object] | None = None,
    on_other: Callable[[Path], object] | None = None,
) -> list[Path]:
    """List the image files in a folder and its subfolders.

    A file counts if its name ends in one of `IMAGE_SUFFIXES`. Hidden files and folders
    (``.DS_Store``, ``._a.jpg``), the thumbnail folders of file servers, and Windows' recycle bin
    and ``System Volume Information`` are skipped.
    Symbolic links are followed, unless they lead back to a folder that holds them. A folder that
    is reached in several ways is listed once, by the way with the fewest links.

    Parameters
    ----------
    folder : str or path-like
        Where to look.
    on_error : callable, optional
        Called with the error for each subfolder that cannot be listed. By default it is raised.
    on_other : callable, optional
        Called with the path of each file that is skipped because of its ending.

    Returns
    -------
    paths : list of pathlib.Path
        Each starts with `folder`. They are sorted by name, in the same way on every system.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from skcldp.io import find_images
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("b.JPG", "a.png", "notes.txt"):
    ...         pathlib.Path(folder, name).touch()
    ...     [path.name for path in find_images(folder)]
    ['a.png', 'b.JPG']
    """
    return list_files(Path(check_path("folder", folder)), IMAGE_SUFFIXES, on_error, on_other)
