"""Histograms of codes, counted straight from the row pipeline."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from numpy.typing import ArrayLike, NDArray

from ._descriptors.color import plan_color
from ._descriptors.dct import plan_dct
from ._descriptors.ring import plan_multiscale, plan_patterns
from ._engine.dispatch import compute_histogram, compute_thresholds
from ._engine.request import check_request
from ._regions import Grid, Windows
from ._thresholds import Thresholds

Regions = Grid | Windows | ArrayLike | None


def pattern_histogram(
    image: ArrayLike,
    P: int | Sequence[int] = 8,
    R: float | Sequence[float] = 3,
    scheme: str = "S/M/D/C",
    *,
    method: str = "uniform",
    sigma: float | Sequence[float] = 0,
    thresholds: tuple[Any, Any] | None = None,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    regions: Regions = None,
    normalize: bool = False,
    workers: int | None = None,
) -> NDArray[Any]:
    """Count LBP, CLBP or CLDP codes over the pixels at least ``ceil(R)`` from every edge.

    Parameters
    ----------
    image : (M, N) array_like
        Grey image of any real dtype, or a colour image with `channel_axis`. A Dask array gives a
        lazy result. Masked pixels are left out. So are those that an xarray declares as no data,
        by ``_FillValue``, ``missing_value``, ``nodata`` or ``nodatavals``, and NaN in such an
        array. Each channel has its own mask.
    P : int or sequence of int, optional
        Number of neighbours. Sequences of `P`, `R` or `sigma` give one histogram for each scale,
        concatenated. A single number applies to all the scales.
    R : float or sequence of float, optional
        Radius of the ring in pixels. It must exceed 1 if `scheme` has D.
    scheme : str, optional
        Patterns to count, from S (sign, which is LBP), M (magnitude), D (derivative) and
        C (centre). ``/`` makes a joint histogram, row-major in the order written, and ``_``
        concatenates: ``'S_M/C'`` is S, then the joint of M and C. The papers' names work too:
        ``'LBP'``, ``'CLBP_S_M/C'``, and ``'CLBC_S/M/C'``, which sets ``method='count'``. Letter
        case does not matter.
    method : {'uniform', 'default', 'ror', 'nri_uniform', 'count', 'sphere'}, optional
        How the bits become a code. S, M and D each have ``n_codes(P, method)`` bins, and C has 2.
    sigma : float or sequence of float, optional
        Standard deviation, up to 100, of a Gaussian that smooths the image before the codes and
        thresholds are computed. It is cut off at ``ceil(3 * sigma)``, averages only pixels inside
        the image and the mask, keeps a flat area flat, and does not round.
    thresholds : (magnitude, center), optional
        Levels for M and C in place of the image's own means. Either may be None. See
        `pattern_thresholds`. A scheme without M or C refuses them.
    channel_axis : int or str, optional
        Axis of the colour channels, or its name in an xarray. Their histograms are concatenated.
    spacing : sequence of float, optional
        Length of a pixel along each axis. `R` and `sigma` count pixels of the finest one. Three
        lengths say that `image` is a volume: each scale then has the histograms of the rings across
        axis 0, 1 and 2 in turn, or one for them all with ``method='sphere'``.
    mask : (M, N) array_like, optional
        Nonzero in the region to describe, which is treated as an image of its own: no value
        outside it affects the result. With the image's full shape, each channel has its own.
    regions : Grid, Windows or (M, N) array_like of int, optional
        Describe many regions at once. A label image gives one row for each nonzero label in
        ascending order, as ``mask=(regions == label)`` would. A mask or label image of one band may
        keep that band's axis.
    normalize : bool, optional
        Make each concatenated part sum to 1. A part that counted nothing is NaN.
    workers : int, optional
        Most threads to use. See `local_binary_pattern`.

    Returns
    -------
    ndarray of int64, or of float64 if normalised
        Of shape ``(bins,)``, or ``(labels, bins)`` or ``(rows, cols, bins)`` with `regions`. The
        bins are ordered by channel, then scale, then part of the scheme. Their number follows from
        the parameters alone.

    See Also
    --------
    texture_features : The recommended features, which have no parameters to choose.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import pattern_histogram
    >>> counts = pattern_histogram(data.brick())
    >>> counts.shape, int(counts.sum()) == 506 * 506
    ((2000,), True)
    >>> pattern_histogram(data.brick(), P=(8, 16), R=(1, 2), scheme="S").shape
    (28,)
    """
    scales = plan_patterns(P, R, scheme, method, sigma, spacing)
    request = check_request(scales, image, channel_axis, workers, mask, regions, thresholds)
    return compute_histogram(scales, request, normalize)


def pattern_thresholds(
    image: ArrayLike,
    P: int | Sequence[int] = 8,
    R: float | Sequence[float] = 3,
    *,
    sigma: float | Sequence[float] = 0,
    mask: ArrayLike | None = None,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    workers: int | None = None,
) -> Thresholds:
    """Compute the two means that the patterns M and C compare with.

    Pass them as ``thresholds=`` to describe a crop or another image by this image's levels.

    Parameters
    ----------
    image, P, R, sigma, mask, channel_axis, spacing, workers
        As in `pattern_histogram`.

    Returns
    -------
    Thresholds
        Named tuple of ``magnitude``, the mean absolute difference between a neighbour and its
        centre over the interior, and ``center``, the mean of the whole image. They are floats, or
        arrays with an axis for channels and one for scales where those are given. ``center`` is a
        `fractions.Fraction` where a float would be too coarse. For a float or smoothed image
        both are lowered by about 1e-14 of its range, so that ties with the mean still reach them.
        A volume has one pair, whose ``magnitude`` is the mean over all its rings' directions.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import cldp, pattern_thresholds
    >>> image = data.brick()
    >>> levels = pattern_thresholds(image)
    >>> crop = cldp(image[:50, :50], mode="valid", thresholds=levels)
    >>> bool((crop.magnitude == cldp(image, mode="valid").magnitude[:44, :44]).all())
    True
    """
    scales = plan_patterns(P, R, "M_C", "count", sigma, spacing)
    request = check_request(scales, image, channel_axis, workers, mask)
    return Thresholds(*compute_thresholds(scales, request))


def multiscale_cldp(
    image: ArrayLike,
    *,
    channel_axis: int | str | None = None,
    mask: ArrayLike | None = None,
    regions: Regions = None,
    normalize: bool = True,
    workers: int | None = None,
) -> NDArray[Any]:
    """Compute CLDP at four scales. For recognition, start with `texture_features`.

    This is `pattern_histogram` with ``P=8``, ``R=(2, 3, 5, 8)``, ``sigma`` a quarter of each
    radius and ``scheme='S/M/D_S/M/C'``. Each radius is about 1.6 times the one before. It needs
    17 × 17 pixels, and gains little over one scale until the image is larger than 32 × 32.

    Parameters
    ----------
    image, channel_axis, mask, regions, workers
        As in `pattern_histogram`.
    normalize : bool, optional
        False gives counts, which add up over regions but give the narrower scales more weight.

    Returns
    -------
    ndarray of float64, or of int64 if not normalised
        For each channel, 4,800 bins in eight parts that each sum to 1, after any axes of
        `regions`. Compare them by the χ² distance.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import multiscale_cldp
    >>> multiscale_cldp(data.brick()).shape
    (4800,)
    """
    scales = plan_multiscale()
    request = check_request(scales, image, channel_axis, workers, mask, regions)
    return compute_histogram(scales, request, normalize)


def dct_sign_histogram(
    image: ArrayLike,
    block_size: int = 8,
    step: int = 1,
    *,
    channel_axis: int | str | None = None,
    mask: ArrayLike | None = None,
    regions: Regions = None,
    normalize: bool = False,
    workers: int | None = None,
) -> NDArray[Any]:
    """Count the 64 codes of `block_dct_sign`.

    Parameters
    ----------
    image, channel_axis, mask, regions, normalize, workers
        As in `pattern_histogram`. A block counts if all of it is in the mask or label. It belongs
        to the cell or window that holds its pixel ``(block_size - 1) // 2`` in each axis.
    block_size, step
        As in `block_dct_sign`.

    Returns
    -------
    ndarray of int64, or of float64 if normalised
        64 bins for each channel, after any axes of `regions`.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import dct_sign_histogram
    >>> int(dct_sign_histogram(data.brick(), step=8).sum())
    4096
    """
    scales = plan_dct(block_size, step)
    request = check_request(scales, image, channel_axis, workers, mask, regions)
    return compute_histogram(scales, request, normalize)


def color_histogram(
    image: ArrayLike,
    bins: Sequence[int] = (16, 4, 4),
    *,
    channel_axis: int | str | None = -1,
    mask: ArrayLike | None = None,
    regions: Regions = None,
    normalize: bool = False,
    workers: int | None = None,
) -> NDArray[Any]:
    """Count the pixels in joint bins of hue, saturation and value.

    Parameters
    ----------
    image : (M, N, 3) or (M, N) array_like
        RGB or grey image; an alpha channel is ignored. Floats run from 0 to 1, uint16 to 65,535
        and other integers to 255. Floats that overshoot by up to 0.25 are clipped. Scale 12-bit
        data to floats first, or it counts as nearly black.
    bins : (int, int, int), optional
        Number of equal bins for hue, saturation and value.
    channel_axis : int or str, optional
        Axis of the colour channels.
    mask, regions, normalize, workers
        As in `pattern_histogram`.

    Returns
    -------
    ndarray of int64, or of float64 if normalised
        The bins in row-major order, after any axes of `regions`.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import color_histogram
    >>> color_histogram(data.astronaut()).shape
    (256,)
    """
    scales = plan_color(bins)
    request = check_request(scales, image, channel_axis, workers, mask, regions)
    return compute_histogram(scales, request, normalize)
