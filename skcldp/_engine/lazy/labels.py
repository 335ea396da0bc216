"""The histograms of labels that may cross chunks.

Most labels lie in one task's share, which describes them alone. Only for those that are shared do
the first passes gather statistics over the whole image.
"""

import math
import operator
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
from dask.task_spec import List
from numpy.typing import NDArray

from ..._checks.arrays import Array, as_labels
from ..._checks.memory import allocate
from ..._descriptors.base import Scales
from .. import eager
from ..driver import EMIT, MEASURE, SURVEY
from ..labels import find_labels, locate_subjects
from ..outputs import normalize_counts
from ..records import Statistics, merge_statistics, no_statistics
from ..request import Chunked, Request
from .graph import Graph
from .passes import Passes
from .tasks import Share

Labels = NDArray[np.uint64]  # in ascending order
Counted = tuple[Labels, Array]


class Shared(NamedTuple):
    """Labels that are in several shares, and their (entries, labels) statistics so far."""

    labels: Labels
    statistics: Statistics


def list_labels(share: Share, *arguments: Any) -> Labels:
    """Return the labels in a share's own pixels."""
    labels = arguments[-1]
    return find_labels(as_labels(labels, labels.shape), share.own_box())[0]


def find_shared(n_entries: int, lists: list[Labels]) -> Shared:
    labels, n_shares = np.unique(np.concatenate(lists), return_counts=True)
    shared = labels[n_shares > 1]
    return Shared(shared, no_statistics(n_entries, len(shared)))


def _locate(share: Share, given: Any, known: Shared, *arrays: Any) -> tuple[Request, Array]:
    """Return the share's request with what is known of its labels, and which of them are shared."""
    request = locate_subjects(share.scales, share.request(given, None, *arrays), whole=False)
    own = np.asarray(request.labels).view(np.uint64)
    is_shared = np.isin(own, known.labels)
    statistics = no_statistics(len(known.statistics), len(own))
    statistics[:, is_shared] = known.statistics[:, np.searchsorted(known.labels, own[is_shared])]
    return request._replace(statistics=statistics), is_shared


def _measure(share: Share, request: Request, chosen: Array, passes: int) -> Statistics:
    boxes = np.asarray(request.boxes)
    return eager.measure(
        share.scales, request._replace(boxes=boxes[chosen[boxes["subject"]]]), passes
    )


def measure_shared(share: Share, passes: int, *arguments: Any) -> Shared:
    request, is_shared = _locate(share, *arguments)
    statistics = _measure(share, request, is_shared, passes)
    return Shared(np.asarray(request.labels).view(np.uint64)[is_shared], statistics[:, is_shared])


def merge_shared(shares: list[Shared]) -> Shared:
    labels = np.unique(np.concatenate([share.labels for share in shares]))
    merged = no_statistics(len(shares[0].statistics), len(labels))
    for share in shares:
        places = np.searchsorted(labels, share.labels)
        merged[:, places] = merge_statistics([merged[:, places], share.statistics])
    return Shared(labels, merged)


def count_labels(share: Share, *arguments: Any) -> Counted:
    request, is_shared = _locate(share, *arguments)
    request = request._replace(statistics=_measure(share, request, ~is_shared, SURVEY | MEASURE))
    shape = len(is_shared), *eager.histogram_shape(share.scales, request)
    counts = allocate(shape, np.int64, zeroed=True)
    eager.count(share.scales, request, counts, EMIT)
    # These wait in memory beside the whole result, so keep them in few bits.
    narrow = counts.astype(np.min_scalar_type(counts.max(initial=0)))
    return np.asarray(request.labels).view(np.uint64), narrow


def _gather(scales: Scales, normalize: bool, shares: list[Counted]) -> Counted:
    """Return all the labels, and their histograms."""
    labels = np.unique(np.concatenate([own for own, _ in shares]))
    counts = allocate((len(labels), shares[0][1].shape[1]), np.int64, zeroed=True)
    for own, own_counts in shares:
        counts[np.searchsorted(labels, own)] += own_counts.astype(np.int64)
    return labels, normalize_counts(counts, scales, 1) if normalize else counts


def _count_shares(scales: Scales, request: Request, *details: object) -> tuple[Graph, List, List]:
    """Return a graph, and its tasks that list each share's labels and that count them."""
    passes = Passes(scales, request, *details)
    (n_bins,) = eager.histogram_shape(scales, request)
    graph, n_entries = passes.graph, n_bins // scales.n_bins * len(scales.descriptors)
    (lists,) = passes.run(
        list_labels, [], passes.everywhere(margins=False), labels_only=True
    ).values()
    passes.statistics = graph.add("shared", find_shared, n_entries, List(*lists))
    for kind in passes.first_passes():
        (found,) = passes.run(
            measure_shared, [kind], passes.everywhere(margins=kind != SURVEY)
        ).values()
        passes.statistics = graph.merge(merge_shared, found)
    (shares,) = passes.run(count_labels, [], passes.everywhere()).values()
    return graph, List(*lists), List(*shares)


def label_histograms(scales: Scales, request: Request, normalize: bool) -> Array:
    """Return a lazy histogram for each label, in one chunk."""
    graph, lists, shares = _count_shares(scales, request, normalize)
    n_labels: Any = math.nan  # until the label image is read
    if not isinstance(request.label_image, Chunked):
        n_labels = len(np.asarray(locate_subjects(scales, request).labels))
    elif dask.config.get("array.query-planning", None):  # which computes no array of unknown size
        n_labels = len(np.unique(np.concatenate(graph.compute(lists))))
    both = graph.add("gather", partial(_gather, scales, normalize), shares)
    return graph.array(
        "histograms",
        {(0, 0): graph.add("pick", operator.getitem, both, 1)},
        [[n_labels], eager.histogram_shape(scales, request)],
        np.empty((0, 0), np.float64 if normalize else np.int64),
    )


def label_counts(scales: Scales, request: Request) -> Counted:
    """Compute the labels and their counts now. Only this process ever holds them all."""
    graph, _, shares = _count_shares(scales, request)
    return _gather(scales, False, graph.compute(shares))
