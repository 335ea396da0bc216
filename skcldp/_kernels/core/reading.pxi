# Reads a box of any NumPy array, in any layout and with any border, into a buffer.

from cpython.buffer cimport PyBuffer_Release, PyObject_GetBuffer
from libc.math cimport fabs
from libc.stdint cimport (
    int8_t, int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t, uintptr_t
)
from libc.stdlib cimport llabs
from libc.string cimport memcpy

from skcldp._kernels.core.rasters cimport (
    CONSTANT, SIGN_BIT, VALID, Border, Conversion, Raster, fold
)
from skcldp._kernels.core.records cimport COLS, N_AXES, ROWS, SLICES, Box, extent
from skcldp._kernels.core.workspace cimport READING_SLOTS, Workspace, reserve

cdef enum:
    LINE = READING_SLOTS
    COLUMNS

cdef enum:
    LONG_BLOCK = 64  # the bytes in the widest vector
    SHORT_BLOCK = 16  # and in the narrowest

ctypedef fused stored_t:
    uint8_t
    int8_t
    uint16_t
    int16_t
    uint32_t
    int32_t
    uint64_t
    int64_t
    float
    double

ctypedef fused small_t:
    uint8_t
    int8_t
    uint16_t
    int16_t

ctypedef fused raw_t:
    uint8_t
    uint16_t
    uint32_t
    uint64_t

ctypedef fused loaded_t:
    float
    double
    uint64_t  # keys that sort as integers do, or as the magnitudes of floats do
    uint8_t  # flags


cdef int open_raster(array, int flags, Raster* raster) except -1:
    """Describe a (subjects, channels, slices, rows, cols) array, which the caller keeps alive."""
    cdef Py_buffer view
    cdef int axis
    PyObject_GetBuffer(array, &view, flags)
    raster.data = NULL
    if view.ndim == 2 + N_AXES:
        raster.data, raster.itemsize = <char*>view.buf, view.itemsize
        raster.subject_stride = view.strides[0] if view.shape[0] > 1 else 0
        raster.channel_stride = view.strides[1] if view.shape[1] > 1 else 0
        for axis in range(N_AXES):
            raster.shape[axis], raster.strides[axis] = view.shape[2 + axis], view.strides[2 + axis]
    PyBuffer_Release(&view)
    if raster.data == NULL:
        raise ValueError(f"an array of shape {array.shape} is no raster")
    dtype = array.dtype
    raster.kind, raster.swapped = ord(dtype.kind), not dtype.isnative
    return 0


cdef struct Lines:
    # Rows of contiguous elements, and where they go.
    const char* source
    Py_ssize_t down  # in bytes
    Py_ssize_t n_rows, n
    Py_ssize_t stride  # of the target, in elements


cdef inline void convert_some(
    const stored_t* source, Py_ssize_t n, Conversion how, loaded_t* target
) noexcept nogil:
    cdef Py_ssize_t i
    cdef double size
    cdef uint8_t unwanted = not how.wanted
    for i in range(n):
        if loaded_t is uint8_t:
            target[i] = <uint8_t>(source[i] == <stored_t>how.bits) ^ unwanted
        elif loaded_t is float:
            target[i] = <int32_t>source[i] - <int32_t>how.offset
        elif loaded_t is double:
            if stored_t is int64_t or stored_t is uint64_t:
                target[i] = <stored_t>(<uint64_t>source[i] - how.bits)
            elif stored_t in small_t:  # whose offset is whole. This way a short block vectorises.
                target[i] = (source[i] - <int32_t>how.offset) * how.scale
            else:
                target[i] = (source[i] - how.offset) * how.scale
        elif stored_t is float or stored_t is double:
            size = fabs(source[i])
            memcpy(&target[i], &size, sizeof(size))
        elif stored_t in raw_t:
            target[i] = source[i]
        else:
            target[i] = <uint64_t><int64_t>source[i] ^ SIGN_BIT


cdef void convert(const stored_t* source, Lines lines, Conversion how, loaded_t* target) \
        noexcept nogil:
    # The compiler would finish each row one element at a time, which is all there is to the rows of
    # a small object. So finish in short blocks, of which the last overlaps the one before.
    cdef Py_ssize_t n = lines.n, whole = n // LONG_BLOCK * LONG_BLOCK, i
    cdef loaded_t block[SHORT_BLOCK]
    for _ in range(lines.n_rows):
        convert_some(source, whole, how, target)
        i = whole
        while i < n and n >= SHORT_BLOCK:
            i = min(i, n - SHORT_BLOCK)
            # Through a local, so that the compiler need not check for an overlap with the source.
            convert_some(source + i, SHORT_BLOCK, how, &block[0])
            memcpy(target + i, block, sizeof(block))
            i += SHORT_BLOCK
        if n < SHORT_BLOCK:  # the remainder is n, and shows the compiler that the loop is short
            convert_some(source, n % SHORT_BLOCK, how, target)
        source = <const stored_t*>(<const char*>source + lines.down)
        target += lines.stride


