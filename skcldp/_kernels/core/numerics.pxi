# Chooses a subject's arithmetic from its dtype and range, and turns its sums into thresholds.
#
# Uses Kernel from bases.pxi.

from libc.math cimport frexp, isnan, ldexp
from libc.stdint cimport uint64_t
from libc.string cimport memcpy, memset

from skcldp._kernels.core.numerics cimport (
    BYTE_MIDDLE, BYTES, EXACT, FLOATS, FRACTION_BITS, LEVELS, PLAIN, WEIGHT_UNIT, WHOLE_WEIGHT,
    Arithmetic, Numerics,
)
from skcldp._kernels.core.rasters cimport SIGN_BIT, Raster
from skcldp._kernels.core.records cimport Extremes, Given, Statistics, Total

cdef enum:
    # A mean of floats is lowered by this many units in its last bit, so that equal values reach it.
    MEAN_SLACK = 2


cdef double mean_rounded_up(Total total) noexcept nogil:
    """Divide a sum of 96 bits by long division, with digits of 16 bits."""
    cdef uint64_t high = total.high + (total.low >> 32), quotient, rest
    cdef int shift
    if total.count == 0:
        return 0
    quotient, rest = high // total.count, high % total.count
    for shift in range(16, -1, -16):
        rest = rest << 16 | (total.low >> shift & 0xFFFF)
        quotient = quotient << 16 | rest // total.count
        rest %= total.count
    return quotient + (rest != 0)


cdef inline bint gives_floats(Kernel kernel) noexcept nogil:
    return kernel.prefilter is not None and kernel.prefilter.float_error > 0


cdef inline bint needs_range(Kernel kernel, const Raster* pixels) noexcept nogil:
    if kernel.narrowest == LEVELS:
        return not kernel.checks_own_values
    if kernel.narrowest == PLAIN:
        return pixels.kind == c"f" and not kernel.checks_own_values  # only to find NaN
    # Integers to be smoothed lose their least value first, so adding a constant changes no bit.
    return pixels.kind == c"f" or pixels.itemsize > 2 or gives_floats(kernel)


cdef void choose_arithmetic(
    Kernel kernel, const Raster* pixels, const Extremes* seen, Arithmetic narrowest,
    Numerics* numerics,
) noexcept nogil:
    """Choose the fastest arithmetic, from `narrowest` on, that is right for the values seen."""
    cdef uint64_t least = ~seen.inverted_least_key, greatest = seen.greatest_key, zero, origin
    cdef double span
    cdef int exponent
    cdef bint exact = pixels.kind != c"f"
    memset(numerics, 0, sizeof(Numerics))
    numerics.arithmetic, numerics.has_nan = narrowest, seen.has_nan
    numerics.conversion.scale = numerics.level_unit = 1
    numerics.difference_unit = WEIGHT_UNIT
    if narrowest == PLAIN or narrowest == LEVELS:
        return

    if pixels.kind == c"f":
        memcpy(&span, &seen.greatest_key, sizeof(span))
    elif needs_range(kernel, pixels):
        zero = SIGN_BIT if pixels.kind == c"i" else 0
        if least > greatest:  # no pixel was seen, and the offset must still fit the dtype
            least = greatest = zero
        exact = greatest - least <= 65535
        # Otherwise start from the value nearest 0: a no-data value must not swamp the rest.
        origin = least if exact else min(max(zero, least), greatest)
        span = max(origin - least, greatest - origin)
        numerics.conversion.bits = origin ^ zero
        numerics.offset_high = <double>(origin >> 32 << 32) - <double>zero
        numerics.offset_low = origin & 0xFFFFFFFFU
    else:
        span = (1 << 8 * pixels.itemsize) - 1
        numerics.offset_low = -(span + 1) / 2 if pixels.kind == c"i" else 0
    numerics.conversion.offset = numerics.offset_high + numerics.offset_low

    if gives_floats(kernel) or not exact:
        numerics.arithmetic, numerics.tolerance = FLOATS, ldexp(1, -50)  # eight roundings
        if gives_floats(kernel):
            numerics.tolerance = (
                kernel.prefilter.integer_error if exact else kernel.prefilter.float_error
            )
        frexp(span, &exponent)
        # A power of two changes no comparison. It keeps sums from overflow, and keeps the squares
        # and the rounding errors of tiny values from underflow.
        if exponent > kernel.greatest_exponent or exponent < -400:
            numerics.conversion.scale = ldexp(1, min(kernel.greatest_exponent - exponent, 700))
            frexp(span * numerics.conversion.scale, &exponent)
        numerics.level_unit = numerics.difference_unit = ldexp(1, FRACTION_BITS - exponent)
        numerics.level_bias = ldexp(1, FRACTION_BITS)  # so that none is negative
    elif pixels.itemsize > 1:
        numerics.arithmetic = EXACT
    elif narrowest == BYTES:
        numerics.conversion.offset += BYTE_MIDDLE
        numerics.level_bias = BYTE_MIDDLE


cdef void set_thresholds(
    Numerics* numerics, const Statistics* seen, const Given* given
) noexcept nogil:
    cdef double slack = MEAN_SLACK if numerics.arithmetic == FLOATS else 0
    cdef double scale = ldexp(numerics.conversion.scale, given.exponent), level, difference
    if isnan(given.difference):
        difference = (mean_rounded_up(seen.differences) - slack) / numerics.difference_unit
    elif numerics.arithmetic == FLOATS:
        difference = given.difference * scale * WHOLE_WEIGHT
    else:
        difference = given.exact_difference / WEIGHT_UNIT

    if isnan(given.level):
        level = (mean_rounded_up(seen.levels) - slack - numerics.level_bias) / numerics.level_unit
    else:
        level = (given.level - numerics.offset_high) - numerics.offset_low + given.level_rest
        level = level * scale - (BYTE_MIDDLE if numerics.arithmetic == BYTES else 0)
    numerics.difference, numerics.level = max(difference, 0), level
