# The inner loops: one direction across one run. They have no branch, so that they vectorise.

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memcpy

from skcldp._kernels.core.numerics cimport BYTES, FLOATS, PLAIN, WEIGHT_UNIT, Arithmetic, Numerics
from skcldp._kernels.core.records cimport COLS, ROWS
from skcldp._kernels.core.tiles cimport Run, padded_plane
from skcldp._kernels.core.workspace cimport RUN_PIXELS, STRIP
from skcldp._kernels.descriptors.sampling cimport (
    DECIMALS, ByteBlend, Direction, ExactBlend, ExactPixel, FloatBlend, FloatPixel, Sampler,
    SkimageBlend, byte_difference, coarse_value, corner_offset, difference, is_blended,
    reaches_center, reaches_threshold, skimage_value, twist,
)

cdef enum:
    DOUBTFUL_STEPS = 8  # units in the last place: more than a kept difference can be out by


cdef struct Signs:
    uint16_t* signs
    uint16_t bit


cdef struct SignsAndMagnitudes:
    uint16_t* signs
    uint16_t* magnitudes
    uint16_t bit


cdef struct MagnitudeSums:
    # In BYTES arithmetic, 1e10 times the sum is 1e5 times that of `coarse`, plus `rest`.
    int32_t* coarse
    int64_t* rest  # of the pixels at which `counted` is all ones
    const int32_t* counted
    # In any other:
    double* sums
    double unit


cdef enum:
    MOMENT_PIXELS = RUN_PIXELS // 2  # in a run, since each has three doubles


cdef struct MomentSums:
    double first[MOMENT_PIXELS]  # the first neighbour: moments about it do not cancel
    double sums[MOMENT_PIXELS]
    double squares[MOMENT_PIXELS]


ctypedef MomentSums* Moments


# What a sweep adds its direction to.
ctypedef fused Goal:
    Signs
    SignsAndMagnitudes
    MagnitudeSums
    Moments


ctypedef fused Bits:
    Signs
    SignsAndMagnitudes


cdef struct Context:
    # What the sweeps of one run share.
    const Numerics* numerics
    const Py_ssize_t* strides
    Py_ssize_t n, kept_stride
    const void* values
    # The run's place in each of the tile's other planes, or NULL.
    const uint16_t* wholes
    const float* narrow
    float* kept
    const double* rows  # each pixel's position, for scikit-image's rounding
    const double* cols
    # The threshold for each kind of sampler.
    float threshold_high, threshold_low, narrow_threshold
    uint16_t whole_threshold


cdef Context open_context(const Run* run) noexcept nogil:
    cdef Context context
    cdef const Numerics* numerics = &run.subject.numerics
    # In units of 1e-10. No difference of 16 bits reaches 65,536, so a larger one need not fit.
    cdef int64_t threshold = <int64_t>min(numerics.difference * WEIGHT_UNIT, 65536e10)
    cdef int64_t whole_threshold = (threshold + 9999999999LL) // 10000000000LL
    context.numerics, context.values, context.n = numerics, run.values, run.padded
    context.strides, context.kept_stride = run.tile.strides, padded_plane(run.tile)
    context.rows = context.cols = NULL
    context.wholes, context.narrow = NULL, NULL
    context.kept = NULL if run.tile.kept == NULL else run.tile.kept + run.start
    context.threshold_high, context.threshold_low = threshold // DECIMALS, threshold % DECIMALS
    context.whole_threshold = <uint16_t>whole_threshold
    if run.tile.wholes != NULL and whole_threshold < 65536:
        context.wholes = run.tile.wholes + run.start
    return context


cdef inline int32_t add_magnitude(
    const Sampler* sampler, const MagnitudeSums* goal, bint keeps, float* kept, Py_ssize_t i
) noexcept nogil:
    """Add to the pixel's sum. In BYTES arithmetic, return the twist that is still to be added."""
    cdef int32_t coarse, twists = 0
    cdef float rounded
    cdef double exact
    if Sampler is ByteBlend:
        rounded = byte_difference(&sampler.taps, i)
        coarse = <int32_t>coarse_value(&sampler.taps, i)
        coarse -= <int32_t>(sampler.taps.center[i] * DECIMALS)
        twists = <int32_t>twist(&sampler.taps, i) & goal.counted[i]
        coarse, twists = -coarse if rounded < 0 else coarse, -twists if rounded < 0 else twists
        goal.coarse[i] += coarse
    else:
        exact = difference(&sampler.taps, is_blended(sampler), i) * goal.unit
        rounded = <float>exact
        goal.sums[i] += fabs(exact)
    if keeps:
        kept[i] = rounded
    return twists


cdef inline void add_moments(
    const Sampler* sampler, Moments goal, Py_ssize_t i
) noexcept nogil:
    cdef double value = 0
    if Sampler is SkimageBlend:
        value = skimage_value(sampler, i)
    elif Sampler is not ByteBlend:
        value = difference(&sampler.taps, is_blended(sampler), i)
        value -= goal.first[i]
    goal.sums[i] += value
    goal.squares[i] += value * value


