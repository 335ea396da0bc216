"""The histogram functions as scikit-learn transformers of many images."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.exceptions import NotFittedError

from .._checks.arrays import Array
from .._checks.stacks import as_images
from .._descriptors.base import Scales, joined, numbered
from .._descriptors.color import plan_color
from .._descriptors.dct import plan_dct
from .._descriptors.ring import plan_multiscale, plan_patterns
from .._engine.stacks import describe_stack
from .._regions import Grid, Windows


class _Histogram(TransformerMixin, BaseEstimator, ABC):
    """Gives each image a row. Nothing is learnt from the images but the layout of that row."""

    channel_axis: int | str | None
    regions: Grid | Windows | None
    workers: int | None
    # What a subclass has no parameter for.
    normalize = True
    thresholds: tuple[Any, Any] | None = None
    spacing: Sequence[float] | None = None

    @abstractmethod
    def _plan(self) -> Scales: ...

    def _plan_for(self, shape: tuple[int, ...], channel_axis: int | None) -> Scales:
        """Return the plan, where it depends on the shape of the first image."""
        return self._plan()

    def _describe(self, images: Any, limit: int | None = None) -> Array:
        """Return (images, bins) or (images, *cells, bins), for the images up to `limit`."""
        widest = self._plan().widest
        images = as_images(images, self.channel_axis, widest.ndim, widest.n_channels > 1)[:limit]
        axis = -1 if isinstance(self.channel_axis, str) else self.channel_axis
        return describe_stack(
            self._plan_for(images[0].shape, axis),
            images,
            thresholds=self.thresholds,
            channel_axis=axis,
            regions=self.regions,
            normalize=self.normalize,
            workers=self.workers,
        )

    def fit(self, X: Any, y: object = None) -> Self:
        """Check the parameters, and note the channels and regions of the first image.

        Parameters
        ----------
        X : array_like or sequence of array_like
            As in `transform`.
        y : object, optional
            Ignored.

        Returns
        -------
        self
        """
        self.histogram_shape_ = self._describe(X, limit=1).shape[1:]
        return self

    def fit_transform(self, X: Any, y: object = None) -> NDArray[Any]:
        """Do `fit` and `transform` in one pass over `X`."""
        histograms = self._describe(X)
        self.histogram_shape_ = histograms.shape[1:]
        return histograms.reshape(len(histograms), -1)

    def transform(self, X: Any) -> NDArray[Any]:
        """Describe each image.

        Parameters
        ----------
        X : array_like or sequence of array_like
            A stack with the images along its first axis, or a sequence of arrays or PIL images
            of any sizes and dtypes, such as a list or a pandas column. A stack is fastest. The
            masked pixels of a masked array are left out. A Dask array is refused, since it would
            have to be loaded whole.

        Returns
        -------
        (n_images, n_features) ndarray
            What the histogram function gives for each image, flattened.
        """
        histograms = self._describe(X)
        shape = histograms.shape[1:]
        if shape != getattr(self, "histogram_shape_", shape):
            raise ValueError(
                f"X must give histograms of shape {self.histogram_shape_}, as it did in fit, got "
                f"{shape}. Pass images with the same number of channels and of windows"
            )
        return histograms.reshape(len(histograms), -1)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[np.object_]:
        """Return a distinct name for each column.

        A name starts with the region, as in ``row0_col2_``, and then the channel, as in ``ch1_``,
        where there are several. With either of those, call `fit` first.

        Parameters
        ----------
        input_features : object, optional
            Ignored.

        Returns
        -------
        ndarray of str objects
        """
        bins = self._plan().bin_names()
        shape = getattr(self, "histogram_shape_", None)
        if shape is None and (self.channel_axis is not None or self.regions is not None):
            raise NotFittedError(
                f"{type(self).__name__} must see an image to name its channels and regions; "
                "call fit first"
            )
        *cells, n_bins = shape or (len(bins),)
        axes = [numbered(name, n) for name, n in zip(("row", "col", "depth"), cells, strict=False)]
        if n_bins > len(bins):
            axes.append(numbered("ch", n_bins // len(bins)))
        return np.array(joined([*axes, bins]), object)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = []
        return tags


class PatternHistogram(_Histogram):
    """Describe images by their LBP, CLBP or CLDP histograms.

    Parameters
    ----------
    P, R, scheme, method, sigma, thresholds, spacing
        As in `skcldp.pattern_histogram`.
    channel_axis : int or str, optional
        Axis of the colour channels in one image, not in the stack: -1 for a stack of shape
        ``(n, rows, cols, 3)``, and 0 for ``(n, 3, rows, cols)``.
    regions : Grid or Windows, optional
        The histograms of the regions are concatenated, row by row. `skcldp.Windows` needs images of
        one size.
    normalize : bool, optional
        Make each part sum to 1, so that images of differing sizes compare. False gives counts.
    workers : int, optional
        Most threads to use. See `skcldp.local_binary_pattern`.

    Attributes
    ----------
    histogram_shape_ : tuple of int
        The shape of one image's features before they are flattened.

    Notes
    -----
    The feature ``R3_S4_M2_D0_C1`` is the bin of those four codes at radius 3. Where scales share a
    radius, their names start with ``scale0_``, ``scale1_`` and so on.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp.estimators import PatternHistogram
    >>> transformer = PatternHistogram()
    >>> transformer.fit_transform([data.brick(), data.coins()]).shape
    (2, 2000)
    >>> transformer.get_feature_names_out()[841]
    'R3_S4_M2_D0_C1'
    """

    def __init__(
        self,
        P: int | Sequence[int] = 8,
        R: float | Sequence[float] = 3,
        scheme: str = "S/M/D/C",
        *,
        method: str = "uniform",
        sigma: float | Sequence[float] = 0,
        thresholds: tuple[Any, Any] | None = None,
        channel_axis: int | str | None = None,
        spacing: Sequence[float] | None = None,
        regions: Grid | Windows | None = None,
        normalize: bool = True,
        workers: int | None = None,
    ) -> None:
        self.P = P
        self.R = R
        self.scheme = scheme
        self.method = method
        self.sigma = sigma
        self.thresholds = thresholds
        self.channel_axis = channel_axis
        self.spacing = spacing
        self.regions = regions
        self.normalize = normalize
        self.workers = workers

    def _plan(self) -> Scales:
        return plan_patterns(self.P, self.R, self.scheme, self.method, self.sigma, self.spacing)


class MultiscaleCLDP(_Histogram):
    """Describe images by `skcldp.multiscale_cldp`, in bins named such as ``R5_S4_M2_C1``.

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
    >>> from sklearn.pipeline import make_pipeline
    >>> from skcldp.estimators import MultiscaleCLDP, NearestHistogramClassifier
    >>> model = make_pipeline(MultiscaleCLDP(), NearestHistogramClassifier())
    >>> model = model.fit([data.brick()[:256], data.grass()[:256]], ["brick", "grass"])
    >>> model.predict([data.grass()[300:, 300:].T]).tolist()
    ['grass']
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
        return plan_multiscale()


