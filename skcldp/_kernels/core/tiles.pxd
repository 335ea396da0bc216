# What a kernel is given: a run of rows in a tile of a subject.

from libc.math cimport copysign, floor
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memchr

from skcldp._kernels.core.numerics cimport Numerics, nearest_whole, real_t, value_size
from skcldp._kernels.core.rasters cimport Conversion, Raster
from skcldp._kernels.core.records cimport (
    COLS, N_AXES, ROWS, SLICES, Box, Statistics, Total, add_to, extent, is_empty
)
from skcldp._kernels.core.workspace cimport STRIP, Workspace, round_up, scratch

cdef enum:
    MAX_MASKS = 3  # the caller's mask, the image's own and a label image
    MAX_FIELDS = 20  # four for each of a kernel's four scales, and some to spare

ctypedef fused code_t:
    uint16_t
    uint32_t
    uint64_t


cdef struct Mask:
    Raster raster
    Conversion test  # passed by the pixels that are in the subject


cdef struct Subject:
    Py_ssize_t index
    Raster pixels
    Py_ssize_t n_channels  # that are read together
    Mask masks[MAX_MASKS]
    int n_masks
    int64_t origin[N_AXES]  # of `pixels` within a larger image
    int64_t anchor[N_AXES]  # a footprint's corner is a whole number of steps from here
    Numerics numerics
    const Statistics* seen  # by the passes so far


cdef struct Footprint:
    # The box around a pixel that its codes are computed from.
    Py_ssize_t before[N_AXES]
    Py_ssize_t after[N_AXES]
    Py_ssize_t step  # between the rows, and the columns, that have codes


cdef struct Tile:
    Box loaded
    Box core  # the pixels whose footprints are loaded
    Py_ssize_t strides[N_AXES]  # in elements, for `values`, `inside` and `counted` alike
    Py_ssize_t plane_stride  # from one channel, or one result of a prefilter, to the next
    void* values  # float in BYTES arithmetic, else double
    bint is_partial  # it is only to be measured, for which a prefilter's first plane is enough
    bint in_range  # all lie in the range that chose the arithmetic; a border of zeros may not
    # These three are laid out as the values are. They are NULL until a kernel makes them.
    uint16_t* wholes  # the values, where they are 16-bit integers
    float* narrow  # the values, scaled and rounded to float32
    float* kept  # a plane of differences for each interpolated direction, kept from measuring
    uint8_t* inside  # 1 in the subject; NULL where that is everywhere
    uint8_t* counted  # from the core's corner on: 1 where the whole footprint is in the subject


cdef struct Run:
    # Whole rows of one slice of a tile's core, handled as one line with the margins between them.
    Workspace* work
    const Subject* subject
    Tile* tile
    bint revisits  # the codes will be made from the very tile that is measured
    Py_ssize_t slice, top, rows
    Py_ssize_t most  # the most pixels in a run that joins rows
    Py_ssize_t length, padded  # from the first pixel to the last; that in whole strips
    Py_ssize_t start  # of its values among the tile's
    void* values
    uint8_t* counted
    void* codes[MAX_FIELDS]  # for the kernel to fill
    uint8_t* undefined  # which it sets, to flag codes that are NaN


cdef inline int refuse(const Subject* subject, const char* reason) except -1 nogil:
    """Stop the job. The descriptor's `explain` turns the reason into a message."""
    with gil:
        raise ArithmeticError(reason.decode("ascii"), subject.index)


cdef inline Py_ssize_t first_site(Py_ssize_t distance, int axis, const Footprint* footprint) \
        noexcept nogil:
    """Return how far past `distance` from the anchor the next row or column with codes is."""
    cdef Py_ssize_t step = footprint.step
    return 0 if step == 1 else ((footprint.before[axis] - distance) % step + step) % step


