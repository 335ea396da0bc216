# LBP, CLBP and CLDP: patterns from a ring of neighbours, or from one in each plane of a volume.
#
# Uses Kernel and Prefilter from bases.pxi; make_wholes from copies.pxi; Bits, Context,
# MagnitudeSums, Signs, SignsAndMagnitudes, open_context and sweep from sweeps.pxi; compare_wholes
# and sum_distances from wholes.pxi; prepare_screen and screen_word from screening.pxi; and METHODS,
# WORD, Method, Tallies and map_word from codes.pxi.

from libc.math cimport INFINITY, fabs
from libc.stdint cimport int16_t, int32_t, int64_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.stdlib cimport calloc, free
from libc.string cimport memset

from skcldp._kernels.core.numerics cimport (
    BYTES, FLOATS, PLAIN, TWO_TO_52, Numerics, nearest_whole, value_size
)
from skcldp._kernels.core.records cimport (
    COLS, DIFFERENCE, LEVEL, N_AXES, ROWS, SLICES, Box, Statistics, Total, add_to, extent
)
from skcldp._kernels.core.tiles cimport (
    Run, Tile, add_levels, code_t, compare_levels, mask_counted, next_run, padded_plane,
    reserve_plane,
)
from skcldp._kernels.core.workspace cimport KERNEL_SLOTS, reserve, scratch
from skcldp._kernels.descriptors.sampling cimport (
    DECIMALS, Direction, bytes_can_compare, corner_offset, plan_direction
)

# The fields of one ring. Those of the next ring follow.
cdef enum:
    SIGN, MAGNITUDE, DERIVATIVE, CENTER, RING_FIELDS

cdef enum:
    SUMMED_AT_ONCE = 8  # directions whose magnitudes add up exactly in float64
    MOST_KEPT = 1 << 20  # bytes of differences. More would leave the cache, and cost what they save

cdef enum:
    WORDS = KERNEL_SLOTS
    TALLIES
    SUMS
    POSITIONS
    UNDEFINED
    DOUBTS
    KEPT


cdef Direction* plan_directions(const int64_t[:, ::1] offsets) except NULL:
    cdef Direction* directions = <Direction*>calloc(offsets.shape[0], sizeof(Direction))
    cdef Py_ssize_t p, blends = 0
    if directions == NULL:
        raise MemoryError
    for p in range(offsets.shape[0]):
        directions[p] = plan_direction(&offsets[p, 0])
        directions[p].blend = blends
        blends += not directions[p].on_pixel
    return directions


