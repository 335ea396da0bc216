# Scratch memory for one call, and the sizes that every stage agrees on.

from libc.stdint cimport uintptr_t
from libc.stdlib cimport calloc, free, malloc

cdef extern from *:
    """
    /* Room to align a buffer would hide a short overrun from the address sanitizer. */
    #ifdef __SANITIZE_ADDRESS__
    #define ALIGNMENT 1
    #else
    #define ALIGNMENT 64
    #endif
    #ifdef __GNUC__
    #define prefetch(address) __builtin_prefetch(address, 0, 2)
    #else
    #define prefetch(address)
    #endif
    """
    const size_t ALIGNMENT
    void prefetch(const char* address) noexcept nogil

cdef enum:
    RUN_PIXELS = 2048  # so that what a run works on stays in the first-level cache
    STRIP = 32  # loops go over whole strips of this many pixels, so that they have no scalar tail

# Each stage numbers its own buffers, from the first slot that it is given here.
cdef enum:
    READING_SLOTS = 0
    LOADING_SLOTS = 2
    COPY_SLOTS = 12
    OUTPUT_SLOTS = 14
    PREFILTER_SLOTS = 18
    KERNEL_SLOTS = 26
    N_SLOTS = 34


cdef struct Workspace:
    void* buffers[N_SLOTS]
    size_t sizes[N_SLOTS]


cdef inline Py_ssize_t round_up(Py_ssize_t n, Py_ssize_t multiple) noexcept nogil:
    return (n + multiple - 1) // multiple * multiple


cdef inline void* reserve(Workspace* work, int slot, size_t size) except NULL nogil:
    """Return `size` bytes on a cache line. They are zero at first, so padding is never junk."""
    return grow(work, slot, size, True)


cdef inline void* scratch(Workspace* work, int slot, size_t size) except NULL nogil:
    """The same, for bytes that are written before they can affect a result."""
    return grow(work, slot, size, False)


cdef inline void* grow(Workspace* work, int slot, size_t size, bint cleared) except NULL nogil:
    if size > work.sizes[slot] or work.buffers[slot] == NULL:
        free(work.buffers[slot])
        work.sizes[slot] = size
        size = max(size, 1) + ALIGNMENT - 1
        work.buffers[slot] = calloc(size, 1) if cleared else malloc(size)
        if work.buffers[slot] == NULL:
            with gil:
                raise MemoryError
    return <char*>work.buffers[slot] + -<uintptr_t>work.buffers[slot] % ALIGNMENT


cdef inline void release(Workspace* work) noexcept nogil:
    cdef int slot
    for slot in range(N_SLOTS):
        free(work.buffers[slot])
