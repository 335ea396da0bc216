# The patterns of `texture_features` and `texture_table`: several scales of one plane of levels.
#
# All is in 16-bit integers and every neighbour falls on a pixel, so nothing depends on the order
# in which values are added, and a turn or a mirroring changes no count.
#
# Uses Kernel from bases.pxi; lay_out from loading.pxi; find_tails and read_filled from levels.pxi;
# and ones_in_bytes from codes.pxi.

from libc.stdint cimport int16_t, uint8_t, uint16_t, uint32_t, uint64_t
from libc.string cimport memcmp, memcpy, memset

from skcldp._kernels.core.numerics cimport LEVELS
from skcldp._kernels.core.records cimport (
    COLS, DIFFERENCE, LEVEL, MAX_KERNEL_SCALES, N_AXES, ROWS, SLICES, Box, Statistics, extent,
    grown
)
from skcldp._kernels.core.tiles cimport Run, Subject, Tile, mask_counted, next_run
from skcldp._kernels.core.workspace cimport (
    KERNEL_SLOTS, RUN_PIXELS, STRIP, Workspace, reserve, scratch
)
from skcldp._kernels.descriptors.sampling cimport Unshared, distance

cdef enum:
    N_NEIGHBOURS = 8
    MOST_NEIGHBOURS = 18  # in the sphere of a volume
    COARSE_MAGNITUDES = 3  # classes of M in the coarse code
    NOT_UNIFORM = N_NEIGHBOURS + 1
    FIELDS_OF_SCALE = 4  # S, M, C and their coarse form
    MAX_EDGES = 16  # between the bins of levels

cdef enum:
    LEVEL_PLANES = KERNEL_SLOTS
    LEVELS_INSIDE
    LEVELS_COUNTED
    COUNTED_MASK


cdef struct Scale:
    Py_ssize_t smoothing[N_AXES]  # the step of the filter that makes it from the scale before
    Py_ssize_t neighbours[MOST_NEIGHBOURS][N_AXES]
    Py_ssize_t plane


cdef inline uint16_t middle(uint16_t a, uint16_t b, uint16_t c) noexcept nogil:
    return max(min(a, b), min(max(a, b), c))


cdef void median_of_nine(
    const uint16_t* levels, Py_ssize_t n, Py_ssize_t down, Py_ssize_t across, Unshared medians
) noexcept nogil:
    # With each column sorted, it is the middle of these: the greatest low, the middle middle and
    # the least high.
    cdef uint16_t lows[3]
    cdef uint16_t middles[3]
    cdef uint16_t highs[3]
    cdef uint16_t a, b, c
    cdef Py_ssize_t i, k, at
    for i in range(down + across, n - down - across):
        for k in range(3):
            at = i + (k - 1) * across
            a, b, c = levels[at - down], levels[at], levels[at + down]
            lows[k], middles[k], highs[k] = min(min(a, b), c), middle(a, b, c), max(max(a, b), c)
        medians[i] = middle(
            max(lows[0], lows[1], lows[2]),
            middle(middles[0], middles[1], middles[2]),
            min(highs[0], highs[1], highs[2]),
        )


cdef inline uint32_t binomial(const uint16_t* at, Py_ssize_t step) noexcept nogil:
    return <uint32_t>at[-step] + 2 * <uint32_t>at[0] + at[step]


cdef inline uint32_t square_binomial(
    const uint16_t* at, Py_ssize_t down, Py_ssize_t across
) noexcept nogil:
    return binomial(at - down, across) + 2 * binomial(at, across) + binomial(at + down, across)


cdef void smooth_levels(
    const uint16_t* levels, Py_ssize_t n, Py_ssize_t down, Py_ssize_t across, Unshared smoothed
) noexcept nogil:
    """Filter with weights of 1, 2 and 1 along each axis, and round once."""
    cdef Py_ssize_t i
    for i in range(down + across, n - down - across):
        smoothed[i] = (square_binomial(levels + i, down, across) + 8) >> 4


cdef inline void add_ring_sums(
    const uint16_t* levels, const Py_ssize_t* offsets, int n_neighbours, const uint16_t* counted,
    Py_ssize_t n, uint64_t* differences, uint64_t* centers,
) noexcept nogil:
    cdef uint32_t difference_sum = 0, center_sum = 0, own  # enough for a run with 16 neighbours
    cdef uint16_t size, wrapped, high_bytes
    cdef Py_ssize_t i, p
    for i in range(n):
        # Widening each size would cost more than finding it. So add them in 16 bits, and their
        # high bytes apart; the low bytes' sum is what those two differ by.
        wrapped = high_bytes = 0
        for p in range(n_neighbours):
            size = distance(levels[i + offsets[p]], levels[i])
            wrapped += size
            high_bytes += size >> 8
        own = (<uint32_t>high_bytes << 8) + <uint16_t>(wrapped - (high_bytes << 8))
        difference_sum += own & <int16_t>counted[i]
        center_sum += <uint16_t>(levels[i] & counted[i])
    differences[0] += difference_sum
    centers[0] += center_sum