cdef void gather(
    const char* source, Py_ssize_t step, Py_ssize_t n, bint swapped, raw_t* target
) noexcept nogil:
    cdef Py_ssize_t i
    cdef size_t byte
    cdef raw_t value
    if step == sizeof(raw_t):
        memcpy(target, source, n * sizeof(raw_t))
    elif step == 3 * sizeof(raw_t):  # a channel of RGB; a constant step vectorises
        for i in range(n):
            memcpy(&target[i], source + i * 3 * sizeof(raw_t), sizeof(raw_t))
    else:
        for i in range(n):
            memcpy(&target[i], source + i * step, sizeof(raw_t))
    if swapped:
        for i in range(n):
            value = 0
            for byte in range(sizeof(raw_t)):
                value = value << 8 | (target[i] >> 8 * byte & 255)
            target[i] = value


cdef void widen_halves(const uint16_t* source, Py_ssize_t n, float* target) noexcept nogil:
    cdef Py_ssize_t i
    cdef uint32_t size, bits
    cdef float value
    for i in range(n):
        size = source[i] & 0x7FFF
        # Move the exponent from float16's bias to float32's, or to the top for infinity and NaN.
        bits = (size << 13) + ((224 if size >= 0x7C00 else 112) << 23)
        memcpy(&value, &bits, sizeof(bits))
        value = <float><int32_t>size / (1 << 24) if size < 0x400 else value  # subnormal
        target[i] = -value if source[i] >> 15 else value


cdef void convert_lines(
    const Raster* raster, Lines lines, Conversion how, loaded_t* target
) noexcept nogil:
    """Convert from the raster's dtype, or from float32 in place of float16."""
    cdef int size = raster.itemsize
    cdef bint signed = raster.kind == c"i"
    if size == 1 and signed:
        convert(<int8_t*>lines.source, lines, how, target)
    elif size == 1:
        convert(<uint8_t*>lines.source, lines, how, target)
    elif loaded_t is float:
        pass  # only 8-bit images are loaded as float
    elif raster.kind == c"f" and size == 8:
        convert(<double*>lines.source, lines, how, target)
    elif raster.kind == c"f":
        convert(<float*>lines.source, lines, how, target)
    elif size == 2 and signed:
        convert(<int16_t*>lines.source, lines, how, target)
    elif size == 2:
        convert(<uint16_t*>lines.source, lines, how, target)
    elif size == 4 and signed:
        convert(<int32_t*>lines.source, lines, how, target)
    elif size == 4:
        convert(<uint32_t*>lines.source, lines, how, target)
    elif signed:
        convert(<int64_t*>lines.source, lines, how, target)
    else:
        convert(<uint64_t*>lines.source, lines, how, target)


cdef const char* tidy_line(
    const Raster* raster, const char* source, Py_ssize_t step, Py_ssize_t n, uint8_t* spare
) noexcept nogil:
    """Return a copy of `n` elements that is contiguous, aligned and of a plain C type."""
    cdef Py_ssize_t i
    if raster.itemsize == 1:
        gather(source, step, n, False, spare)
    elif raster.itemsize == 2:
        gather(source, step, n, raster.swapped, <uint16_t*>spare)
    elif raster.itemsize == 4:
        gather(source, step, n, raster.swapped, <uint32_t*>spare)
    else:
        gather(source, step, n, raster.swapped, <uint64_t*>spare)
    if raster.kind == c"b":
        for i in range(n):
            spare[i] = spare[i] != 0  # Pillow stores True as 255
    if raster.kind == c"f" and raster.itemsize == 2:
        widen_halves(<uint16_t*>spare, n, <float*>spare + n)
        return <char*>(<float*>spare + n)
    return <char*>spare


