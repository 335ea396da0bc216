# What `texture_map` averages: codes and measures that need no threshold from the rest of the image.
#
# Uses COARSE_MAGNITUDES, N_NEIGHBOURS, LevelRings and encode_ring from texture.pxi.

cimport cython
from libc.stdint cimport uint16_t, uint32_t
from libc.string cimport memcpy

from skcldp._kernels.core.records cimport DIFFERENCE, LEVEL
from skcldp._kernels.descriptors.sampling cimport Unshared, distance


cdef void find_contrasts(
    const uint16_t* levels, const Py_ssize_t* offsets, Py_ssize_t n, Unshared contrasts
) noexcept nogil:
    """Give each pixel its neighbours' mean distance from it, to the nearest level."""
    cdef uint32_t total
    cdef Py_ssize_t i, p
    for i in range(n):
        total = N_NEIGHBOURS // 2
        for p in range(N_NEIGHBOURS):
            total += distance(levels[i + offsets[p]], levels[i])
        contrasts[i] = total // N_NEIGHBOURS


@cython.final
cdef class LocalRings(LevelRings):
    """For each scale: S, the contrast, the level, and S in six classes."""

    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.compares[DIFFERENCE] = self.compares[LEVEL] = False

    cdef void encode_scale(
        self, const uint16_t* levels, const Py_ssize_t* offsets, Py_ssize_t n, uint16_t difference,
        uint16_t level, uint16_t** codes,
    ) noexcept nogil:
        cdef uint16_t* coarse = codes[3]
        cdef Py_ssize_t i
        encode_ring(levels, offsets, n, difference, level, codes[0], codes[1], codes[2], coarse)
        for i in range(n):
            coarse[i] //= COARSE_MAGNITUDES
        find_contrasts(levels, offsets, n, codes[1])
        memcpy(codes[2], levels, n * sizeof(uint16_t))
