"""`local_binary_pattern` beside scikit-image's."""

import platform
from fractions import Fraction

import numpy as np
import pytest
import skimage
from hypothesis import given
from hypothesis import strategies as st
from skimage.feature import local_binary_pattern as skimage_lbp
from support import strategies as make
from support.descriptors import assert_same

import skcldp
from skcldp import reference

pytestmark = [
    pytest.mark.usefixtures("isa"),
    pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern` to floating-point"),
]
same_arithmetic = pytest.mark.skipif(
    not skimage.__version__.startswith(("0.26.", "0.27."))
    or platform.machine().lower() not in ("x86_64", "amd64"),
    reason='rounding="skimage" follows scikit-image 0.26 and 0.27 on x86-64',
)
SKIMAGE_METHODS = ["default", "ror", "uniform", "nri_uniform", "var"]
methods = st.sampled_from(SKIMAGE_METHODS)


@same_arithmetic
@given(make.images(spare=40), make.points, make.radii, methods, make.workers)
def test_skimage_rounding_equals_scikit_image(image, P, R, method, workers):
    actual = skcldp.local_binary_pattern(image, P, R, method, rounding="skimage", workers=workers)
    assert_same(actual, skimage_lbp(image.astype(np.float64), P, R, method))


@same_arithmetic
@pytest.mark.parametrize("method", SKIMAGE_METHODS)
@pytest.mark.parametrize(("shape", "P", "R"), [((130, 2100), 8, 2.4), ((5000, 9), 17, 3)])
def test_skimage_rounding_follows_the_position_in_a_large_image(shape, P, R, method):
    image = make.patchwork(shape)
    actual = skcldp.local_binary_pattern(image, P, R, method, rounding="skimage", workers=3)
    assert_same(actual, skimage_lbp(image, P, R, method))


@given(
    st.data(),
    make.points,
    make.radii,
    methods | st.just("count"),
    st.sampled_from(make.MODES),
)
def test_skimage_rounding_equals_the_reference(data, P, R, method, mode):
    image, axis = data.draw(make.images_and_axes(make.smallest_side(R), spare=5))
    options = {"mode": mode, "rounding": "skimage", "channel_axis": axis}
    assert_same(
        skcldp.local_binary_pattern(image, P, R, method, **options),
        reference.local_binary_pattern(image, P, R, method, **options),
    )


@given(make.images(spare=40, dtypes=["uint8"]), make.points, make.radii)
def test_the_default_differs_from_scikit_image_only_at_ties(image, P, R):
    ours = skcldp.local_binary_pattern(image, P, R, dtype=np.uint32)
    # No difference is nearer to zero than 1e-10, so this M is 0 at ties alone.
    thresholds = (Fraction(1, 10**10), 0)
    untied = skcldp.clbp(image, P, R, "default", mode="constant", thresholds=thresholds).magnitude
    theirs = skimage_lbp(image, P, R).astype(np.uint32)
    assert not ((ours ^ theirs) & untied).any()
    assert (ours | untied == 2**P - 1).all()


@same_arithmetic
@pytest.mark.parametrize("name", ["brick", "camera", "gravel"])
def test_photographs_have_the_codes_of_scikit_image_at_radius_one(name):
    image = getattr(skimage.data, name)()
    assert_same(skcldp.local_binary_pattern(image, 8, 1), skimage_lbp(image, 8, 1))


@same_arithmetic
@pytest.mark.parametrize("method", SKIMAGE_METHODS)
@pytest.mark.parametrize("P", [31, 32, 40])
def test_skimage_rounding_has_its_bits_or_refuses(P, method):
    image = make.patchwork((30, 40))
    if P > 31 and method in ("default", "ror"):
        with pytest.raises(ValueError, match="overflow"):
            skcldp.local_binary_pattern(image, P, 4, method, rounding="skimage")
    else:
        actual = skcldp.local_binary_pattern(image, P, 4, method, rounding="skimage")
        assert_same(actual, skimage_lbp(image, P, 4, method))
