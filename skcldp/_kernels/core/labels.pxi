# Finds the boxes that hold each label of a label image.
#
# Uses open_raster and read_box from reading.pxi; lay_out and next_tile from loading.pxi; and BOX
# from records.pxi.

cimport cython
from cpython.buffer cimport PyBUF_STRIDED_RO
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport calloc, free, realloc
from libc.string cimport memchr, memset

from skcldp._kernels.core.rasters cimport SIGN_BIT, VALID, Conversion, Raster
from skcldp._kernels.core.records cimport (
    ALL_SIDES, COLS, N_AXES, ROWS, SLICES, Box, extent, shared_sides
)
from skcldp._kernels.core.tiles cimport Tile
from skcldp._kernels.core.workspace cimport KERNEL_SLOTS, STRIP, Workspace, release, scratch

ctypedef fused label_t:
    uint8_t  # the flags of a mask
    uint64_t  # the keys of labels


cdef struct Label:
    int64_t value  # 0 in an empty place of the table
    # Its latest box, or -1. The boxes form a linked list: until `boxes_of` returns them, the
    # `subject` of each is the index of the one before.
    int64_t last_box
    bint wide


cdef struct Labels:
    # A hash table, which is at most half full.
    Label* places
    Py_ssize_t n
    int bits


cdef inline Label* place_of(const Labels* labels, int64_t value) noexcept nogil:
    # Multiplying by 2**64 over the golden ratio spreads consecutive labels evenly.
    cdef uint64_t place = <uint64_t>value * 0x9E3779B97F4A7C15ULL >> (64 - labels.bits)
    while labels.places[place].value != value and labels.places[place].value != 0:
        place = (place + 1) & ((1ULL << labels.bits) - 1)
    return labels.places + place


cdef int resize_labels(Labels* labels, int bits) except -1 nogil:
    cdef Labels larger = Labels(<Label*>calloc(1ULL << bits, sizeof(Label)), labels.n, bits)
    cdef Py_ssize_t k
    if larger.places == NULL:
        with gil:
            raise MemoryError
    for k in range(1LL << labels.bits if labels.n else 0):
        if labels.places[k].value:
            place_of(&larger, labels.places[k].value)[0] = labels.places[k]
    free(labels.places)
    labels[0] = larger
    return 0


cdef inline Label* find_or_add(Labels* labels, int64_t value) except NULL nogil:
    cdef Label* label = place_of(labels, value)
    if label.value == 0:
        if 2 * labels.n >= 1LL << labels.bits:
            resize_labels(labels, labels.bits + 1)
            label = place_of(labels, value)
        label[0] = Label(value, -1, False)
        labels.n += 1
    return label


cdef inline void enclose(Box* box, const Box* other) noexcept nogil:
    cdef int axis
    for axis in range(N_AXES):
        box.start[axis] = min(box.start[axis], other.start[axis])
        box.stop[axis] = max(box.stop[axis], other.stop[axis])


cdef inline double box_cost(const Box* box, const Py_ssize_t* margins) noexcept nogil:
    cdef double cost = 1
    cdef int axis
    for axis in range(N_AXES):
        cost *= extent(box, axis) + 2 * margins[axis]
    return cost


cdef inline Py_ssize_t count_equal(const label_t* keys, Py_ssize_t n) noexcept nogil:
    """Return how many of `n` keys equal the first before one does not."""
    cdef Py_ssize_t length = 1, i
    cdef label_t differences = 0
    while length + STRIP <= n and keys[length + STRIP - 1] == keys[0]:
        for i in range(STRIP):
            differences |= keys[length + i] ^ keys[0]
        if differences:
            break
        length += STRIP
    while length < n and keys[length] == keys[0]:
        length += 1
    return length


