# Cuts a box into tiles that fit the cache, and loads each with its margin and its mask.
#
# Uses Kernel from bases.pxi, and read_box from reading.pxi.

from libc.math cimport sqrt
from libc.stdint cimport uint8_t, uint64_t
from libc.string cimport memchr, memcmp, memcpy, memset

from skcldp._kernels.core.numerics cimport BYTES, LEVELS, real_t, value_size
from skcldp._kernels.core.rasters cimport CONSTANT, INFINITE_KEY, VALID, Border, Raster
from skcldp._kernels.core.records cimport (
    COLS, N_AXES, ROWS, SLICES, Box, Extremes, extent, grown, is_empty, shared_sides, side
)
from skcldp._kernels.core.tiles cimport Footprint, Subject, Tile
from skcldp._kernels.core.workspace cimport (
    LOADING_SLOTS, STRIP, Workspace, prefetch, reserve, round_up, scratch
)

cdef enum:
    CACHE_LINE = 64
    TILE_COLS = 512  # keeps the rows under a footprint in the first-level cache
    TILE_PIXELS = 65536  # keeps a tile in the second-level cache
    LARGEST_FILTERED = 6 * TILE_PIXELS  # has room for 640 × 480 with its margins
    VOLUME_TILE_SIDE = 128  # so that a tile is not much thinner than its margins

TILE_SIDE = TILE_COLS

cdef enum:
    KEYS = LOADING_SLOTS
    FLOAT_VALUES  # apart from the doubles, whose halves would be junk as floats
    DOUBLE_VALUES
    RAW_VALUES
    INSIDE
    RAW_INSIDE
    ONE_MASK
    COUNTED
    ERODING


cdef inline Py_ssize_t even_share(Py_ssize_t n, Py_ssize_t most) noexcept nogil:
    cdef Py_ssize_t shares = (n + most - 1) // most
    return (n + shares - 1) // shares


cdef void choose_tile_shape(
    Kernel kernel, const Box* box, bint for_all_passes, Py_ssize_t* shape
) noexcept nogil:
    cdef Py_ssize_t reach[N_AXES]
    cdef Py_ssize_t most, axis
    cdef bint flat = extent(box, SLICES) == 1
    cdef Py_ssize_t side = TILE_COLS if flat else VOLUME_TILE_SIDE
    cdef double size = 1
    for axis in range(N_AXES):
        reach[axis] = kernel.footprint.after[axis]
        reach[axis] += 0 if kernel.prefilter is None else kernel.prefilter.reach[axis]
        shape[axis] = extent(box, axis)
        size *= shape[axis] + 2 * reach[axis]
    # Several tiles would be filtered again in each pass, which costs more than a slower cache.
    if for_all_passes and (kernel.prefilter is not None or kernel.narrowest == LEVELS):
        if size <= LARGEST_FILTERED and shape[COLS] <= 2 * TILE_COLS:
            return
    shape[COLS] = round_up(even_share(extent(box, COLS), side), STRIP)
    most = TILE_PIXELS // (shape[COLS] + 2 * reach[COLS])
    most = most if flat else <Py_ssize_t>sqrt(most)
    for axis in range(COLS):
        # A wide footprint outgrows the cache anyway, so keep its margins to a quarter of the tile.
        shape[axis] = even_share(extent(box, axis), max(most, min(8 * reach[axis], side)))


cdef bint next_tile(const Box* box, const Py_ssize_t* shape, Box* own) noexcept nogil:
    """Move `own` on to the next tile of `box`, in reading order. At first it is all zeros."""
    cdef int axis = COLS
    if is_empty(own):
        own[0] = box[0]
    else:
        while own.stop[axis] == box.stop[axis]:
            if axis == SLICES:
                return False
            own.start[axis] = box.start[axis]
            axis -= 1
        own.start[axis] = own.stop[axis]
    for axis in range(N_AXES):
        own.stop[axis] = min(own.start[axis] + shape[axis], box.stop[axis])
    own.closed = box.closed & shared_sides(own, box)
    return True


