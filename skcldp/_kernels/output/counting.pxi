# Counts codes in a histogram, or in one for each cell of a grid or of sliding windows.
#
# Uses Kernel and Sink from bases.pxi.

cimport cython
from cpython.buffer cimport PyBUF_WRITABLE, PyBuffer_Release, PyObject_GetBuffer
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint32_t
from libc.string cimport memset

from skcldp._kernels.core.records cimport COLS, N_AXES, ROWS, SLICES, Part
from skcldp._kernels.core.tiles cimport Run, code_t
from skcldp._kernels.core.workspace cimport reserve, scratch
from skcldp._kernels.output.rows cimport BINS, COLUMN_CELLS, Row, first_row

cdef enum:
    FEW_BINS = 1024  # four copies of these fit the stack and the first-level cache
    COPY_STRIDE = FEW_BINS + 48  # so that the copies of a bin are in different sets of that cache

ctypedef fused count_t:
    uint32_t
    int64_t


cdef struct CellAxis:
    # Cell k holds the pixels from starts[k] up to stops[k]. Both ascend.
    const int64_t* starts
    const int64_t* stops
    Py_ssize_t n
    Py_ssize_t stride  # in the counts


cdef void join_codes(code_t** codes, const Part* part, Py_ssize_t n, code_t* bins) noexcept nogil:
    cdef code_t a = part.strides[0], b = part.strides[1], c = part.strides[2], d = part.strides[3]
    cdef const code_t* first = codes[part.fields[0]]
    cdef const code_t* second = codes[part.fields[1]]
    cdef const code_t* third = codes[part.fields[2]]
    cdef const code_t* fourth = codes[part.fields[3]]
    cdef Py_ssize_t i
    for i in range(n):
        bins[i] = (
            <code_t>(first[i] * a) + <code_t>(second[i] * b)
            + <code_t>(third[i] * c) + <code_t>(fourth[i] * d)
        )


