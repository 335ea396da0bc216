"""Code maps: one code for each pixel or block."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._descriptors.dct import plan_dct
from ._descriptors.ring_maps import plan_completed, plan_lbp
from ._engine.dispatch import compute_maps
from ._engine.request import check_request
from ._tuples import types_as_written


@types_as_written
class CLBP(NamedTuple):
    """The code maps that `clbp` returns."""

    sign: NDArray[Any]
    """S: which neighbours are at least as bright as the centre."""
    magnitude: NDArray[Any]
    """M: which neighbours differ from the centre by at least the mean difference."""
    center: NDArray[np.uint8]
    """C: 1 where the centre is at least as bright as the image's mean."""


@types_as_written
class CLDP(NamedTuple):
    """The code maps that `cldp` returns."""

    sign: NDArray[Any]
    """S: which neighbours are at least as bright as the centre."""
    magnitude: NDArray[Any]
    """M: which neighbours differ from the centre by at least the mean difference."""
    derivative: NDArray[Any]
    """D: the directions in which S differs between the radii R and R - 1."""
    center: NDArray[np.uint8]
    """C: 1 where the centre is at least as bright as the image's mean."""


def local_binary_pattern(
    image: ArrayLike,
    P: int,
    R: float,
    method: str = "default",
    *,
    mode: str = "constant",
    rounding: str = "exact",
    dtype: DTypeLike = np.float64,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> NDArray[Any]:
    """Compute the local binary pattern (LBP) of each pixel.

    Bit ``p`` is 1 where neighbour ``p`` is at least as bright as the pixel. Neighbour 0 is to the
    east, and the rest follow counter-clockwise. The call is that of
    ``skimage.feature.local_binary_pattern``, and so are the codes, except at ties.

    Parameters
    ----------
    image : (M, N) array_like
        Grey image of any real dtype, or a colour image with `channel_axis`. A Dask array gives a
        lazy result.
    P : int
        Number of neighbours: up to 64 for ``'default'`` and ``'ror'``, else up to 16,384.
    R : float
        Radius of the ring in pixels, up to 1,000. Neighbours are interpolated bilinearly.
    method : {'default', 'ror', 'uniform', 'nri_uniform', 'count', 'sphere', 'var'}, optional
        How the bits become a code:

        - ``'default'``: the bits as a binary number.
        - ``'ror'``: the least circular shift of that number. Rotation invariant.
        - ``'uniform'``: the number of ones if they are adjacent, else ``P + 1``. Rotation
          invariant.
        - ``'nri_uniform'``: a code for each pattern of adjacent ones, and one for all the others.
        - ``'count'``: the number of ones. Rotation invariant.
        - ``'sphere'``: for a volume, the number of ones in its three rings together, as one map.
        - ``'var'``: no bits, but the population variance of the neighbours.
    mode : {'constant', 'edge', 'symmetric', 'reflect', 'wrap', 'valid'}, optional
        What lies beyond the image, as in `numpy.pad`; the constant is 0. ``'valid'`` returns only
        the pixels that are at least ``ceil(R)`` from every edge.
    rounding : {'exact', 'skimage'}, optional
        ``'exact'`` gives a 1 for every neighbour that equals the centre. ``'skimage'`` lets
        rounding error decide, bit for bit as scikit-image 0.26 and 0.27 do on x86-64, for models
        that were trained on its codes.
    dtype : dtype, optional
        Type of the result. It must be able to hold every code, and be a float type for NaN.
    channel_axis : int or str, optional
        Axis of the colour channels, or its name in an xarray. Each is described on its own.
    spacing : sequence of float, optional
        Length of a pixel along each axis. `R` counts pixels of the finest one. Three lengths say
        that `image` is a volume, and the result gains a first axis for the rings across axis 0,
        1 and 2.
    mask : (M, N) array_like, optional
        Nonzero where the image has data. With this or a masked array, the result is a masked array,
        in which a code is masked unless its whole square of ``2 * ceil(R) + 1`` pixels has data.
        Under the mask a code is 0, or NaN in a float map.
    workers : int, optional
        Most threads to use, or -1 for every CPU. By default, the CPUs that the process may use,
        up to ``OMP_NUM_THREADS``. Small images use one. The result does not depend on it.

    Returns
    -------
    ndarray
        The codes, in the image's shape unless `mode` is ``'valid'``. A code is NaN where its pixel
        or its ring touches NaN or infinity. The other descriptors refuse those values unless they
        are masked.

    See Also
    --------
    pattern_histogram : Counts the codes without making the map.

    References
    ----------
    .. [1] T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution Gray-Scale and Rotation
           Invariant Texture Classification with Local Binary Patterns", IEEE TPAMI 24(7), 2002.

    Examples
    --------
    >>> from skcldp import local_binary_pattern
    >>> image = [[1, 9, 3], [7, 5, 2], [4, 8, 6]]
    >>> local_binary_pattern(image, 8, 1, mode="valid").tolist()
    [[244.0]]
    """
    (scales, fields, mode), wanted = plan_lbp(P, R, method, mode, rounding, dtype, spacing)
    request = check_request(scales, image, channel_axis, workers, mask)
    (codes,) = compute_maps(scales, request, fields, mode)
    return codes if fields["S"] is wanted else codes.astype(wanted)


def clbp(
    image: ArrayLike,
    P: int = 8,
    R: float = 1,
    method: str = "uniform",
    *,
    mode: str = "reflect",
    thresholds: tuple[Any, Any] | None = None,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> CLBP:
    """Compute the completed local binary pattern (CLBP): sign, magnitude and centre.

    Parameters
    ----------
    image, P, R, mode, channel_axis, spacing, mask, workers
        As in `local_binary_pattern`.
    method : {'uniform', 'default', 'ror', 'nri_uniform', 'count', 'sphere'}, optional
        How the bits become a code. See `local_binary_pattern`.
    thresholds : (magnitude, center), optional
        Levels for M and C in place of the means of the unmasked pixels. Either may be None. See
        `pattern_thresholds`.

    Returns
    -------
    CLBP
        Named tuple of the maps ``sign``, ``magnitude`` and ``center``, each in the smallest
        unsigned dtype that holds its codes.

    References
    ----------
    .. [1] Z. Guo, L. Zhang and D. Zhang, "A Completed Modeling of Local Binary Pattern Operator
           for Texture Classification", IEEE TIP 19(6), 2010.

    Examples
    --------
    >>> from skcldp import clbp
    >>> image = [[1, 9, 3], [7, 5, 2], [4, 8, 6]]
    >>> [int(codes[1, 1]) for codes in clbp(image, method="default")]
    [244, 85, 1]
    """
    scales, fields, mode = plan_completed(P, R, method, mode, spacing, "SMC")
    request = check_request(scales, image, channel_axis, workers, mask, None, thresholds)
    return CLBP(*compute_maps(scales, request, fields, mode))


def cldp(
    image: ArrayLike,
    P: int = 8,
    R: float = 3,
    method: str = "uniform",
    *,
    mode: str = "reflect",
    thresholds: tuple[Any, Any] | None = None,
    channel_axis: int | str | None = None,
    spacing: Sequence[float] | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> CLDP:
    """Compute the completed local derivative pattern (CLDP): CLBP and a radial derivative.

    Parameters
    ----------
    image, P, mode, channel_axis, spacing, mask, workers
        As in `local_binary_pattern`.
    R : float, optional
        Radius of the ring. It must exceed 1, since the derivative also samples at ``R - 1``.
    method, thresholds
        As in `clbp`.

    Returns
    -------
    CLDP
        Named tuple of the maps ``sign``, ``magnitude``, ``derivative`` and ``center``, each in
        the smallest unsigned dtype that holds its codes.

    References
    ----------
    .. [1] Y. Hu, Z. Long and G. AlRegib, "Completed Local Derivative Pattern for Rotation
           Invariant Texture Classification", IEEE ICIP, 2016.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import cldp
    >>> codes = cldp(data.brick())
    >>> codes.derivative.shape, int(codes.derivative.max())
    ((512, 512), 9)
    """
    scales, fields, mode = plan_completed(P, R, method, mode, spacing, "SMDC")
    request = check_request(scales, image, channel_axis, workers, mask, None, thresholds)
    return CLDP(*compute_maps(scales, request, fields, mode))


def block_dct_sign(
    image: ArrayLike,
    block_size: int = 8,
    step: int = 1,
    *,
    channel_axis: int | str | None = None,
    mask: ArrayLike | None = None,
    workers: int | None = None,
) -> NDArray[np.uint8]:
    """Compute a six-bit code from the signs of each block's low DCT frequencies.

    With ``F`` the block's orthonormal DCT-II, bits 0 to 5 are 1 where ``F[0, 1]``, ``F[1, 1]``,
    ``F[1, 0]`` and the means of ``F[0:2, 2:4]``, ``F[2:4, 2:4]`` and ``F[2:4, 0:2]`` are not
    negative. A flat block gives 63.

    Parameters
    ----------
    image, channel_axis, mask, workers
        As in `local_binary_pattern`.
    block_size : int, optional
        Side of a block, from 4 to 256.
    step : int, optional
        Distance from one block to the next.

    Returns
    -------
    ndarray of uint8
        One code for each whole block: ``(M - block_size) // step + 1`` rows, and columns likewise.
        With a mask, a code is masked unless its whole block has data.

    References
    ----------
    .. [1] K. Kobayashi and Q. Chen, "Image Retrieval Using Features in Spatial and Frequency
           Domains Based on Block-Division".

    Examples
    --------
    >>> from skcldp import block_dct_sign
    >>> ramp = [list(range(8))] * 8
    >>> block_dct_sign(ramp).tolist()
    [[54]]
    """
    scales = plan_dct(block_size, step, False)
    request = check_request(scales, image, channel_axis, workers, mask)
    return compute_maps(scales, request, {"DCT": np.dtype(np.uint8)}, "valid")[0]
