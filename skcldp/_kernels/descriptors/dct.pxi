# The signs of six DCT features. They are separable, and share three filters in each axis.
#
# A feature within float64 rounding of zero is zero. Small blocks of 8-bit images are first tried
# in float32, and only those with a feature too near zero to call are done again in float64.
#
# Uses Kernel from bases.pxi.

cimport cython
from libc.math cimport cos, fabs, fabsf, ldexp, sqrt
from libc.stdint cimport uint16_t, uint32_t

from skcldp._kernels.core.numerics cimport BYTES, EXACT, FLOATS, real_t
from skcldp._kernels.core.records cimport COLS, ROWS
from skcldp._kernels.core.tiles cimport Run
from skcldp._kernels.core.workspace cimport RUN_PIXELS, STRIP, round_up
from skcldp._kernels.descriptors.sampling cimport multiply_add

cdef enum:
    MAX_HALF_BLOCK = 128
    MAX_SCREENED_BLOCK = 16  # in larger ones, float32 leaves too many in doubt
    RUN_COLUMNS = RUN_PIXELS + 2 * MAX_HALF_BLOCK
    DOUBTFUL = 64  # a bit above those of a code

# How a row or column of a block responds:
cdef enum:
    FLAT  # to basis function 0
    SLOPE  # to function 1
    RIPPLE  # to functions 2 plus 3
    SIZE  # the magnitude of the terms that were rounded
    ENDS  # the sum of its ends. Function 2 sums to zero, so it can work on differences from this
    RESPONSES


cdef double PI = 3.141592653589793  # M_PI is not standard C


cdef struct Eight:
    Py_ssize_t width

cdef struct AnyWidth:
    Py_ssize_t width

# The usual width is a constant: the compiler unrolls its taps, and vectorises the loop over pixels.
# Other widths take a STRIP of pixels through each tap.
ctypedef fused Width:
    Eight
    AnyWidth

ctypedef fused sample_t:
    float
    double


cdef inline real_t add_product(real_t total, real_t a, real_t b) noexcept nogil:
    if real_t is float:
        return multiply_add(a, b, total)  # how the screen rounds does not reach the result
    else:
        return total + a * b


cdef inline real_t magnitude(real_t value) noexcept nogil:
    if real_t is float:
        return fabsf(value)
    else:
        return fabs(value)