cdef inline uint16_t above(uint16_t code, uint16_t limit) noexcept nogil:
    return code > limit


cdef void encode_ring(
    const uint16_t* levels, const Py_ssize_t* offsets, Py_ssize_t n, uint16_t difference,
    uint16_t level, Unshared S, Unshared M, Unshared C, Unshared coarse,
) noexcept nogil:
    # Each step waits for the one before, so short loops keep the processor busier than one would.
    cdef uint16_t center, neighbour, size, signs, magnitudes, bits, ones, changes, s, m
    cdef Py_ssize_t i, p
    for i in range(n):
        center, signs, magnitudes = levels[i], 0, 0
        for p in range(N_NEIGHBOURS):
            neighbour = levels[i + offsets[p]]
            size = distance(neighbour, center)
            signs |= 1 << p if neighbour >= center else 0
            magnitudes |= 256 << p if size >= difference else 0
        S[i], C[i] = signs | magnitudes, center >= level
    # With the signs in the low byte and the magnitudes in the high one, each step serves both.
    for i in range(n):
        bits = S[i]
        S[i], M[i] = ones_in_bytes(bits), ones_in_bytes((bits ^ bits >> 1) & 0x7F7F)
    for i in range(n):
        # The change round the end was left out, so a uniform ring still has two at most.
        ones, changes = S[i], M[i]
        s, m = NOT_UNIFORM if above(changes & 255, 2) else ones & 255, ones >> 8
        S[i], M[i] = s, NOT_UNIFORM if above(changes >> 8, 2) else m
        s = above(s, 1) + above(s, 3) + above(s, 4) + above(s, 6) + above(s, 8)
        coarse[i] = COARSE_MAGNITUDES * s + above(m, 1) + above(m, 4)


cdef inline uint16_t whole_mean(uint64_t total, uint64_t count) noexcept nogil:
    """Return the least level that reaches the mean."""
    return (total + count - 1) // count if count else 0


