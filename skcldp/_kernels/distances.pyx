"""Distances between rows of histograms.

One row meets a tile of up to 64 rows at a time, one vector lane for each, so that the row's empty
bins cost no division. A lane adds its terms in the order of the bins, in float32 within a chunk of
64 and in float64 across chunks. The result therefore depends on the two rows alone: not on their
neighbours, the vector width or which of them is in the tile.

That arithmetic errs by at most 70 float32 roundings, or 4.2e-6. Converting a row to float32 can
add more, so each row has a `floor`, and a distance below the sum of two floors is redone in
float64.
"""

from cpython.buffer cimport PyBUF_SIMPLE, PyBuffer_Release, PyObject_GetBuffer
from libc.float cimport DBL_MAX, DBL_MIN
from libc.math cimport NAN, fabs, fabsf
from libc.stdint cimport int64_t, uint8_t, uint16_t, uint64_t, uintptr_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

import numpy as np

from skcldp._kernels.core.workspace cimport prefetch

cdef enum:
    LANES = 64   # rows in a tile
    FEW = 32     # rows in a small tile. The compiler does not vectorise a loop over fewer.
    CHUNK = 64   # bins in a chunk, one bit each in a mask
    SPAN = 512   # bins of a row that are converted at a time

cdef enum Conversion:
    EXACT
    ROUNDED
    UNSAFE   # a term could overflow or underflow, or a value is invalid

ctypedef fused Count:
    uint8_t
    uint16_t
    int64_t
    float
    double

ctypedef fused Real:
    float
    double

# Tags, which compile the inner loops once for each metric and each width.
ctypedef char* Chi2
ctypedef short* RelativeL1
ctypedef fused Metric:
    Chi2
    RelativeL1

ctypedef char* OneRow
ctypedef short* SmallTile
ctypedef int* Tile
ctypedef fused Width:
    OneRow
    SmallTile
    Tile

cdef struct Rows:
    const char* data
    Py_ssize_t count, bins, itemsize
    bint floating
    double* floors

cdef unsigned int[32] BITS
BITS[:] = [1 << bit for bit in range(32)]


