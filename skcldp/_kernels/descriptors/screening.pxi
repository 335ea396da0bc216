# Decides the bits of floats in float32, which takes half the time. Where that leaves a bit in
# doubt, the sweep in float64 decides it, so the codes are those of float64.
#
# Uses make_narrow and narrow_unit from copies.pxi; and Bits, Context, SignsAndMagnitudes and sweep
# from sweeps.pxi.

from libc.math cimport fabs, fabsf
from libc.stdint cimport uint8_t, uint16_t
from libc.string cimport memset

from skcldp._kernels.core.numerics cimport WHOLE_WEIGHT
from skcldp._kernels.core.tiles cimport Run
from skcldp._kernels.core.workspace cimport STRIP
from skcldp._kernels.descriptors.sampling cimport Direction, corner_offset, multiply_add

cdef extern from *:
    """
    /* With values under 1, rounding five of them, their weights, each step of their sum and the
       threshold errs by less than 15 / 2**25. */
    #define SCREEN_ERROR (1.0f / (1 << 21))
    """
    const float SCREEN_ERROR

cdef enum:
    RARE_TIES = 256  # with more than one pixel in so many tied, redoing their strips costs too much


cdef int prepare_screen(const Run* run, Context* context) except -1 nogil:
    """Screen this run, unless it is flat or was made from few levels, and so is full of ties."""
    cdef const double* values = <double*>run.values
    cdef const uint8_t* counted = run.counted
    cdef double near = SCREEN_ERROR / narrow_unit(run)
    cdef uint16_t ties = 0
    cdef Py_ssize_t i
    for i in range(run.padded):
        ties += (fabs(values[i + 1] - values[i]) < near) & counted[i]
    if ties * RARE_TIES <= run.padded + RARE_TIES:
        make_narrow(run)
        context.narrow = run.tile.narrow + run.start
        # No difference reaches 2.
        context.narrow_threshold = min(context.numerics.difference * narrow_unit(run), 2.0)
    return 0


cdef inline void screen(
    const Direction* direction, bint blended, const Context* context, uint16_t* doubts, Bits goal
) noexcept nogil:
    """Set the direction's bit in the goal where it is surely 1, or in `doubts` if it may be."""
    cdef const float* center = context.narrow
    cdef const float* corners[4]
    cdef float weights[4]
    cdef float estimate, excess, nearest, threshold = context.narrow_threshold
    cdef Py_ssize_t n = context.n // STRIP * STRIP, corner, i
    for corner in range(4):
        corners[corner] = center + corner_offset(direction, corner, context.strides)
        weights[corner] = direction.weights[corner]
    for i in range(n):
        estimate = center[i] * -<float>WHOLE_WEIGHT
        for corner in range(4 if blended else 1):
            estimate = multiply_add(weights[corner], corners[corner][i], estimate)
        nearest = fabsf(estimate)
        if Bits is SignsAndMagnitudes:
            excess = nearest - threshold
            nearest = min(nearest, fabsf(excess))
            goal.magnitudes[i] |= goal.bit if excess >= SCREEN_ERROR else 0
        goal.signs[i] |= goal.bit if estimate >= SCREEN_ERROR else 0
        doubts[i] |= goal.bit if nearest < SCREEN_ERROR else 0


cdef void settle_doubts(
    const Direction* directions, const Context* context, const uint16_t* doubts, Bits goal
) noexcept nogil:
    """Sweep each strip in the directions that are in doubt there."""
    cdef Context rest = context[0]
    cdef Py_ssize_t left = context.n, p, i
    # Directions in doubt in this strip, the last, and the last two; and those swept to the end.
    cdef uint16_t bits, before = 0, twice = 0, finished = 0
    while left:
        bits = p = 0
        for i in range(STRIP):
            bits |= doubts[i]
        bits &= ~finished
        # A direction that is in doubt three times running is likely to stay so, and is swept to
        # the end of the run at once.
        finished |= bits & twice
        twice, before = bits & before, bits
        while bits >> p:
            if bits >> p & 1:
                goal.bit, rest.n = 1 << p, left if finished >> p & 1 else STRIP
                sweep(directions + p, &rest, goal)
            p += 1
        rest.values = <double*>rest.values + STRIP
        left -= STRIP
        doubts += STRIP
        goal.signs += STRIP
        if Bits is SignsAndMagnitudes:
            goal.magnitudes += STRIP


cdef void screen_word(
    const Direction* directions, int count, const Context* context, const uint8_t* counted,
    uint16_t* doubts, Bits goal,
) noexcept nogil:
    """Add the bits of `count` directions. They are right for the pixels that are `counted`."""
    cdef Py_ssize_t n = context.n, p, i
    cdef uint16_t any_doubts = 0
    memset(doubts, 0, n * sizeof(uint16_t))
    for p in range(count):
        goal.bit = 1 << p
        if directions[p].on_pixel:
            screen(directions + p, False, context, doubts, goal)
        else:
            screen(directions + p, True, context, doubts, goal)
    for i in range(n):
        doubts[i] &= -counted[i]
        any_doubts |= doubts[i]
    if any_doubts:
        settle_doubts(directions, context, doubts, goal)