cdef void sweep_with(
    Sampler* blank, const Direction* direction, const Context* context, Goal goal
) noexcept nogil:
    cdef Sampler sampler  # a local, so that the compiler can keep it in registers
    cdef Py_ssize_t i, n = context.n // STRIP * STRIP
    cdef int corner, flip = 0
    cdef bint sign, magnitude
    cdef int32_t twists = 0
    cdef float* kept = kept_for(direction, context)
    if Sampler is ByteBlend:
        sampler.taps.center = <float*>context.values
        memcpy(sampler.taps.weights, direction.coarse_weights, 4 * sizeof(float))
        sampler.taps.remainder = direction.remainder
        sampler.taps.threshold_low = context.threshold_low
        sampler.taps.threshold_high = context.threshold_high
    else:
        sampler.taps.center = <double*>context.values
        memcpy(sampler.taps.weights, direction.weights, 4 * sizeof(double))
        sampler.taps.threshold = context.numerics.difference
        sampler.taps.tolerance = context.numerics.tolerance
    if Sampler is SkimageBlend:
        sampler.rows, sampler.cols = context.rows, context.cols
        sampler.row_offset, sampler.col_offset = direction.row_offset, direction.col_offset
        flip = 2 * (direction.row_offset < 0) + (direction.col_offset < 0)
        sampler.row_floor = direction.corners[flip][ROWS]
        sampler.col_floor = direction.corners[flip][COLS]
    for corner in range(4):
        sampler.taps.corners[corner ^ flip] = (
            sampler.taps.center + corner_offset(direction, corner, context.strides)
        )

    if Goal is MagnitudeSums and (Sampler is ByteBlend or Sampler is ExactBlend) and kept != NULL:
        for i in range(n):  # apart, since a test in the loop would keep it from being vectorised
            twists += add_magnitude(&sampler, &goal, True, kept, i)
        n = 0
    for i in range(n):
        if Goal is Signs:
            goal.signs[i] |= goal.bit if reaches_center(&sampler, i) else 0
        elif Goal is SignsAndMagnitudes:
            sign, magnitude = reaches_center(&sampler, i), reaches_threshold(&sampler, i)
            goal.signs[i] |= goal.bit if sign else 0
            goal.magnitudes[i] |= goal.bit if magnitude else 0
        elif Goal is MagnitudeSums:
            twists += add_magnitude(&sampler, &goal, False, NULL, i)
        else:
            add_moments(&sampler, goal, i)
    if Goal is MagnitudeSums:
        goal.rest[0] += twists * <int64_t>direction.remainder


cdef inline float* kept_for(const Direction* direction, const Context* context) noexcept nogil:
    if context.kept == NULL or direction.on_pixel:
        return NULL
    return context.kept + direction.blend * context.kept_stride


cdef bint recall(const float* kept, const Context* context, SignsAndMagnitudes goal) noexcept nogil:
    """Set the bits from the differences that measuring kept. Tell whether that settled them all.

    They were rounded four times at most. So their signs are right, and a size is in doubt only if
    it is within DOUBTFUL_STEPS floats of the threshold. Such a size leaves its bit at 0.
    """
    cdef float threshold = min(context.numerics.difference * WEIGHT_UNIT, 65536e10)
    cdef int32_t bits, size, last_doubtful = 0
    cdef uint32_t nearest = 2 * DOUBTFUL_STEPS  # of the sizes up to the last doubtful one
    cdef Py_ssize_t i
    memcpy(&last_doubtful, &threshold, sizeof(float))  # positive floats sort as their bits do
    last_doubtful += DOUBTFUL_STEPS
    for i in range(context.n // STRIP * STRIP):
        memcpy(&bits, kept + i, sizeof(bits))
        size = bits & 0x7FFFFFFF
        goal.signs[i] |= goal.bit if kept[i] >= 0 else 0
        goal.magnitudes[i] |= goal.bit if size > last_doubtful else 0
        nearest = min(nearest, <uint32_t>(last_doubtful - size))
    return nearest == 2 * DOUBTFUL_STEPS


cdef void sweep(const Direction* direction, const Context* context, Goal goal) noexcept nogil:
    cdef Arithmetic arithmetic = context.numerics.arithmetic
    cdef const float* kept = kept_for(direction, context)
    if Goal is SignsAndMagnitudes and kept != NULL and recall(kept, context, goal):
        return
    if arithmetic == BYTES:
        sweep_with(<ByteBlend*>NULL, direction, context, goal)
    elif Goal is MagnitudeSums and direction.on_pixel:  # sums need no allowance for rounding
        sweep_with(<ExactPixel*>NULL, direction, context, goal)
    elif Goal is MagnitudeSums:
        sweep_with(<ExactBlend*>NULL, direction, context, goal)
    elif arithmetic == FLOATS and direction.on_pixel:
        sweep_with(<FloatPixel*>NULL, direction, context, goal)
    elif arithmetic == FLOATS:
        sweep_with(<FloatBlend*>NULL, direction, context, goal)
    elif arithmetic == PLAIN and (
        # scikit-image interpolates on a pixel too, which makes NaN of infinity.
        Goal is Moments or context.numerics.has_nan or not direction.on_pixel
    ):
        sweep_with(<SkimageBlend*>NULL, direction, context, goal)
    elif direction.on_pixel:
        sweep_with(<ExactPixel*>NULL, direction, context, goal)
    else:
        sweep_with(<ExactBlend*>NULL, direction, context, goal)
