# Narrower copies of a tile's values, of which a vector holds more. Each is made when first wanted.

from libc.stdint cimport int32_t, uint16_t

from skcldp._kernels.core.numerics cimport BYTE_MIDDLE, BYTES, EXACT, FRACTION_BITS, real_t
from skcldp._kernels.core.tiles cimport Run, Tile, reserve_plane
from skcldp._kernels.core.workspace cimport COPY_SLOTS, STRIP, round_up

cdef enum:
    WHOLES = COPY_SLOTS
    NARROW


cdef void copy_as_wholes(const real_t* values, Py_ssize_t n, uint16_t* wholes) noexcept nogil:
    cdef real_t value
    cdef Py_ssize_t i
    for i in range(n):
        value = values[i]
        if real_t is float:
            value += BYTE_MIDDLE
        else:  # the padding of the rows may hold any value left by an earlier subject
            value = value if 0 < value else 0
            value = value if value < 65535 else 65535
        wholes[i] = <int32_t>value


cdef int make_wholes(const Run* run) except -1 nogil:
    """Give the tile its values as 16-bit integers, if that is what they are."""
    cdef Tile* tile = run.tile
    cdef Py_ssize_t n = round_up(tile.plane_stride, STRIP)
    if tile.wholes != NULL or run.subject.numerics.arithmetic > EXACT or not tile.in_range:
        return 0
    tile.wholes = <uint16_t*>reserve_plane(run, WHOLES, 1, sizeof(uint16_t))
    if run.subject.numerics.arithmetic == BYTES:
        copy_as_wholes(<float*>tile.values, n, tile.wholes)
    else:
        copy_as_wholes(<double*>tile.values, n, tile.wholes)
    return 0


cdef inline double narrow_unit(const Run* run) noexcept nogil:
    """Return the power of two that brings a subject's floats to less than 1."""
    return run.subject.numerics.level_unit / (1LL << FRACTION_BITS)


cdef int make_narrow(const Run* run) except -1 nogil:
    """Give the tile its floats in float32, times `narrow_unit`."""
    cdef Tile* tile = run.tile
    cdef const double* values = <double*>tile.values
    cdef double unit = narrow_unit(run)
    cdef Py_ssize_t i
    if tile.narrow == NULL:
        tile.narrow = <float*>reserve_plane(run, NARROW, 1, sizeof(float))
        for i in range(round_up(tile.plane_stride, STRIP)):
            tile.narrow[i] = <float>(values[i] * unit)
    return 0
