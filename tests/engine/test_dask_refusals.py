"""Bad lazy input is refused with the call or, if only its values tell, when they are read."""

import dask
import dask.array as da
import numpy as np
import pytest
from lazy_arrays import IMAGE, LAZY, MASK, computed
from lazy_arrays import nothing_is_computed_unasked as nothing_is_computed_unasked

import skcldp
from skcldp import Windows
from skcldp.estimators import PatternHistogram
from skcldp.plot import plot_patterns

REFUSALS = [
    (lambda: skcldp.pattern_histogram(IMAGE, regions=LAZY.T), "shape"),
    (lambda: skcldp.pattern_histogram(LAZY, mask=LAZY[1:]), "shape"),
    (lambda: skcldp.pattern_histogram(LAZY, regions=Windows(100)), "fits"),
    (lambda: skcldp.pattern_histogram(LAZY, workers=0), "workers"),
    (lambda: skcldp.cldp(LAZY, thresholds=(LAZY[0], None)), "pair"),
    (lambda: skcldp.cldp(LAZY, thresholds=(dask.delayed(1), None)), "Delayed"),
    (lambda: skcldp.cldp(LAZY[:5]), "at least 7"),
    (lambda: skcldp.cldp(LAZY[LAZY[:, 0] > 9]), "compute_chunk_sizes"),
    (lambda: skcldp.cldp(LAZY.astype(complex)), "complex"),
    (lambda: skcldp.cldp(dask.delayed(IMAGE)), "Delayed"),
    (lambda: skcldp.cldp([LAZY, LAZY], channel_axis=0), "stack"),
    (lambda: plot_patterns(LAZY), "compute"),
    (lambda: PatternHistogram(thresholds=(1, LAZY.mean())).fit_transform([IMAGE]), "compute"),
    (lambda: skcldp.histogram_distances(LAZY), "compute"),
    (lambda: skcldp.nearest_histograms(IMAGE, [LAZY[0], LAZY[1]]), "compute"),
]


@pytest.mark.parametrize(("call", "words"), REFUSALS)
def test_refusals_come_with_the_call(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()


@pytest.mark.parametrize(
    ("image", "mask", "words"),
    [
        (da.where(MASK, LAZY, np.nan), None, "finite"),
        (LAZY, da.where(LAZY > 0, 1, np.nan), "mask.*NaN"),
        (LAZY.map_blocks(np.ma.masked_equal, 0, meta=IMAGE), None, "masked chunk"),
        (LAZY.map_blocks(np.float64, meta=IMAGE), None, "float64 chunk"),
    ],
)
def test_bad_values_are_refused_when_they_are_read(image, mask, words):
    counts = skcldp.pattern_histogram(image, mask=mask)
    with pytest.raises(ValueError, match=words):
        computed(counts)