cdef inline void respond(
    Width given, const real_t* basis, real_t level_error, const sample_t* first, Py_ssize_t step,
    real_t out[RESPONSES][STRIP],
) noexcept nogil:
    cdef Py_ssize_t width = 8 if Width is Eight else given.width, i
    cdef Py_ssize_t pixels = 1 if Width is Eight else STRIP
    cdef const sample_t* last = first + (width - 1) * step
    cdef real_t even, odd
    for i in range(pixels):
        even, odd = first[i] + last[i], first[i] - last[i]
        out[ENDS][i] = out[FLAT][i] = even
        out[SLOPE][i], out[RIPPLE][i], out[SIZE][i] = basis[1] * odd, basis[3] * odd, magnitude(odd)
        if real_t is double:
            out[SIZE][i] += level_error * fabs(even)
    for _ in range(1, (width + 1) // 2):
        first, last, basis = first + step, last - step, basis + 4
        for i in range(pixels):
            even, odd = first[i] + last[i], first[i] - last[i]
            out[FLAT][i] = add_product(out[FLAT][i], basis[0], even)
            even -= out[ENDS][i]
            out[SLOPE][i] = add_product(out[SLOPE][i], basis[1], odd)
            out[RIPPLE][i] = add_product(out[RIPPLE][i], basis[2], even)
            out[RIPPLE][i] = add_product(out[RIPPLE][i], basis[3], odd)
            out[SIZE][i] += magnitude(even) + magnitude(odd)


cdef inline uint32_t sign_bit(real_t feature, real_t error, uint32_t bit) noexcept nogil:
    if real_t is float:
        return bit if feature >= 0 else 0
    else:
        return bit if feature >= -error else 0


cdef inline void encode_with(
    Width given, const real_t* basis, real_t level_error, const sample_t* top, Py_ssize_t stride,
    Py_ssize_t n, uint16_t* codes,
) noexcept nogil:
    cdef Py_ssize_t width = given.width, pixels = 1 if Width is Eight else STRIP, group, start, i
    cdef real_t columns[4][RUN_COLUMNS]  # on the stack, where the compiler sees no aliasing
    cdef real_t flat[RESPONSES][STRIP]
    cdef real_t slope[RESPONSES][STRIP]
    cdef real_t ripple[RESPONSES][STRIP]
    cdef real_t size[RESPONSES][STRIP]
    cdef real_t down[RESPONSES][STRIP]
    cdef real_t error, across, mixed, upright, nearest, tolerance
    cdef uint32_t code
    # A bound on the roundings in a feature's sums, each of half a unit in the last place.
    tolerance = ldexp((width + 8) * (width + 8), -24) if real_t is float else ldexp(width + 8, -52)
    for group in range(round_up(n + width - 1, STRIP) // pixels):
        start = group * pixels
        respond(given, basis, level_error, top + start, stride, down)
        for i in range(pixels):
            columns[FLAT][start + i], columns[SLOPE][start + i] = down[FLAT][i], down[SLOPE][i]
            columns[RIPPLE][start + i], columns[SIZE][start + i] = down[RIPPLE][i], down[SIZE][i]
    for group in range(round_up(n, STRIP) // pixels):
        start = group * pixels
        respond(given, basis, level_error, &columns[FLAT][start], 1, flat)
        respond(given, basis, level_error, &columns[SLOPE][start], 1, slope)
        respond(given, basis, level_error, &columns[RIPPLE][start], 1, ripple)
        respond(given, basis, level_error, &columns[SIZE][start], 1, size)
        for i in range(pixels):
            error = tolerance * (size[FLAT][i] + flat[SIZE][i])
            across, mixed = flat[RIPPLE][i] + slope[RIPPLE][i], ripple[RIPPLE][i]
            upright = ripple[FLAT][i] + ripple[SLOPE][i]
            code = (
                sign_bit(flat[SLOPE][i], error, 1) | sign_bit(slope[SLOPE][i], error, 2)
                | sign_bit(slope[FLAT][i], error, 4) | sign_bit(across, error, 8)
                | sign_bit(mixed, error, 16) | sign_bit(upright, error, 32)
            )
            if real_t is float:
                nearest = min(fabsf(flat[SLOPE][i]), fabsf(slope[SLOPE][i]), fabsf(across))
                nearest = min(nearest, fabsf(slope[FLAT][i]), fabsf(mixed), fabsf(upright))
                code |= DOUBTFUL if nearest < error else 0
            codes[start + i] = code


cdef void encode_signs(
    const real_t* basis, Py_ssize_t width, real_t level_error, const sample_t* top,
    Py_ssize_t stride, Py_ssize_t n, uint16_t* codes,
) noexcept nogil:
    """Fill `n` codes, and mark those that float32 leaves in doubt."""
    cdef Eight eight
    cdef AnyWidth other
    eight.width = other.width = width
    if width == 8:
        encode_with(eight, basis, level_error, top, stride, n, codes)
    else:
        encode_with(other, basis, level_error, top, stride, n, codes)


cdef inline bint in_doubt(const uint16_t* strip) noexcept nogil:
    cdef uint16_t bits = 0
    cdef Py_ssize_t i
    for i in range(STRIP):
        bits |= strip[i]
    return bits >= DOUBTFUL


@cython.final
cdef class BlockSigns(Kernel):
    """DCT signs of a `width` × `width` block at every `step` pixels."""

    # The first half of basis functions 0 to 3, which are in turn even and odd about the middle.
    # They are scaled so that function 0 is all ones, which keeps its sums of integers exact.
    cdef double basis[4 * MAX_HALF_BLOCK]
    cdef float narrow_basis[4 * MAX_HALF_BLOCK]
    cdef Py_ssize_t width

    def __init__(self, Py_ssize_t width, Py_ssize_t step, bint steps_from_corner):
        cdef Py_ssize_t k, frequency
        cdef double weight
        if not 0 < width <= 2 * MAX_HALF_BLOCK:
            raise ValueError(width)
        self.footprint.before[ROWS] = self.footprint.before[COLS] = (width - 1) // 2
        self.footprint.after[ROWS] = self.footprint.after[COLS] = width // 2
        self.footprint.step, self.width, self.steps_from_corner = step, width, steps_from_corner
        self.narrowest = BYTES if width <= MAX_SCREENED_BLOCK else EXACT
        self.greatest_exponent = 1000  # which leaves room to sum the 2**16 pixels of a block
        for k in range((width + 1) // 2):
            for frequency in range(4):
                weight = sqrt(2 if frequency else 1) * cos(PI * frequency * (k + 0.5) / width)
                weight /= 2 if 2 * k + 1 == width else 1  # a middle tap is added to itself
                self.basis[4 * k + frequency] = self.narrow_basis[4 * k + frequency] = weight

    cdef int encode(self, Run* run) except -1 nogil:
        cdef Py_ssize_t stride = run.tile.strides[ROWS], n = run.padded, start = 0, stop
        cdef Py_ssize_t corner = self.footprint.before[ROWS] * (stride + 1)
        cdef uint16_t* codes = <uint16_t*>run.codes[0]
        cdef const float* top
        if run.subject.numerics.arithmetic != BYTES:
            # Floats carry an error in proportion to their level. Integers have none.
            encode_signs[double, double](
                self.basis, self.width, run.subject.numerics.arithmetic == FLOATS,
                <double*>run.values - corner, stride, n, codes,
            )
            return 0

        top = <float*>run.values - corner
        encode_signs[float, float](self.narrow_basis, self.width, 0, top, stride, n, codes)
        while start < n:
            stop = start
            while stop < n and in_doubt(codes + stop):
                stop += STRIP
            if stop > start:
                encode_signs[double, float](
                    self.basis, self.width, 0, top + start, stride, stop - start, codes + start
                )
            start = stop + STRIP
        return 0
