# Averages maps over the window around each pixel, by sums that slide down and then across.
#
# The sums are of whole numbers, and exact. So they do not depend on where the sliding began, and
# threads and chunks change no bit.

cimport cython
from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.string cimport memcpy, memset

cdef enum:
    N_SUMS = 32  # for each pixel: a whole number of vectors
    PIXEL_COUNT = N_SUMS - 1  # the last sum counts the pixels
    BLOCK = 64  # columns that are handled together, since their sums fit the first-level cache


cdef struct Averaged:
    const uint16_t* values
    Py_ssize_t first_sum
    bint is_code  # each code has a sum, which counts it; otherwise the values are added up


@cython.final
cdef class WindowMeans:
    """Slides a window of `size` down contiguous `maps`, over the pixels that are not `missing`.

    A map with `n_codes` gives the share of each code, and one with 0 gives its mean. Each of those
    features is then multiplied by its gain, and has its offset added.
    """

    cdef object arrays  # keeps them alive
    cdef Averaged maps[N_SUMS]
    cdef const uint8_t[:, ::1] missing
    cdef int32_t[:, ::1] columns  # the sums of each, over the rows from `top` up to `bottom`
    cdef double gains[N_SUMS]
    cdef double offsets[N_SUMS]
    cdef Py_ssize_t n_maps, n_features, before, after, top, bottom

    def __init__(self, maps, n_codes, missing, Py_ssize_t size, gains, offsets):
        cdef const uint16_t[:, ::1] values
        if not sum([max(n, 1) for n in n_codes]) == len(gains) <= PIXEL_COUNT:
            raise ValueError("too many features, or not a gain for each")
        self.arrays, self.missing, self.n_maps = maps, missing, len(maps)
        for k, values in enumerate(maps):
            self.maps[k] = Averaged(&values[0, 0], self.n_features, n_codes[k] > 0)
            self.n_features += max(n_codes[k], 1)
        for k in range(self.n_features):
            self.gains[k], self.offsets[k] = gains[k], offsets[k]
        self.before, self.after = size // 2, (size - 1) // 2
        self.columns = numpy.zeros((self.missing.shape[1], N_SUMS), numpy.int32)

    cdef void sum_row(self, Py_ssize_t row, int32_t sign) noexcept nogil:
        cdef Py_ssize_t width = self.missing.shape[1], start = 0, n, col, k
        cdef int32_t weights[BLOCK]
        cdef const uint16_t* values
        cdef int32_t* sums
        while start < width:
            n = min(<Py_ssize_t>BLOCK, width - start)
            for col in range(n):
                weights[col] = 0 if self.missing[row, start + col] else sign
                self.columns[start + col, PIXEL_COUNT] += weights[col]
            for k in range(self.n_maps):
                values = self.maps[k].values + row * width + start
                sums = &self.columns[start, self.maps[k].first_sum]
                if self.maps[k].is_code:  # of a missing pixel too, whose code is 0
                    for col in range(n):
                        sums[col * N_SUMS + values[col]] += weights[col]
                else:
                    for col in range(n):
                        sums[col * N_SUMS] += weights[col] * values[col]
            start += n

    cdef void slide_down(self, Py_ssize_t row) noexcept nogil:
        if self.top == self.bottom:
            self.top = self.bottom = max(0, row - self.before)
        while self.top < row - self.before:
            self.sum_row(self.top, -1)
            self.top += 1
        while self.bottom < min(row + self.after + 1, self.missing.shape[0]):
            self.sum_row(self.bottom, 1)
            self.bottom += 1

    cdef void slide_across(
        self, Py_ssize_t row, Py_ssize_t start, Py_ssize_t stop, char* target, Py_ssize_t stride
    ) noexcept nogil:
        cdef double sums[N_SUMS]
        cdef float features[BLOCK][N_SUMS]
        cdef const int32_t* columns = &self.columns[0, 0]
        cdef Py_ssize_t left = max(0, start - self.before), right = left, col, i
        cdef Py_ssize_t waiting = 0
        cdef double weight
        memset(sums, 0, sizeof(sums))
        for col in range(start, stop):
            while right < min(col + self.after + 1, self.missing.shape[1]):
                for i in range(N_SUMS):
                    sums[i] += columns[right * N_SUMS + i]
                right += 1
            if left < col - self.before:
                for i in range(N_SUMS):
                    sums[i] -= columns[left * N_SUMS + i]
                left += 1
            weight = NAN if self.missing[row, col] else 1 / sums[PIXEL_COUNT]
            for i in range(N_SUMS):
                features[waiting][i] = <float>(sums[i] * weight * self.gains[i] + self.offsets[i])
            waiting += 1
            # A copy of what has only just been stored would have to wait for it.
            if waiting == BLOCK or col == stop - 1:
                for i in range(waiting):
                    memcpy(target, features[i], self.n_features * sizeof(float))
                    target += stride
                waiting = 0

    def fill(self, float[:, :, :] features, Py_ssize_t top, Py_ssize_t left):
        """Fill in the pixels from (`top`, `left`) on. Each call must go on below the last."""
        cdef Py_ssize_t row
        with nogil:
            for row in range(features.shape[0]):
                self.slide_down(top + row)
                self.slide_across(
                    top + row, left, left + features.shape[1], <char*>&features[row, 0, 0],
                    features.strides[1],
                )
