"""Which of a TIFF's pages are its picture, and why some files are not one picture."""

import math
import operator
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tifffile import COMPRESSION, FILETYPE, TIFF, TiffFile, TiffPageSeries

from ._contents import MAX_PIXELS, RefusedError, check_size

# tifffile's letters for samples, channels and wavelengths
_CHANNEL_AXES = "SCE"
_STACKS = {"Z": "a stack of {} slices", "T": "a series of {} times"}
_ADVICE = "read it with tifffile.imread, and pass on the plane or the channels that you mean"
# What slide scanners store beside the slide
_SLIDE_EXTRAS = ("label", "macro", "map", "overview", "thumbnail")
# No picture is this narrow, so a last axis of no more than this is its channels.
_MOST_UNNAMED_CHANNELS = 16
# So is one that both other axes are this many times as long as: few stacks have such narrow pages.
_NARROW = 3
# Room for the link to the next page, and for the alignment of a file's parts
_PADDING = 32


def list_series(tiff: TiffFile) -> list[Any]:
    """Return the groups of pages that belong together."""
    page = tiff.pages.first
    _check_chain(tiff)
    # ImageJ and others may put a whole stack after a single page's header.
    if len(tiff.pages) > 1 or page.subifds or (_has_unclaimed_tail(tiff) and not page.is_ome):
        return list(tiff.series)
    # The description of a lone page often speaks of the stack or the set that it was taken from.
    return [TiffPageSeries([page], page.shape, page.dtype, page.axes)]


def choose_series(all_series: list[Any], max_side: int | None) -> Any:
    """Return the full-size picture, which previews and masks may come before or after."""
    pictures = [s for s in all_series if not s.keyframe.subfiletype & FILETYPE.MASK]
    if not pictures:
        raise OSError("it holds no picture")
    main = max(pictures, key=lambda s: (not _is_extra(s), math.prod(page_shape(s.keyframe))))
    others = [s for s in pictures if s is not main and not _is_preview(s, main)]
    if others:
        raise RefusedError(
            f"it holds {len(others) + 1} separate pictures; choose one with tifffile.imread's "
            "series or key"
        )
    if max_side is None or math.prod(page_shape(main.keyframe)) <= MAX_PIXELS:
        return main
    # A whole slide is too large to decode, but holds reduced copies of itself.
    large_enough = [s for s in main.levels if max(page_shape(s.keyframe)) >= max_side]
    return large_enough[-1] if large_enough else main


def page_shape(page: Any) -> tuple[int, int]:
    return page.imagelength, page.imagewidth


def _is_extra(series: Any) -> bool:
    return series.keyframe.is_reduced or (series.name or "").lower() in _SLIDE_EXTRAS


def _is_preview(series: Any, main: Any) -> bool:
    if _is_extra(series):
        return True
    # Many writers do not mark a preview. It is a reduced copy, to within a pixel's rounding.
    (rows, cols), (full_rows, full_cols) = page_shape(series.keyframe), page_shape(main.keyframe)
    same_proportions = abs(rows * full_cols - cols * full_rows) <= full_rows + full_cols
    return same_proportions and 2 * rows <= full_rows + 1


def _check_chain(tiff: TiffFile) -> None:
    """Refuse a stack whose later pages are cut off, since the rest would pass for a picture."""
    page, file = tiff.pages.first, tiff.filehandle
    file.seek(tiff.pages.next_page_offset or 0)
    links_to_nothing = any(file.read(tiff.tiff.offsetsize))
    # Some writers just leave the last link unset, but then nothing else speaks of more pages.
    if links_to_nothing and (page.is_imagej or page.is_shaped or _has_unclaimed_tail(tiff)):
        raise OSError("image file is truncated")


def _has_unclaimed_tail(tiff: TiffFile) -> bool:
    """Tell whether the file goes on after all that belongs to its first page."""
    page = tiff.pages.first
    end = tiff.filehandle.size - _PADDING
    return _data_end(page) < end and all(t.valueoffset + t.valuebytecount < end for t in page.tags)


def _data_end(page: Any) -> int:
    return max(map(operator.add, page.dataoffsets, page.databytecounts), default=0)


def read_samples(series: Any) -> NDArray[Any]:
    """Return a series as (rows, cols, channels), or refuse one that has any other axis."""
    kept = [(a, n) for a, n in zip(series.axes, series.shape, strict=True) if n > 1 or a in "YX"]
    axes, shape = "".join(a for a, _ in kept), tuple(n for _, n in kept)
    # Given (rows, cols, channels) and no more, tifffile writes a narrow page for each row.
    if axes == "QYX" and (side := min(shape[:2])) > _MOST_UNNAMED_CHANNELS:
        axes = "YXC" if shape[2] <= max(_MOST_UNNAMED_CHANNELS, side / _NARROW) else axes
    for axis, length in zip(axes, shape, strict=True):
        if axis in "QI":
            raise RefusedError(
                f"it has {length} like pages, and does not say whether they are channels, slices "
                f"or separate pictures; {_ADVICE}"
            )
        if axis not in "YX" + _CHANNEL_AXES:
            name = TIFF.AXES_NAMES.get(axis, axis)
            what = _STACKS.get(axis, f"a series of {{}} along the axis {name!r}").format(length)
            raise RefusedError(f"it is {what}, with axes {axes} and shape {shape}; {_ADVICE}")
    plane = axes.index("Y"), axes.index("X")
    rows, cols = (shape[axis] for axis in plane)
    check_size(rows, cols, math.prod(shape) // max(1, rows * cols))
    _check_complete(series)
    samples = series.asarray()
    if samples.dtype.kind not in "biuf" or not samples.size:
        raise RefusedError(f"it holds {samples.size} samples of type {samples.dtype}; {_ADVICE}")
    return np.moveaxis(samples.reshape(shape), plane, (0, 1)).reshape(rows, cols, -1)


def _check_complete(series: Any) -> None:
    """Refuse where tifffile or a JPEG decoder would fill in what is missing."""
    for page in series.pages:
        if page is None:
            raise OSError("some of its planes are missing, or lie in other files")
        # Uncompressed data is checked as it is read, and its lengths are often stated loosely.
        is_compressed = series.keyframe.compression != COMPRESSION.NONE
        if is_compressed and _data_end(page) > page.parent.filehandle.size:
            raise OSError("image file is truncated")


def find_mask(all_series: list[Any], shape: tuple[int, ...]) -> NDArray[np.bool_] | None:
    """Return the pixels that a mask page, as GDAL writes one, marks as having no data."""
    for series in all_series:
        for level in series.levels:
            page = level.keyframe
            if page.subfiletype & FILETYPE.MASK and page.shape == shape:
                return page.asarray() == 0
    return None
