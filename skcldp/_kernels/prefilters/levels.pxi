# Brings values of any dtype to 16-bit levels, of which a vector holds four times as many as of
# doubles, and fills what lies outside a subject from its inside.
#
# Uses read_box from reading.pxi; lay_out and read_inside from loading.pxi; and raster_of_type from
# job.pxi.

from libc.math cimport fabs, frexp, ldexp
from libc.stdint cimport int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcpy

from skcldp._kernels.core.rasters cimport (
    EDGE, INFINITE_KEY, SIGN_BIT, VALID, Border, Conversion, Raster
)
from skcldp._kernels.core.records cimport (
    COLS, N_AXES, ROWS, SLICES, Box, Statistics, Tails, extent, grown
)
from skcldp._kernels.core.tiles cimport Subject, Tile
from skcldp._kernels.core.workspace cimport PREFILTER_SLOTS, Workspace, reserve

cdef extern from *:
    """
    /* Rounds to the nearest level. The excess sends an exact half up in spite of rounding errors,
       so that a picture has the same levels at every bit depth. */
    #define HALF_UP (0.5 + 1.0 / (1 << 20))
    """
    const double HALF_UP

cdef enum:
    TOP_LEVEL = 65535
    BAND_ROWS = 16  # are read at a time: the fewest that reading.pxi transposes quickly
    FAR_OUTSIDE = 1 << 30  # more than any squared distance to the inside, times 65,536
    FILL_BLOCK = 64  # pixels that are filled together: few, since most blocks need no filling

cdef enum:
    BAND = PREFILTER_SLOTS
    BAND_INSIDE
    WIDE_LEVELS
    WIDE_INSIDE
    NEAREST

# Were these constants, gcc would clamp to them with masks, which take twice as long as min and max.
cdef double LOWEST = 0, HIGHEST = TOP_LEVEL


cdef bint next_band(const Box* box, Box* band) noexcept nogil:
    """Move `band`, which at first has no rows, on to the next rows of one slice of `box`."""
    if band.stop[ROWS] == box.stop[ROWS]:
        band.start[SLICES] += 1
        band.stop[ROWS] = box.start[ROWS]
    band.stop[SLICES] = band.start[SLICES] + 1
    band.start[ROWS] = band.stop[ROWS]
    band.stop[ROWS] = min(band.start[ROWS] + BAND_ROWS, box.stop[ROWS])
    return band.start[SLICES] < box.stop[SLICES]


cdef inline uint64_t key_of_float(double value) noexcept nogil:
    """Return a key that sorts as the values do."""
    cdef uint64_t bits
    value += 0.0  # so that -0.0 is not a value of its own
    memcpy(&bits, &value, sizeof(bits))
    return bits ^ (-(bits >> 63) | SIGN_BIT)


cdef inline double float_of_key(uint64_t key) noexcept nogil:
    cdef uint64_t bits = key ^ (-(~key >> 63) | SIGN_BIT)
    cdef double value
    memcpy(&value, &bits, sizeof(bits))
    return value


cdef inline void widen_tail(
    const uint64_t* keys, const uint8_t* inside, Py_ssize_t n, uint64_t flip, uint64_t* tail
) noexcept nogil:
    cdef uint64_t last, gap, key
    cdef Py_ssize_t i
    while True:
        # Keys from `last` on wrap around to huge gaps, so the least gap is that of the next key.
        last = tail[0]
        gap, key = last - 1 - tail[1], last
        for i in range(n):
            key = max(key, (keys[i] ^ flip) & -<uint64_t>(1 if inside == NULL else inside[i]))
            gap = min(
                gap, last - 1 - ((keys[i] ^ flip) & -<uint64_t>(1 if inside == NULL else inside[i]))
            )
        if key == last:
            tail[1] = last - 1 - gap
            return
        tail[0], tail[1] = key, last


