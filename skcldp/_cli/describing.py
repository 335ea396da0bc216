"""From files to rows of features, with one image in memory for each thread."""

import tempfile
from argparse import Namespace
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from tqdm import tqdm

from .._descriptors.base import Scales, joined, numbered
from .._descriptors.color import plan_color
from .._descriptors.dct import plan_dct
from .._descriptors.extended import plan_mrelbp
from .._descriptors.ring import plan_multiscale, plan_patterns
from .._descriptors.ternary import check_threshold, plan_ternary
from .._descriptors.texture import plan_texture
from .._engine.stacks import describe_stack
from .._engine.threads import count_threads, run_tasks
from ..datasets._tiles import cut_tiles
from ..io import read_image
from .printing import remark
from .texture_arguments import RECOMMENDED

# Files for each thread between two writes of their rows. With fewer, threads would often wait.
_BATCH_FILES = 32
# The options that each descriptor takes
_PARAMETERS = {
    "pattern_histogram": {"-P", "-R", "--scheme"},
    "ternary_histogram": {"-P", "-R", "--threshold"},
}


class Described(NamedTuple):
    """A row for each file that could be described, or for each of its tiles."""

    #: The file of each row
    paths: list[Path]
    rows: NDArray[np.float64]
    columns: list[str]
    n_channels: int


class _Row(NamedTuple):
    path: Path
    #: (tiles, bins); a whole image is one tile
    values: NDArray[np.float64]
    n_channels: int
    dtype: np.dtype[Any]


class _MixedChannelsError(ValueError):
    """Two images have different numbers of channels."""


class Describer:
    """The descriptor that the options name. It refuses bad parameters before any file is read."""

    def __init__(self, options: Namespace, tile: int | None = None) -> None:
        flags = "-P", "-R", "--scheme", "--threshold"
        given = {flag for flag in flags if getattr(options, flag.lstrip("-")) is not None}
        self.name: str = options.features or ("pattern_histogram" if given else RECOMMENDED)
        for flag in sorted(given - _PARAMETERS.get(self.name, set())):
            takers = " or ".join(name for name, taken in _PARAMETERS.items() if flag in taken)
            raise ValueError(f"{flag} is for --features {takers}, and not for {self.name}")
        self._thresholds, self._divisor = None, 0
        if self.name == "ternary_histogram":
            if options.threshold is None:
                raise ValueError("ternary_histogram needs --threshold, in the images' own units")
            self._thresholds, self._divisor = check_threshold(options.threshold)
        self._options, self._tile = options, tile
        self._plans = {has_color: self._plan(has_color) for has_color in (False, True)}

    def _plan(self, has_color: bool) -> Scales:
        options = self._options
        P, R = options.P or 8, 3 if options.R is None else options.R
        scheme = "S/M/D/C" if options.scheme is None else options.scheme
        planners: dict[str, Callable[[], Scales]] = {
            RECOMMENDED: lambda: plan_texture(None, has_color),
            "pattern_histogram": lambda: plan_patterns(P, R, scheme, "uniform", 0),
            "multiscale_cldp": plan_multiscale,
            "mrelbp": plan_mrelbp,
            "ternary_histogram": lambda: plan_ternary(P, R, self._divisor, "uniform", None),
            "dct_sign_histogram": lambda: plan_dct(8, 1),
            "color_histogram": lambda: plan_color((16, 4, 4)),
        }
        return planners[self.name]()

    def describe(self, paths: Sequence[Path], *, skip_bad: bool = False) -> Described:
        """Describe the files alike. With `skip_bad`, one that fails is named and left out."""
        options, is_hsv = self._options, self.name == "color_histogram"
        # The other descriptors were published for grey images.
        gray = options.gray or not (options.color or is_hsv or self.name == RECOMMENDED)
        as_rgb = not gray and (options.color or is_hsv)
        failed: set[Path] | None = set() if skip_bad else None
        try:
            return self._collect(self._rows(paths, gray, as_rgb, failed))
        except _MixedChannelsError as error:
            if as_rgb:
                raise
            # Otherwise a picture would be classed by whether its file has colour.
            remark(f"{error}, so all are described in grey; --color takes grey images as RGB")
            return self._collect(self._rows(paths, True, False, failed))

    def _collect(self, rows: Iterator[_Row]) -> Described:
        paths, first = [], None
        # The rows wait on disk, since 100,000 of them in colour take 5 GB.
        with tempfile.TemporaryFile() as spool:
            for row in rows:
                first = first or row
                self._check_alike(first, row)
                paths += [row.path] * len(row.values)
                spool.write(row.values.tobytes())
            if first is None:
                raise ValueError("none of the images could be described")
            spool.flush()
            values = np.memmap(spool, np.float64, "r").reshape(len(paths), -1)
        columns = self._plans[first.n_channels > 1].bin_names()
        if values.shape[1] > len(columns):
            columns = joined([numbered("ch", first.n_channels), columns])
        return Described(paths, np.asarray(values), columns, first.n_channels)

    def _check_alike(self, first: _Row, row: _Row) -> None:
        if row.n_channels != first.n_channels:
            kinds = (
                f"{str(each.path)!r} "
                + ("is grey" if each.n_channels == 1 else f"has {each.n_channels} channels")
                for each in (first, row)
            )
            raise _MixedChannelsError(" and ".join(kinds))
        if self._thresholds and row.dtype != first.dtype:
            raise ValueError(
                f"{str(first.path)!r} is {first.dtype} and {str(row.path)!r} is {row.dtype}, so "
                "one --threshold cannot suit both"
            )

    def _rows(
        self, paths: Sequence[Path], gray: bool, as_rgb: bool, failed: set[Path] | None
    ) -> Iterator[_Row]:
        """Yield the files' rows in order. Those that fail join `failed`, or raise if it is None."""
        threads = count_threads(self._options.workers)
        results: dict[Path, _Row | Exception] = {}

        def describe(path: Path) -> None:
            try:
                # A few large images share the threads.
                results[path] = self._row(path, gray, as_rgb, max(1, threads // len(paths)))
            except (OSError, ValueError) as error:
                if failed is None:
                    raise
                results[path] = error.with_traceback(None)
            progress.update()

        paths = [path for path in paths if path not in (failed or ())]
        with tqdm(total=len(paths), unit=" images", disable=None, leave=False) as progress:
            for start in range(0, len(paths), size := _BATCH_FILES * threads):
                run_tasks(describe, batch := paths[start : start + size], threads)
                for path in batch:
                    if isinstance(result := results.pop(path), _Row):
                        yield result
                    elif failed is not None:
                        remark(result)
                        failed.add(path)

    def _row(self, path: Path, gray: bool, as_rgb: bool, workers: int) -> _Row:
        image = read_image(path, gray=gray, max_side=self._options.max_side)
        if image.dtype.kind == "f" and not np.isfinite(np.asarray(image)).all():
            image = np.ma.masked_invalid(image)  # In a file, NaN is no data.
        if as_rgb and image.ndim == 2:
            image = image[..., np.newaxis].repeat(3, axis=2)
        n_channels = image.shape[2] if image.ndim == 3 else 1
        tiles = [image] if self._tile is None else cut_tiles(image, self._tile)
        values = describe_stack(
            self._plans[n_channels > 1],
            tiles,
            thresholds=self._thresholds,
            channel_axis=-1 if image.ndim == 3 else None,
            normalize=True,
            workers=workers,
            names=[path] * len(tiles),
        )
        if np.isnan(values).any():
            raise ValueError(
                f"cannot describe {str(path)!r}: too few of its pixels have data for {self.name}"
            )
        return _Row(path, values, n_channels, image.dtype)
