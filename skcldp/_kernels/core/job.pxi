# A job binds a kernel to arrays, and runs the passes over any boxes of them.
#
# Uses Kernel and Sink from bases.pxi; open_raster from reading.pxi; choose_arithmetic, needs_range
# and set_thresholds from numerics.pxi; and choose_tile_shape, find_corner, find_range, foresee,
# load_tile and next_tile from loading.pxi.

cimport cython
from cpython.buffer cimport PyBUF_STRIDED_RO
from libc.math cimport NAN, isnan
from libc.stdint cimport int64_t
from libc.string cimport memset

from skcldp._kernels.core.numerics cimport (
    BYTES, EXACT, FLOATS, LEVELS, WEIGHT_UNIT, WHOLE_WEIGHT, Arithmetic, Numerics
)
from skcldp._kernels.core.rasters cimport VALID, Raster
from skcldp._kernels.core.records cimport (
    ALL_SIDES, COLS, DIFFERENCE, LEVEL, N_AXES, N_THRESHOLDS, ROWS, SLICES, Box, Given, Statistics,
    shared_sides,
)
from skcldp._kernels.core.tiles cimport Mask, Run, Subject, Tile, next_run, refuse
from skcldp._kernels.core.workspace cimport OUTPUT_SLOTS, Workspace, release, scratch

cpdef enum Pass:
    SURVEY = 1  # the range of the values, and the corner of a region
    MEASURE = 2  # the sums behind the thresholds
    EMIT = 4

cdef enum:
    CODES = OUTPUT_SLOTS


cdef inline Raster raster_of_type(dtype):
    cdef Raster pixels
    pixels.kind, pixels.itemsize = ord(dtype.kind), dtype.itemsize
    return pixels


cdef inline bint finds_corner(Kernel kernel, bint masked) noexcept nogil:
    return masked and kernel.steps_from_corner and kernel.footprint.step > 1


cdef int choose_passes(
    Kernel kernel, const Raster* pixels, bint masked, const Given* given, bint* measured
) noexcept nogil:
    """Return the passes that a subject needs, and fill in which thresholds are `measured`."""
    measured[DIFFERENCE] = kernel.compares[DIFFERENCE] and isnan(given.difference)
    measured[LEVEL] = kernel.compares[LEVEL] and isnan(given.level)
    return (
        SURVEY * (needs_range(kernel, pixels) or finds_corner(kernel, masked))
        | MEASURE * (measured[DIFFERENCE] or measured[LEVEL])
        | EMIT
    )


cdef Given read_given(given):
    cdef const Given[::1] record
    if given is None:
        return Given(NAN, NAN, NAN, NAN, 0)
    record = given
    return record[0]


def passes_needed(Kernel kernel, dtype, bint masked, given):
    """Return the passes that a job on pixels of this dtype would run."""
    cdef Raster pixels = raster_of_type(dtype)
    cdef Given thresholds = read_given(given)
    cdef bint measured[N_THRESHOLDS]
    return choose_passes(kernel, &pixels, masked, &thresholds, measured)


def measured_thresholds(Kernel kernel, dtype, const Statistics[::1] seen):
    """Return the mean difference, the mean level less an offset, that offset, and a scale.

    Divide the means by the scale. Where the arithmetic is exact, the mean level is None.
    """
    cdef Raster pixels = raster_of_type(dtype)
    cdef Given nothing = read_given(None)
    cdef Numerics numerics
    choose_arithmetic(kernel, &pixels, &seen[0].extremes, EXACT, &numerics)
    set_thresholds(&numerics, &seen[0], &nothing)
    offset = int(numerics.offset_high) + int(numerics.offset_low)
    if numerics.arithmetic != FLOATS:
        return numerics.difference * WEIGHT_UNIT, None, offset, 1e10
    return numerics.difference / WHOLE_WEIGHT, numerics.level, offset, numerics.conversion.scale


cdef inline void select_subject(Raster* raster, Py_ssize_t subject) noexcept nogil:
    raster.data += subject * raster.subject_stride


