"""Where a job's codes go, and how threads share that without two writing to one place."""

import itertools
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .. import _kernels
from .._checks.arrays import Array
from .._descriptors.base import Scales
from .._regions import Cells
from .pieces import cut_range
from .records import Boxes, box_sizes
from .threads import count_threads, run_queues, run_tasks, shared_queues

_PRIVATE_BINS = 2**21  # that the threads' own copies of a histogram may have in all
_BINS_AT_ONCE = 2**21  # in a task that only goes over counts: a few milliseconds

Task = Callable[[], object]
Emit = Callable[[Any, Boxes], object]  # sends the codes of some boxes to a sink
Cut = Callable[[Boxes], list[Boxes]]


def _emissions(emit: Emit, sink: Any, pieces: Iterable[Boxes]) -> Iterator[Task]:
    return map(partial(partial, emit, sink), pieces)


class Output:
    """A sink that all threads may use at once, or None where only statistics are wanted."""

    __slots__ = ("sink",)
    n_bins = 0  # of one subject

    def __init__(self, sink: "_kernels.pipeline.Sink | None") -> None:
        self.sink = sink

    def emit_subject(self, emit: Emit, boxes: Boxes, cut: Cut, threads: int) -> None:
        """Emit and finish one subject on several threads."""
        run_tasks(partial(emit, self.sink), cut(boxes), threads)

    def finish(self, subjects: Iterable[int]) -> None:
        """Finish subjects that were each emitted on one thread."""


class Counts(Output):
    """The `bins` of each histogram in `counts`, which is (subjects, *cells, all bins)."""

    __slots__ = ("bins", "cells", "counts", "layout", "n_bins")

    def __init__(
        self, layout: "_kernels.pipeline.Layout", counts: Array, bins: slice, cells: Cells | None
    ) -> None:
        self.layout, self.counts, self.bins, self.cells = layout, counts, bins, cells
        self.n_bins = (bins.stop - bins.start) * (1 if cells is None else cells.size)
        self.sink = _kernels.pipeline.CountSink(layout, counts, bins.start, cells)

    def emit_subject(self, emit: Emit, boxes: Boxes, cut: Cut, threads: int) -> None:
        counts = self.counts[boxes["subject"][0], np.newaxis]
        copies_are_small = self.n_bins * threads <= min(box_sizes(boxes).sum(), _PRIVATE_BINS)
        if self.cells is not None and not copies_are_small:
            bands = self._bands(counts, self.cells, emit, boxes, cut, threads)
            return run_queues(operator.call, list(bands))

        own = counts[..., self.bins]
        copies = np.zeros((min(threads - 1, _PRIVATE_BINS // own.size), *own.shape), np.int64)
        sinks = [_kernels.pipeline.CountSink(self.layout, copy, 0, self.cells) for copy in copies]
        queues = zip((self.sink, *sinks), shared_queues(cut(boxes), 1 + len(sinks)), strict=True)
        run_queues(operator.call, [_emissions(emit, sink, pieces) for sink, pieces in queues])
        for copy in copies:
            own += copy
        self.finish(boxes["subject"][:1])

    def _bands(
        self, counts: Array, cells: Cells, emit: Emit, boxes: Boxes, cut: Cut, threads: int
    ) -> Iterator[Iterable[Task]]:
        """Yield the tasks of each thread, which has slices or rows of cells to itself."""
        axis = 0 if cells.shape[0] > 1 else 1
        for band in cut_range(0, cells.shape[axis], -(-cells.shape[axis] // threads)):
            own_counts = counts[(slice(None),) * (axis + 1) + (band,)]
            edges, under = list(cells.edges), boxes.copy()
            edges[axis] = edges[axis][:, band]
            under["closed"] = 0  # since the band cuts through the subject
            for end in ("start", "stop"):
                under[end][:, axis] = under[end][:, axis].clip(
                    edges[axis][0, 0], edges[axis][1, -1]
                )
            own = Counts(self.layout, own_counts, self.bins, cells._replace(edges=tuple(edges)))
            pieces = cut(under[box_sizes(under) > 0])
            yield itertools.chain(_emissions(emit, own.sink, pieces), own._accumulations([0]))

    def _accumulations(self, subjects: Iterable[int]) -> Iterator[Task]:
        """Yield, in order, the tasks that turn the marks of overlapping cells into counts."""
        for subject in subjects if self.cells is not None and self.cells.overlapping else ():
            marks = self.counts[subject][..., self.bins]
            for k, plane in enumerate(marks):
                for rows in cut_range(0, len(plane), _BINS_AT_ONCE // plane[0].size):
                    yield partial(_kernels.pipeline.accumulate_cells, plane, rows.start, rows.stop)
                if k:
                    yield partial(np.add, plane, marks[k - 1], out=plane)

    def finish(self, subjects: Iterable[int]) -> None:
        if self.cells is not None and self.cells.overlapping:
            run_queues(operator.call, [self._accumulations(subjects)])


def normalize_counts(counts: Array, scales: Scales, workers: object) -> Array:
    """Return `counts` with each part summing to its weight, in the same memory."""
    rows, parts = counts.reshape(-1, scales.n_bins), (scales.part_edges, scales.part_weights)
    if counts.size <= _BINS_AT_ONCE:
        _kernels.pipeline.normalize_parts(rows, *parts)
    else:
        run_tasks(
            lambda some: _kernels.pipeline.normalize_parts(rows[some], *parts),
            cut_range(0, len(rows), _BINS_AT_ONCE // rows.shape[1]),
            count_threads(workers),
        )
    return counts.view(np.float64)