cdef inline bint next_run(Run* run, const Footprint* footprint) noexcept nogil:
    """Step `run`, whose `rows` are 0 at first, through those rows of the core that have codes."""
    cdef const Tile* tile = run.tile
    cdef Py_ssize_t width = extent(&tile.core, COLS), stride = tile.strides[ROWS], start, axis
    cdef Py_ssize_t itemsize = value_size(&run.subject.numerics)
    cdef Py_ssize_t top = tile.core.start[ROWS]
    # Rows are joined unless more work would be wasted on their margins than a run of one wastes.
    cdef bint joined = footprint.step == 1 and stride - width <= 2 * STRIP
    if is_empty(&tile.core):
        return False
    top += first_site(top - run.subject.anchor[ROWS], ROWS, footprint)
    if run.rows == 0:
        run.slice, run.top = tile.core.start[SLICES], top
    while True:
        run.top += run.rows * footprint.step
        if run.top >= tile.core.stop[ROWS]:
            run.slice, run.top = run.slice + 1, top
        run.rows = run.most // stride if joined else 1
        run.rows = min(run.rows, tile.core.stop[ROWS] - run.top)
        if run.rows <= 0 or run.slice == tile.core.stop[SLICES]:
            run.rows = 0
            return False
        run.length = (run.rows - 1) * stride + width
        start = (run.slice - tile.core.start[SLICES]) * tile.strides[SLICES]
        start += (run.top - tile.core.start[ROWS]) * stride
        run.counted = tile.counted + start
        if run.counted[0] or memchr(run.counted, 1, run.length) != NULL:
            break
    run.padded = round_up(run.length, STRIP)
    for axis in range(N_AXES):
        start += footprint.before[axis] * tile.strides[axis]
    run.start, run.values = start, <char*>tile.values + start * itemsize
    return True


cdef inline Py_ssize_t padded_plane(const Tile* tile) noexcept nogil:
    return round_up(tile.plane_stride, STRIP) + STRIP  # strips overrun the last pixel


cdef inline void* reserve_plane(const Run* run, int slot, Py_ssize_t n_planes, size_t itemsize) \
        except NULL nogil:
    """Return room for padded planes like the tile's, with the core on a cache line."""
    cdef Py_ssize_t lead = (run.tile.loaded.start[COLS] - run.tile.core.start[COLS]) & (STRIP - 1)
    cdef Py_ssize_t n = lead + n_planes * padded_plane(run.tile)
    return <char*>scratch(run.work, slot, n * itemsize) + lead * itemsize


cdef inline uint16_t mask_counted(const Run* run, uint16_t* mask) noexcept nogil:
    """Fill the padded run's `mask` with all ones where a pixel counts, and return how many do."""
    cdef const uint8_t* counted = run.counted
    cdef uint16_t length = run.length, count = 0, i
    for i in range(<uint16_t>run.padded // STRIP * STRIP):
        mask[i] = -<uint16_t>(counted[i] & (i < length))
        count -= mask[i]
    return count


cdef inline void add_levels(
    const real_t* values, const uint8_t* wanted, Py_ssize_t n, const Numerics* numerics,
    Total* total,
) noexcept nogil:
    """Add the `wanted` of `n` values, or all if that is NULL, to `total` as whole numbers."""
    cdef real_t unit = numerics.level_unit, bias = numerics.level_bias + 0.5
    cdef int32_t narrow_amount = 0, count = 0, keep
    cdef uint64_t amount = 0
    cdef Py_ssize_t i
    for i in range(n):
        keep = 1 if wanted == NULL else wanted[i]
        count += keep
        if real_t is float:
            narrow_amount += <int32_t>(values[i] + bias) & -keep
        else:
            amount += nearest_whole(floor(values[i] * unit + bias)) & -<uint64_t>keep
    add_to(total, amount + narrow_amount, count)


cdef inline void compare_levels(
    const real_t* values, Py_ssize_t n, const Numerics* numerics, code_t* codes
) noexcept nogil:
    """Give the code 1 to each value that reaches the threshold of levels, and 0 to the others."""
    cdef double least = numerics.level * (1 - copysign(numerics.tolerance, numerics.level))
    # Bytes lie well within these bounds, and a double far outside them is no float.
    cdef real_t level = min(max(least, -256.0), 256.0) if real_t is float else least
    cdef Py_ssize_t i
    for i in range(n):
        codes[i] = values[i] >= level