@cython.final
cdef class Job:
    """A kernel, and the channels that it reads in a request's arrays."""

    cdef Kernel kernel
    cdef object request  # keeps the arrays alive
    cdef Subject first_subject
    cdef Py_ssize_t n_images
    cdef const int64_t[::1] labels
    cdef bint has_labels
    cdef Given given
    cdef bint measured[N_THRESHOLDS]
    cdef readonly int passes

    def __init__(self, Kernel kernel, request, Py_ssize_t channel, given):
        cdef Subject* subject = &self.first_subject
        self.kernel, self.request, self.given = kernel, request, read_given(given)
        pixels = request.pixels
        open_raster(pixels, PyBUF_STRIDED_RO, &subject.pixels)
        subject.pixels.data += channel * subject.pixels.channel_stride
        subject.n_channels, self.n_images = kernel.n_channels, len(pixels)
        subject.origin[SLICES], subject.origin[ROWS], subject.origin[COLS] = request.origin
        self.add_mask(request.mask, channel, False)
        self.add_mask(request.no_data, channel, True)
        if request.labels is not None:
            self.add_mask(request.label_image, channel, True)
            self.labels, self.has_labels = request.labels, True
        if kernel.wraps_channels and channel == pixels.shape[1] - 1:
            subject.pixels.channel_stride *= -channel
            for k in range(subject.n_masks):
                subject.masks[k].raster.channel_stride *= -channel
        self.passes = choose_passes(
            kernel, &subject.pixels, subject.n_masks, &self.given, self.measured
        )

    cdef int add_mask(self, array, Py_ssize_t channel, bint wants_zero) except -1:
        cdef Mask* mask = self.first_subject.masks + self.first_subject.n_masks
        if array is not None:
            open_raster(array, PyBUF_STRIDED_RO, &mask.raster)
            mask.raster.data += channel * mask.raster.channel_stride
            mask.test.wanted = wants_zero
            self.first_subject.n_masks += 1
        return 0

    cdef int settle(
        self, Subject* subject, const Statistics* seen, Arithmetic narrowest
    ) except -1 nogil:
        """Set what depends on the whole subject: its arithmetic, thresholds and anchor."""
        cdef int axis
        if seen.extremes.has_nan and not self.kernel.takes_nan:
            refuse(subject, "not finite")
        choose_arithmetic(
            self.kernel, &subject.pixels, &seen.extremes, narrowest, &subject.numerics
        )
        set_thresholds(&subject.numerics, seen, &self.given)
        for axis in range(N_AXES):
            subject.anchor[axis] = -subject.origin[axis]
        if seen.extremes.inverted_top:
            subject.anchor[ROWS] += <int64_t>~seen.extremes.inverted_top
            subject.anchor[COLS] += <int64_t>~seen.extremes.inverted_left
        return 0

    cdef int emit(self, Run* run, Sink sink) except -1 nogil:
        cdef Py_ssize_t size, field
        cdef char* codes
        cdef bint new_tile = True
        while next_run(run, &self.kernel.footprint):
            size = run.padded * self.kernel.code_size
            codes = <char*>scratch(run.work, CODES, self.kernel.n_fields * size)
            for field in range(self.kernel.n_fields):
                run.codes[field] = codes + field * size
            self.kernel.encode(run)
            sink.receive(self.kernel, run, new_tile)
            new_tile = False
        return 0

    cdef int visit(
        self, int kind, const Box* box, Run* run, Tile* tile, Sink sink, Statistics* seen
    ) except -1 nogil:
        """Run one pass over one box, a tile at a time."""
        cdef Py_ssize_t shape[N_AXES]
        cdef Box own
        memset(&own, 0, sizeof(Box))
        choose_tile_shape(self.kernel, box, run.revisits, shape)
        while next_tile(box, shape, &own):
            run.revisits &= shared_sides(&own, box) == ALL_SIDES
            if kind == SURVEY and self.kernel.narrowest == LEVELS:
                self.kernel.survey(run.work, run.subject, own, seen)
            elif kind == SURVEY:
                if needs_range(self.kernel, &run.subject.pixels):
                    find_range(run.work, run.subject, own, &seen.extremes)
                if finds_corner(self.kernel, run.subject.n_masks):
                    find_corner(run.work, run.subject, own, &seen.extremes)
            elif kind == MEASURE:
                load_tile(run.work, run.subject, self.kernel, own, VALID, not run.revisits, tile)
                self.kernel.measure(run, &own, self.measured, seen)
            else:
                load_tile(run.work, run.subject, self.kernel, own, sink.border, False, tile)
                self.emit(run, sink)
        return 0

    cdef int run_subject(
        self, Workspace* work, int passes, const Box* boxes, Py_ssize_t n_boxes,
        Py_ssize_t n_later, Sink sink, Statistics* seen,
    ) except -1 nogil:
        """Run `passes` over one subject's `boxes`. Those of other subjects, `n_later`, follow."""
        cdef Subject subject = self.first_subject
        cdef Tile tile
        cdef Run run
        cdef Py_ssize_t k
        cdef int kind = SURVEY
        cdef bint is_first_pass = True
        subject.index, subject.seen = boxes.subject, seen
        select_subject(&subject.pixels, subject.index)
        for k in range(subject.n_masks):
            select_subject(&subject.masks[k].raster, subject.index)
        if self.has_labels:
            subject.masks[subject.n_masks - 1].test.bits = self.labels[subject.index]
        memset(&tile, 0, sizeof(Tile))
        memset(&run, 0, sizeof(Run))
        run.work, run.subject, run.tile, run.most = work, &subject, &tile, self.kernel.run_pixels

        run.revisits = (
            n_boxes == 1 and (passes & self.passes) >= (MEASURE | EMIT) and sink.border == VALID
        )
        while kind <= passes:
            if kind != SURVEY:
                self.settle(&subject, seen, self.kernel.narrowest)
            if kind == EMIT and self.measured[DIFFERENCE] and not seen.differences.count:
                break  # with no interior there is no mean to compare with
            if kind == EMIT and subject.numerics.arithmetic == BYTES:
                if not self.kernel.can_encode(&subject.numerics):
                    self.settle(&subject, seen, EXACT)
                    memset(&tile, 0, sizeof(Tile))  # so that it is loaded again, as doubles
            for k in range(n_boxes if kind & passes & self.passes else 0):
                if self.has_labels and is_first_pass and k + 1 < n_boxes + n_later:
                    foresee(&subject.pixels, boxes + k + 1)
                    foresee(&subject.masks[subject.n_masks - 1].raster, boxes + k + 1)
                self.visit(kind, boxes + k, &run, &tile, sink, seen)
            is_first_pass &= not kind & passes & self.passes
            kind *= 2
        return 0

    cdef int run_subjects(
        self, Workspace* work, int passes, const Box* boxes, Py_ssize_t n_boxes, Sink sink,
        Statistics* kept, bint kept_for_each,
    ) except -1 nogil:
        cdef Py_ssize_t first = 0, stop, axis
        cdef Statistics own
        cdef Box whole
        whole.closed = 0
        for axis in range(N_AXES):
            whole.start[axis], whole.stop[axis] = 0, self.first_subject.pixels.shape[axis]
        while first < n_boxes:
            whole.subject, stop = boxes[first].subject if boxes else first, first + 1
            while boxes != NULL and stop < n_boxes and boxes[stop].subject == whole.subject:
                stop += 1
            memset(&own, 0, sizeof(Statistics))
            self.run_subject(
                work, passes, boxes + first if boxes else &whole, stop - first,
                n_boxes - stop if boxes else 0, sink,
                kept + kept_for_each * whole.subject if kept else &own,
            )
            first = stop
        return 0

    def run(
        self, Sink sink, int passes=SURVEY | MEASURE | EMIT, const Box[::1] boxes=None,
        Statistics[::1] statistics=None,
    ):
        """Run `passes` over `boxes`, which are grouped by subject, or over every whole image.

        `statistics` has one record, or one for each subject. The first two passes add to it.
        """
        cdef const Box* first_box = NULL if boxes is None else &boxes[0]
        cdef Statistics* kept = NULL if statistics is None else &statistics[0]
        cdef Py_ssize_t n_boxes = self.n_images if boxes is None else boxes.shape[0]
        cdef bint kept_for_each = kept != NULL and statistics.shape[0] > 1
        cdef Workspace work
        memset(&work, 0, sizeof(Workspace))
        try:
            with nogil:
                self.run_subjects(&work, passes, first_box, n_boxes, sink, kept, kept_for_each)
        finally:
            release(&work)
