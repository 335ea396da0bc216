"""Pictures of code maps, histograms and search results. They need the ``plot`` extra."""

from __future__ import annotations

import math
import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._checks.arrays import as_image, as_numbers, refuse_lazy
from ._checks.extras import needs_extra
from ._checks.paths import is_path, printable
from ._checks.scalars import shown
from ._descriptors.base import Scales
from ._descriptors.codes import greatest_code
from ._descriptors.extended import plan_mrelbp
from ._descriptors.ring import plan_multiscale, plan_patterns
from ._descriptors.texture import LevelRings, plan_texture
from ._maps import cldp
from .io._picture import Picture, load_sized_picture
from .io._pixels import to_gray

with needs_extra("plot", "skcldp.plot"):
    from matplotlib import pyplot as plt
    from matplotlib.axes import Axes
    from matplotlib.patches import Rectangle
    from matplotlib.patheffects import withStroke

__all__ = ["plot_histogram", "plot_matches", "plot_patterns"]

MAX_MATCHES = 200

# Small pixels, and the rows and columns of the full picture
_Thumbnail = tuple[NDArray[np.uint8], tuple[int, int]]

_THUMBNAIL_SIDE = 256
_LONGEST_NAME = 24
_MOST_STEPS = 4096
# The labels of more parts than this would overlap, unless they stood on end.
_MOST_LEVEL_LABELS = 18


def plot_patterns(
    image: ArrayLike,
    P: int = 8,
    R: float = 3,
    method: str = "uniform",
    *,
    axes: Sequence[Axes] | NDArray[Any] | None = None,
) -> NDArray[Any]:
    """Draw an image beside its S, M, D and C maps.

    Parameters
    ----------
    image : (M, N) or (M, N, 3) array_like
        A grey image, or an RGB one, which is made grey.
    P, R, method : optional
        As in `skcldp.cldp`. The colours of S, M and D span all the codes that these allow.
    axes : five matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    axes : ndarray of five matplotlib.axes.Axes

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp.plot import plot_patterns
    >>> [ax.get_title() for ax in plot_patterns(data.brick()[:128, :128])]
    ['Image', 'S: sign', 'M: magnitude', 'D: derivative', 'C: centre']
    """
    refuse_lazy("image", image)
    gray = np.asanyarray(as_image(image))
    if gray.shape[2:] in ((3,), (4,)):
        gray = to_gray(gray[..., :3])
    elif gray.ndim != 2:
        raise ValueError(f"image must be grey or RGB, got shape {gray.shape}")
    maps = cldp(gray, P, R, method)
    panels = _panels(axes, 5, 5, (2.4, 2.4 * np.clip(len(gray) / gray.shape[1], 0.3, 2) + 1.1))
    titles = "Image", "S: sign", "M: magnitude", "D: derivative", "C: centre"
    codes = {"cmap": "viridis", "vmin": 0, "vmax": float(greatest_code(int(P), method.lower()))}
    styles: tuple[Any, ...]
    styles = {"cmap": "gray"}, codes, codes, codes, {"cmap": "gray", "vmin": 0, "vmax": 1}
    for ax, title, values, style in zip(panels, titles, (gray, *maps), styles, strict=True):
        # The mean of two codes is an unrelated code, so a small picture blends colours instead.
        ax.imshow(values, interpolation_stage="rgba", **style)
        ax.set(title=title, xticks=[], yticks=[])
    if axes is None:
        bar = {"location": "bottom", "shrink": 0.3, "label": f"Code of S, M and D ({method})"}
        panels[0].figure.colorbar(panels[1].images[0], ax=panels, **bar)
    return panels


