# Square medians, by programs of minima and maxima that `_descriptors/medians.py` writes.
#
# Uses Prefilter from bases.pxi.

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

from skcldp._kernels.core.numerics cimport EXACT
from skcldp._kernels.core.rasters cimport SYMMETRIC, fold
from skcldp._kernels.core.records cimport COLS, ROWS, extent
from skcldp._kernels.core.tiles cimport Subject, Tile
from skcldp._kernels.core.workspace cimport PREFILTER_SLOTS, Workspace, reserve

cdef enum:
    SORTABLE = PREFILTER_SLOTS
    PROGRAM_LINES
    FLAT_MEDIANS
    WHOLE_WINDOWS

cdef enum:
    SEGMENT = 128  # pixels that go through a program together, so that its lines stay in the cache
    SEGMENT_ROOM = SEGMENT + 32  # with room for a shift
    MOST_PLANES = 3  # for MRELBP's centre and its two rings

ctypedef fused sortable_t:
    uint16_t  # a vector holds four times as many of these
    double


cdef struct MedianStep:
    int64_t target, is_maximum, first, first_shift, second, second_shift


cdef object median_step_dtype():
    cdef MedianStep step
    return numpy.asarray(<MedianStep[:1]>&step).dtype


MEDIAN_STEP = median_step_dtype()


cdef struct Program:
    const MedianStep* steps
    Py_ssize_t n_steps, n_lines, width