cdef int find_tails(
    Workspace* work, const Subject* subject, Box box, Statistics* seen
) except -1 nogil:
    """Widen the tails in `seen` to hold the subject's values in `box`."""
    cdef const Raster* pixels = &subject.pixels
    cdef Conversion unchanged = Conversion(0, 1, 0, False)
    cdef uint64_t* keys = <uint64_t*>reserve(work, BAND, 8 * BAND_ROWS * extent(&box, COLS))
    cdef double* values = <double*>reserve(work, NEAREST, 8 * BAND_ROWS * extent(&box, COLS))
    cdef Box band = box
    cdef Py_ssize_t n, i
    cdef Tile tile
    band.stop[ROWS] = band.start[ROWS]
    while next_band(&box, &band):
        lay_out(&tile, band, 1)
        read_inside(work, subject, VALID, BAND_INSIDE, &tile)
        n = tile.plane_stride
        if pixels.kind == c"f":
            read_box[double](work, pixels, &band, VALID, 0, unchanged, values, tile.strides)
            for i in range(n):
                keys[i] = key_of_float(values[i])
        else:
            read_box[uint64_t](work, pixels, &band, VALID, 0, unchanged, keys, tile.strides)
        widen_tail(keys, tile.inside, n, 0, seen.tails.high)
        widen_tail(keys, tile.inside, n, ~<uint64_t>0, seen.tails.inverted_low)
    if pixels.kind == c"f":
        seen.extremes.has_nan |= (
            max(seen.tails.high[0], seen.tails.inverted_low[0]) >= SIGN_BIT + INFINITE_KEY
        )
    return 0


cdef struct Ramp:
    # A value's level is (value * scale - low) * gain, after the conversion.
    Conversion conversion
    double scale, low, gain


cdef Ramp choose_ramp(const Raster* pixels, const Tails* tails) noexcept nogil:
    """Spread the subject's range over all levels.

    The least or greatest value is drawn in if it lies farther from all others than they span. It
    is then a hot pixel or stands for no data, and would leave the picture few levels or none.
    """
    cdef uint64_t[4] keys = [
        ~tails.inverted_low[0], ~tails.inverted_low[1],
        tails.high[1], tails.high[0],
    ]
    cdef uint64_t zero = SIGN_BIT if pixels.kind == c"i" else 0, origin = zero
    cdef Ramp ramp = Ramp(Conversion(0, 1, 0, False), 1, 0, 0)
    cdef double ends[4]
    cdef int exponent, k
    if keys[3] <= keys[0]:
        return ramp
    if keys[2] <= keys[1]:  # too few values to call one of them stray
        keys[1], keys[2] = keys[0], keys[3]
    if pixels.kind != c"f" and pixels.itemsize == 8 and not (keys[3] - keys[0]) >> 53:
        origin = keys[0]  # then doubles hold them exactly
        ramp.conversion.bits = origin ^ zero
    for k in range(4):
        if pixels.kind == c"f":
            ends[k] = float_of_key(keys[k])
        else:
            ends[k] = keys[k] - origin if keys[k] >= origin else -<double>(origin - keys[k])
    # A power of two keeps the span of huge values from overflow, and the gain of tiny ones.
    frexp(max(fabs(ends[1]), fabs(ends[2])), &exponent)
    ramp.scale = ldexp(1, min(max(-exponent, -1000), 1000))
    for k in range(4):
        ends[k] *= ramp.scale
    ramp.low = max(ends[0], ends[1] - (ends[2] - ends[1]))
    ends[3] = min(ends[3], ends[2] + (ends[2] - ends[1]))
    ramp.gain = TOP_LEVEL / (ends[3] - ramp.low) if ends[3] > ramp.low else 0
    return ramp


def level_units(dtype, const Statistics[::1] seen):
    """Return the value that level 0 stands for, and the step from one level to the next."""
    cdef Raster pixels = raster_of_type(dtype)
    cdef Ramp ramp = choose_ramp(&pixels, &seen[0].tails)
    cdef uint64_t key = seen[0].tails.high[0], origin = ramp.conversion.bits
    if ramp.gain == 0 and pixels.kind == c"f":
        return float_of_key(key), 0.0
    if ramp.gain == 0:
        return float(<int64_t>(key ^ SIGN_BIT)) if pixels.kind == c"i" else float(key), 0.0
    return (
        ramp.low / ramp.scale + (<double>(<int64_t>origin) if pixels.kind == c"i" else origin),
        1 / ramp.gain / ramp.scale,
    )


cdef inline uint16_t rounded(double level) noexcept nogil:
    level += HALF_UP
    level = level if level > LOWEST else LOWEST  # NaN too, which may lie outside the subject
    return <int32_t>(level if level < HIGHEST else HIGHEST)


cdef inline double balance(double a, double b) noexcept nogil:
    """Return the normalised difference, from -1 to 1. Halving keeps the sum from overflow."""
    cdef double total = fabs(a / 2) + fabs(b / 2)
    return (a / 2 - b / 2) / (total if total > 0 else 1)


