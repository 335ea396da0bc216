# The local ternary pattern: which neighbours are at least a threshold above, and below, the centre.
#
# Uses MAGNITUDE, SIGN and Ring from ring.pxi.

cimport cython
from libc.math cimport fabs, rint
from libc.stdint cimport uint16_t

from skcldp._kernels.core.tiles cimport Subject, Tile


@cython.final
cdef class TernaryRing(Ring):
    """A ring of the patterns "SM", whose two fields become the upper and the lower pattern.

    Float32 rounds a difference that equals the threshold to either side of it. So a float32 value
    from -1 to 1, within a share of `rounding` of a whole number over `divisor`, is read as that.
    """

    cdef double divisor, rounding

    def __init__(self, double divisor, double rounding, **arguments):
        super().__init__(**arguments)
        self.divisor, self.rounding = divisor, rounding

    cdef void amend(self, const Subject* subject, Tile* tile) noexcept nogil:
        cdef double* values = <double*>tile.values
        cdef double divisor = self.divisor, rounding = self.rounding, scaled, level
        cdef bint is_level
        cdef Py_ssize_t i
        if divisor == 0 or subject.pixels.kind != c"f" or subject.pixels.itemsize != sizeof(float):
            return
        for i in range(tile.plane_stride):
            scaled = values[i] * divisor  # which is exact
            level = rint(scaled)
            is_level = (fabs(scaled) <= divisor) & (fabs(scaled - level) <= rounding * fabs(level))
            values[i] = level / divisor if is_level else values[i]

    cdef void combine(self, uint16_t* words, Py_ssize_t n) noexcept nogil:
        cdef uint16_t* upper = words + SIGN * n
        cdef uint16_t* lower = words + MAGNITUDE * n
        cdef Py_ssize_t i
        for i in range(n):
            upper[i], lower[i] = lower[i] & upper[i], lower[i] & ~upper[i]
