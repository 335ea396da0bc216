# The variance of a ring's neighbours, which is LBP's method "var".
#
# Uses MOMENT_PIXELS, Context, Moments, MomentSums and sweep from sweeps.pxi, and RING_FIELDS, SUMS
# and Ring from ring.pxi.

cimport cython
from libc.math cimport INFINITY, NAN, fabs

from skcldp._kernels.core.numerics cimport EXACT, PLAIN, WHOLE_WEIGHT
from skcldp._kernels.core.tiles cimport Run
from skcldp._kernels.core.workspace cimport reserve


@cython.final
cdef class VarianceRing(Ring):
    """A ring of the pattern "S", in whose place it gives a double."""

    def __init__(self, **arguments):
        super().__init__(**arguments)
        self.real_codes, self.run_pixels, self.has_pixels = True, MOMENT_PIXELS, False
        self.narrowest = max(self.narrowest, EXACT)

    cdef int encode_one(self, Run* run, const Context* context, int k) except -1 nogil:
        cdef Py_ssize_t n = run.padded, i
        cdef double* result = <double*>run.codes[k * RING_FIELDS]
        cdef double P = self.P, variance
        cdef double unscale = 1 / (WHOLE_WEIGHT * context.numerics.conversion.scale)
        cdef bint plain = context.numerics.arithmetic == PLAIN
        cdef Moments moments = <Moments>reserve(run.work, SUMS, sizeof(MomentSums))
        cdef int p
        for p in range(self.P):
            if p == 0 or (p == 1 and not plain):
                for i in range(n):
                    moments.first[i] = moments.sums[i] if p else 0
                    moments.sums[i] = moments.squares[i] = 0
            sweep(&self.outer[k * self.P + p], context, moments)
        for i in range(n):
            variance = (moments.squares[i] - moments.sums[i] * moments.sums[i] / P) / P
            if plain:
                result[i] = variance if variance != 0 else NAN
            else:
                variance = variance if fabs(variance) < INFINITY else INFINITY  # squares overflowed
                result[i] = variance * unscale * unscale if variance > 0 else 0
        return 0
