# Neighbours that fall on a pixel of 16-bit integers need no floats, so a vector holds more of them.
#
# Uses Bits, Context and SignsAndMagnitudes from sweeps.pxi.

from libc.stdint cimport uint16_t, uint32_t

from skcldp._kernels.core.workspace cimport STRIP
from skcldp._kernels.descriptors.sampling cimport (
    NEAR, Direction, Unshared, corner_offset, distance
)

cdef enum:
    GROUP = 4  # directions in one loop: those along the axes, for a whole radius


cdef struct Group:
    Py_ssize_t offsets[GROUP]
    uint16_t bits[GROUP]  # 0 where there are fewer directions
    uint16_t earlier  # the bits that are already set, and have to stay


cdef inline void compare_group(
    const Context* context, Group group, bint with_magnitudes, Unshared signs, Unshared magnitudes
) noexcept nogil:
    cdef const uint16_t* values = context.wholes
    cdef uint16_t threshold = context.whole_threshold, neighbour, sign_bits, magnitude_bits
    cdef Py_ssize_t n = context.n // STRIP * STRIP, i, p
    for i in range(n):
        sign_bits = magnitude_bits = 0
        for p in range(GROUP):
            neighbour = values[i + group.offsets[p]]
            sign_bits |= group.bits[p] if neighbour >= values[i] else 0
            magnitude_bits |= group.bits[p] if distance(neighbour, values[i]) >= threshold else 0
        signs[i] = signs[i] & group.earlier | sign_bits
        if with_magnitudes:
            magnitudes[i] = magnitudes[i] & group.earlier | magnitude_bits


cdef uint16_t compare_wholes(
    const Direction* directions, int count, const Context* context, Bits goal
) noexcept nogil:
    """Start the goal's words with the directions that fall on a pixel, and return their bits.

    If that is 0, the words are as they were.
    """
    cdef Group group
    cdef int p = 0, k
    group.earlier = 0
    while context.wholes != NULL:
        for k in range(GROUP):
            while p < count and not directions[p].on_pixel:
                p += 1
            group.offsets[k] = group.bits[k] = 0
            if p < count:
                group.offsets[k] = corner_offset(directions + p, NEAR, context.strides)
                group.bits[k] = 1 << p
                p += 1
        if not group.bits[0]:
            break
        if Bits is SignsAndMagnitudes:
            compare_group(context, group, True, goal.signs, goal.magnitudes)
        else:
            compare_group(context, group, False, goal.signs, NULL)
        for k in range(GROUP):
            group.earlier |= group.bits[k]
    return group.earlier


cdef uint32_t sum_distances(
    const Direction* direction, const Context* context, const uint16_t* counted
) noexcept nogil:
    """Add up the sizes of the differences, where `counted` is all ones."""
    cdef const uint16_t* values = context.wholes
    cdef const uint16_t* neighbours = values + corner_offset(direction, NEAR, context.strides)
    cdef uint32_t total = 0
    cdef Py_ssize_t i
    for i in range(context.n // STRIP * STRIP):
        total += <uint16_t>(distance(neighbours[i], values[i]) & counted[i])
    return total
