"""The recommended features: of images and their regions, of small objects, and of each pixel."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks.objects import refuse_mask_of_several
from ._checks.scalars import shown
from ._descriptors.base import Scales, joined, numbered
from ._descriptors.texture import LOCAL_RINGS, MAP_PLAN, check_window, plan_objects, plan_texture
from ._engine.dispatch import compute_histogram, compute_label_counts, compute_window_means
from ._engine.outputs import normalize_counts
from ._engine.request import Chunked, Request, check_request
from ._histograms import Regions
from ._regions import Grid, Windows

_bin_names = lru_cache(maxsize=16)(Scales.bin_names)  # which takes longer than a few objects do


def texture_features(
    image: ArrayLike,
    *,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    regions: Regions = None,
    workers: int | None = None,
) -> NDArray[np.float64]:
    """Compute the recommended features for recognising a texture.

    They are histograms of local patterns at radii from 1 to 10 pixels. They tolerate rotation,
    noise, speckle and blur, and are exactly the same after a turn by 90° or a mirroring. Every
    pixel counts, at the edge too. For objects under about 30 pixels across, use `texture_table`.

    A volume has patterns on spheres, at radii from 1 to 4 voxels, which tolerate any rotation.
    With equal spacing, they are exactly the same after any quarter turn or mirroring.

    Parameters
    ----------
    image : array_like
        Grey, or with any number of channels. No bit depth needs scaling. It may be a
        masked array or a Dask array.
    channel_axis : int or str, optional
        The axis of the channels. With two or more, the features use colour.
    spacing : sequence of float, optional
        A pixel's length along each spatial axis, in the array's order. Pass two lengths for pixels
        that are not square, and three for a volume.
    mask, regions, workers
        As in `pattern_histogram`. A pixel counts if it is in the mask or label, and nothing
        outside that has any effect. Cells and windows share the whole image's range and means.

    Returns
    -------
    ndarray of float64
        2,096 bins, or 2,305 for each of several channels, after any axes of `regions`. A volume has
        2,226 or 2,957. They are NaN for a region with no pixel.
        `skcldp.estimators.TextureFeatures` names them.

    See Also
    --------
    skcldp.estimators.HistogramClassifier : The classifier for them.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import Grid, texture_features
    >>> texture_features(data.brick()).shape
    (2096,)
    >>> texture_features(data.astronaut(), channel_axis=-1, regions=Grid(2, 2)).shape
    (2, 2, 6915)
    """
    scales = plan_texture(spacing, False)
    request = check_request(scales, image, channel_axis, workers, mask, regions)
    if request.pixels.shape[1] > 1:
        scales = plan_texture(spacing, True)
    return compute_histogram(scales, request, True)


def texture_table(
    image: ArrayLike,
    labels: ArrayLike,
    *,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    workers: int | None = None,
) -> dict[str, NDArray[Any]]:
    """Describe the texture of each labelled object, however small.

    Every pixel of an object counts, and nothing outside it has any effect. The features are
    histograms of local patterns at radii 1, 2 and 3, which ignore brightness and contrast.

    Parameters
    ----------
    image : array_like
        Grey, or with any number of channels, at any bit depth. The masked pixels of a masked array
        belong to no object.
    labels : array_like of int
        The object of each pixel, or 0 for none. A mask, whose only label is True, 1, 255 or 65,535,
        must be one connected object. Give an object in several pieces any other number.
    channel_axis : int or str, optional
        The axis of the channels. Each is described alone.
    spacing, workers
        As in `texture_features`.

    Returns
    -------
    dict of ndarray
        Columns with a row for each label in ascending order, as `skimage.measure.regionprops_table`
        gives: ``"label"``, ``"n_pixels"``, and 120 features for each channel. ``"R2_S4_C1"`` is
        the share of the pixels that have those two codes at radius 2. With `channel_axis`, it is
        ``"ch0_R2_S4_C1"`` and so on. An object that is wholly masked has NaN. A volume has 288
        features for each channel.

    Examples
    --------
    >>> from skimage import data, measure
    >>> from skcldp import texture_table
    >>> table = texture_table(data.coins(), measure.label(data.coins() > 120))
    >>> list(table)[:4]
    ['label', 'n_pixels', 'R1_S0_C0', 'R1_S0_C1']
    """
    if isinstance(labels, Grid | Windows | None):
        raise TypeError(f"labels must be an image of whole numbers, got {shown(labels)}")
    scales = plan_objects(spacing)
    try:
        request = check_request(scales, image, channel_axis, workers, None, labels)
        found, counts = compute_label_counts(scales, request)
    except (TypeError, ValueError) as error:
        # The checks call a label image by the name that it has in every other function.
        error.args = (re.sub("^regions", "labels", str(error)),)
        raise
    refuse_mask_of_several(_label_image(request, scales.widest.ndim), found)
    n_channels, names = request.pixels.shape[1], _bin_names(scales)
    first_parts = counts.reshape(len(found), n_channels, len(names))[..., : scales.part_edges[1]]
    table = {"label": found, "n_pixels": first_parts.sum(axis=2).max(axis=1)}
    if channel_axis is not None:
        names = joined([numbered("ch", n_channels), names])
    return table | dict(zip(names, normalize_counts(counts, scales, workers).T, strict=True))


def texture_map(
    image: ArrayLike,
    size: int = 15,
    *,
    channel_axis: int | str | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> NDArray[np.float32]:
    """Describe the texture around every pixel, for a pixel classifier such as a random forest.

    The features are the mean value, and the contrast and the shares of six local patterns at four
    radii. Each is taken over the pixel's window, and again over one twice as wide. Means and
    contrasts are in the image's own units, so a classifier suits only images in those units.

    Parameters
    ----------
    image : array_like
        A 2-D image, grey or with any number of channels. A Dask array gives a lazy result.
    size : int, optional
        The side of the window, up to 10,000. A larger one suits coarser textures, blurs their
        borders, and takes no longer. An even one reaches a pixel farther up and left.
    channel_axis : int or str, optional
        The axis of the channels. Each is described alone.
    mask : array_like, optional
        Nonzero where there is data. Nothing elsewhere has any effect, nor has what a masked array
        masks.
    workers : int, optional
        As in `pattern_histogram`.

    Returns
    -------
    (rows, cols, features) ndarray of float32
        58 features for each channel, always on the last axis. With `mask` or a masked array, it is
        a masked array, in which a pixel with no data is masked and NaN.

    Notes
    -----
    A channel has 29 features for the window of `size`, then the same for one of ``2 * size + 1``.
    Each is a mean over the window's pixels that have data. Feature 0 is the value. Features 1, 8,
    15 and 22 are the contrast at radius 1, 2, 3 and 6, which is the mean absolute difference from
    the eight neighbours. The six after each are the shares of the classes of LBP at that radius.

    A lazy result has chunks of about 128 MiB at most, each with all the features. Each reads a
    margin of ``size + 18`` pixels.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import texture_map
    >>> texture_map(data.brick()).shape
    (512, 512, 58)
    """
    sizes = check_window(size)
    request = check_request(MAP_PLAN, image, channel_axis, workers, mask)
    return compute_window_means(LOCAL_RINGS, request, sizes)


def _label_image(request: Request, ndim: int) -> Any:
    """Return the checked label image with only its spatial axes."""
    labels = request.label_image
    return labels.array if isinstance(labels, Chunked) else labels[(0,) * (labels.ndim - ndim)]