def plot_histogram(
    histogram: ArrayLike,
    P: int | Sequence[int] = 8,
    R: float | Sequence[float] = 3,
    scheme: str = "S/M/D/C",
    *,
    method: str = "uniform",
    sigma: float | Sequence[float] = 0,
    ax: Axes | None = None,
) -> Axes:
    """Draw a histogram of patterns, with each of its concatenated parts coloured and labelled.

    Parameters
    ----------
    histogram : (bins,) array_like
        Of one region and any number of channels. That of `skcldp.texture_features`,
        `skcldp.multiscale_cldp` or `skcldp.mrelbp` is known by its normalised parts, and the
        function is named under the axis. A part that is NaN is marked as having no pixels.
    P, R, scheme, method, sigma : optional
        For `skcldp.pattern_histogram`, the arguments that it was computed with.
    ax : matplotlib.axes.Axes, optional
        Where to draw. By default, in a new figure.

    Returns
    -------
    ax : matplotlib.axes.Axes

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp import pattern_histogram, texture_features
    >>> from skcldp.plot import plot_histogram
    >>> plot_histogram(texture_features(data.brick())).get_xlabel()
    'Bin of texture_features'
    >>> ax = plot_histogram(pattern_histogram(data.brick(), scheme="S_M/C"), scheme="S_M/C")
    >>> [label.get_text() for label in ax.texts]
    ['S', 'M/C']
    """
    refuse_lazy("histogram", histogram)
    values = np.asarray(as_numbers("histogram", histogram))
    scales, source = plan_patterns(P, R, scheme, method, sigma), ""
    if values.ndim == 1 and scales is plan_patterns(8, 3, "S/M/D/C", "uniform", 0):
        scales, source = _recognize(values, scales)
    channels, rest = divmod(values.size, scales.n_bins)
    if values.ndim != 1 or rest:
        raise ValueError(
            f"histogram must have the shape ({scales.n_bins},) for each channel, got "
            f"{values.shape}; pass the P, R, scheme and method that it was computed with, or one "
            "row as texture_features, multiscale_cldp or mrelbp gives it"
        )
    labels = _part_labels(scales)
    if channels > 1:
        labels = [[*lines, f"ch. {k}"] for k in range(channels) for lines in labels]
    crowded = len(labels) > _MOST_LEVEL_LABELS
    inches = (min(max(10, 0.5 * len(labels)), 40), 4.6) if crowded else (10, 3.4)
    (panel,) = _panels(None if ax is None else [ax], 1, 1, inches)
    style: dict[str, Any] = {"rotation": 90, "fontsize": "x-small"} if crowded else {}
    style |= {"transform": panel.get_xaxis_transform(), "ha": "center", "va": "bottom"}
    edges = np.cumsum([0, *np.tile(np.diff(scales.part_edges), channels)])
    for number, (lines, start, stop) in enumerate(zip(labels, edges, edges[1:], strict=False)):
        _draw_part(panel, values[start:stop], start, f"C{number}")
        panel.text((start + stop - 1) / 2, 1.02, (", " if crowded else "\n").join(lines), **style)
    panel.set(xlim=(-0.5, edges[-1] - 0.5), xlabel=f"Bin of {source}" if source else "Bin")
    panel.set_ylabel("Share" if values.dtype.kind == "f" else "Count")
    return panel


def _recognize(values: NDArray[Any], default: Scales) -> tuple[Scales, str]:
    """Return the recipe whose normalised parts these are, and its name; or else the default."""
    recipes = [
        (default, ""),
        *(
            (plan_texture(spacing, has_color), "texture_features")
            for spacing in (None, (1, 1, 1))
            for has_color in (False, True)
        ),
        (plan_multiscale(), "multiscale_cldp"),
        (plan_mrelbp(), "mrelbp"),
    ]
    for scales, name in recipes:
        # The length alone would not do: six channels of mrelbp are as long as multiscale_cldp.
        if not values.size % scales.n_bins:
            sums = np.add.reduceat(values.reshape(-1, scales.n_bins), scales.part_edges[:-1], 1)
            # The tolerance admits features that were stored in half precision.
            if (np.isclose(sums, scales.part_weights, atol=0.01) | np.isnan(sums)).all():
                return scales, name
    return default, ""


def _part_labels(scales: Scales) -> list[list[str]]:
    """Return the lines that name each part of one channel."""
    plans: Sequence[Any] = scales.descriptors
    if isinstance(plans[0], LevelRings):
        return [_texture_label(part, plan.scale) for plan in plans for part in plan.parts]
    names = {"P": "P", "R": "R", "radius": "R", "sigma": "sigma"}
    varying = [name for name in names if len({getattr(plan, name, 0) for plan in plans}) > 1]
    return [
        ["/".join(part), *(f"{names[name]}={getattr(plan, name):g}" for name in varying)]
        for plan in plans
        for part in plan.parts
    ]


def _texture_label(part: Sequence[str], scale: str) -> list[str]:
    """Name a part of the recommended features, whose fields are a letter and a radius."""
    radii = " with ".join(dict.fromkeys(field[1:] for field in part))
    if not radii:
        return [scale, "values"]
    letters = "/".join(field[0] for field in part).replace("K", "s/m")
    return [f"{scale} {letters}".strip(), f"R={radii}"]


def _draw_part(ax: Axes, values: NDArray[Any], start: int, color: str) -> None:
    # Bins far thinner than a pixel look like their tallest, and millions would take minutes.
    firsts = np.arange(0, len(values), math.ceil(len(values) / _MOST_STEPS))
    edges = np.append(firsts, len(values)) + (start - 0.5)
    ax.axvspan(edges[0], edges[-1], color=color, alpha=0.08, linewidth=0)
    if np.isnan(values).all():
        place = {"transform": ax.get_xaxis_transform(), "ha": "center", "va": "center"}
        ax.text((edges[0] + edges[-1]) / 2, 0.5, "no pixels", place, rotation=90, color="gray")
    else:
        heights = np.fmax.reduceat(values, firsts)
        ax.stairs(heights, edges, fill=True, facecolor=color, edgecolor=color, linewidth=0.6)


