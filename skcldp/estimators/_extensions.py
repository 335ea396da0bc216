"""Transformers for the two extensions of LBP that CLDP is compared with."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .._descriptors.base import Scales
from .._descriptors.extended import plan_mrelbp
from .._descriptors.ternary import check_threshold, plan_ternary
from .._regions import Grid, Windows
from ._transformers import _Histogram


class TernaryHistogram(_Histogram):
    """Describe images by their local ternary patterns, named such as ``R1_upper4``.

    Parameters
    ----------
    P, R, threshold, method, spacing
        As in `skcldp.ternary_histogram`.
    channel_axis, regions, normalize, workers
        As in `PatternHistogram`.

    Attributes
    ----------
    histogram_shape_ : tuple of int
        The shape of one image's features before they are flattened.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp.estimators import TernaryHistogram
    >>> TernaryHistogram(8, 2, 5).fit_transform([data.brick(), data.coins()]).shape
    (2, 20)
    """

    def __init__(
        self,
        P: int | Sequence[int],
        R: float | Sequence[float],
        threshold: float,
        *,
        method: str = "uniform",
        channel_axis: int | str | None = None,
        spacing: Sequence[float] | None = None,
        regions: Grid | Windows | None = None,
        normalize: bool = True,
        workers: int | None = None,
    ) -> None:
        self.P = P
        self.R = R
        self.threshold = threshold
        self.method = method
        self.channel_axis = channel_axis
        self.spacing = spacing
        self.regions = regions
        self.normalize = normalize
        self.workers = workers

    @property
    def thresholds(self) -> tuple[Any, Any]:  # type: ignore[override]
        """`threshold`, as the pair that `PatternHistogram` takes."""
        return check_threshold(self.threshold).pair

    def _plan(self) -> Scales:
        divisor = check_threshold(self.threshold).divisor
        return plan_ternary(self.P, self.R, divisor, self.method, self.spacing)


class MRELBP(_Histogram):
    """Describe images by `skcldp.mrelbp`, in bins named such as ``R4_NI3_RD9_CI1``.

    Parameters
    ----------
    channel_axis, regions, workers
        As in `PatternHistogram`.

    Attributes
    ----------
    histogram_shape_ : tuple of int
        The shape of one image's features before they are flattened.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp.estimators import MRELBP
    >>> MRELBP().fit_transform([data.brick(), data.coins()]).shape
    (2, 800)
    """

    def __init__(
        self,
        *,
        channel_axis: int | str | None = None,
        regions: Grid | Windows | None = None,
        workers: int | None = None,
    ) -> None:
        self.channel_axis = channel_axis
        self.regions = regions
        self.workers = workers

    def _plan(self) -> Scales:
        return plan_mrelbp()
