"""The one row pipeline: load a tile, turn its runs into codes, then store or count those.

Types and inline helpers are in ``.pxd`` headers, which each file imports from by name. The other
functions are in ``.pxi`` files, included here so that an instruction set is one extension. Each
of those starts by saying what it uses from the ones above it.
"""

import numpy

include "core/records.pxi"
include "core/bases.pxi"
include "core/reading.pxi"
include "core/numerics.pxi"
include "core/loading.pxi"
include "core/copies.pxi"
include "core/job.pxi"
include "core/labels.pxi"

include "output/maps.pxi"
include "output/counting.pxi"
include "output/finishing.pxi"
include "output/averaging.pxi"

include "prefilters/smoothing.pxi"
include "prefilters/levels.pxi"
include "prefilters/medians.pxi"

include "descriptors/sweeps.pxi"
include "descriptors/wholes.pxi"
include "descriptors/screening.pxi"
include "descriptors/codes.pxi"
include "descriptors/ring.pxi"
include "descriptors/variance.pxi"
include "descriptors/ternary.pxi"
include "descriptors/extended.pxi"
include "descriptors/dct.pxi"
include "descriptors/color.pxi"
include "descriptors/texture.pxi"
include "descriptors/solids.pxi"
include "descriptors/local.pxi"