def plot_matches(
    query: Picture,
    matches: Iterable[tuple[Any, ...]],
    *,
    images: Mapping[Any, Picture] | None = None,
    axes: Sequence[Axes] | NDArray[Any] | None = None,
) -> NDArray[Any]:
    """Draw a query and its matches as a contact sheet.

    Parameters
    ----------
    query : path or array
        What was searched for.
    matches : list of Match or Location
        Up to 200, from `skcldp.retrieval.ImageIndex.search`, or from its `find`, whose boxes are
        drawn. One whose image cannot be had gets an empty frame.
    images : dict, optional
        By key, the images that were added as arrays. Other keys are read as files.
    axes : sequence of matplotlib.axes.Axes, optional
        Where to draw: one for the query and one for each match. By default, in a new figure.

    Returns
    -------
    axes : ndarray of matplotlib.axes.Axes
        The query's, then those of the matches.

    Examples
    --------
    >>> from skimage import data
    >>> from skcldp.plot import plot_matches
    >>> from skcldp.retrieval import ImageIndex
    >>> images, index = {"cat": data.cat(), "coffee": data.coffee()}, ImageIndex()
    >>> report = index.add(images)
    >>> axes = plot_matches(data.cat(), index.search(data.cat()), images=images)
    >>> axes[1].get_title(), axes[1].get_xlabel()
    ('1: 0.000', 'cat')
    """
    matches = list(matches)
    if len(matches) > MAX_MATCHES:
        raise ValueError(f"matches must number at most {MAX_MATCHES}, got {len(matches)}")
    frames: list[tuple[str, object, _Thumbnail | None, list[Any]]]
    name = query if is_path(query) else ""
    frames = [("Query", name, load_sized_picture(query, _THUMBNAIL_SIDE), [])]
    for rank, (key, distance, *boxes) in enumerate(matches, 1):
        frames.append((f"{rank}: {distance:.3f}", key, _thumbnail(key, images or {}), boxes))
    columns = min(len(frames), max(6, math.isqrt(len(frames))))
    panels = _panels(axes, len(frames), columns, (2.1, 2.2))
    for ax, (title, key, thumbnail, boxes) in zip(panels, frames, strict=True):
        if thumbnail is None:
            ax.text(0.5, 0.5, "no image", transform=ax.transAxes, ha="center", va="center")
            ax.set_box_aspect(2 / 3)
        else:
            pixels, (rows, cols) = thumbnail
            # With a box, the axes count the full picture's pixels, as it does.
            ax.imshow(
                pixels, "gray", vmin=0, vmax=255, extent=(0, cols, rows, 0) if boxes else None
            )
            for box in boxes:
                _draw_box(ax, *box)
        ax.set(title=title, xticks=[], yticks=[])
        ax.set_xlabel(_short_name(key), fontsize="small", parse_math=False, usetex=False)
    return panels


def _draw_box(ax: Axes, top: int, left: int, bottom: int, right: int) -> None:
    # Yellow edged with black shows on any picture.
    edged = [withStroke(linewidth=3, foreground="black")]
    size = right - left, bottom - top
    box = Rectangle((left, top), *size, fill=False, color="yellow", path_effects=edged)
    box.set(clip_on=False, zorder=3)  # Above the frame, for a box at the picture's edge
    ax.add_patch(box)


def _thumbnail(key: Any, images: Mapping[Any, Picture]) -> _Thumbnail | None:
    if key in images:
        return load_sized_picture(images[key], _THUMBNAIL_SIDE)
    try:
        return load_sized_picture(key, _THUMBNAIL_SIDE) if is_path(key) else None
    except (OSError, ValueError):
        return None


def _short_name(key: object) -> str:
    name = printable(os.path.basename(os.fsdecode(key)) if is_path(key) else key)
    return name if len(name) <= _LONGEST_NAME else "…" + name[1 - _LONGEST_NAME :]


def _panels(
    axes: Sequence[Axes] | NDArray[Any] | None,
    count: int,
    columns: int,
    inches: tuple[float, float],
) -> NDArray[Any]:
    """Return the first `count` of the caller's axes, or as many new ones of this size."""
    if axes is None:
        rows = math.ceil(count / columns)
        figure = plt.figure(figsize=(columns * inches[0], rows * inches[1]), layout="constrained")
        grid = figure.add_gridspec(rows, columns)
        return np.array([figure.add_subplot(grid[i]) for i in range(count)])
    panels = np.ravel(np.array(axes, object))
    if len(panels) < count or not all(isinstance(ax, Axes) for ax in panels):
        raise ValueError(f"axes must be at least {count} matplotlib Axes, got {shown(axes)}")
    return panels[:count]
