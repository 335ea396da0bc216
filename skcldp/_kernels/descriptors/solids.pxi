# The recommended features of a volume, in which a sphere of 18 neighbours takes the ring's place.
#
# Every step treats the three axes alike and rounds at most once, so the 48 turns and mirrorings of
# a cube change no count.
#
# Uses LevelRings, MOST_NEIGHBOURS, add_ring_sums, median_of_nine, middle and square_binomial
# from texture.pxi.

cimport cython
from libc.stdint cimport uint16_t, uint64_t

from skcldp._kernels.core.records cimport COLS, ROWS, SLICES, Statistics
from skcldp._kernels.core.tiles cimport Run
from skcldp._kernels.core.workspace cimport KERNEL_SLOTS, Workspace, reserve
from skcldp._kernels.descriptors.sampling cimport Unshared, distance

cdef enum:
    N_PAIRS = MOST_NEIGHBOURS // 2  # neighbours p and p + N_PAIRS are opposite
    PLANE_MEDIANS = KERNEL_SLOTS + 4  # after the slots of texture.pxi


cdef void smooth_cubes(
    const uint16_t* levels, Py_ssize_t n, Py_ssize_t deep, Py_ssize_t down, Py_ssize_t across,
    Unshared smoothed,
) noexcept nogil:
    """Filter with weights of 1, 2 and 1 along each of three axes, and round once."""
    cdef Py_ssize_t i
    for i in range(deep + down + across, n - deep - down - across):
        smoothed[i] = (
            square_binomial(levels + i - deep, down, across)
            + 2 * square_binomial(levels + i, down, across)
            + square_binomial(levels + i + deep, down, across) + 32
        ) >> 6


cdef void encode_sphere(
    const uint16_t* levels, const Py_ssize_t* offsets, Py_ssize_t n, uint16_t difference,
    uint16_t level, Unshared S, Unshared M, Unshared C, Unshared agreeing,
) noexcept nogil:
    cdef uint16_t center, one, other, signs, magnitudes, pairs
    cdef Py_ssize_t i, p
    for i in range(n):
        center, signs, magnitudes, pairs = levels[i], 0, 0, 0
        for p in range(N_PAIRS):
            one, other = levels[i + offsets[p]], levels[i + offsets[p + N_PAIRS]]
            signs += (one >= center) + (other >= center)
            magnitudes += distance(one, center) >= difference
            magnitudes += distance(other, center) >= difference
            pairs += (one >= center) == (other >= center)
        S[i], M[i], C[i], agreeing[i] = signs, magnitudes, center >= level, pairs


@cython.final
cdef class LevelSpheres(LevelRings):
    """For each scale: the ones in S and in M, C, and the opposite pairs that agree in S."""

    cdef int take_median(
        self, Workspace* work, const uint16_t* levels, Py_ssize_t n, const Py_ssize_t* steps,
        uint16_t* medians,
    ) except -1 nogil:
        """Take the middle of the medians in three planes, which is cheaper than that of a cube."""
        cdef uint16_t* others = <uint16_t*>reserve(work, PLANE_MEDIANS, 2 * n * sizeof(uint16_t))
        cdef Py_ssize_t i
        median_of_nine(levels, n, steps[ROWS], steps[COLS], medians)
        median_of_nine(levels, n, steps[SLICES], steps[COLS], others)
        median_of_nine(levels, n, steps[SLICES], steps[ROWS], others + n)
        for i in range(n):
            medians[i] = middle(medians[i], others[i], others[n + i])
        return 0

    cdef void smooth(
        self, const uint16_t* levels, Py_ssize_t n, const Py_ssize_t* steps, uint16_t* smoothed
    ) noexcept nogil:
        smooth_cubes(levels, n, steps[SLICES], steps[ROWS], steps[COLS], smoothed)

    cdef void add_sums(
        self, const Run* run, int k, const uint16_t* counted, Statistics* seen
    ) noexcept nogil:
        cdef Py_ssize_t offsets[MOST_NEIGHBOURS]
        cdef const uint16_t* levels = self.place(run, k, offsets)
        cdef uint64_t repeated = 0
        cdef int half
        for half in range(2):  # since all 18 could overflow the sum of a run
            add_ring_sums(
                levels, offsets + half * N_PAIRS, N_PAIRS, counted, run.padded,
                &seen.scales.differences[k], &repeated if half else &seen.scales.levels[k],
            )

    cdef void encode_scale(
        self, const uint16_t* levels, const Py_ssize_t* offsets, Py_ssize_t n, uint16_t difference,
        uint16_t level, uint16_t** codes,
    ) noexcept nogil:
        encode_sphere(levels, offsets, n, difference, level, codes[0], codes[1], codes[2], codes[3])