cdef void lay_out(Tile* tile, Box loaded, Py_ssize_t row_multiple) noexcept nogil:
    tile.loaded = loaded
    tile.strides[COLS] = 1
    tile.strides[ROWS] = round_up(extent(&loaded, COLS), row_multiple)
    tile.strides[SLICES] = extent(&loaded, ROWS) * tile.strides[ROWS]
    tile.plane_stride = extent(&loaded, SLICES) * tile.strides[SLICES]


cdef int reserve_values(
    Workspace* work, int slot, Py_ssize_t lead, Py_ssize_t n_planes, Py_ssize_t itemsize, Tile* tile
) except -1 nogil:
    """Give the tile room for its values, `lead` of them after the start of a cache line."""
    cdef Py_ssize_t stride = tile.strides[ROWS] * itemsize, width = extent(&tile.loaded, COLS)
    cdef Py_ssize_t n = n_planes * tile.plane_stride * itemsize, row
    cdef Py_ssize_t written = n // n_planes if tile.is_partial else n
    cdef size_t overrun = 2 * STRIP * itemsize, size = lead * itemsize + n + overrun
    cdef bint is_new = size > work.sizes[slot]
    cdef char* values = <char*>scratch(work, slot, size) + lead * itemsize
    # Strips pass over the ends of the rows and the last pixel, where junk would be slow or illegal.
    if is_new:
        memset(values - lead * itemsize, 0, lead * itemsize)
        memset(values + written, 0, n - written + overrun)
        for row in range(n // stride if stride > width * itemsize else 0):
            memset(values + (row + 1) * stride - CACHE_LINE, 0, CACHE_LINE)
    tile.values = values
    return 0


cdef int read_inside(
    Workspace* work, const Subject* subject, Border border, int slot, Tile* tile
) except -1 nogil:
    """Flag the pixels of the tile that pass every mask, in every channel that is read."""
    cdef Py_ssize_t n = tile.plane_stride, k, i
    cdef uint8_t* inside = NULL
    cdef uint8_t* flags
    cdef Raster mask
    for k in range(subject.n_masks):
        mask = subject.masks[k].raster
        for _ in range(subject.n_channels if mask.channel_stride else 1):
            flags = <uint8_t*>reserve(work, slot if inside == NULL else ONE_MASK, n)
            read_box[uint8_t](
                work, &mask, &tile.loaded, border, border == CONSTANT, subject.masks[k].test,
                flags, tile.strides,
            )
            mask.data += mask.channel_stride
            if inside == NULL:
                inside = flags
            else:
                for i in range(n):
                    inside[i] &= flags[i]
    tile.inside = inside
    return 0


cdef inline void foresee(const Raster* raster, const Box* box) noexcept nogil:
    """Start to fetch a small box, whose rows are too short for the processor to foresee.

    It is inline because gcc drops a call to a function that only prefetches.
    """
    cdef Py_ssize_t n = extent(box, COLS) * raster.strides[COLS], row, line
    cdef const char* first = raster.data + box.start[SLICES] * raster.strides[SLICES]
    first += box.start[COLS] * raster.strides[COLS]
    if 0 < n <= 8 * CACHE_LINE and extent(box, ROWS) <= 64:
        for row in range(box.start[ROWS], box.stop[ROWS]):
            for line in range((n - 1) // CACHE_LINE + 2):
                prefetch(first + row * raster.strides[ROWS] + min(line * CACHE_LINE, n - 1))


cdef int find_range(
    Workspace* work, const Subject* subject, Box box, Extremes* seen
) except -1 nogil:
    """Widen the range in `seen` to hold the subject's values in `box`."""
    cdef Tile tile
    lay_out(&tile, box, 1)
    read_inside(work, subject, VALID, INSIDE, &tile)
    cdef Py_ssize_t n = tile.plane_stride, i
    cdef const uint8_t* inside = tile.inside
    cdef uint64_t* keys = <uint64_t*>scratch(work, KEYS, n * sizeof(uint64_t))
    cdef uint64_t inverted_least = seen.inverted_least_key, greatest = seen.greatest_key, keep
    read_box[uint64_t](
        work, &subject.pixels, &box, VALID, 0, subject.numerics.conversion, keys, tile.strides
    )
    for i in range(n):
        keep = -<uint64_t>(1 if inside == NULL else inside[i])
        inverted_least = max(inverted_least, ~keys[i] & keep)
        greatest = max(greatest, keys[i] & keep)
    if subject.pixels.kind == c"f" and greatest >= INFINITE_KEY:
        seen.has_nan, greatest = True, seen.greatest_key
        for i in range(n):
            if keys[i] < INFINITE_KEY and (inside == NULL or inside[i]):
                greatest = max(greatest, keys[i])
    seen.inverted_least_key, seen.greatest_key = inverted_least, greatest
    return 0


cdef int find_corner(
    Workspace* work, const Subject* subject, Box box, Extremes* seen
) except -1 nogil:
    """Move the corner in `seen` up and left to hold the subject's pixels in a flat `box`."""
    cdef Tile tile
    lay_out(&tile, box, 1)
    read_inside(work, subject, VALID, INSIDE, &tile)
    cdef Py_ssize_t cols = extent(&box, COLS), row
    cdef uint64_t top = subject.origin[ROWS] + box.start[ROWS]
    cdef uint64_t left = subject.origin[COLS] + box.start[COLS]
    cdef const uint8_t* line
    cdef const uint8_t* first
    for row in range(extent(&box, ROWS)):
        line = tile.inside + row * cols
        first = <uint8_t*>memchr(line, 1, cols)
        if first != NULL:
            seen.inverted_top = max(seen.inverted_top, ~(top + row))
            seen.inverted_left = max(seen.inverted_left, ~(left + (first - line)))
    return 0


cdef int read_values(
    Workspace* work, const Subject* subject, Border border, const Tile* tile, real_t* target
) except -1 nogil:
    """Read each channel of the tile. Pixels outside the subject become 0, so NaN does no harm."""
    cdef Raster pixels = subject.pixels
    cdef real_t zero = 0 if border == VALID else -subject.numerics.conversion.offset
    cdef const uint8_t* inside = tile.inside
    cdef Py_ssize_t i
    for _ in range(subject.n_channels):
        read_box(
            work, &pixels, &tile.loaded, border, zero, subject.numerics.conversion, target,
            tile.strides,
        )
        if inside != NULL:
            for i in range(tile.plane_stride):
                target[i] = target[i] if inside[i] else 0
        pixels.data += pixels.channel_stride
        target += tile.plane_stride
    return 0


cdef int read_tile(
    Workspace* work, const Subject* subject, Border border, int inside_slot, Tile* tile
) except -1 nogil:
    read_inside(work, subject, border, inside_slot, tile)
    if subject.numerics.arithmetic == BYTES:
        return read_values(work, subject, border, tile, <float*>tile.values)
    return read_values(work, subject, border, tile, <double*>tile.values)


cdef int read_prefiltered(
    Workspace* work, const Subject* subject, Kernel kernel, Tile* tile
) except -1 nogil:
    cdef const Py_ssize_t* reach = kernel.prefilter.reach
    cdef Py_ssize_t itemsize = value_size(&subject.numerics), k, row
    cdef Tile raw
    raw.is_partial = False
    lay_out(&raw, grown(tile.loaded, reach, reach, 1), CACHE_LINE // itemsize)
    reserve_values(work, RAW_VALUES, 0, subject.n_channels, itemsize, &raw)
    read_tile(work, subject, kernel.prefilter.border, RAW_INSIDE, &raw)
    tile.inside = NULL
    if raw.inside != NULL:
        tile.inside = <uint8_t*>reserve(work, INSIDE, tile.plane_stride)
        for k in range(extent(&tile.loaded, SLICES)):
            for row in range(extent(&tile.loaded, ROWS)):
                memcpy(
                    tile.inside + k * tile.strides[SLICES] + row * tile.strides[ROWS],
                    raw.inside + (k + reach[SLICES]) * raw.strides[SLICES]
                    + (row + reach[ROWS]) * raw.strides[ROWS] + reach[COLS],
                    extent(&tile.loaded, COLS),
                )
    return kernel.prefilter.apply(work, subject, &raw, tile)


cdef int mark_counted(Workspace* work, const Footprint* footprint, Tile* tile) except -1 nogil:
    cdef Py_ssize_t n = tile.plane_stride, stride = tile.strides[ROWS]
    cdef Py_ssize_t width = extent(&tile.core, COLS), window, covered, shift, axis, i
    cdef uint8_t* flags = <uint8_t*>reserve(work, COUNTED, n + CACHE_LINE)
    cdef uint8_t* spare
    if tile.inside == NULL:
        memset(flags, 1, n)
    else:
        spare = <uint8_t*>reserve(work, ERODING, n + CACHE_LINE)
        memcpy(flags, tile.inside, n)
        # Erode towards the footprint's corner, doubling the length covered at each pass.
        for axis in range(N_AXES):
            covered, window = 1, footprint.before[axis] + 1 + footprint.after[axis]
            while covered < window:
                shift = min(covered, window - covered)
                covered += shift
                shift *= tile.strides[axis]
                n -= shift
                for i in range(round_up(n, CACHE_LINE)):  # so that it has no scalar tail
                    spare[i] = flags[i] & flags[i + shift]
                flags, spare = spare, flags
    for i in range((n + stride - 1) // stride):
        memset(flags + i * stride + width, 0, stride - width)  # the margins within a run
    tile.counted = flags
    return 0


cdef int load_tile(
    Workspace* work, const Subject* subject, Kernel kernel, Box own, Border border, bint partial,
    Tile* tile,
) except -1 nogil:
    """Make `tile` hold `own` with its margin, unless it does already."""
    if kernel.narrowest == LEVELS:
        return kernel.load(work, subject, own, tile)
    cdef const Footprint* footprint = &kernel.footprint
    cdef Box loaded = grown(own, footprint.before, footprint.after, 1)
    cdef Py_ssize_t itemsize = value_size(&subject.numerics), axis, least, most
    cdef Py_ssize_t planes = subject.n_channels
    cdef Py_ssize_t lead = -footprint.before[COLS] & 15  # puts the core's rows on cache lines
    for axis in range(N_AXES if border == VALID else 0):
        least = own.start[axis] if own.closed & side(axis, False) else 0
        most = own.stop[axis] if own.closed & side(axis, True) else subject.pixels.shape[axis]
        loaded.start[axis] = max(loaded.start[axis], least)
        loaded.stop[axis] = min(loaded.stop[axis], most)
    if memcmp(&loaded, &tile.loaded, sizeof(Box)) == 0 and tile.is_partial <= partial:
        return 0

    tile.is_partial = partial and kernel.prefilter is not None and kernel.prefilter.n_planes > 1
    lay_out(tile, loaded, CACHE_LINE // itemsize)
    # Rows that start on cache lines load faster, but not by enough to repay an eighth more pixels.
    if 8 * tile.strides[ROWS] > 9 * extent(&loaded, COLS):
        lay_out(tile, loaded, 1)
    tile.core = grown(loaded, footprint.before, footprint.after, -1)
    tile.wholes, tile.narrow, tile.kept = NULL, NULL, NULL
    tile.in_range = border != CONSTANT or subject.pixels.itemsize <= 2 or (
        subject.numerics.conversion.offset == 0
    )
    if kernel.prefilter is not None:
        planes = kernel.prefilter.n_planes
    reserve_values(
        work, FLOAT_VALUES if itemsize == 4 else DOUBLE_VALUES, lead, planes, itemsize, tile
    )
    if kernel.prefilter is None:
        read_tile(work, subject, border, INSIDE, tile)
        kernel.amend(subject, tile)
    else:
        read_prefiltered(work, subject, kernel, tile)
    if not is_empty(&tile.core):
        mark_counted(work, footprint, tile)
    return 0
