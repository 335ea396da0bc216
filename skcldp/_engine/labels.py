"""Finds the boxes that hold a mask or each label, so that a region costs them and not the image."""

import itertools
import sys
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from .. import _kernels
from .._checks.arrays import Array
from .._descriptors.base import Scales
from .pieces import cut_range
from .records import Boxes, box_sizes, make_boxes
from .request import Request

# A label gets a box or a few in each cell that it touches. That bounds the waste for long, thin or
# scattered labels, whose bounding box is mostly other pixels.
_FLAT_CELL, _DEEP_CELL = (1, 64, 128), (16, 32, 64)
_PIXELS_AT_ONCE = 2**19  # in one scan, so that Ctrl-C is prompt
_PIXELS_FOR_A_BOX = 256  # where boxes are denser, most will be dropped, so they are not held
_BRIDGED_ROWS = 4  # so many rows of a flat cell take about as long as another box would


def _scans(within: Boxes, cell: tuple[int, ...]) -> Iterator[Boxes]:
    """Yield boxes of whole cells that cover one box."""
    (start,), (stop,) = within["start"].tolist(), within["stop"].tolist()
    sides, spare = list(cell), _PIXELS_AT_ONCE // (cell[0] * cell[1] * cell[2])
    for axis in (2, 1, 0):
        n_cells = min(spare, -(-stop[axis] // cell[axis]))
        sides[axis], spare = n_cells * cell[axis], spare // n_cells
    ranges = (cut_range(*each, evenly=False) for each in zip(start, stop, sides, strict=True))
    for box in itertools.product(*ranges):
        yield make_boxes([0], [[span.start for span in box]], [[span.stop for span in box]])


def find_labels(
    image: Array,
    within: Boxes,
    width: int = 1,
    window: tuple[int, ...] = (1, 1, 1),
    *,
    gap: int = 0,
    is_mask: bool = False,
) -> tuple[NDArray[np.uint64], Boxes]:
    """Return the labels in ascending order, and boxes for those that may be `width` across.

    The footprint's `window` gives each box a cost, which decides whether a label's are joined.
    Within a cell, a box goes on over `gap` rows or slices that lack its label.
    """
    cell = _FLAT_CELL if image.shape[2] == 1 else _DEEP_CELL
    least = min((width + 1) // 2, cell[2])  # a cell's edge may cut a row of pixels in two
    finder = _kernels.pipeline.LabelFinder(image, least, gap, is_mask)

    def scan(most_boxes: int) -> None:
        for box in _scans(within, cell):
            finder.scan(box, image.shape[2:] if is_mask else cell, most_boxes)

    scan(1024 + int(box_sizes(within)[0]) // _PIXELS_FOR_A_BOX if least > 1 else sys.maxsize)
    labels = finder.values()
    if image.dtype.kind == "i" and labels.min(initial=0) < 0:
        raise ValueError(
            f"regions must hold positive labels and 0 for the background, got {labels.min()}"
        )
    if not finder.holds_boxes and finder.restart_with_wide():
        scan(sys.maxsize)
    ordered = np.sort(labels.view(np.uint64))
    return ordered, finder.boxes_of(ordered.view(np.int64), within, window)


def locate_subjects(scales: Scales, request: Request, *, whole: bool = True) -> Request:
    """Return the request with its labels, and with the boxes of those or of its mask.

    Where the request holds `whole` labels, those too narrow to count anything get no boxes.
    """
    mask, shape = request.mask, request.pixels.shape[2:]
    # Finding the box of a small mask takes longer than visiting all of it.
    if request.label_image is None and (
        mask is None or mask.size < _PIXELS_AT_ONCE or mask.shape[1] > 1
    ):
        return request
    within = make_boxes([0], 0, shape) if request.boxes is None else request.boxes
    window = scales.widest.window
    if request.label_image is None:
        return request._replace(boxes=find_labels(mask, within, 1, window, is_mask=True)[1])
    width = min(descriptor.window[2] for descriptor in scales.descriptors) if whole else 1
    # Closed sides spare a box the margin of its window, but not what is loaded beyond that.
    gap = max(scales.widest.reach[1] - window[1] // 2, _BRIDGED_ROWS * (shape[0] == 1))
    labels, boxes = find_labels(request.label_image, within, width, window, gap=gap)
    return request._replace(labels=labels.view(np.int64), boxes=boxes)