cdef inline int _lowest_bit(uint64_t bits) noexcept nogil:
    # The ones below it, counted in a form that compilers know and replace with one instruction.
    bits = (bits - 1) & ~bits
    bits -= (bits >> 1) & 0x5555555555555555ULL
    bits = (bits & 0x3333333333333333ULL) + ((bits >> 2) & 0x3333333333333333ULL)
    return ((bits + (bits >> 4)) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56


cdef inline Conversion _cast(const Count* source, Py_ssize_t n, Real* target) noexcept nogil:
    cdef Py_ssize_t i
    cdef int unsafe = 0, rounded = 0
    cdef Real value, smallest = 2.0 ** -60, largest = 2.0 ** 60
    for i in range(n):
        value = <Real>source[i]
        target[i] = value
        if Real is float and Count is not uint8_t and Count is not uint16_t:
            unsafe |= (source[i] != 0) & ((value >= smallest) & (value <= largest) == 0)
        if Real is float and (Count is double or Count is int64_t):
            rounded |= <double>value != <double>source[i]
    return UNSAFE if unsafe else ROUNDED if rounded else EXACT


cdef inline Conversion _convert(Rows* rows, Py_ssize_t row, Py_ssize_t start, Py_ssize_t n,
                                Real* target) noexcept nogil:
    """Copy `n` bins of a row to `target`."""
    cdef const char* source = rows.data + (row * rows.bins + start) * rows.itemsize
    if rows.itemsize == 1:
        return _cast(<const uint8_t*>source, n, target)
    if rows.itemsize == 2:
        return _cast(<const uint16_t*>source, n, target)
    if rows.itemsize == 4:
        return _cast(<const float*>source, n, target)
    if rows.floating:
        return _cast(<const double*>source, n, target)
    return _cast(<const int64_t*>source, n, target)


cdef double _rounding_floor(Metric metric, const float* values, Py_ssize_t n) noexcept nogil:
    """Return the distance above which having rounded `values` costs under 64 more roundings."""
    cdef float[16] sums
    cdef double total = 0
    cdef Py_ssize_t i, _
    memset(sums, 0, sizeof(sums))
    for _ in range((n + 15) // 16):
        for i in range(16):
            sums[i] += _alone(metric, values[i])
        values += 16
    for i in range(16):
        total += sums[i]
    return total / (1024 if Metric is Chi2 else 128)


cdef inline void _load(Metric metric, Rows* rows, Py_ssize_t row, Py_ssize_t start, Py_ssize_t n,
                       float* target) noexcept nogil:
    """Convert `n` bins of a row to float32, and raise its floor by what that loses."""
    cdef Conversion conversion
    cdef Py_ssize_t line
    if n < rows.bins and row + 2 < rows.count:  # the processor cannot foresee a jump between rows
        for line in range(n * rows.itemsize // 64):
            prefetch(rows.data + ((row + 2) * rows.bins + start) * rows.itemsize + 64 * line)
    conversion = _convert(rows, row, start, n, target)
    if conversion == UNSAFE:
        rows.floors[row] = NAN  # no distance reaches it
    elif conversion == ROUNDED:
        rows.floors[row] += _rounding_floor(metric, target, n)


cdef inline uint64_t _filled(const float* chunk) noexcept nogil:
    """Return a bit for each bin that is not empty."""
    cdef unsigned int low = 0, high = 0
    cdef int i
    for i in range(32):
        low |= BITS[i] & -<unsigned int>(chunk[i] != 0)
        high |= BITS[i] & -<unsigned int>(chunk[i + 32] != 0)
    return <uint64_t>high << 32 | low


cdef inline int _lanes(Width width) noexcept nogil:
    return LANES if Width is Tile else FEW if Width is SmallTile else 1


cdef uint64_t _transpose(Width width, const float* rows, Py_ssize_t pitch, Py_ssize_t n,
                         float* tile) noexcept nogil:
    """Turn `n` bins of a tile's rows into `tile[bin][lane]`; return the bins that any row fills."""
    # Two interleavings, because compilers turn those into vector shuffles.
    cdef float[LANES * CHUNK] half
    cdef float[CHUNK] used
    cdef Py_ssize_t ways = _lanes(width) // 8, i, k, row
    n = (n + 15) // 16 * 16
    for row in range(8):
        for i in range(n):
            for k in range(ways):
                half[(row * CHUNK + i) * ways + k] = rows[(k * 8 + row) * pitch + i]
    for i in range(ways * n):
        for k in range(8):
            tile[i * 8 + k] = half[k * ways * CHUNK + i]
    memset(used, 0, sizeof(used))
    for row in range(_lanes(width)):
        for i in range(CHUNK):
            used[i] += rows[row * pitch + i]
    return _filled(used)


cdef inline float _alone(Metric metric, float value) noexcept nogil:
    """Return the term of a bin that the other row leaves empty."""
    if Metric is Chi2:
        return value
    else:
        return <float>1 if value > 0 else <float>0


cdef inline void _add_chunk(Metric metric, Width width, const float* row, uint64_t filled,
                            const float* tile, uint64_t used, double* sums) noexcept nogil:
    """Add one chunk of the distances from a row to a tile."""
    # Three sums, so that swapping the row and a lane gives the same bits.
    cdef float[LANES] both, row_only, lane_only
    cdef const float* ys
    cdef float x, y, term, alone
    cdef int lane, index, lanes = _lanes(width)
    for lane in range(lanes):
        both[lane] = row_only[lane] = lane_only[lane] = 0
    used &= ~filled
    while filled:
        index = _lowest_bit(filled)
        filled &= filled - 1
        x = row[index]
        alone = _alone(metric, x)
        ys = tile + index * lanes
        for lane in range(lanes):
            y = ys[lane]
            if Metric is Chi2:
                term = (x - y) / (x + y) * (x - y)
            else:
                term = fabsf(x - y) / (x + y)
            both[lane] += term if y > 0 else <float>0
            row_only[lane] += <float>0 if y > 0 else alone
    while used:
        ys = tile + _lowest_bit(used) * lanes
        used &= used - 1
        for lane in range(lanes):
            lane_only[lane] += _alone(metric, ys[lane])
    for lane in range(lanes):
        sums[lane] += both[lane] + (row_only[lane] + lane_only[lane])


cdef inline const double* _as_double(Rows* rows, Py_ssize_t row, Py_ssize_t start, Py_ssize_t n,
                                     double* buffer) noexcept nogil:
    if rows.floating and rows.itemsize == 8:
        return <const double*>rows.data + row * rows.bins + start
    _convert(rows, row, start, n, buffer)
    return buffer


cdef double _wide_distance(Metric metric, Rows* a, Py_ssize_t row_a, Rows* b,
                           Py_ssize_t row_b) noexcept nogil:
    """Return one distance in float64, or -1 if a value is negative or not finite."""
    cdef double[CHUNK] x_buffer, y_buffer, sums
    cdef const double* xs
    cdef const double* ys
    cdef double x, y, scale, total, ratio, distance = 0
    cdef Py_ssize_t start = 0, n, i
    cdef int64_t valid = 1
    memset(sums, 0, sizeof(sums))
    while start < a.bins:
        n = min(<Py_ssize_t>CHUNK, a.bins - start)
        xs = _as_double(a, row_a, start, n, x_buffer)
        ys = _as_double(b, row_b, start, n, y_buffer)
        for i in range(n):
            x, y = xs[i], ys[i]
            valid &= (x >= 0) & (y >= 0) & (x <= DBL_MAX) & (y <= DBL_MAX)
            scale = 0.5 if x + y > DBL_MAX else 1.0
            total = x * scale + y * scale
            ratio = fabs(x - y) * scale / (total if total > 0 else DBL_MIN)
            sums[i] += ratio * fabs(x - y) if Metric is Chi2 else ratio
        start += n
    for i in range(min(<Py_ssize_t>CHUNK, a.bins)):
        distance += sums[i]
    return distance if valid else -1


cdef int _add_narrow(Metric metric, Width width, Rows* a, Rows* b, double* out,
                     Py_ssize_t stride) except -1 nogil:
    """Add the float32 distances to `out`, and set the floors."""
    cdef Py_ssize_t lanes = _lanes(width)
    cdef Py_ssize_t chunks = (min(<Py_ssize_t>SPAN, a.bins) + CHUNK - 1) // CHUNK
    # An odd number of cache lines, or the rows of a chunk would evict one another.
    cdef Py_ssize_t pitch = chunks * CHUNK + 16
    cdef Py_ssize_t size = (lanes + a.count) * pitch * sizeof(float)
    cdef char* memory = <char*>malloc(64 + lanes * CHUNK * sizeof(float) + size
                                      + a.count * chunks * sizeof(uint64_t))
    if memory == NULL:
        raise MemoryError
    cdef float* tile = <float*>(memory + (-<uintptr_t>memory & 63))
    cdef float* b_values = tile + lanes * CHUNK
    cdef float* a_values = b_values + lanes * pitch
    cdef uint64_t* filled = <uint64_t*>(a_values + a.count * pitch)
    cdef Py_ssize_t span, n, group, first, chunk, i
    cdef uint64_t used

    for span in range((a.bins + SPAN - 1) // SPAN):
        n = min(<Py_ssize_t>SPAN, a.bins - span * SPAN)
        if span == 0 or n % CHUNK:
            memset(b_values, 0, size)  # Unused lanes and bins must read as empty.
        chunks = (n + CHUNK - 1) // CHUNK
        for i in range(a.count):
            _load(metric, a, i, span * SPAN, n, a_values + i * pitch)
            for chunk in range(chunks):
                filled[chunk * a.count + i] = _filled(a_values + i * pitch + chunk * CHUNK)
        for group in range((b.count + lanes - 1) // lanes):
            first = group * lanes
            for i in range(min(lanes, b.count - first)):
                _load(metric, b, first + i, span * SPAN, n, b_values + i * pitch)
            for chunk in range(chunks):
                if Width is not OneRow:
                    used = _transpose(width, b_values + chunk * CHUNK, pitch,
                                      min(<Py_ssize_t>CHUNK, n - chunk * CHUNK), tile)
                else:
                    tile = b_values + chunk * CHUNK
                    used = _filled(tile)
                for i in range(a.count):
                    if used | filled[chunk * a.count + i]:
                        _add_chunk(metric, width, a_values + i * pitch + chunk * CHUNK,
                                   filled[chunk * a.count + i], tile, used,
                                   out + i * stride + first)
    free(memory)
    return 0


cdef int _compare(Metric metric, Rows* a, Rows* b, int lanes, double* out,
                  Py_ssize_t stride) except -1 nogil:
    cdef Py_ssize_t i, j
    cdef int64_t doubtful
    memset(out, 0, a.count * stride * sizeof(double))
    if lanes == LANES:
        _add_narrow(metric, <Tile>NULL, a, b, out, stride)
    elif lanes == FEW:
        _add_narrow(metric, <SmallTile>NULL, a, b, out, stride)
    else:
        _add_narrow(metric, <OneRow>NULL, a, b, out, stride)
    for i in range(a.count):
        doubtful = 0
        for j in range(b.count):
            doubtful |= not out[j] >= a.floors[i] + b.floors[j]
        for j in range(b.count if doubtful else 0):
            if not out[j] >= a.floors[i] + b.floors[j]:
                out[j] = _wide_distance(metric, a, i, b, j)
                if out[j] < 0:
                    return False
        out += stride
    return True


cdef Rows _rows(array):
    return Rows(_data(array), array.shape[0], array.shape[1], array.itemsize,
                array.dtype.kind == "f", NULL)


cdef char* _data(array) except NULL:
    """Return the memory of a contiguous array. A memoryview would take as long as ten rows do."""
    cdef Py_buffer view
    PyObject_GetBuffer(array, &view, PyBUF_SIMPLE)
    cdef char* data = <char*>view.buf
    PyBuffer_Release(&view)
    return data


TILE_ROWS = LANES


cdef inline Py_ssize_t _cost(Py_ssize_t rows, Py_ssize_t tiled, int lanes) noexcept nogil:
    """Estimate the time to compare `rows` with those that are `tiled`, in that of one lane."""
    cdef Py_ssize_t tiles = (tiled + lanes - 1) // lanes
    # Making a tile costs about as much as one more row, and each tile has some work of its own.
    return rows * tiled * 16 if lanes == 1 else (rows + 1) * tiles * (lanes + 8)


cdef inline int _best_lanes(Py_ssize_t rows, Py_ssize_t tiled) noexcept nogil:
    cdef int lanes = FEW if _cost(rows, tiled, FEW) < _cost(rows, tiled, LANES) else LANES
    return 1 if _cost(rows, tiled, 1) < _cost(rows, tiled, lanes) else lanes


def compare_rows(x, y, bint chi2):
    """Return the distance of each row of `x` to each of `y`, or None on an invalid value.

    Both are aligned, C-contiguous, not empty and of a `Count` type.
    """
    cdef Rows a = _rows(x), b = _rows(y)
    # The result is symmetric, so the side that fills its tiles better goes into them.
    cdef int lanes = _best_lanes(a.count, b.count), swapped = _best_lanes(b.count, a.count)
    cdef bint valid, swap = _cost(b.count, a.count, swapped) < _cost(a.count, b.count, lanes)
    if swap:
        a, b, lanes = b, a, swapped
    cdef Py_ssize_t stride = (b.count + lanes - 1) // lanes * lanes
    found, floors = np.empty((a.count, stride)), np.zeros(a.count + b.count)
    cdef double* out = <double*>_data(found)
    a.floors = <double*>_data(floors)
    b.floors = a.floors + a.count
    with nogil:
        if chi2:
            valid = _compare(<Chi2>NULL, &a, &b, lanes, out, stride)
        else:
            valid = _compare(<RelativeL1>NULL, &a, &b, lanes, out, stride)
    if not valid:
        return None
    return found[:, :b.count].T if swap else found[:, :b.count]


include "reductions.pxi"
