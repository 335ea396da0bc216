# The difference between one neighbour and the centre, in each arithmetic.
#
# A neighbour lies between four corner pixels. Its offset has the fractions a / 1e5 and b / 1e5, so
# each corner's weight is a whole number of 1e-10. With 16-bit values, float64 holds every sum.
#
# float32 has only 24 bits, so for 8-bit values the weights are split in two. Write
# a b = 1e5 k + m, with |m| <= 5e4. Then 1e10 times the neighbour's value is
#     1e5 (coarse weights . corners) + m (near - across - down + far).
# The coarse weights are whole numbers that sum to 1e5, and the values are centred on zero, so the
# dot product is below 2**24 and exact. We call the last bracket the twist. Adding the two terms can
# round, but only when the result is too far from zero, or from a threshold, for that to matter.

from libc.math cimport copysignf, fabs, fabsf
from libc.stdint cimport int64_t, uint16_t
from libc.stdlib cimport llabs

from skcldp._kernels.core.numerics cimport WEIGHT_UNIT, WHOLE_WEIGHT
from skcldp._kernels.core.records cimport COLS, N_AXES, ROWS, SLICES

cdef extern from *:
    """
    #if defined(FP_FAST_FMAF) || defined(__FMA__) || defined(__ARM_FEATURE_FMA)
    #define multiply_add(a, b, c) fmaf(a, b, c)
    #define multiply_add_rounding_once(a, b, c) fmaf(a, b, c)
    #else
    #define multiply_add(a, b, c) ((a) * (b) + (c))
    #define multiply_add_rounding_once(a, b, c) ((float)((double)(a) * (b) + (c)))
    #endif
    """
    float multiply_add(float a, float b, float c) noexcept nogil
    float multiply_add_rounding_once(float a, float b, float c) noexcept nogil

cdef extern from *:
    # No other pointer reaches what this one does. Without that promise, a loop with many pointers
    # is not vectorised.
    ctypedef uint16_t* Unshared "uint16_t* __restrict"

cdef enum:
    DECIMALS = 100000  # offsets are whole multiples of one over this

cdef enum Corner:
    # Named from the centre outwards, so that turning the image permutes only ACROSS and DOWN.
    NEAR, ACROSS, DOWN, FAR


cdef struct Direction:
    Py_ssize_t corners[4][N_AXES]  # their offsets from the centre
    bint on_pixel
    Py_ssize_t blend  # how many of the directions before it are not on a pixel
    double weights[4]
    float coarse_weights[4]
    float remainder
    double row_offset, col_offset


cdef inline int64_t outward(int64_t offset) noexcept nogil:
    """Return what makes the truncating division by DECIMALS round away from zero."""
    return DECIMALS - 1 if offset > 0 else 1 - DECIMALS