cdef inline void count_row(
    const code_t* bins, const uint8_t* counted, Py_ssize_t n, count_t* counts,
    Py_ssize_t copy_stride,
) noexcept nogil:
    """Count neighbouring pixels in four copies of the histogram, or in one if the stride is 0."""
    cdef Py_ssize_t i, copy
    for i in range(0, n - 3, 4):
        for copy in range(4):
            counts[copy * copy_stride + bins[i + copy]] += (
                1 if counted == NULL else counted[i + copy]
            )
    for i in range(n // 4 * 4, n):
        counts[bins[i]] += 1 if counted == NULL else counted[i]


cdef inline void count_rows(
    const code_t* bins, Row row, Py_ssize_t n_rows, Py_ssize_t stride, count_t* counts,
    Py_ssize_t copy_stride,
) noexcept nogil:
    cdef Py_ssize_t r
    for r in range(n_rows):
        if row.counted == NULL:
            count_row(bins + r * stride, NULL, row.n, counts, copy_stride)
        else:
            count_row(bins + r * stride, row.counted + r * stride, row.n, counts, copy_stride)


cdef void count_run(
    code_t* bins, Row row, Py_ssize_t n_rows, Py_ssize_t stride, Py_ssize_t n_bins,
    int64_t* counts,
) noexcept nogil:
    # An increment has to wait for the last one to the same bin. With few bins that is often the
    # pixel before, so neighbouring pixels go to different copies of the histogram.
    cdef uint32_t copies[4][COPY_STRIDE]
    cdef const uint8_t* counted = row.counted
    cdef Py_ssize_t i
    if n_bins <= FEW_BINS and 4 * n_bins <= n_rows * row.n:
        for i in range(4):
            memset(copies[i], 0, n_bins * sizeof(uint32_t))
        count_rows(bins, row, n_rows, stride, &copies[0][0], COPY_STRIDE)
        for i in range(n_bins):
            counts[i] += (copies[0][i] + copies[1][i]) + (copies[2][i] + copies[3][i])
        return
    if counted != NULL and n_bins > 256:
        # Masked pixels add 0, all to one bin, and would wait likewise. So spread them over many.
        for i in range((n_rows - 1) * stride + row.n):
            bins[i] = bins[i] if counted[i] else <code_t>(<uint8_t>i)
    count_rows(bins, row, n_rows, stride, counts, 0)


cdef Py_ssize_t count_up_to(const int64_t* edges, Py_ssize_t n, int64_t pixel) noexcept nogil:
    """Return how many of the ascending `edges` are no greater than `pixel`."""
    cdef Py_ssize_t low = 0, middle
    while low < n:
        middle = (low + n) // 2
        if edges[middle] <= pixel:
            low = middle + 1
        else:
            n = middle
    return low


cdef struct Columns:
    # For each column of a tile: the offsets of the first cell that holds it and of the first
    # after that which does not, and what a pixel adds at each.
    int64_t* offsets[2]
    int64_t* weights[2]


cdef void place_columns(
    CellAxis axis, const Row* row, Py_ssize_t step, const Columns* columns
) noexcept nogil:
    cdef Py_ssize_t first = count_up_to(axis.stops, axis.n, row.left), i
    cdef Py_ssize_t stop = count_up_to(axis.starts, axis.n, row.left)
    for i in range(row.n):
        while first < axis.n and axis.stops[first] <= row.left + i * step:
            first += 1
        while stop < axis.n and axis.starts[stop] <= row.left + i * step:
            stop += 1
        columns.offsets[0][i] = min(first, axis.n - 1) * axis.stride
        columns.offsets[1][i] = min(stop, axis.n - 1) * axis.stride
        columns.weights[0][i] = first < stop
        columns.weights[1][i] = -(first < stop < axis.n)


cdef inline int find_marks(
    CellAxis axis, Py_ssize_t pixel, bint overlapping, Py_ssize_t* offsets
) noexcept nogil:
    """Return how many marks a pixel makes along an axis, and fill in where: as `Columns` does."""
    cdef Py_ssize_t first = count_up_to(axis.stops, axis.n, pixel)
    cdef Py_ssize_t stop = count_up_to(axis.starts, axis.n, pixel)
    offsets[0], offsets[1] = first * axis.stride, stop * axis.stride
    return 0 if first >= stop else 1 + (overlapping and stop < axis.n)


cdef void count_row_in_cells(
    const code_t* bins, const Row* row, const CellAxis* axes, bint overlapping,
    const Columns* columns, int64_t* counts,
) noexcept nogil:
    """Count each pixel in its cell.

    Where cells overlap, mark only the corners of the box of cells that hold the pixel.
    `accumulate_cells` later turns the marks into counts, so the cells' area costs nothing.
    """
    cdef Py_ssize_t slices[2]
    cdef Py_ssize_t rows[2]
    cdef int n_slices = find_marks(axes[SLICES], row.slice, overlapping, slices)
    cdef int n_rows = find_marks(axes[ROWS], row.top, overlapping, rows)
    cdef Py_ssize_t n = row.n, i, deeper, lower, side
    cdef const uint8_t* counted = row.counted
    cdef const int64_t* offsets
    cdef const int64_t* weights
    cdef int64_t* cells
    cdef int64_t weight
    for deeper in range(n_slices):
        for lower in range(n_rows):
            cells = counts + slices[deeper] + rows[lower]
            for side in range(1 + overlapping):
                offsets, weights = columns.offsets[side], columns.weights[side]
                for i in range(n):
                    weight = weights[i] if counted == NULL else weights[i] * counted[i]
                    cells[offsets[i] + bins[i]] += -weight if lower != deeper else weight


cdef int count_parts(
    CountSink sink, const Run* run, code_t** codes, Row row, const Columns* columns
) except -1 nogil:
    cdef Py_ssize_t stride = run.tile.strides[ROWS], k, r
    cdef code_t* bins = <code_t*>scratch(run.work, BINS, run.padded * sizeof(code_t))
    cdef const Part* part
    cdef int64_t* counts
    cdef Row each
    for k in range(sink.layout.parts.shape[0]):
        part = &sink.layout.parts[k]
        counts = sink.counts + run.subject.index * sink.subject_stride + part.first_bin
        join_codes(codes, part, run.padded, bins)
        if columns == NULL:
            count_run(bins, row, run.rows, stride, part.n_bins, counts)
            continue
        each = row
        for r in range(run.rows):
            each.top = row.top + r
            each.counted = NULL if row.counted == NULL else row.counted + r * stride
            count_row_in_cells(
                bins + r * stride, &each, sink.axes, sink.overlapping, columns, counts
            )
    return 0


@cython.final
cdef class Layout:
    """The parts of a histogram, checked once for all the calls that count it."""

    cdef const Part[::1] parts

    def __init__(self, parts):
        self.parts = parts


@cython.final
cdef class CountSink(Sink):
    """Adds to `counts`, from `first_bin` on.

    They are contiguous, of shape (subjects, bins), or with `cells` (subjects, *cells, bins).
    Where they have one subject, it stands for whichever is counted.
    """

    cdef object arrays  # keeps them alive
    cdef Layout layout
    cdef int64_t* counts
    cdef Py_ssize_t subject_stride
    cdef CellAxis axes[N_AXES]
    cdef bint has_cells, overlapping

    def __init__(self, Layout layout, counts, Py_ssize_t first_bin, cells):
        cdef Py_buffer view
        cdef const int64_t[:, :] edges
        PyObject_GetBuffer(counts, &view, PyBUF_WRITABLE)
        self.counts = <int64_t*>view.buf + first_bin
        PyBuffer_Release(&view)
        self.arrays, self.layout, self.has_cells = (counts, cells), layout, cells is not None
        self.subject_stride = counts.shape[counts.ndim - 1]
        for axis in reversed(range(N_AXES if self.has_cells else 0)):
            edges, self.overlapping = cells.edges[axis], cells.overlapping
            self.axes[axis] = CellAxis(
                &edges[0, 0], &edges[1, 0], edges.shape[1], self.subject_stride
            )
            self.subject_stride *= edges.shape[1]
        self.subject_stride *= len(counts) > 1

    cdef int receive(self, Kernel kernel, const Run* run, bint new_tile) except -1 nogil:
        cdef Columns table
        cdef Columns* columns = &table if self.has_cells else NULL
        cdef int64_t* entries
        cdef Row row
        cdef int side
        first_row(run, &kernel.footprint, kernel.n_fields, kernel.code_size, &row)
        if self.has_cells:
            entries = <int64_t*>reserve(run.work, COLUMN_CELLS, 4 * row.n * sizeof(int64_t))
            for side in range(2):
                table.offsets[side] = entries + 2 * side * row.n
                table.weights[side] = table.offsets[side] + row.n
            if new_tile:
                place_columns(self.axes[COLS], &row, kernel.footprint.step, columns)
        if kernel.code_size == 2:
            return count_parts(self, run, <uint16_t**>run.codes, row, columns)
        return count_parts(self, run, <uint32_t**>run.codes, row, columns)