cdef const sortable_t* run_program(Program program, sortable_t* lines) noexcept nogil:
    """Return the median of the window that starts at each column of the first lines."""
    cdef sortable_t result[SEGMENT]  # a local, which the compiler knows not to overlap the lines
    cdef Py_ssize_t n = SEGMENT if sortable_t is uint16_t else SEGMENT // 4  # fit the registers
    cdef const MedianStep* step = program.steps
    cdef const sortable_t* a
    cdef const sortable_t* b
    cdef Py_ssize_t k, part, i
    for k in range(program.n_steps):
        step = program.steps + k
        a = lines + step.first * SEGMENT_ROOM + step.first_shift
        b = lines + step.second * SEGMENT_ROOM + step.second_shift
        for part in range(SEGMENT // n):
            if step.is_maximum:
                for i in range(n):
                    result[i] = a[i] if a[i] > b[i] else b[i]
            else:
                for i in range(n):
                    result[i] = a[i] if a[i] < b[i] else b[i]
            for i in range(n):
                lines[step.target * SEGMENT_ROOM + part * n + i] = result[i]
            a, b = a + n, b + n
    return lines + step.target * SEGMENT_ROOM


cdef inline void measure_run(
    const uint8_t* inside, Py_ssize_t step, Py_ssize_t half, Py_ssize_t* mirrored
) noexcept nogil:
    """For each offset along an axis, find its mirror image within the pixel's own run."""
    cdef Py_ssize_t before = 0, after = 0, k
    while before < half and inside[-(before + 1) * step]:
        before += 1
    while after < half and inside[(after + 1) * step]:
        after += 1
    for k in range(2 * half + 1):
        mirrored[k] = step * (fold(k - half + before, before + after + 1, SYMMETRIC) - before)


cdef void gather_window(
    const sortable_t* middle, const uint8_t* inside, Py_ssize_t stride, Py_ssize_t width,
    sortable_t* lines,
) noexcept nogil:
    """Copy the window of a pixel near a mask's edge, mirroring the places outside the mask."""
    cdef Py_ssize_t rows[SEGMENT_ROOM - SEGMENT]
    cdef Py_ssize_t cols[SEGMENT_ROOM - SEGMENT]
    cdef Py_ssize_t half = width // 2, row, col, at
    measure_run(inside, stride, half, rows)
    measure_run(inside, 1, half, cols)
    for row in range(width):
        for col in range(width):
            at = (row - half) * stride + col - half
            at = at if inside[at] else rows[row] + cols[col]
            lines[row * SEGMENT_ROOM + col] = middle[at if inside[at] else 0]


cdef int redo_edges(
    Workspace* work, Program program, const sortable_t* values, const Tile* raw, Py_ssize_t n,
    sortable_t* lines, sortable_t* medians,
) except -1 nogil:
    """Redo the first `n` medians where their windows are not wholly inside the mask."""
    cdef Py_ssize_t stride = raw.strides[ROWS], width = program.width, waiting = 0, k, i
    cdef Py_ssize_t middle = width // 2 * (stride + 1)
    cdef Py_ssize_t places[SEGMENT]
    cdef uint8_t* whole = <uint8_t*>reserve(work, WHOLE_WINDOWS, 2 * n + width)
    cdef uint8_t* columns = whole + n
    cdef const sortable_t* found
    memset(whole, 1, 2 * n + width)
    for k in range(width):
        for i in range(n + width - 1):
            columns[i] &= raw.inside[k * stride + i]
    for k in range(width):
        for i in range(n):
            whole[i] &= columns[k + i]
    # Their windows are put side by side, to go through the same program.
    for i in range(n):
        if raw.inside[middle + i] > whole[i]:
            gather_window(
                values + middle + i, raw.inside + middle + i, stride, width, lines + waiting * width
            )
            places[waiting], waiting = i, waiting + 1
        if waiting == SEGMENT // width or (i == n - 1 and waiting):
            found = run_program(program, lines)
            for k in range(waiting):
                medians[places[k]] = found[k * width]
            waiting = 0
    return 0


cdef int filter_plane(
    Workspace* work, Program program, const sortable_t* values, const Tile* raw, const Tile* tile,
    double* target,
) except -1 nogil:
    # The rows are treated as one line. Each median is stored at its window's top left corner.
    cdef Py_ssize_t stride = raw.strides[ROWS], width = program.width, start = 0, row, i
    cdef Py_ssize_t n = raw.plane_stride - (width - 1) * (stride + 1)
    cdef Py_ssize_t skipped = tile.loaded.start[ROWS] - raw.loaded.start[ROWS] - width // 2
    cdef size_t size = sizeof(sortable_t)
    cdef sortable_t* medians = <sortable_t*>reserve(work, FLAT_MEDIANS, (n + SEGMENT) * size)
    cdef sortable_t* lines = <sortable_t*>reserve(
        work, PROGRAM_LINES, program.n_lines * SEGMENT_ROOM * size
    )
    while start < n:
        for row in range(width):
            memcpy(lines + row * SEGMENT_ROOM, values + start + row * stride, SEGMENT * size)
        memcpy(medians + start, run_program(program, lines), SEGMENT * size)
        start += SEGMENT - width + 1
    if raw.inside != NULL:
        redo_edges(work, program, values, raw, n, lines, medians)
    medians += skipped * (stride + 1)
    for row in range(extent(&tile.loaded, ROWS)):
        for i in range(extent(&tile.loaded, COLS)):
            target[row * tile.strides[ROWS] + i] = medians[row * stride + i]
    return 0


cdef void clear_border(const Subject* subject, const Tile* raw) noexcept nogil:
    """Take what lies past the image out of the mask, so that a crop changes no median."""
    cdef Py_ssize_t row, col, y, x
    for row in range(extent(&raw.loaded, ROWS)):
        y = raw.loaded.start[ROWS] + row
        for col in range(raw.strides[ROWS]):
            x = raw.loaded.start[COLS] + col
            raw.inside[row * raw.strides[ROWS] + col] &= (
                (0 <= y < subject.pixels.shape[ROWS]) & (0 <= x < subject.pixels.shape[COLS])
                & (x < raw.loaded.stop[COLS])
            )


@cython.final
cdef class Medians(Prefilter):
    """A plane for each of `widths`, from its program. The kernel has to work in float64."""

    cdef Program programs[MOST_PLANES]
    cdef object steps  # keeps them alive

    def __init__(self, widths, programs):
        cdef const MedianStep[::1] steps
        self.steps, self.n_planes, self.border = programs, len(widths), SYMMETRIC
        self.reach[ROWS] = self.reach[COLS] = max(widths) // 2
        for k, steps in enumerate(programs):
            n_lines = max(widths[k], programs[k]["target"].max() + 1)
            self.programs[k] = Program(&steps[0], steps.shape[0], n_lines, widths[k])

    cdef int apply(
        self, Workspace* work, const Subject* subject, const Tile* raw, Tile* tile
    ) except -1 nogil:
        cdef const double* values = <double*>raw.values
        cdef bint exact = subject.numerics.arithmetic == EXACT  # whole numbers from 0 to 65,535
        cdef Py_ssize_t n = raw.plane_stride, k, i
        cdef void* copy = reserve(work, SORTABLE, (n + SEGMENT) * (2 if exact else 8))
        cdef double* target
        if raw.inside != NULL:
            clear_border(subject, raw)
        if exact:
            for i in range(n):
                (<uint16_t*>copy)[i] = <uint16_t><int32_t>values[i]
        else:
            memcpy(copy, values, n * sizeof(double))  # a segment may read past the last pixel
        for k in range(1 if tile.is_partial else self.n_planes):
            target = <double*>tile.values + k * tile.plane_stride
            if exact:
                filter_plane(work, self.programs[k], <uint16_t*>copy, raw, tile, target)
            else:
                filter_plane(work, self.programs[k], <double*>copy, raw, tile, target)
        return 0
