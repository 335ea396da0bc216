# The structs that Python fills or reads. Their NumPy dtypes are made from them, in records.pxi.

from libc.stdint cimport int64_t, uint64_t

# A 2-D image is a volume of one slice.
cdef enum:
    SLICES, ROWS, COLS, N_AXES

# What a kernel may compare with: a difference between two values, and a grey level.
cdef enum:
    DIFFERENCE, LEVEL, N_THRESHOLDS

cdef enum:
    ALL_SIDES = (1 << 2 * N_AXES) - 1  # of a box, a bit for each
    MAX_JOINED = 4  # fields in one part of a histogram
    MAX_KERNEL_SCALES = 4  # that one kernel computes together


cdef struct Box:
    int64_t subject
    int64_t start[N_AXES]
    int64_t stop[N_AXES]
    # A `side` bit for each face that the subject does not go on through, so that no margin need
    # be loaded there. 0 is always safe. Whoever moves a face must clear its bit.
    int64_t closed


cdef struct Total:
    # A sum kept as its upper and lower 32 bits, so that it cannot overflow in any order of adding.
    uint64_t high, low, count


cdef struct Extremes:
    # A least value is kept with its bits inverted. Then 0 is "nothing seen" for every member, and
    # two of these merge by their maximum.
    uint64_t inverted_least_key, greatest_key  # of the finite values
    uint64_t has_nan  # or infinity
    uint64_t inverted_top, inverted_left  # the subject's corner


cdef struct Tails:
    # Each has the greatest key and the next distinct one, or 0. Two merge into the two greatest.
    uint64_t inverted_low[2]
    uint64_t high[2]


cdef struct ScaleSums:
    # Of 16-bit levels, so they hold those of 2 ** 43 pixels. The two totals have the counts.
    uint64_t differences[MAX_KERNEL_SCALES]
    uint64_t levels[MAX_KERNEL_SCALES]


cdef struct Statistics:
    Extremes extremes
    Total differences, levels
    # For kernels that work in LEVELS.
    Tails tails
    ScaleSums scales


cdef struct Given:
    # The caller's thresholds, with NaN for one that is to be measured.
    double difference
    double exact_difference  # the same in units of 1e-10, rounded up
    double level, level_rest  # their sum holds a 64-bit integer
    int64_t exponent  # they are times 2 ** this, where a double is too coarse for tiny ones


cdef struct Part:
    # One of the joint histograms that are put end to end. A bin is the sum of codes times strides.
    int64_t first_bin, n_bins
    int64_t fields[MAX_JOINED]
    int64_t strides[MAX_JOINED]


cdef inline void add_to(Total* total, uint64_t amount, uint64_t count) noexcept nogil:
    total.high += amount >> 32
    total.low += amount & 0xFFFFFFFFU
    total.count += count


cdef inline Py_ssize_t extent(const Box* box, int axis) noexcept nogil:
    return box.stop[axis] - box.start[axis]


cdef inline int64_t side(int axis, bint at_stop) noexcept nogil:
    return 1 << (2 * axis + at_stop)


cdef inline int64_t shared_sides(const Box* box, const Box* around) noexcept nogil:
    """Return the sides on which `box` reaches the faces of the one `around` it."""
    cdef int64_t sides = 0
    cdef int axis
    for axis in range(N_AXES):
        sides |= side(axis, False) * (box.start[axis] == around.start[axis])
        sides |= side(axis, True) * (box.stop[axis] == around.stop[axis])
    return sides


cdef inline bint is_empty(const Box* box) noexcept nogil:
    return extent(box, SLICES) <= 0 or extent(box, ROWS) <= 0 or extent(box, COLS) <= 0


cdef inline Box grown(
    Box box, const Py_ssize_t* before, const Py_ssize_t* after, int sign
) noexcept nogil:
    """Return `box` with these margins added, or taken off if `sign` is -1."""
    cdef int axis
    for axis in range(N_AXES):
        box.start[axis] -= sign * before[axis]
        box.stop[axis] += sign * after[axis]
    return box
