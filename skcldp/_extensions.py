"""The two extensions of LBP that CLDP is compared with: ternary patterns and MRELBP."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import ArrayLike, NDArray

from ._descriptors.extended import plan_mrelbp
from ._descriptors.ternary import check_threshold, plan_ternary, plan_ternary_maps
from ._engine.dispatch import compute_histogram, compute_maps
from ._engine.request import check_request
from ._histograms import Regions
from ._tuples import types_as_written


@types_as_written
class LTP(NamedTuple):
    """The code maps that `local_ternary_pattern` returns."""

    upper: NDArray[Any]
    """Which neighbours are brighter than the centre by at least the threshold."""
    lower: NDArray[Any]
    """Which neighbours are darker than the centre by at least the threshold."""


def local_ternary_pattern(
    image: ArrayLike,
    P: int,
    R: float,
    threshold: float,
    method: str = "uniform",
    *,
    mode: str = "reflect",
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> LTP:
    """Compute the local ternary pattern (LTP), which ignores differences as small as noise.

    Parameters
    ----------
    image, P, R, mode, channel_axis, spacing, mask, workers
        As in `local_binary_pattern`.
    threshold : float
        The least difference from the centre that sets a bit, in the image's own units. A float32
        copy of 8-bit pixels, from 0 to 1, has at ``5 / 255`` the codes that they have at 5. That
        holds for a whole number of 1/65,535, 1/4,095, 1/1,023 or 1/10,000 too: a float32 value
        within rounding of such a level is read as it. For other scales, and for float16, choose
        a threshold between two levels.
    method : {'uniform', 'default', 'ror', 'nri_uniform', 'count', 'sphere'}, optional
        How the bits become a code. See `local_binary_pattern`.

    Returns
    -------
    LTP
        Named tuple of the maps ``upper`` and ``lower``, in the smallest unsigned dtype that holds
        their codes.

    References
    ----------
    .. [1] X. Tan and B. Triggs, "Enhanced Local Texture Feature Sets for Face Recognition Under
           Difficult Lighting Conditions", IEEE TIP 19(6), 2010.

    Examples
    --------
    >>> from skcldp import local_ternary_pattern
    >>> image = [[1, 9, 3], [7, 5, 2], [4, 8, 6]]
    >>> [int(codes[1, 1]) for codes in local_ternary_pattern(image, 4, 1, 3, "default")]
    [10, 1]
    """
    thresholds, divisor = check_threshold(threshold)
    scales, fields, mode = plan_ternary_maps(P, R, divisor, method, mode, spacing)
    request = check_request(scales, image, channel_axis, workers, mask, None, thresholds)
    return LTP(*compute_maps(scales, request, fields, mode))


def ternary_histogram(
    image: ArrayLike,
    P: int | Sequence[int],
    R: float | Sequence[float],
    threshold: float,
    *,
    method: str = "uniform",
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    regions: Regions = None,
    normalize: bool = False,
    workers: int | None = None,
) -> NDArray[Any]:
    """Count the upper codes of `local_ternary_pattern`, and then the lower ones.

    Parameters
    ----------
    image, P, R, method, channel_axis, spacing, mask, regions, normalize, workers
        As in `pattern_histogram`.
    threshold : float
        As in `local_ternary_pattern`.

    Returns
    -------
    ndarray of int64, or of float64 if normalised
        Two parts of ``n_codes(P, method)`` bins for each channel and scale, after any axes of
        `regions`.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import ternary_histogram
    >>> ternary_histogram(data.brick(), 8, 2, threshold=5).shape
    (20,)
    """
    thresholds, divisor = check_threshold(threshold)
    scales = plan_ternary(P, R, divisor, method, spacing)
    request = check_request(scales, image, channel_axis, workers, mask, regions, thresholds)
    return compute_histogram(scales, request, normalize)


def mrelbp(
    image: ArrayLike,
    *,
    channel_axis: int | str | None = None,
    mask: ArrayLike | None = None,
    regions: Regions = None,
    normalize: bool = True,
    workers: int | None = None,
) -> NDArray[Any]:
    """Compute the median robust extended LBP (MRELBP), which survives speckle and noise.

    It compares medians at the radii 2, 4, 6 and 8, so it needs 17 × 17 pixels.

    Parameters
    ----------
    image, channel_axis, mask, regions, normalize, workers
        As in `pattern_histogram`.

    Returns
    -------
    ndarray of float64, or of int64 if not normalised
        For each channel and radius, the 200 joint bins of NI, RD and CI, after any axes of
        `regions`.

    References
    ----------
    .. [1] L. Liu, P. Fieguth, M. Pietikäinen and S. Lao, "Median Robust Extended Local Binary
           Pattern for Texture Classification", IEEE ICIP, 2015.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import mrelbp
    >>> mrelbp(data.brick()).shape
    (800,)
    """
    scales = plan_mrelbp()
    request = check_request(scales, image, channel_axis, workers, mask, regions)
    return compute_histogram(scales, request, normalize)