cdef void read_lines(
    const Raster* raster, Lines lines, Py_ssize_t step, Conversion how, loaded_t* target,
    uint8_t* spare,
) noexcept nogil:
    """Convert rows whose elements are `step` bytes apart."""
    cdef int size = raster.itemsize
    cdef bint tests_zero = loaded_t is uint8_t and how.bits == 0  # for which any True will do
    cdef Lines line = Lines(NULL, 0, 1, lines.n, 0)
    cdef Py_ssize_t row
    if not (
        step != size or raster.swapped or (<uintptr_t>lines.source | lines.down) & (size - 1)
        or (raster.kind == c"b" and not tests_zero) or (raster.kind == c"f" and size == 2)
    ):
        convert_lines(raster, lines, how, target)
        return
    for row in range(lines.n_rows):
        line.source = tidy_line(raster, lines.source + row * lines.down, step, lines.n, spare)
        convert_lines(raster, line, how, target + row * lines.stride)


cdef struct Stretch:
    Py_ssize_t source, step, length  # a source of -1 is the constant border


cdef Stretch stretch(
    Py_ssize_t start, Py_ssize_t stop, Py_ssize_t n, Border border
) noexcept nogil:
    """Return the evenly spaced indices that the range from `start` to `stop` begins with."""
    cdef Stretch part
    if start < n:
        stop = min(stop, 0 if start < 0 else n)
    part.source, part.step, part.length = start, 1, stop - start
    if 0 <= start < n:
        return part
    if border == CONSTANT or border == VALID:
        part.source = -1
        return part
    part.source = fold(start, n, border)
    part.step = fold(start + 1, n, border) - part.source
    part.length = 1
    while (
        start + part.length < stop
        and fold(start + part.length, n, border) == part.source + part.step * part.length
    ):
        part.length += 1
    return part


cdef int read_rectangle(
    Workspace* work, const Raster* raster, const char* source, Stretch rows, Stretch cols,
    Conversion how, loaded_t* target, Py_ssize_t stride,
) except -1 nogil:
    cdef Py_ssize_t row, col, k, group
    cdef Py_ssize_t down = rows.step * raster.strides[ROWS]
    cdef Py_ssize_t across = cols.step * raster.strides[COLS]
    cdef uint8_t* spare = <uint8_t*>reserve(work, LINE, 8 * max(rows.length, cols.length))
    cdef loaded_t* staged
    cdef loaded_t first
    source += rows.source * raster.strides[ROWS] + cols.source * raster.strides[COLS]
    if across == 0:  # a border that repeats the edge
        read_lines(
            raster, Lines(source, down, rows.length, 1, stride), raster.itemsize, how, target, spare
        )
        for row in range(rows.length):
            first = target[row * stride]
            for col in range(cols.length):
                target[row * stride + col] = first
        return 0
    if rows.length < 16 or (cols.length >= 8 and llabs(across) <= llabs(down)):
        read_lines(
            raster, Lines(source, down, rows.length, cols.length, stride), across, how, target,
            spare,
        )
        return 0

    # Fortran order or a thin border: read down the columns, several for each cache line written.
    staged = <loaded_t*>reserve(work, COLUMNS, 8 * rows.length * sizeof(loaded_t))
    for col in range(0, cols.length, 8):
        group = min(8, cols.length - col)
        read_lines(
            raster, Lines(source + col * across, across, group, rows.length, rows.length), down,
            how, staged, spare,
        )
        for row in range(rows.length):
            for k in range(8):
                if k < group:
                    target[row * stride + col + k] = staged[k * rows.length + row]
    return 0


cdef int read_box(
    Workspace* work, const Raster* raster, const Box* box, Border border, loaded_t outside,
    Conversion how, loaded_t* target, const Py_ssize_t* strides,
) except -1 nogil:
    """Fill `target` from `box`, which may reach past the raster's edges."""
    cdef Py_ssize_t k, top, left, row, col, depth
    cdef Stretch rows, cols
    cdef loaded_t* corner
    for k in range(extent(box, SLICES)):
        depth = box.start[SLICES] + k
        depth = stretch(depth, depth + 1, raster.shape[SLICES], border).source
        top = box.start[ROWS]
        while top < box.stop[ROWS]:
            rows = stretch(top, box.stop[ROWS], raster.shape[ROWS], border)
            left = box.start[COLS]
            while left < box.stop[COLS]:
                cols = stretch(left, box.stop[COLS], raster.shape[COLS], border)
                corner = target + k * strides[SLICES] + (top - box.start[ROWS]) * strides[ROWS]
                corner += left - box.start[COLS]
                if depth >= 0 and rows.source >= 0 and cols.source >= 0:
                    read_rectangle(
                        work, raster, raster.data + depth * raster.strides[SLICES], rows, cols,
                        how, corner, strides[ROWS],
                    )
                else:
                    for row in range(rows.length):
                        for col in range(cols.length):
                            corner[row * strides[ROWS] + col] = outside
                left += cols.length
            top += rows.length
    return 0
