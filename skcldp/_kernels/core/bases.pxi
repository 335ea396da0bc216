# The three kinds of stage that a job is put together from: a prefilter, a kernel and a sink.

from skcldp._kernels.core.numerics cimport EXACT, Arithmetic, Numerics
from skcldp._kernels.core.rasters cimport VALID, Border
from skcldp._kernels.core.records cimport N_AXES, N_THRESHOLDS, Box, Statistics
from skcldp._kernels.core.tiles cimport Footprint, Run, Subject, Tile
from skcldp._kernels.core.workspace cimport RUN_PIXELS, Workspace


cdef class Prefilter:
    """Makes the planes that a kernel reads, from the values around each pixel."""

    cdef Py_ssize_t reach[N_AXES]
    cdef Py_ssize_t n_planes
    cdef Border border  # of the values that it is given; VALID gives zeros
    # 0 if it only picks among its values. Otherwise the planes are floats, and this is the relative
    # error in them when the values are 16-bit integers, and when they are anything else.
    cdef double integer_error, float_error

    cdef int apply(
        self, Workspace* work, const Subject* subject, const Tile* raw, Tile* tile
    ) except -1 nogil:
        """Fill the values of `tile` from those of `raw`, which is `reach` larger on each side."""
        return 0


cdef class Kernel:
    """Turns a run of pixels into codes. A new descriptor subclasses this."""

    cdef Footprint footprint
    cdef Prefilter prefilter  # or None
    cdef Py_ssize_t n_channels  # that are read together
    cdef bint wraps_channels  # it reads a channel and the next, which for the last is the first
    cdef Py_ssize_t run_pixels  # the most in one run
    cdef int n_fields
    cdef int code_size  # in bytes
    cdef bint real_codes  # the codes are doubles
    cdef Arithmetic narrowest  # that it works in
    cdef int greatest_exponent  # of a value, so that its differences and sums do not overflow
    cdef bint compares[N_THRESHOLDS]
    cdef bint takes_nan, checks_own_values  # if neither, the job refuses NaN
    cdef bint steps_from_corner  # of a mask or label, and not of the image

    def __cinit__(self):
        self.footprint.step = self.n_channels = self.n_fields = 1
        self.narrowest = EXACT
        self.code_size, self.run_pixels = 2, RUN_PIXELS

    cdef bint can_encode(self, const Numerics* numerics) noexcept nogil:
        """Tell whether BYTES arithmetic is exact for these thresholds."""
        return True

    cdef int survey(
        self, Workspace* work, const Subject* subject, Box box, Statistics* seen
    ) except -1 nogil:
        """In LEVELS, add to what is known of the subject's range."""
        return 0

    cdef int load(self, Workspace* work, const Subject* subject, Box own, Tile* tile) \
            except -1 nogil:
        """In LEVELS, make `tile` hold `own` with its margin, unless it does already."""
        return 0

    cdef void amend(self, const Subject* subject, Tile* tile) noexcept nogil:
        """Change the values of a tile that has just been read, if there is no prefilter."""

    cdef int measure(
        self, Run* run, const Box* box, const bint* wanted, Statistics* seen
    ) except -1 nogil:
        """Add to the sums behind the `wanted` thresholds, for `box` of the run's tile."""
        return 0

    cdef int encode(self, Run* run) except -1 nogil:
        """Fill ``run.codes`` for each field."""
        return 0


cdef class Sink:
    """Takes the codes of each run."""

    cdef Border border

    def __cinit__(self):
        self.border = VALID

    cdef int receive(self, Kernel kernel, const Run* run, bint new_tile) except -1 nogil:
        return 0