cdef class LevelRings(Kernel):
    """For each scale, the fields S, M, C and coarse; then, if there are `edges`, a level's bin.

    `median` and each scale's smoothing are a step for each axis, and all zeros leave them out.
    With `paired`, the levels are the normalised difference of a channel and the next.
    """

    cdef Scale scales[MAX_KERNEL_SCALES]
    cdef Py_ssize_t median[N_AXES]
    cdef uint16_t edges[MAX_EDGES]
    cdef int n_scales, n_neighbours, n_edges, n_planes
    cdef bint has_median

    def __init__(self, *, median, smoothings, rings, reach, edges, bint paired):
        if not 0 < len(rings) <= MAX_KERNEL_SCALES or len(edges) > MAX_EDGES:
            raise ValueError("too many scales or edges")
        self.n_neighbours = len(rings[0])
        if self.n_neighbours > MOST_NEIGHBOURS:
            raise ValueError("too many neighbours")
        self.median, self.has_median = median, any(median)
        self.n_scales, self.n_edges, self.n_planes = len(rings), len(edges), 1 + self.has_median
        for k, (smoothing, ring) in enumerate(zip(smoothings, rings, strict=True)):
            self.n_planes += any(smoothing)
            self.scales[k].smoothing, self.scales[k].plane = smoothing, self.n_planes - 1
            for p in range(self.n_neighbours):
                self.scales[k].neighbours[p] = ring[p]
        for k, edge in enumerate(edges):
            self.edges[k] = edge
        self.run_pixels = 2 * RUN_PIXELS  # since levels are half the size of floats
        self.footprint.before = reach
        self.footprint.after = reach
        self.narrowest, self.n_fields = LEVELS, FIELDS_OF_SCALE * self.n_scales + bool(edges)
        self.compares[DIFFERENCE] = self.compares[LEVEL] = True
        # A normalised difference needs no range, and each channel's own kernel refuses NaN.
        self.n_channels = 1 + paired
        self.wraps_channels = self.checks_own_values = paired

    cdef int survey(
        self, Workspace* work, const Subject* subject, Box box, Statistics* seen
    ) except -1 nogil:
        return find_tails(work, subject, box, seen)

    cdef int load(self, Workspace* work, const Subject* subject, Box own, Tile* tile) \
            except -1 nogil:
        cdef const Py_ssize_t* reach = self.footprint.before
        if memcmp(&own, &tile.core, sizeof(Box)) == 0:
            return 0
        lay_out(tile, grown(own, reach, reach, 1), 1)
        cdef Py_ssize_t n = tile.plane_stride, k
        cdef Py_ssize_t steps[N_AXES]
        cdef uint16_t* plane = <uint16_t*>scratch(
            work, LEVEL_PLANES, (self.n_planes * n + STRIP) * sizeof(uint16_t)
        )
        tile.core, tile.values = own, plane
        tile.inside = <uint8_t*>reserve(work, LEVELS_INSIDE, n) if subject.n_masks else NULL
        read_filled(work, subject, reach, tile, plane)
        self.mark_inside(work, tile)

        # Each filter leaves junk in a wider rim, which the margin allows for.
        if self.has_median:
            self.take_median(work, plane, n, in_elements(self.median, tile, steps), plane + n)
            plane += n
        for k in range(self.n_scales):
            if plane != <uint16_t*>tile.values + self.scales[k].plane * n:
                self.smooth(plane, n, in_elements(self.scales[k].smoothing, tile, steps), plane + n)
                plane += n
        return 0

    cdef int take_median(
        self, Workspace* work, const uint16_t* levels, Py_ssize_t n, const Py_ssize_t* steps,
        uint16_t* medians,
    ) except -1 nogil:
        median_of_nine(levels, n, steps[ROWS], steps[COLS], medians)
        return 0

    cdef void smooth(
        self, const uint16_t* levels, Py_ssize_t n, const Py_ssize_t* steps, uint16_t* smoothed
    ) noexcept nogil:
        smooth_levels(levels, n, steps[ROWS], steps[COLS], smoothed)

    cdef int mark_inside(self, Workspace* work, Tile* tile) except -1 nogil:
        """Count every pixel of the core that is in the subject."""
        cdef Py_ssize_t corner = offset_of(self.footprint.before, tile), k, row, start
        cdef Py_ssize_t width = extent(&tile.core, COLS)
        tile.counted = <uint8_t*>scratch(work, LEVELS_COUNTED, tile.plane_stride + STRIP)
        memset(tile.counted, 0, tile.plane_stride + STRIP)
        for k in range(extent(&tile.core, SLICES)):
            for row in range(extent(&tile.core, ROWS)):
                start = k * tile.strides[SLICES] + row * tile.strides[ROWS]
                if tile.inside == NULL:
                    memset(tile.counted + start, 1, width)
                else:
                    memcpy(tile.counted + start, tile.inside + corner + start, width)
        return 0

    cdef const uint16_t* place(self, const Run* run, int k, Py_ssize_t* offsets) noexcept nogil:
        """Return the run's levels at scale `k`, and fill in the `offsets` of their neighbours."""
        cdef int p
        for p in range(self.n_neighbours):
            offsets[p] = offset_of(self.scales[k].neighbours[p], run.tile)
        return <uint16_t*>run.values + self.scales[k].plane * run.tile.plane_stride

    cdef int measure(
        self, Run* run, const Box* box, const bint* wanted, Statistics* seen
    ) except -1 nogil:
        cdef uint16_t n_pixels
        cdef uint16_t* counted
        cdef Py_ssize_t k
        while next_run(run, &self.footprint):
            counted = <uint16_t*>scratch(run.work, COUNTED_MASK, run.padded * sizeof(uint16_t))
            n_pixels = mask_counted(run, counted)
            seen.levels.count += n_pixels
            seen.differences.count += self.n_neighbours * n_pixels
            for k in range(self.n_scales):
                self.add_sums(run, k, counted, seen)
        return 0

    cdef void add_sums(
        self, const Run* run, int k, const uint16_t* counted, Statistics* seen
    ) noexcept nogil:
        cdef Py_ssize_t offsets[MOST_NEIGHBOURS]
        add_ring_sums(
            self.place(run, k, offsets), offsets, N_NEIGHBOURS, counted, run.padded,
            &seen.scales.differences[k], &seen.scales.levels[k],
        )

    cdef void encode_scale(
        self, const uint16_t* levels, const Py_ssize_t* offsets, Py_ssize_t n, uint16_t difference,
        uint16_t level, uint16_t** codes,
    ) noexcept nogil:
        encode_ring(levels, offsets, n, difference, level, codes[0], codes[1], codes[2], codes[3])

    cdef int encode(self, Run* run) except -1 nogil:
        cdef const Statistics* seen = run.subject.seen
        cdef uint16_t** codes = <uint16_t**>run.codes
        cdef Py_ssize_t offsets[MOST_NEIGHBOURS]
        cdef Py_ssize_t n = run.padded, k, i
        cdef const uint16_t* levels
        cdef uint16_t* bins
        cdef uint16_t edge
        for k in range(self.n_scales):
            levels = self.place(run, k, offsets)
            self.encode_scale(
                levels, offsets, n, whole_mean(seen.scales.differences[k], seen.differences.count),
                whole_mean(seen.scales.levels[k], seen.levels.count), codes,
            )
            codes += FIELDS_OF_SCALE
        for k in range(self.n_edges):
            bins, edge = codes[0], self.edges[k]
            for i in range(n):
                bins[i] = (bins[i] if k else 0) + (levels[i] >= edge)
        return 0


cdef inline const Py_ssize_t* in_elements(
    const Py_ssize_t* steps, const Tile* tile, Py_ssize_t* elements
) noexcept nogil:
    """Fill in, and return, how far a step along each axis goes in the tile's memory."""
    cdef int axis
    for axis in range(N_AXES):
        elements[axis] = steps[axis] * tile.strides[axis]
    return elements


cdef inline Py_ssize_t offset_of(const Py_ssize_t* steps, const Tile* tile) noexcept nogil:
    return steps[SLICES] * tile.strides[SLICES] + steps[ROWS] * tile.strides[ROWS] + steps[COLS]