cdef inline Direction plan_direction(const int64_t* offset) noexcept nogil:
    """Plan the neighbour at `offset` / DECIMALS from the centre. One of the three must be 0."""
    cdef Direction direction
    cdef int first = SLICES if offset[SLICES] else ROWS
    cdef int second = ROWS if offset[SLICES] and offset[ROWS] else COLS
    cdef int64_t a = llabs(offset[first]) % DECIMALS, b = llabs(offset[second]) % DECIMALS
    cdef int64_t k = (a * b + DECIMALS // 2) // DECIMALS
    cdef int corner, axis, down, across
    for corner in range(4):
        down, across = corner >> 1, corner & 1
        for axis in range(N_AXES):
            direction.corners[corner][axis] = (
                offset[axis] + (down if axis == first else across) * outward(offset[axis])
            ) // DECIMALS
        direction.weights[corner] = (
            (a if down else DECIMALS - a) * (b if across else DECIMALS - b) / WEIGHT_UNIT
        )
    direction.coarse_weights[:] = [DECIMALS - a - b + k, b - k, a - k, k]
    direction.remainder = a * b - DECIMALS * k
    direction.on_pixel = a == 0 and b == 0
    direction.row_offset, direction.col_offset = offset[ROWS] / 1e5, offset[COLS] / 1e5
    return direction


cdef inline Py_ssize_t corner_offset(
    const Direction* direction, int corner, const Py_ssize_t* strides
) noexcept nogil:
    cdef const Py_ssize_t* at = direction.corners[corner]
    return at[SLICES] * strides[SLICES] + at[ROWS] * strides[ROWS] + at[COLS]


cdef inline bint bytes_can_compare(double threshold) noexcept nogil:
    """Tell whether float32 compares differences with this threshold exactly.

    The twist's term is under 0.003 grey levels, so past 0.01 it cannot change a difference's sign.
    Up to 160, 1e5 times the threshold is below 2**24.
    """
    return 0.01 <= threshold / WHOLE_WEIGHT <= 160


cdef struct ByteTaps:
    const float* center
    const float* corners[4]
    float weights[4]
    float remainder
    float threshold_high, threshold_low  # 1e10 times the threshold is 1e5 high + low


cdef struct Taps:
    const double* center
    const double* corners[4]
    double weights[4]
    double threshold, tolerance


# One type for each loop that is worth compiling apart. A "pixel" needs no interpolation.
cdef struct ByteBlend:
    ByteTaps taps

cdef struct ExactPixel:
    Taps taps

cdef struct ExactBlend:
    Taps taps

cdef struct FloatPixel:
    Taps taps

cdef struct FloatBlend:
    Taps taps

cdef struct SkimageBlend:
    Taps taps  # the corners in reading order
    const double* rows
    const double* cols
    double row_offset, col_offset, row_floor, col_floor

ctypedef fused Sampler:
    ByteBlend
    ExactPixel
    ExactBlend
    FloatPixel
    FloatBlend
    SkimageBlend


cdef inline uint16_t distance(uint16_t a, uint16_t b) noexcept nogil:
    return max(a, b) - min(a, b)


cdef inline float coarse_value(const ByteTaps* taps, Py_ssize_t i) noexcept nogil:
    cdef float value = taps.weights[0] * taps.corners[0][i]
    value = multiply_add(taps.weights[1], taps.corners[1][i], value)
    value = multiply_add(taps.weights[2], taps.corners[2][i], value)
    return multiply_add(taps.weights[3], taps.corners[3][i], value)


cdef inline float twist(const ByteTaps* taps, Py_ssize_t i) noexcept nogil:
    return (taps.corners[0][i] - taps.corners[1][i]) + (taps.corners[3][i] - taps.corners[2][i])


cdef inline float coarse_difference(const ByteTaps* taps, Py_ssize_t i) noexcept nogil:
    return multiply_add(taps.center[i], -DECIMALS, coarse_value(taps, i))


cdef inline float refined(const ByteTaps* taps, float coarse, float twist) noexcept nogil:
    """Return 1e10 times a difference, which is exact where it is small."""
    return multiply_add_rounding_once(taps.remainder, twist, coarse * DECIMALS)


cdef inline float byte_difference(const ByteTaps* taps, Py_ssize_t i) noexcept nogil:
    cdef float coarse = coarse_difference(taps, i)
    return refined(taps, coarse, twist(taps, i))


cdef inline double skimage_value(const SkimageBlend* sampler, Py_ssize_t i) noexcept nogil:
    # scikit-image takes each fraction from the absolute position, so it rounds with the position.
    cdef double dr = (sampler.rows[i] + sampler.row_offset) - (sampler.rows[i] + sampler.row_floor)
    cdef double dc = (sampler.cols[i] + sampler.col_offset) - (sampler.cols[i] + sampler.col_floor)
    cdef double top = (1 - dc) * sampler.taps.corners[0][i] + dc * sampler.taps.corners[1][i]
    cdef double bottom = (1 - dc) * sampler.taps.corners[2][i] + dc * sampler.taps.corners[3][i]
    return (1 - dr) * top + dr * bottom


cdef inline double pull(const Taps* taps, int corner, Py_ssize_t i) noexcept nogil:
    """Return what one corner adds to the difference from the centre."""
    return taps.weights[corner] * (taps.corners[corner][i] - taps.center[i])


cdef inline double difference(const Taps* taps, bint blended, Py_ssize_t i) noexcept nogil:
    """Return the difference times WHOLE_WEIGHT."""
    if not blended:
        return pull(taps, NEAR, i)
    return (pull(taps, NEAR, i) + pull(taps, FAR, i)) + (
        pull(taps, ACROSS, i) + pull(taps, DOWN, i)
    )


cdef inline double rounding_error(const Taps* taps, bint blended, Py_ssize_t i) noexcept nogil:
    # The error follows the size of the weighted corners. Each is its pull plus its share of the
    # centre, so the centre and the pulls bound them, and are at hand.
    cdef double size = fabs(pull(taps, NEAR, i))
    if blended:
        size = (size + fabs(pull(taps, FAR, i))) + (
            fabs(pull(taps, ACROSS, i)) + fabs(pull(taps, DOWN, i))
        )
    return taps.tolerance * (fabs(taps.center[i]) + size)


cdef inline bint is_blended(const Sampler* sampler) noexcept nogil:
    return Sampler is ExactBlend or Sampler is FloatBlend


cdef inline bint reaches_center(const Sampler* sampler, Py_ssize_t i) noexcept nogil:
    cdef bint blended = is_blended(sampler)
    if Sampler is ExactPixel:
        return sampler.taps.corners[0][i] >= sampler.taps.center[i]
    elif Sampler is ByteBlend:
        return byte_difference(&sampler.taps, i) >= 0
    elif Sampler is ExactBlend:
        return difference(&sampler.taps, True, i) >= 0
    elif Sampler is SkimageBlend:
        return skimage_value(sampler, i) - sampler.taps.center[i] >= 0
    else:
        return difference(&sampler.taps, blended, i) >= -rounding_error(&sampler.taps, blended, i)


cdef inline bint reaches_threshold(const Sampler* sampler, Py_ssize_t i) noexcept nogil:
    cdef bint blended = is_blended(sampler)
    cdef float excess
    cdef double size
    if Sampler is ByteBlend:
        # The coarse sign is the true one for any difference that comes near the threshold.
        excess = coarse_difference(&sampler.taps, i)
        return sampler.taps.threshold_low <= refined(
            &sampler.taps, fabsf(excess) - sampler.taps.threshold_high,
            copysignf(1, excess) * twist(&sampler.taps, i),
        )
    else:
        size = fabs(difference(&sampler.taps, blended, i))
        if Sampler is FloatPixel or Sampler is FloatBlend:
            size += rounding_error(&sampler.taps, blended, i)
        return size >= sampler.taps.threshold