cdef int locate_pixels(const Run* run, Context* context) except -1 nogil:
    cdef Py_ssize_t n = run.padded, stride = run.tile.strides[ROWS], line, start, i
    cdef double* rows = <double*>reserve(run.work, POSITIONS, 2 * n * sizeof(double))
    cdef double left = run.subject.origin[COLS] + run.tile.core.start[COLS]
    cdef double row = run.subject.origin[ROWS] + run.top
    context.rows, context.cols = rows, rows + n
    for line in range((n + stride - 1) // stride):
        start = line * stride
        for i in range(min(stride, n - start)):
            rows[start + i] = row
            rows[n + start + i] = left + <int32_t>i
        row += 1
    return 0


cdef int sweep_word(
    const Direction* directions, int count, const Run* run, const Context* context, Bits goal
) except -1 nogil:
    """Fill the goal's words with a bit for each of `count` directions."""
    cdef size_t size = run.padded * sizeof(uint16_t)
    cdef uint16_t done = compare_wholes(directions, count, context, goal)
    cdef int p
    if not done:
        memset(goal.signs, 0, size)
        if Bits is SignsAndMagnitudes:
            memset(goal.magnitudes, 0, size)
    if context.narrow != NULL:
        screen_word(
            directions, count, context, run.counted, <uint16_t*>scratch(run.work, DOUBTS, size),
            goal,
        )
        return 0
    for p in range(count):
        goal.bit = 1 << p
        if not done & goal.bit:
            sweep(directions + p, context, goal)
    return 0


cdef int encode_patterns(Ring ring, Run* run, const Context* context, int k, code_t** codes) \
        except -1 nogil:
    cdef Py_ssize_t n = run.padded, i
    cdef uint16_t* words = <uint16_t*>scratch(run.work, WORDS, 3 * n * sizeof(uint16_t))
    cdef Tallies* tallies = <Tallies*>reserve(
        run.work, TALLIES, ring.n_words * sizeof(Tallies) * (ring.P > WORD)
    )
    cdef SignsAndMagnitudes both
    cdef Signs outer, inner
    cdef int word, start, first, count, field
    both.signs = outer.signs = words + SIGN * n
    both.magnitudes = words + MAGNITUDE * n
    inner.signs = words + DERIVATIVE * n
    for word in range((ring.P + WORD - 1) // WORD):
        start = word * WORD
        first, count = k * ring.P + start, min(WORD, ring.P - start)
        if ring.uses[MAGNITUDE]:
            sweep_word(ring.outer + first, count, run, context, both)
        else:
            sweep_word(ring.outer + first, count, run, context, outer)
        if ring.uses[DERIVATIVE]:
            sweep_word(ring.inner + first, count, run, context, inner)
        ring.combine(words, n)
        for field in range(CENTER):
            if ring.uses[field]:
                map_word(
                    words + field * n, start, ring.P, ring.method, n, tallies + field, codes[field]
                )
    for field in range(CENTER):
        for i in range(n if ring.uses[field] and ring.bins != NULL else 0):
            codes[field][i] = ring.bins[codes[field][i]]

    if ring.uses[CENTER] and context.numerics.arithmetic == BYTES:
        compare_levels(<float*>run.values, n, context.numerics, codes[CENTER])
    elif ring.uses[CENTER]:
        compare_levels(<double*>run.values, n, context.numerics, codes[CENTER])
    return 0


cdef int mark_undefined(Ring ring, Run* run) except -1 nogil:
    """Flag the pixels whose value, or any that their rings interpolate, is not finite."""
    cdef Py_ssize_t n = run.padded, p, corner, i
    cdef uint8_t* flags = <uint8_t*>reserve(run.work, UNDEFINED, n)
    cdef const double* values = <double*>run.values
    cdef const double* taps
    for i in range(n):
        flags[i] = not fabs(values[i]) < INFINITY
    for p in range(ring.n_rings * ring.P):
        for corner in range(1 if ring.outer[p].on_pixel else 4):
            taps = values + corner_offset(&ring.outer[p], corner, run.tile.strides)
            for i in range(n):
                flags[i] |= not fabs(taps[i]) < INFINITY
    run.undefined = flags
    return 0


cdef void sum_levels(const Run* run, const Box* box, Total* total) noexcept nogil:
    """Add every value of the subject in `box`, whether its ring fits or not."""
    cdef const Tile* tile = run.tile
    cdef const Numerics* numerics = &run.subject.numerics
    cdef const uint8_t* inside = NULL
    cdef Py_ssize_t k, row, first, n = extent(box, COLS)
    for k in range(box.start[SLICES], box.stop[SLICES]):
        for row in range(box.start[ROWS], box.stop[ROWS]):
            first = (k - tile.loaded.start[SLICES]) * tile.strides[SLICES]
            first += (row - tile.loaded.start[ROWS]) * tile.strides[ROWS]
            first += box.start[COLS] - tile.loaded.start[COLS]
            if tile.inside != NULL:
                inside = tile.inside + first
            if numerics.arithmetic == BYTES:
                add_levels(<float*>tile.values + first, inside, n, numerics, total)
            else:
                add_levels(<double*>tile.values + first, inside, n, numerics, total)


cdef uint64_t sum_counted(const MagnitudeSums* goal, bint in_bytes, Py_ssize_t n) noexcept nogil:
    """Add up the sums of the pixels that count."""
    cdef uint64_t total = 0
    cdef int64_t coarse = 0
    cdef double most
    cdef Py_ssize_t i
    if in_bytes:
        for i in range(n):
            coarse += goal.coarse[i] & goal.counted[i]
        return DECIMALS * coarse + goal.rest[0]
    for i in range(n):
        # A sum may be twice what `nearest_whole` takes, so it is converted in two parts.
        most = goal.sums[i] if goal.sums[i] < TWO_TO_52 else TWO_TO_52
        total += (nearest_whole(most) + nearest_whole(goal.sums[i] - most)) & goal.counted[i]
    return total


cdef int sum_magnitudes(Ring ring, const Run* run, Total* total) except -1 nogil:
    cdef Context context = open_context(run)
    cdef Py_ssize_t n = run.padded, i
    cdef uint16_t* counted = <uint16_t*>scratch(run.work, WORDS, 3 * n * sizeof(uint16_t))
    cdef int32_t* wide_counted = <int32_t*>(counted + n)
    cdef uint64_t pixels = mask_counted(run, counted), wholes
    cdef int directions = ring.n_rings * ring.P, group, start, p
    cdef MagnitudeSums goal
    cdef int64_t rest
    for i in range(n):
        wide_counted[i] = <int16_t>counted[i]
    goal.sums = <double*>scratch(run.work, SUMS, n * sizeof(double))
    goal.coarse, goal.rest, goal.counted = <int32_t*>goal.sums, &rest, wide_counted
    goal.unit = context.numerics.difference_unit
    for group in range((directions + SUMMED_AT_ONCE - 1) // SUMMED_AT_ONCE):
        start = group * SUMMED_AT_ONCE
        memset(goal.sums, 0, n * value_size(context.numerics))
        rest = wholes = 0
        for p in range(start, min(start + SUMMED_AT_ONCE, directions)):
            if context.wholes != NULL and ring.outer[p].on_pixel:
                wholes += sum_distances(&ring.outer[p], &context, counted)
            else:
                sweep(&ring.outer[p], &context, goal)
        add_to(total, wholes * DECIMALS * DECIMALS, 0)
        add_to(total, sum_counted(&goal, context.numerics.arithmetic == BYTES, n), 0)
    add_to(total, 0, pixels * directions)
    return 0


cdef class Ring(Kernel):
    """The `patterns` of rings of `P` neighbours, whose offsets are in units of 1e-5 pixels.

    `bins`, if given, replaces each code of S, M and D by its entry.
    """

    cdef Direction* outer
    cdef Direction* inner
    cdef int P, n_rings, n_words, n_blends
    cdef bint has_pixels  # some neighbour falls on a pixel; the others are the blends
    cdef bint uses[RING_FIELDS]
    cdef Method method
    cdef const uint32_t[::1] bin_table  # keeps `bins` alive
    cdef const uint32_t* bins

    def __init__(
        self, *, outer, inner, int P, margins, method, patterns, int code_size, bins=None,
        Prefilter prefilter=None, bint skimage_rounding=False, bint takes_nan=False,
    ):
        self.outer, self.inner = plan_directions(outer), plan_directions(inner)
        self.P, self.n_rings, self.method = P, len(outer) // P, METHODS[method]
        self.uses = [pattern in patterns for pattern in "SMDC"]
        self.n_words = 3 if self.uses[DERIVATIVE] else 2 if self.uses[MAGNITUDE] else 1
        if bins is not None:
            self.bin_table = bins
            self.bins = &self.bin_table[0]
        for axis in range(N_AXES):
            self.footprint.before[axis] = self.footprint.after[axis] = margins[axis]
        self.prefilter, self.takes_nan = prefilter, takes_nan
        self.n_fields, self.code_size = self.n_rings * RING_FIELDS, code_size
        self.narrowest = PLAIN if skimage_rounding else BYTES
        self.has_pixels = any(
            [self.outer[p].on_pixel or self.inner[p].on_pixel for p in range(len(outer))]
        )
        self.n_blends = sum([not self.outer[p].on_pixel for p in range(len(outer))])
        self.greatest_exponent = 1021  # which leaves room to add four differences
        self.compares = [self.uses[MAGNITUDE], self.uses[CENTER]]

    def __dealloc__(self):
        free(self.outer)
        free(self.inner)

    cdef void combine(self, uint16_t* words, Py_ssize_t n) noexcept nogil:
        """Turn the words of signs, magnitudes and inner signs into those of the fields."""
        cdef Py_ssize_t i
        for i in range(n if self.uses[DERIVATIVE] else 0):
            words[DERIVATIVE * n + i] ^= words[SIGN * n + i]

    cdef bint can_encode(self, const Numerics* numerics) noexcept nogil:
        return not self.uses[MAGNITUDE] or bytes_can_compare(numerics.difference)

    cdef int measure(
        self, Run* run, const Box* box, const bint* wanted, Statistics* seen
    ) except -1 nogil:
        cdef Py_ssize_t size = self.n_blends * padded_plane(run.tile) * sizeof(float)
        if wanted[DIFFERENCE] and self.has_pixels:
            make_wholes(run)
        # Keep the differences, so that making the codes need not interpolate the outer ring again.
        # Floats have their screen instead.
        if wanted[DIFFERENCE] and run.revisits and size <= MOST_KEPT:
            if run.subject.numerics.arithmetic != FLOATS:
                run.tile.kept = <float*>reserve_plane(run, KEPT, self.n_blends, sizeof(float))
        if wanted[LEVEL]:
            sum_levels(run, box, &seen.levels)
        while wanted[DIFFERENCE] and next_run(run, &self.footprint):
            sum_magnitudes(self, run, &seen.differences)
        return 0

    cdef int encode(self, Run* run) except -1 nogil:
        if self.has_pixels:
            make_wholes(run)
        cdef Context context = open_context(run)
        cdef int k
        if context.numerics.arithmetic == PLAIN:
            locate_pixels(run, &context)
        elif context.numerics.has_nan:
            mark_undefined(self, run)
        elif context.numerics.arithmetic == FLOATS and run.tile.in_range and not self.real_codes:
            prepare_screen(run, &context)
        for k in range(self.n_rings):
            self.encode_one(run, &context, k)
        return 0

    cdef int encode_one(self, Run* run, const Context* context, int k) except -1 nogil:
        """Fill the fields of ring `k`."""
        cdef void** codes = run.codes + k * RING_FIELDS
        if self.code_size == 2:
            return encode_patterns(self, run, context, k, <uint16_t**>codes)
        if self.code_size == 4:
            return encode_patterns(self, run, context, k, <uint32_t**>codes)
        return encode_patterns(self, run, context, k, <uint64_t**>codes)
