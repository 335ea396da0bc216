"""Which pictures hold a swatch: windows make a shortlist, and thumbnails confirm it."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .._engine.threads import run_tasks
from ..io._picture import Picture, load_picture
from ._alignment import Template
from ._cutouts import Cutout, largest_disc, whole
from ._database import Database
from ._entries import encode_key
from ._results import Location, first_matches
from ._sketch import SKETCH_SIDE, Sketch
from ._sketch_rows import Scan, Sketched, is_removed, sketch_of
from ._windows import WINDOW_BYTES, Box, Views

# The most pictures on which a swatch is laid. Each takes about 7 ms.
_SHORTLIST = 48
# Once it has fitted one, it is laid on others until this many in a row have failed. Other pictures
# that hold it have much the same windows, and so come close behind.
_MISSES = 3
# Unrelated pictures seldom reach the first correlation, and most true fits pass the second.
_CHANCE, _SURE = 0.6, 0.8
# A part has to fit this much better than the whole swatch, to show that the rest is only a ground.
_CLEARLY_BETTER = 0.05
# A swatch whose channels differ by no more than this many levels has no colour.
_GRAY_LEVELS = 2


class _Part:
    """All of a swatch, or the part of it that is clear of a plain ground."""

    def __init__(self, cutout: Cutout) -> None:
        picture = Image.fromarray(cutout.pixels)
        self.views = Views(picture, gray=bool(np.ptp(cutout.pixels, axis=2).max() <= _GRAY_LEVELS))
        self.template, self.points = Template(picture), cutout.points


class Query:
    """A swatch, and the pictures whose windows are most like it so far."""

    def __init__(self, swatch: Picture, k: int) -> None:
        pixels = np.atleast_3d(load_picture(swatch, SKETCH_SIDE))
        pixels = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
        # What looks like a ground may be in the picture too, as a sky is, so both are tried.
        self._parts = [_Part(each) for each in (whole(pixels), largest_disc(pixels)) if each]
        self._k = k
        self._nearest: list[tuple[float, bool, object, int]] = []
        self._farthest = np.inf

    def offer(self, batch: list[Sketched], windows: NDArray[np.float32], starts: list[int]) -> None:
        distances = np.min([part.views.distances(windows, starts) for part in self._parts], axis=0)
        for i in np.flatnonzero(distances <= self._farthest):
            key = batch[i].key
            self._nearest.append((float(distances[i]), isinstance(key, str), key, batch[i].id))
        wanted = max(self._k, _SHORTLIST)
        if len(self._nearest) > 2 * wanted:
            self._nearest = sorted(self._nearest)[:wanted]
            self._farthest = self._nearest[-1][0]

    def locations(self, database: Database) -> tuple[list[Location], int]:
        """Return the best `k`, and how many pictures were left out for their damaged sketches."""
        found: dict[object, Location] = {}
        misses, any_fit, damaged = 0, False, 0
        for distance, _, key, row_id in sorted(self._nearest)[: max(self._k, _SHORTLIST)]:
            assert isinstance(key, str | int)
            trying = len(found) < _SHORTLIST and not (any_fit and misses >= _MISSES)
            if not trying and len(found) >= self._k:
                break
            if (sketch := sketch_of(database, row_id, encode_key(key))[1]) is None:
                damaged += not is_removed(database, row_id)
                continue
            correlation, box = self._fit(sketch) if trying else (0, None)
            any_fit |= correlation >= _SURE
            misses = 0 if correlation >= _SURE else misses + 1
            if box is None:
                box = self._likeliest_box(sketch)
            # The windows keep a say, so that of two colours of one pattern the right one is first.
            doubt = min(1, (1 - correlation) / (1 - _CHANCE)) ** 2
            found[key] = Location(key, distance * doubt, _within(box, sketch.shape))
        return first_matches(found.values(), self._k), damaged

    def _fit(self, sketch: Sketch) -> tuple[float, Box | None]:
        thumbnail = sketch.picture()
        fits = [part.template.fit(thumbnail) for part in self._parts]
        best = -1 if fits[-1].correlation > fits[0].correlation + _CLEARLY_BETTER else 0
        fit = fits[best]
        if fit.correlation <= _CHANCE:
            return 0, None
        down, across = np.divide(sketch.shape, thumbnail.size[::-1])
        top, left, bottom, right = fit.box(self._parts[best].points)
        return fit.correlation, (top * down, left * across, bottom * down, right * across)

    def _likeliest_box(self, sketch: Sketch) -> Box:
        windows = _as_windows(sketch.windows)
        boxes = (part.views.likeliest_box(windows, sketch.shape) for part in self._parts)
        return min(boxes, key=itemgetter(0))[1]


def _as_windows(stored: bytes) -> NDArray[np.float32]:
    return np.frombuffer(stored, np.uint8).reshape(-1, WINDOW_BYTES).astype(np.float32)


def _within(box: Box, shape: tuple[int, int]) -> tuple[int, int, int, int]:
    """Return a box in whole pixels, with at least one of them and none outside the picture."""
    top, left = (min(max(round(x), 0), n - 1) for x, n in zip(box[:2], shape, strict=True))
    bottom, right = min(round(box[2]), shape[0]), min(round(box[3]), shape[1])
    return top, left, max(bottom, top + 1), max(right, left + 1)


def find(
    database: Database, swatches: Sequence[Picture], k: int, threads: int
) -> tuple[list[list[Location]], Scan]:
    """Return the locations of each swatch, and the scan that tells what could not be searched."""
    queries: dict[int, Query] = {}
    results: dict[int, tuple[list[Location], int]] = {}

    def describe(i: int) -> None:
        queries[i] = Query(swatches[i], k)

    def locate(i: int) -> None:
        results[i] = queries.pop(i).locations(database)

    numbers = range(len(swatches))
    run_tasks(describe, numbers, threads)
    for batch in (scan := Scan(database, ["windows"])):
        windows = _as_windows(b"".join(entry.value for entry in batch))
        starts = [0, *accumulate(len(entry.value) // WINDOW_BYTES for entry in batch[:-1])]
        offer = partial(Query.offer, batch=batch, windows=windows, starts=starts)
        run_tasks(offer, list(queries.values()), threads)
    run_tasks(locate, numbers, threads)
    scan.unread += max((damaged for _, damaged in results.values()), default=0)
    return [results[i][0] for i in numbers], scan
