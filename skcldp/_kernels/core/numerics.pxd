# The arithmetic in which one subject's values are compared, and its thresholds in that arithmetic.

from libc.stdint cimport uint16_t, uint64_t
from libc.string cimport memcpy

from skcldp._kernels.core.rasters cimport Conversion

cdef extern from *:
    """
    #define WEIGHT_UNIT 17179869184.0
    #define WHOLE_WEIGHT (1e10 / WEIGHT_UNIT)
    #define TWO_TO_52 4503599627370496.0
    """
    const double TWO_TO_52
    # An interpolation weight is a whole number of 1e-10. It is kept as that number over 2**34, the
    # next power of two, which is exact and less than 1. So the weights of a pixel sum to
    # WHOLE_WEIGHT, and every difference is in that unit.
    const double WEIGHT_UNIT
    const double WHOLE_WEIGHT

cdef enum:
    BYTE_MIDDLE = 128  # is taken off bytes, which halves the size of their weighted sums
    FRACTION_BITS = 48  # to which floats are rounded, so that they sum exactly as integers

cdef enum Arithmetic:
    BYTES  # 8-bit integers: exact in float32, of which a vector holds twice as many
    EXACT  # integers that span 16 bits: exact in float64
    FLOATS  # float64, with ties decided within rounding error
    PLAIN  # the values as they are, in float64
    LEVELS  # 16-bit levels, which the kernel surveys and loads itself


cdef struct Numerics:
    Arithmetic arithmetic
    Conversion conversion
    double offset_high, offset_low  # two exact halves of what is subtracted from each value
    double tolerance  # relative size of a difference that is only rounding error
    double level_unit, level_bias, difference_unit  # map what is summed onto whole numbers
    double difference, level  # the thresholds
    bint has_nan


ctypedef fused real_t:
    float
    double


cdef inline uint64_t nearest_whole(double value) noexcept nogil:
    """Round a value from 0 to 2**52, by adding what makes it the low bits of a double.

    A cast would not vectorise without AVX-512.
    """
    cdef double shifted = value + TWO_TO_52
    cdef uint64_t bits
    memcpy(&bits, &shifted, sizeof(bits))
    return bits - 0x4330000000000000ULL  # the bits of 2**52


cdef inline Py_ssize_t value_size(const Numerics* numerics) noexcept nogil:
    if numerics.arithmetic == LEVELS:
        return sizeof(uint16_t)
    return sizeof(float) if numerics.arithmetic == BYTES else sizeof(double)
