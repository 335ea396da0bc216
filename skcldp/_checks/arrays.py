"""The one check of images and masks that every public function goes through."""

import math
import os
import sys
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .scalars import shown

Array = NDArray[Any]

_NO_DATA_KEYS = ("_FillValue", "missing_value", "nodata", "nodatavals")


def _if_loaded(module: str, name: str) -> Any:
    """Return something from a module, or None if that is not imported yet.

    Another thread may be halfway through importing it, and then none of its objects exist yet.
    """
    return getattr(sys.modules.get(module), name, None)


def is_lazy(array: object) -> bool:
    """Tell whether `array` is computed by Dask, without importing Dask."""
    if array is None or type(array) is np.ndarray:
        return False
    # Without Dask loaded there are no collections, and asking xarray would load it.
    is_collection = _if_loaded("dask", "is_dask_collection")
    return is_collection is not None and not isinstance(array, type) and is_collection(array)


def holds_lazy(value: object, depth: int = 3) -> bool:
    """Tell whether `value` is lazy, or has anything lazy within `depth` lists or tuples."""
    if isinstance(value, list | tuple):
        return depth > 0 and any(holds_lazy(item, depth - 1) for item in value)
    return is_lazy(value)


def refuse_lazy(name: str, value: object, depth: int = 1) -> None:
    """Refuse what NumPy would silently compute."""
    if holds_lazy(value, depth):
        raise TypeError(
            f"{name} must be in memory here, got a Dask collection; call its compute method"
        )


def as_dask_array(name: str, value: Any) -> Array:
    """Return the Dask array that a lazy `value` is, or that it wraps as xarray does."""
    dask_array = _if_loaded("dask.array", "Array")
    for candidate in (value, getattr(value, "data", None)):
        if dask_array is not None and isinstance(candidate, dask_array):
            return candidate
    raise TypeError(
        f"{name} must be an array, got a lazy {type(value).__name__}; convert it to a Dask array"
    )


def no_data_value(declared: object) -> float | None:
    """Return the number in an item of metadata, which may be text, or None if it has none."""
    if isinstance(declared, float | np.floating):
        return float(declared)  # a float32 prints too few digits
    text = (declared.decode("latin-1") if isinstance(declared, bytes) else str(declared)).strip()
    try:
        return int(text) if text.lstrip("-").isdecimal() else float(text.replace(",", "."))
    except ValueError:
        return None


def find_no_data(data: Array, value: float) -> NDArray[np.bool_]:
    """Return where `data` holds a value that its metadata calls missing."""
    if data.dtype.kind != "f":
        return data == value
    if math.isnan(value):
        return np.isnan(data)
    # The end of a float's range is a usual choice, and is often written with only six digits.
    near_end = float(np.finfo(data.dtype).max) * (1 - 1e-5)
    if math.isfinite(value) and abs(value) > near_end:
        return data >= near_end if value > 0 else data <= -near_end
    return data == data.dtype.type(value)  # rounded as the pixels were


def _declared_no_data(value: object) -> list[Any]:
    """Return the values that an array's metadata calls missing, in netCDF's terms or GDAL's."""
    found: list[Any] = []
    for holder in ("attrs", "encoding"):
        metadata: Any = getattr(value, holder, None)
        for key in _NO_DATA_KEYS if isinstance(metadata, Mapping) else ():
            declared = np.array(metadata.get(key), object).ravel()
            if values := [number for number in map(no_data_value, declared) if number is not None]:
                # xarray puts NaN where it masks: in `where`, which keeps the attributes, and in
                # place of a value that it then moves to `encoding`.
                found += [*(values if holder == "attrs" else ()), math.nan]
    return list(dict.fromkeys(found))


def _mask_values(array: Array, values: list[Any]) -> Array:
    """Return a view of `array` that is also masked where it holds any of `values`."""
    data, missing = np.ma.getdata(array), np.ma.getmask(array)
    for value in values:
        missing = missing | find_no_data(data, value)
    return np.ma.array(data, mask=missing)


def _nests_arrays(value: object, depth: int = 3) -> bool:
    """Tell whether `value` is a list of arrays, or of such lists, and not of numbers."""
    if not isinstance(value, list | tuple) or not value or not depth:
        return False
    return getattr(value[0], "ndim", 0) > 0 or _nests_arrays(value[0], depth - 1)


def _mask_each_band(name: str, raster: Any, values: tuple[Any, ...]) -> Array:
    """Return an xarray whose `nodatavals` differ from band to band, with each band's own mask."""
    if raster.sizes.get("band") != len(values):
        raise ValueError(
            f"{name} declares a no-data value for each of {len(values)} bands, but has no such "
            "dimension named 'band'; set attrs['nodatavals'] to the one value that applies"
        )
    bands = [raster.isel(band=k).assign_attrs(nodatavals=each) for k, each in enumerate(values)]
    stack: Any = np.stack if is_lazy(raster) else np.ma.stack
    return stack([_as_array(name, band) for band in bands], raster.dims.index("band"))