cdef int read_levels(
    Workspace* work, const Subject* subject, Border border, const Tile* tile, uint16_t* levels
) except -1 nogil:
    """Stretch one channel or, where the subject has two, take their normalised difference."""
    cdef Raster pixels = subject.pixels, other = subject.pixels
    cdef Ramp ramp = choose_ramp(&pixels, &subject.seen.tails)
    cdef Py_ssize_t size = BAND_ROWS * tile.strides[ROWS], n, i
    cdef double* a = <double*>reserve(work, BAND, 2 * size * sizeof(double))
    cdef double* b = a + size
    cdef Box band = tile.loaded
    other.data += other.channel_stride
    band.stop[ROWS] = band.start[ROWS]
    while next_band(&tile.loaded, &band):
        n = extent(&band, ROWS) * tile.strides[ROWS]
        read_box[double](work, &pixels, &band, border, 0, ramp.conversion, a, tile.strides)
        if subject.n_channels == 1:
            for i in range(n):
                levels[i] = rounded((a[i] * ramp.scale - ramp.low) * ramp.gain)
        else:
            read_box[double](work, &other, &band, border, 0, ramp.conversion, b, tile.strides)
            for i in range(n):
                levels[i] = rounded((balance(a[i], b[i]) + 1) * (TOP_LEVEL / 2.0))
        levels += n
    return 0


cdef void spread_nearest(
    const uint32_t* keys, Py_ssize_t start, Py_ssize_t stop, Py_ssize_t stride, Py_ssize_t reach,
    uint32_t* nearest,
) noexcept nogil:
    """Give each pixel the least key within `reach` along one axis, with the distance added."""
    cdef uint32_t best[FILL_BLOCK]
    cdef const uint32_t* before
    cdef const uint32_t* after
    cdef uint32_t distance, worst
    cdef Py_ssize_t k, i
    while start < stop:
        worst = 0
        for i in range(FILL_BLOCK):
            best[i] = keys[start + i]
            worst = max(worst, best[i])
        for k in range(1, reach + 1 if worst > TOP_LEVEL else 0):
            before, after = keys + start - k * stride, keys + start + k * stride
            distance = k * k << 16
            for i in range(FILL_BLOCK):
                best[i] = min(best[i], min(before[i], after[i]) + distance)
        memcpy(nearest + start, best, sizeof(best))
        start += FILL_BLOCK


cdef int read_filled(
    Workspace* work, const Subject* subject, const Py_ssize_t* reach, const Tile* tile,
    uint16_t* levels,
) except -1 nogil:
    """Fill `levels` and the tile's `inside`, if it has one.

    A pixel outside the subject takes the level of the nearest one inside, or the least of those
    that are equally near, which does not depend on how the image is turned.
    """
    if subject.n_masks == 0:
        return read_levels(work, subject, EDGE, tile, levels)
    cdef Tile wide
    lay_out(&wide, grown(tile.loaded, reach, reach, 1), 1)
    read_inside(work, subject, VALID, WIDE_INSIDE, &wide)
    cdef Py_ssize_t n = wide.plane_stride, width = extent(&tile.loaded, COLS)
    cdef Py_ssize_t margin = 0, axis, k, row, source, target, i
    cdef const uint8_t* inside = wide.inside
    cdef uint16_t* unfilled = <uint16_t*>reserve(work, WIDE_LEVELS, n * sizeof(uint16_t))
    cdef uint32_t* keys = <uint32_t*>reserve(work, NEAREST, 2 * (n + FILL_BLOCK) * sizeof(uint32_t))
    cdef uint32_t* spare = keys + n + FILL_BLOCK  # the last block overruns
    read_levels(work, subject, VALID, &wide, unfilled)
    # A key is a squared distance above a level. Squared distances add up over the axes.
    for i in range(n):
        keys[i] = unfilled[i] | <uint32_t>(inside[i] ^ 1) * FAR_OUTSIDE
    for axis in range(N_AXES):
        if reach[axis]:
            margin += reach[axis] * wide.strides[axis]
            spread_nearest(keys, margin, n - margin, wide.strides[axis], reach[axis], spare)
            keys, spare = spare, keys
    for k in range(extent(&tile.loaded, SLICES)):
        for row in range(extent(&tile.loaded, ROWS)):
            source = margin + k * wide.strides[SLICES] + row * wide.strides[ROWS]
            target = k * tile.strides[SLICES] + row * tile.strides[ROWS]
            memcpy(tile.inside + target, inside + source, width)
            for i in range(width):
                levels[target + i] = <uint16_t>keys[source + i]
    return 0