class DCTSignHistogram(_Histogram):
    """Describe images by their histograms of DCT signs, named ``DCT0`` to ``DCT63``.

    Parameters
    ----------
    block_size, step
        As in `skcldp.dct_sign_histogram`.
    channel_axis, regions, normalize, workers
        As in `PatternHistogram`.

    Attributes
    ----------
    histogram_shape_ : tuple of int
        The shape of one image's features before they are flattened.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import Grid
    >>> from skcldp.estimators import DCTSignHistogram
    >>> DCTSignHistogram(regions=Grid(2, 2)).fit_transform([data.brick(), data.coins()]).shape
    (2, 256)
    """

    def __init__(
        self,
        block_size: int = 8,
        step: int = 1,
        *,
        channel_axis: int | str | None = None,
        regions: Grid | Windows | None = None,
        normalize: bool = True,
        workers: int | None = None,
    ) -> None:
        self.block_size = block_size
        self.step = step
        self.channel_axis = channel_axis
        self.regions = regions
        self.normalize = normalize
        self.workers = workers

    def _plan(self) -> Scales:
        return plan_dct(self.block_size, self.step)


class ColorHistogram(_Histogram):
    """Describe images by their joint histograms of hue, saturation and value.

    Parameters
    ----------
    bins
        As in `skcldp.color_histogram`. The features have names such as ``H15_S3_V0``.
    channel_axis, regions, normalize, workers
        As in `PatternHistogram`. Grey images are accepted too.

    Attributes
    ----------
    histogram_shape_ : tuple of int
        The shape of one image's features before they are flattened.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp.estimators import ColorHistogram
    >>> ColorHistogram().fit_transform([data.astronaut(), data.coffee()]).shape
    (2, 256)
    """

    def __init__(
        self,
        bins: Sequence[int] = (16, 4, 4),
        *,
        channel_axis: int | str | None = -1,
        regions: Grid | Windows | None = None,
        normalize: bool = True,
        workers: int | None = None,
    ) -> None:
        self.bins = bins
        self.channel_axis = channel_axis
        self.regions = regions
        self.normalize = normalize
        self.workers = workers

    def _plan(self) -> Scales:
        return plan_color(self.bins)
