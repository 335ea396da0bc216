# Maps a ring's bits to codes, a word at a time, by arithmetic that vectorises.

from libc.stdint cimport uint16_t

from skcldp._kernels.core.tiles cimport code_t
from skcldp._kernels.core.workspace cimport RUN_PIXELS, STRIP

cdef enum Method:
    DEFAULT, ROR, UNIFORM, NRI_UNIFORM, COUNT, VAR

cdef dict METHODS = {
    "default": DEFAULT, "ror": ROR, "uniform": UNIFORM, "nri_uniform": NRI_UNIFORM, "count": COUNT,
    "var": VAR,
}

cdef enum:
    WORD = 16  # directions, one to a bit


cdef struct Tally:
    # What is known of a ring from its words so far.
    uint16_t ones
    uint16_t changes  # from one bit to the next, not round the end: 2 at most if uniform
    uint16_t last_bit
    uint16_t rise  # where the ones begin, if uniform; 0 unless they follow a zero


cdef struct Tallies:
    uint16_t ones[RUN_PIXELS]
    uint16_t changes[RUN_PIXELS]
    uint16_t last_bit[RUN_PIXELS]
    uint16_t rise[RUN_PIXELS]


cdef inline uint16_t ones_in_bytes(uint16_t bits) noexcept nogil:
    bits -= bits >> 1 & 0x5555
    bits = (bits & 0x3333) + (bits >> 2 & 0x3333)
    return <uint16_t>(bits + (bits >> 4)) & 0x0F0F


cdef inline uint16_t count_ones(uint16_t bits) noexcept nogil:
    bits = ones_in_bytes(bits)
    # Not the usual multiplication: gcc would see a population count, and not vectorise it.
    return <uint16_t>(bits + (bits >> 8)) & 0x1F


cdef inline uint16_t uniform_word(
    uint16_t word, uint16_t ones, uint16_t compared, uint16_t P
) noexcept nogil:
    """Return the uniform code of a ring that fits one word."""
    cdef uint16_t changes = (word ^ word << 1) & compared
    changes &= changes - 1  # which takes one away
    changes &= changes - 1
    return <uint16_t>(P + 1) if changes else ones


cdef void append_word(
    const uint16_t* words, int start, Py_ssize_t n, code_t* codes
) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(n):
        codes[i] = codes[i] | <code_t>words[i] << start if start else words[i]


cdef void rotate_to_least(int P, Py_ssize_t n, code_t* codes) noexcept nogil:
    cdef code_t turned[STRIP]
    cdef code_t top = <code_t>1 << (P - 1)
    cdef Py_ssize_t strip, start, i
    for strip in range(n // STRIP):
        start = strip * STRIP
        for i in range(STRIP):
            turned[i] = codes[start + i]
        for _ in range(P - 1):
            for i in range(STRIP):
                turned[i] = turned[i] >> 1 | (top if turned[i] & 1 else 0)
                codes[start + i] = min(codes[start + i], turned[i])


cdef inline Tally tallied(
    Tally tally, uint16_t word, uint16_t start, uint16_t compared
) noexcept nogil:
    cdef uint16_t changes = (word ^ (word << 1 | tally.last_bit)) & compared
    cdef uint16_t rises = changes & word
    tally.ones += count_ones(word)
    tally.changes += count_ones(changes)
    tally.last_bit = word >> (WORD - 1)
    tally.rise |= (start + count_ones(rises - 1)) & -<uint16_t>(rises != 0)
    return tally


cdef inline uint16_t uniform_code(Tally tally, uint16_t most_changes, uint16_t P) noexcept nogil:
    return tally.ones if tally.changes <= most_changes else <uint16_t>(P + 1)


cdef inline code_t oriented_code(Tally tally, code_t P) noexcept nogil:
    cdef code_t all_ones = P * (P - 1) + 1, code = 1 + <code_t>(tally.ones - 1) * P
    code += (P - tally.rise) & -<code_t>(tally.rise != 0)
    code &= -<code_t>(tally.ones != 0)
    return code if tally.changes <= 2 else <code_t>(all_ones + 1)


cdef inline Tally earlier(const Tallies* tallies, Py_ssize_t i) noexcept nogil:
    cdef Tally tally
    tally.ones, tally.changes = tallies.ones[i], tallies.changes[i]
    tally.last_bit, tally.rise = tallies.last_bit[i], tallies.rise[i]
    return tally


cdef inline void keep(Tally tally, Tallies* tallies, Py_ssize_t i) noexcept nogil:
    tallies.ones[i], tallies.changes[i] = tally.ones, tally.changes
    tallies.last_bit[i], tallies.rise[i] = tally.last_bit, tally.rise


cdef void map_word(
    const uint16_t* words, int start, int P, Method method, Py_ssize_t n, Tallies* tallies,
    code_t* codes,
) noexcept nogil:
    """Take in directions `start` onwards. After the ring's last word, `codes` holds the codes."""
    cdef bint last = start + WORD >= P, oriented = method == NRI_UNIFORM
    cdef uint16_t most_changes = P if method == COUNT else 2
    # The bits that have one before them.
    cdef uint16_t compared = ((1 << min(WORD, P - start)) - 1) & (0xFFFF if start else 0xFFFE)
    cdef Tally empty, tally
    cdef Py_ssize_t i
    empty.ones = empty.changes = empty.last_bit = empty.rise = 0
    if method == DEFAULT or method == ROR:
        append_word(words, start, n, codes)
        if last and method == ROR:
            rotate_to_least(P, n, codes)
    elif P <= WORD and oriented:
        for i in range(n):
            codes[i] = oriented_code(tallied(empty, words[i], 0, compared), <code_t>P)
    elif method == COUNT and P <= WORD:
        for i in range(n):
            codes[i] = count_ones(words[i])
    elif P <= 8:
        for i in range(n):
            codes[i] = uniform_word(words[i], ones_in_bytes(words[i]), compared, P)
    elif P <= WORD:
        for i in range(n):
            codes[i] = uniform_word(words[i], count_ones(words[i]), compared, P)
    elif start == 0:
        for i in range(n):
            keep(tallied(empty, words[i], 0, compared), tallies, i)
    elif not last:
        for i in range(n):
            keep(tallied(earlier(tallies, i), words[i], start, compared), tallies, i)
    elif oriented:
        for i in range(n):
            tally = tallied(earlier(tallies, i), words[i], start, compared)
            codes[i] = oriented_code(tally, <code_t>P)
    else:
        for i in range(n):
            tally = tallied(earlier(tallies, i), words[i], start, compared)
            codes[i] = uniform_code(tally, most_changes, P)