def _as_array(name: str, value: Any) -> Array:
    if hasattr(value, "assign_attrs"):
        declared = tuple(map(no_data_value, np.array(value.attrs.get("nodatavals"), object).flat))
        # Compared as text, in which NaN equals NaN.
        if len({str(each) for each in declared if each is not None}) > 1:
            return _mask_each_band(name, value, declared)
    no_data = _declared_no_data(value)
    if is_lazy(value):
        lazy: Any = as_dask_array(name, value)
        if not no_data or lazy.dtype.kind not in "uif":
            return lazy
        meta = np.ma.empty((0,) * lazy.ndim, lazy.dtype)
        return lazy.map_blocks(partial(_mask_values, values=no_data), meta=meta, dtype=lazy.dtype)
    if holds_lazy(value, depth=1):
        raise TypeError(f"{name} must be one array, got Dask arrays; join them by dask.array.stack")
    try:
        # np.ma.array finds only the masks of masked arrays, and only one list deep.
        if not isinstance(value, list | tuple):
            value = np.asanyarray(value)  # a netCDF4 variable gives a masked array
        elif _nests_arrays(value) or any(map(_declared_no_data, value)):
            value = [_as_array(name, band) for band in value]
        array: Any = np.ma.array(value, subok=False)  # np.ma.asarray would copy it into C order
    except (ValueError, TypeError) as error:
        raise ValueError(
            f"{name} must be a rectangular array of numbers, got {shown(value)}"
        ) from error
    if type(array.data) is not np.ndarray:  # it would behave as what it masks, such as a matrix
        array = np.ma.array(np.asarray(array.data), mask=np.ma.getmask(array))
    if no_data and array.dtype.kind in "uif":
        array = _mask_values(array, no_data)
    stays_masked = array.dtype.kind not in "buif" or np.ma.isMaskedArray(value)
    return array if stays_masked or np.ma.is_masked(array) else np.asarray(array.data)


def _shown_by_viewer(image: Any) -> Any:
    """Return a PIL image as grey or RGB values, where it holds indices or another colour space."""
    pillow_image = _if_loaded("PIL.Image", "Image")
    if pillow_image is None or not isinstance(image, pillow_image):
        return image
    if image.mode not in ("P", "PA", "CMYK", "YCbCr", "HSV", "LAB"):
        return image
    rgb = np.asarray(image.convert("RGBA"))[..., :3]
    return rgb[..., 0] if image.mode == "P" and (rgb == rgb[..., :1]).all() else rgb


def as_numbers(name: str, value: Any) -> Array:
    """Return `value` as a non-empty array of real numbers. Dask and masked arrays stay so."""
    array = value if type(value) is np.ndarray else _as_array(name, value)
    dtype = array.dtype
    if dtype.kind not in "buif":
        hint = "; if it holds numbers, convert it to a dense array of floats" * (dtype.kind == "O")
        if isinstance(value, str | bytes | os.PathLike):
            hint = "; skcldp.io.read_image reads a file"
        elif hasattr(value, "get_fdata"):
            hint = "; pass its get_fdata(), with spacing=image.header.get_zooms() for a volume"
        raise TypeError(
            f"{name} must be an array of bool, integers or floats, got "
            f"{type(value).__name__} of dtype {dtype}{hint}"
        )
    if not array.size > 0:
        hint = "" if array.size == 0 else "; call its compute_chunk_sizes method"
        raise ValueError(
            f"{name} must not be empty, and must have a known size, got {array.shape}{hint}"
        )
    if dtype.char == "g":
        with np.errstate(over="ignore"):  # what overflows is refused later, as infinite
            return array.astype(np.float64)
    return array


def as_image(image: object) -> Array:
    """Return `image` as an array of numbers."""
    return as_numbers("image", image if type(image) is np.ndarray else _shown_by_viewer(image))


def _check_shape(name: str, value: object, *shapes: tuple[int, ...]) -> Array:
    """Return a mask or label image of one of the `shapes`. Its own masked elements become 0."""
    array = as_numbers(name, value)
    if array.shape not in shapes and array.shape in ((1, *shapes[0]), (*shapes[0], 1)):
        array = array.reshape(shapes[0])  # a file of one band is read with an axis for it
    if array.shape not in shapes:
        wanted = " or ".join(map(str, dict.fromkeys(shapes)))
        raise ValueError(f"{name} must have the image's shape {wanted}, got shape {array.shape}")
    return array.filled(0) if isinstance(array, np.ma.MaskedArray) else array


def as_mask(mask: object, *shapes: tuple[int, ...]) -> Array:
    """Return `mask` as an array that is nonzero in the region."""
    inside = _check_shape("mask", mask, *shapes)
    if inside.dtype.kind == "f" and not is_lazy(inside) and np.isnan(inside.min()):
        raise ValueError("mask must be nonzero inside the region and 0 outside it, got NaN")
    return inside


def as_labels(regions: object, shape: tuple[int, ...]) -> Array:
    """Return `regions` as a label image of integers."""
    if isinstance(regions, list | tuple):
        has_rows = any(hasattr(row, "__len__") for row in regions[:1])
    else:
        has_rows = any(
            hasattr(regions, name) for name in ("ndim", "__array__", "__array_interface__")
        )
    if not has_rows:
        raise TypeError(
            "regions must be Grid(rows, cols), Windows(size, step) or a label image, got "
            f"{shown(regions)}"
        )
    labels = _check_shape("regions", regions, shape)
    if labels.dtype.kind != "f" or is_lazy(labels):
        return labels
    with np.errstate(invalid="ignore"):
        whole = labels.astype(np.int64)
    if not np.array_equal(whole, labels):
        raise ValueError(
            "regions must hold whole numbers as labels, got fractions, NaN or infinity"
        )
    return whole


def has_mask(array: Array) -> bool:
    """Tell whether `array` is a masked array, or a Dask array of those."""
    return isinstance(getattr(array, "_meta", array), np.ma.MaskedArray)