cdef inline Py_ssize_t trimmed_length(const uint8_t* flags, Py_ssize_t n) noexcept nogil:
    """Return `n` less the zeros at the end. The first flag is set."""
    while n > STRIP and memchr(flags + n - STRIP, 1, STRIP) == NULL:
        n -= STRIP
    while not flags[n - 1]:
        n -= 1
    return n


cdef bint is_blank(const Raster* image, const Box* cell) noexcept nogil:
    """Tell, from its bytes alone, that a cell is background. Most of a volume often is."""
    cdef Py_ssize_t n = extent(cell, COLS) * image.itemsize, k, row, i
    cdef const char* line
    cdef char bits = image.strides[COLS] != image.itemsize
    for k in range(cell.start[SLICES], cell.stop[SLICES]):
        for row in range(cell.start[ROWS], cell.stop[ROWS]):
            if bits:
                return False
            line = image.data + k * image.strides[SLICES] + row * image.strides[ROWS]
            for i in range(n):
                bits |= line[cell.start[COLS] * image.itemsize + i]
    return not bits


@cython.final
cdef class LabelFinder:
    """Gathers the labels of `image`, and their boxes. In a mask, every nonzero pixel has label 1.

    A label is wide if it has `width` pixels in a row within one cell.
    """

    cdef object image  # keeps it alive
    cdef Raster raster
    cdef Workspace work
    cdef Labels labels
    cdef Box* boxes
    cdef Py_ssize_t n_boxes, room, first_in_cell, width, gap
    cdef bint is_mask
    cdef readonly bint holds_boxes
    cdef bint only_wide

    def __init__(self, image, Py_ssize_t width, Py_ssize_t gap, bint is_mask):
        self.image, self.width, self.is_mask, self.holds_boxes = image, width, is_mask, True
        self.gap = gap
        open_raster(image, PyBUF_STRIDED_RO, &self.raster)
        resize_labels(&self.labels, 6)

    def __dealloc__(self):
        free(self.labels.places)
        free(self.boxes)
        release(&self.work)

    cdef inline int add_row(self, int64_t value, const Box* row, int outer) except -1 nogil:
        """Add a row of equal pixels to its label's box in this cell.

        More than `gap` along the `outer` axis starts another box, which cannot overlap the last.
        """
        cdef Label* label = find_or_add(&self.labels, value)
        cdef Box* boxes = self.boxes
        label.wide |= extent(row, COLS) >= self.width
        if not self.holds_boxes or (self.only_wide and not label.wide):
            return 0
        if label.last_box >= self.first_in_cell:
            if row.start[outer] <= boxes[label.last_box].stop[outer] + self.gap:
                enclose(boxes + label.last_box, row)
                return 0
        if self.n_boxes == self.room:
            boxes = <Box*>realloc(boxes, (2 * self.room + 64) * sizeof(Box))
            if boxes == NULL:
                with gil:
                    raise MemoryError
            self.boxes, self.room = boxes, 2 * self.room + 64
        boxes[self.n_boxes] = row[0]
        boxes[self.n_boxes].subject, label.last_box = label.last_box, self.n_boxes
        self.n_boxes += 1
        return 0

    def scan(self, const Box[::1] within, cell_shape, Py_ssize_t most_boxes):
        """Go over one box. Past `most_boxes` in all, go on gathering only the labels."""
        cdef Py_ssize_t shape[N_AXES]
        cdef uint64_t zero_key = SIGN_BIT if self.raster.kind == c"i" else 0
        cdef Py_ssize_t k
        cdef Box cell
        memset(&cell, 0, sizeof(Box))
        shape = cell_shape
        with nogil:
            while next_tile(&within[0], shape, &cell):
                if is_blank(&self.raster, &cell):
                    continue
                self.first_in_cell = self.n_boxes
                if self.is_mask:
                    scan_cell[uint8_t](self, &cell, 0)
                else:
                    scan_cell[uint64_t](self, &cell, zero_key)
                # A side on the cell's edge stays open, since the label may go on in the next cell.
                for k in range(self.first_in_cell, self.n_boxes):
                    self.boxes[k].closed = ALL_SIDES ^ shared_sides(self.boxes + k, &cell)
                self.holds_boxes &= self.n_boxes <= most_boxes

    def restart_with_wide(self):
        """Forget the boxes, and hold only those of wide labels from now on. Tell if any is."""
        cdef bint any_wide = False
        cdef Py_ssize_t k
        for k in range(1LL << self.labels.bits):
            self.labels.places[k].last_box = -1
            any_wide |= self.labels.places[k].wide
        self.n_boxes, self.holds_boxes, self.only_wide = 0, True, True
        return any_wide

    def values(self):
        """Return the labels, in no order."""
        found = numpy.empty(self.labels.n, numpy.int64)
        cdef int64_t[::1] values = found
        cdef Py_ssize_t n = 0, k
        for k in range(1LL << self.labels.bits):
            if self.labels.places[k].value:
                values[n] = self.labels.places[k].value
                n += 1
        return found

    def boxes_of(self, const int64_t[::1] values, const Box[::1] within, margins):
        """Return the boxes of the wide labels among `values`, whose positions are their subjects.

        A label gets one box around all of its own where, with these `margins`, that costs no more.
        """
        found = numpy.empty(self.n_boxes, BOX)
        cdef Box[::1] boxes = found
        cdef Py_ssize_t reach[N_AXES]
        cdef Py_ssize_t n = self.n_boxes, subject, last, k
        cdef const Label* label
        cdef Box bounds
        cdef double cost
        reach = margins
        with nogil:
            for subject in reversed(range(values.shape[0])):  # as each label's boxes are linked
                label = place_of(&self.labels, values[subject])
                if not label.wide or label.last_box < 0:
                    continue
                k, last, cost = label.last_box, n, 0
                bounds = self.boxes[k]
                while k >= 0:
                    n -= 1
                    boxes[n] = self.boxes[k]
                    k, boxes[n].subject = boxes[n].subject, subject
                    enclose(&bounds, &boxes[n])
                    cost += box_cost(&boxes[n], reach)
                # One box is loaded once for all the passes, which saves about a quarter.
                if 3 * box_cost(&bounds, reach) <= 4 * cost:
                    bounds.subject = subject
                    bounds.closed = ALL_SIDES ^ shared_sides(&bounds, &within[0])
                    n = last - 1
                    boxes[n] = bounds
        return found[n:]


