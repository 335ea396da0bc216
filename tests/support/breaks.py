"""The breaks that `mutate.py` makes: a file, its right text, a wrong one, and the tests to run."""

from typing import NamedTuple


class Break(NamedTuple):
    file: str  # in the package
    right: str
    wrong: str
    tests: str  # files and folders, with spaces between


IN_KERNELS = {
    "byte-tie-is-zero": Break(
        "_kernels/descriptors/sampling.pxd",
        "return byte_difference(&sampler.taps, i) >= 0",
        "return byte_difference(&sampler.taps, i) > 0",
        "descriptors engine/test_tiles.py",
    ),
    "byte-weights-rounded": Break(
        "_kernels/descriptors/sampling.pxd",
        "direction.remainder = a * b - DECIMALS * k",
        "direction.remainder = 0",
        "descriptors engine/test_tiles.py",
    ),
    "no-float-ties": Break(
        "_kernels/descriptors/sampling.pxd",
        "return taps.tolerance * (fabs(taps.center[i]) + size)",
        "return 0",
        "descriptors engine/test_tiles.py",
    ),
    "magnitude-tie-is-zero": Break(
        "_kernels/descriptors/sampling.pxd",
        "return size >= sampler.taps.threshold",
        "return size > sampler.taps.threshold",
        "descriptors engine/test_tiles.py",
    ),
    "skimage-ignores-position": Break(
        "_kernels/descriptors/ring.pxi",
        "run.subject.origin[COLS] + run.tile.core.start[COLS]",
        "run.subject.origin[COLS]",
        "descriptors/test_skimage.py",
    ),
    "center-tie-is-zero": Break(
        "_kernels/core/tiles.pxd",
        "values[i] >= level",
        "values[i] > level",
        "descriptors engine/test_tiles.py",
    ),
    "derivative-is-or": Break(
        "_kernels/descriptors/ring.pxi",
        "+ i] ^= words[SIGN",
        "+ i] |= words[SIGN",
        "descriptors engine/test_tiles.py",
    ),
    "no-carry-between-words": Break(
        "_kernels/descriptors/codes.pxi",
        "tally.last_bit = word >> (WORD - 1)",
        "tally.last_bit = 0",
        "descriptors engine/test_tiles.py",
    ),
    "no-dct-ties": Break(
        "_kernels/descriptors/dct.pxi",
        "feature >= -error",
        "feature >= 0",
        "descriptors/test_dct_signs.py engine/test_tiles.py",
    ),
    "dct-screen-trusted": Break(
        "_kernels/descriptors/dct.pxi",
        "DOUBTFUL if nearest < error else 0",
        "0",
        "descriptors/test_dct_signs.py engine/test_tiles.py",
    ),
    "byte-threshold-any-size": Break(
        "_kernels/descriptors/sampling.pxd",
        "0.01 <= threshold / WHOLE_WEIGHT <= 160",
        "True",
        "descriptors engine/test_tiles.py",
    ),
    "byte-threshold-rounded": Break(
        "_kernels/descriptors/sweeps.pxi",
        "threshold % DECIMALS",
        "0",
        "descriptors engine/test_tiles.py",
    ),
    "smoothing-loses-first-pixel": Break(
        "_kernels/prefilters/smoothing.pxi",
        "(index - k >= 0)",
        "(index - k > 0)",
        "descriptors engine/test_tiles.py",
    ),
    "mask-not-eroded-fully": Break(
        "_kernels/core/loading.pxi",
        "while covered < window:",
        "while covered < window - 1:",
        "descriptors engine/test_tiles.py",
    ),
    "level-tie-is-zero": Break(
        "_kernels/descriptors/texture.pxi",
        "if neighbour >= center",
        "if neighbour > center",
        "descriptors/test_texture.py",
    ),
    "fill-by-city-blocks": Break(
        "_kernels/prefilters/levels.pxi",
        "distance = k * k << 16",
        "distance = k << 16",
        "descriptors/test_texture.py",
    ),
    "hot-pixel-sets-range": Break(
        "_kernels/prefilters/levels.pxi",
        "ends[3] = min(ends[3], ends[2] + (ends[2] - ends[1]))",
        "pass",
        "descriptors/test_texture.py",
    ),
    "cubes-rounded-twice": Break(
        "_kernels/descriptors/solids.pxi",
        "2 * square_binomial(levels + i, down, across)",
        "2 * (square_binomial(levels + i, down, across) >> 4 << 4)",
        "descriptors/test_solids.py",
    ),
    "even-window-moves": Break(
        "_kernels/output/averaging.pxi",
        "size // 2, (size - 1) // 2",
        "(size - 1) // 2, size // 2",
        "descriptors/test_texture_map.py",
    ),
    "cell-edge-moves": Break(
        "_kernels/output/counting.pxi",
        "if edges[middle] <= pixel:",
        "if edges[middle] < pixel:",
        "descriptors engine/test_tiles.py",
    ),
    "ternary-sides-swapped": Break(
        "_kernels/descriptors/ternary.pxi",
        "lower[i] & ~upper[i]",
        "~upper[i]",
        "descriptors/test_extensions.py",
    ),
    "float32-levels-not-restored": Break(
        "_descriptors/ternary.py",
        "TernaryRing(self.divisor,",
        "TernaryRing(0,",
        "descriptors/test_extensions.py",
    ),
    "objects-not-joined-across-blocks": Break(
        "_checks/objects.py", "if counts[before]:", "if False:", "checks/test_mask_as_labels.py"
    ),
    "neighbour-tie-is-zero": Break(
        "_kernels/descriptors/extended.pxi",
        "EIGHT * most >= total",
        "EIGHT * most > total",
        "descriptors/test_extensions.py",
    ),
    "median-not-mirrored": Break(
        "_kernels/prefilters/medians.pxi",
        "at if inside[at] else rows[row] + cols[col]",
        "at",
        "descriptors/test_extensions.py",
    ),
    "window-depth-sign": Break(
        "_kernels/output/counting.pxi", "lower != deeper", "lower", "descriptors/test_volumes.py"
    ),
    "second-group-overwrites": Break(
        "_kernels/descriptors/wholes.pxi",
        "signs[i] & group.earlier | sign_bits",
        "sign_bits",
        "descriptors/test_shortcuts.py",
    ),
    "whole-threshold-wraps": Break(
        "_kernels/descriptors/sweeps.pxi",
        "whole_threshold < 65536",
        "whole_threshold <= 65536",
        "descriptors/test_shortcuts.py",
    ),
    "zeros-always-in-range": Break(
        "_kernels/core/copies.pxi", " or not tile.in_range:", ":", "descriptors/test_shortcuts.py"
    ),
    "zeros-are-screened": Break(
        "_kernels/descriptors/ring.pxi",
        " and run.tile.in_range",
        "",
        "descriptors/test_shortcuts.py",
    ),
    "copies-outlive-their-tile": Break(
        "_kernels/core/loading.pxi",
        "tile.wholes, tile.narrow, tile.kept = NULL, NULL, NULL",
        "tile.wholes, tile.kept = NULL, NULL",
        "descriptors/test_shortcuts.py",
    ),
    "kept-differences-trusted": Break(
        "_kernels/descriptors/sweeps.pxi",
        "DOUBTFUL_STEPS = 8",
        "DOUBTFUL_STEPS = 0",
        "descriptors/test_shortcuts.py",
    ),
    "screen-error-too-small": Break(
        "_kernels/descriptors/screening.pxi",
        "(1.0f / (1 << 21))",
        "(1.0f / (1 << 28))",
        "descriptors/test_shortcuts.py",
    ),
    "screen-trusted-at-threshold": Break(
        "_kernels/descriptors/screening.pxi",
        "nearest = min(nearest, fabsf(excess))",
        "pass",
        "descriptors/test_shortcuts.py",
    ),
    "doubts-never-settled": Break(
        "_kernels/descriptors/screening.pxi",
        "if any_doubts:",
        "if False:",
        "descriptors/test_shortcuts.py",
    ),
    "lasting-doubts-dropped": Break(
        "_kernels/descriptors/screening.pxi",
        "left if finished >> p & 1 else STRIP",
        "STRIP",
        "descriptors/test_shortcuts.py",
    ),
    "large-sums-not-split": Break(
        "_kernels/descriptors/ring.pxi",
        "goal.sums[i] if goal.sums[i] < TWO_TO_52 else TWO_TO_52",
        "goal.sums[i]",
        "descriptors/test_shortcuts.py",
    ),
    "runs-overflow-their-sums": Break(
        "_kernels/core/workspace.pxd",
        "RUN_PIXELS = 2048",
        "RUN_PIXELS = 4096",
        "descriptors/test_shortcuts.py",
    ),
    "last-block-dropped": Break(
        "_kernels/core/reading.pxi",
        "while i < n and n >= SHORT_BLOCK:",
        "while i + SHORT_BLOCK <= n:",
        "descriptors/test_shortcuts.py",
    ),
    "closed-on-cell-edges": Break(
        "_kernels/core/labels.pxi",
        "ALL_SIDES ^ shared_sides(self.boxes + k, &cell)",
        "ALL_SIDES",
        "engine/test_label_boxes.py",
    ),
    "closed-on-chunk-edges": Break(
        "_kernels/core/labels.pxi",
        "ALL_SIDES ^ shared_sides(&bounds, &within[0])",
        "ALL_SIDES",
        "engine/test_label_boxes.py",
    ),
    "closed-between-tiles": Break(
        "_kernels/core/loading.pxi",
        "box.closed & shared_sides(own, box)",
        "box.closed",
        "engine/test_label_boxes.py",
    ),
    "boxes-part-without-a-gap": Break(
        "_kernels/core/labels.pxi",
        "if row.start[outer] <= boxes",
        "if row.start[outer] < boxes",
        "engine/test_label_boxes.py",
    ),
    "one-copy-not-counted": Break(
        "_kernels/output/counting.pxi",
        "(copies[2][i] + copies[3][i])",
        "copies[2][i]",
        "engine/test_tiles.py",
    ),
    "small-tile-misordered": Break(
        "_kernels/distances.pyx",
        "half[k * ways * CHUNK + i]",
        "half[k * 8 * CHUNK + i]",
        "test_distances.py",
    ),
}
IN_PYTHON = {
    "decoded-no-data-ignored": Break(
        "_checks/arrays.py", '("attrs", "encoding")', '("attrs",)', "checks/test_no_data.py"
    ),
    "no-data-not-rounded": Break(
        "_checks/arrays.py",
        "abs(value) > near_end",
        "False",
        "checks/test_no_data.py",
    ),
    "nan-mask-accepted": Break(
        "_checks/arrays.py", "np.isnan(inside.min())", "False", "checks/test_bad_input.py"
    ),
    "named-mask-not-aligned": Break(
        "_checks/axes.py", "set(own) <= set(names)", "False", "checks/test_input_forms.py"
    ),
    "bad-row-misnumbered": Break(
        "_checks/histograms.py",
        'f"row {first + row}{why',
        'f"row {row}{why',
        "test_distances.py checks/test_no_data.py",
    ),
    "quota-rounded-down": Break(
        "_checks/quotas.py", "math.ceil(time / period)", "time // period", "checks/test_quotas.py"
    ),
    "clbc-is-clbp": Break(
        "_descriptors/schemes.py",
        'family == "CLBC" and method == "uniform"',
        "False",
        "descriptors/test_histograms.py",
    ),
    "spacing-not-rounded": Break(
        "_descriptors/sampling.py",
        'float(f"{length / min(lengths):.6g}")',
        "length / min(lengths)",
        "descriptors/test_volumes.py",
    ),
    "smoothing-not-reversed": Break(
        "_descriptors/smoothing.py",
        "self.sigmas[::-1]",
        "self.sigmas",
        "descriptors/test_volumes.py",
    ),
    "one-plane-weighed": Break(
        "_descriptors/base.py",
        "[1] * len(self.part_sizes)",
        "[1] * len(self.parts) + [0] * 99",
        "descriptors/test_volumes.py",
    ),
    "copies-not-added": Break(
        "_engine/outputs.py",
        "own += copy",
        "pass",
        "engine/test_regions.py engine/test_tiles.py",
    ),
    "bands-not-finished": Break(
        "_engine/outputs.py",
        "own._accumulations([0])",
        "[]",
        "engine/test_regions.py engine/test_tiles.py",
    ),
    "small-windows-not-finished": Break(
        "_engine/driver.py",
        'output.finish(boxes["subject"][starts[~large]])',
        "pass",
        "engine/test_regions.py estimators/test_transformers.py engine/test_dask.py",
    ),
    "large-label-shares-statistics": Break(
        "_engine/driver.py",
        "statistics[subject : subject + 1]",
        "statistics[:1]",
        "engine/test_dask_labels.py",
    ),
    "narrow-labels-dropped": Break(
        "_engine/labels.py",
        "min((width + 1) // 2, cell[2])",
        "min(width, cell[2])",
        "engine/test_regions.py engine/test_tiles.py",
    ),
    "narrow-shares-dropped": Break(
        "_engine/labels.py", "if whole else 1", "if True else 1", "engine/test_dask_labels.py"
    ),
    "maps-share-a-mask": Break(
        "_engine/eager.py", "missing.copy() if k else missing", "missing", "checks/test_no_data.py"
    ),
    "masked-codes-not-cleared": Break(
        "_engine/eager.py", "where=missing", "where=False", "checks/test_no_data.py"
    ),
    "decimal-threshold-as-float": Break(
        "_engine/thresholds.py",
        "Fraction(repr(float(value)))",
        "number",
        "descriptors/test_maps.py",
    ),
    "tiny-thresholds-not-enlarged": Break(
        "_engine/thresholds.py", "max(sizes) < _TINY and", "False and", "descriptors/test_maps.py"
    ),
    "mean-rounded-to-a-level": Break(
        "_engine/thresholds.py",
        " and math.ceil(float(mean)) == math.ceil(mean)",
        "",
        "descriptors/test_maps.py descriptors/test_known_values.py",
    ),
    "stack-loses-its-mask": Break(
        "_engine/stacks.py",
        "np.ma.asarray if is_masked else np.asarray",
        "np.asarray",
        "estimators/test_transformers.py",
    ),
    "stack-mixes-dtypes": Break(
        "_engine/stacks.py",
        "image.shape, image.dtype)",
        "image.shape)",
        "estimators/test_transformers.py",
    ),
    "error-in-a-thread-lost": Break(
        "_engine/threads.py",
        "future.set_exception(error)",
        "future.set_result(None)",
        "engine/test_concurrency.py",
    ),
    "no-pool-after-a-fork": Break(
        "_engine/threads.py",
        "after_in_child=_reset_pool",
        "after_in_child=int",
        "engine/test_concurrency.py",
    ),
    "chunks-kept-between-passes": Break(
        "_engine/lazy/graph.py",
        "keys, after) if after else {}",
        "keys, after) if False else {}",
        "engine/test_dask.py",
    ),
    "tuple-task-loses-its-keys": Break(
        "_engine/lazy/graph.py", "{**known, ", "{", "engine/test_dask.py"
    ),
    "lazy-wrap-stops-at-edges": Break(
        "_engine/lazy/__init__.py", 'wrap=mode == "wrap"', "wrap=False", "engine/test_dask.py"
    ),
    "lazy-mask-not-copied": Break(
        "_engine/lazy/passes.py", "return array.copy()", "return array", "engine/test_dask.py"
    ),
    "lazy-counts-overflow": Break(
        "_engine/lazy/labels.py",
        "np.min_scalar_type(counts.max(initial=0))",
        "np.uint8",
        "engine/test_dask_labels.py",
    ),
    "zero-row-gets-a-class": Break(
        "estimators/_classifier.py",
        "need_counts=bool(untaught)",
        "need_counts=False",
        "checks/test_no_data.py",
    ),
    "cut-jpeg-accepted": Break(
        "io/_jpeg.py", "if np.array_equal(first, second):", "if True:", "io/test_formats.py"
    ),
    "palette-cut-to-black": Break(
        "io/_tiff.py", "table >> 8 if table.max() > 255 else table", "table >> 8", "io/test_tiff.py"
    ),
    "labels-found-before-reversing": Break(
        "_engine/dispatch.py",
        "scales, request = in_memory_order(scales, request)  # before the boxes are found",
        "pass",
        "descriptors/test_solids.py",
    ),
    "chunks-lack-the-window": Break(
        "_engine/lazy/__init__.py",
        "reach + max(sizes) // 2",
        "max(sizes) // 2 + reach // 2",
        "descriptors/test_texture_map.py",
    ),
    "outliers-set-the-levels": Break(
        "io/_levels.py", "_OUTLIER_WEIGHT = 2", "_OUTLIER_WEIGHT = 0", "io/test_picture.py"
    ),
    "white-drawings-erased": Break(
        "io/_picture.py", "1 - _dimming(pixels, alpha)", "1", "io/test_picture.py"
    ),
    "split-in-capitals-missed": Break(
        "datasets/_folders.py", "name = folder.name.lower()", "name = folder.name", "datasets"
    ),
    "copies-by-their-mean": Break(
        "retrieval/_copies.py",
        "if misfits.max() > _MOST_MISFIT:",
        "if misfits.mean() > _MOST_MISFIT:",
        "retrieval/test_retrieval_duplicates.py",
    ),
    "moved-from-another-drive": Break(
        "retrieval/_recognition.py",
        "if gone[record.id] or record.drive == source.place.drive:",
        "if True:",
        "retrieval/test_retrieval_drives.py",
    ),
    "other-card-pruned": Break(
        "retrieval/_pruning.py",
        "drives.is_at(mount, record.drive)",
        "drives.connected(mount)",
        "retrieval/test_retrieval_drives.py",
    ),
    "empty-block-stored-as-nan": Break(
        "retrieval/_terms.py",
        "blocks[np.isnan(blocks)] = 0",
        "pass",
        "retrieval/test_retrieval_formats.py",
    ),
    "name-is-markup": Break(
        "_cli/page.py", "html.escape(printable(value))", "printable(value)", "cli/test_queries.py"
    ),
    "closed-kept-in-bands": Break(
        "_engine/outputs.py", 'under["closed"] = 0', "pass", "engine/test_label_boxes.py"
    ),
    "no-second-scan": Break(
        "_engine/labels.py",
        "        scan(sys.maxsize)",
        "        pass",
        "engine/test_label_boxes.py",
    ),
    "small-boxes-dropped": Break(
        "_engine/pieces.py",
        "if not is_large.all():",
        "if not is_large.any():",
        "engine/test_label_boxes.py",
    ),
    "handicap-not-checked": Break(
        "estimators/_histogram_classifier.py",
        "np.argmax(errors <= errors[-1])",
        "0",
        "estimators/test_histogram_classifier.py",
    ),
    "ground-kept": Break(
        "retrieval/_finding.py",
        "(whole(pixels), largest_disc(pixels))",
        "(whole(pixels),)",
        "retrieval/test_retrieval_find.py",
    ),
    "few-blocks-taken-for-rows": Break(
        "_distances.py",
        " <= _MAX_PAIRS and x_blocks == y_blocks == 1:",
        " <= _MAX_PAIRS:",
        "test_distances.py",
    ),
}
BREAKS = IN_PYTHON | IN_KERNELS
