"""The transformer of the recommended features."""

from __future__ import annotations

from collections.abc import Sequence

from .._checks.axes import check_axes
from .._checks.stacks import blame
from .._descriptors.base import Scales
from .._descriptors.texture import plan_texture
from .._regions import Grid, Windows
from ._transformers import _Histogram


class TextureFeatures(_Histogram):
    """Describe images by the recommended features, `skcldp.texture_features`.

    Parameters
    ----------
    channel_axis : int or str, optional
        Axis of the channels in one image, not in the stack. With it, the features use colour.
    spacing : sequence of float, optional
        A pixel's length along each spatial axis. Pass three lengths for volumes.
    regions, workers
        As in `PatternHistogram`.

    Attributes
    ----------
    histogram_shape_ : tuple of int
        The shape of one image's features before they are flattened.

    Notes
    -----
    The feature ``R3_S4_M2_C1`` is the bin of those three codes at radius 3.
    ``R1_s2_m0_R6_s3_m1_C0`` joins two radii, and ``ch0_tint_T4`` is a bin of a channel's colour.
    The manual's page on descriptors defines them.

    Examples
    --------
    >>> from skimage import data
    >>> from sklearn.pipeline import make_pipeline
    >>> from skcldp.estimators import HistogramClassifier, TextureFeatures
    >>> model = make_pipeline(TextureFeatures(), HistogramClassifier())
    >>> model = model.fit([data.brick()[:256], data.grass()[:256]], ["brick", "grass"])
    >>> model.predict([data.grass()[300:, 300:].T]).tolist()
    ['grass']
    """

    def __init__(
        self,
        *,
        channel_axis: int | str | None = None,
        spacing: Sequence[float] | None = None,
        regions: Grid | Windows | None = None,
        workers: int | None = None,
    ) -> None:
        self.channel_axis = channel_axis
        self.spacing = spacing
        self.regions = regions
        self.workers = workers

    def _plan(self) -> Scales:
        grey = plan_texture(self.spacing, False)
        n_bins = getattr(self, "histogram_shape_", [0])[-1]
        return plan_texture(self.spacing, n_bins > grey.n_bins)

    def _plan_for(self, shape: tuple[int, ...], channel_axis: int | None) -> Scales:
        try:
            axes = check_axes(shape, self._plan().widest.ndim, channel_axis)
        except (TypeError, ValueError) as error:
            raise blame(error, 0, None) from None
        return plan_texture(self.spacing, axes.arrange_sizes(shape)[1] > 1)