cdef int scan_cell(LabelFinder finder, const Box* cell, label_t background) except -1 nogil:
    cdef Tile tile
    lay_out(&tile, cell[0], 1)
    cdef label_t* keys = <label_t*>scratch(
        &finder.work, KERNEL_SLOTS, tile.plane_stride * sizeof(label_t)
    )
    cdef Py_ssize_t cols = extent(cell, COLS), k, top, col, n
    cdef int outer = SLICES if extent(cell, SLICES) > 1 else ROWS
    cdef Box row
    read_box(
        &finder.work, &finder.raster, cell, VALID, background, Conversion(0, 1, 0, False), keys,
        tile.strides,
    )
    for k in range(cell.start[SLICES], cell.stop[SLICES]):
        row.start[SLICES], row.stop[SLICES] = k, k + 1
        for top in range(cell.start[ROWS], cell.stop[ROWS]):
            row.start[ROWS], row.stop[ROWS], col = top, top + 1, 0
            while col < cols:
                n = 1 if label_t is uint8_t and keys[col] else count_equal(keys + col, cols - col)
                if keys[col] != background:
                    if label_t is uint8_t:  # a mask has one label, so only its last pixel matters
                        n = trimmed_length(keys + col, cols - col)
                    row.start[COLS] = cell.start[COLS] + col
                    row.stop[COLS] = row.start[COLS] + n
                    finder.add_row(keys[col] ^ background, &row, outer)
                col += n
            keys += cols
    return 0
