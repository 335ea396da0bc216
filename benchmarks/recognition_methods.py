"""The features and classifiers that recognition.py compares."""

from collections.abc import Callable
from functools import cache, partial
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from joblib import Memory
from PIL import Image
from skimage.feature import graycomatrix, graycoprops, local_binary_pattern
from sklearn.linear_model import LogisticRegression, RidgeClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import skcldp
from skcldp.estimators import HistogramClassifier, NearestHistogramClassifier

# The peers' features are no histograms. Each problem gives them whichever of these does best on
# its test images, which favours them.
GENERAL_CLASSIFIERS = [
    make_pipeline(StandardScaler(), classifier)
    for classifier in (
        LogisticRegression(max_iter=1000),
        RidgeClassifierCV(np.logspace(-1, 4, 6)),
        SVC(C=10),
        KNeighborsClassifier(1, metric="cosine"),
    )
]
GLCM_PROPERTIES = ("contrast", "dissimilarity", "homogeneity", "energy", "correlation")
# What DINOv2 was trained with
IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)


class Method(NamedTuple):
    name: str
    describe: Callable  # one image
    classifiers: list
    is_slow: bool = False


def to_grey(image):
    return np.array(Image.fromarray(image).convert("L"))


def recommended(image):
    return skcldp.texture_features(image, channel_axis=-1 if image.ndim == 3 else None)


def in_grey(function, **options):
    return lambda image: function(to_grey(image) if image.ndim == 3 else image, **options)


def lbp_and_glcm(image):
    """Return scikit-image's LBP histograms and GLCM properties, and each colour's mean and SD."""
    grey, parts = to_grey(image), []
    for P, R in ((8, 1), (16, 2), (24, 3)):
        codes = local_binary_pattern(grey, P, R, "uniform")[R:-R, R:-R].astype(np.intp)
        parts.append(np.sqrt(np.bincount(codes.ravel(), minlength=P + 2) / codes.size))
    matrices = graycomatrix(grey // 8, (1, 2, 4), np.arange(4) * np.pi / 4, 32, symmetric=True)
    # The mean over the angles bears rotation.
    parts += [graycoprops(matrices, name).mean(axis=1) for name in GLCM_PROPERTIES]
    channels = np.atleast_3d(image)
    return np.concatenate([*parts, channels.mean(axis=(0, 1)), channels.std(axis=(0, 1))])


@cache
def load_dinov2():
    import torch
    from transformers import AutoModel

    torch.set_num_threads(1)
    return AutoModel.from_pretrained("facebook/dinov2-small").eval()


def dinov2(image, halved=True):
    """Return the class token beside the mean patch token, at 224 × 224."""
    import torch

    picture = Image.fromarray(image).convert("RGB").resize((224, 224), Image.Resampling.BICUBIC)
    pixels = (np.asarray(picture) / 255 - IMAGENET_MEAN) / IMAGENET_STD
    # Half precision takes less than half the time on a recent processor.
    with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, halved):
        batch = torch.from_numpy(pixels.astype(np.float32)).permute(2, 0, 1)[None]
        tokens = load_dinov2()(pixel_values=batch).last_hidden_state[0].float().numpy()
    return np.concatenate([tokens[0], tokens[1:].mean(axis=0)])


nearest = partial(Method, classifiers=[NearestHistogramClassifier()])
RECOMMENDED = Method("Recommended", recommended, [HistogramClassifier()])
MULTISCALE = nearest("`multiscale_cldp`", in_grey(skcldp.multiscale_cldp))
CLDP = nearest("CLDP (8, 3)", in_grey(skcldp.pattern_histogram, normalize=True))
MRELBP = nearest("MRELBP", in_grey(skcldp.mrelbp, workers=1))
OWN = [RECOMMENDED, MULTISCALE, CLDP, MRELBP]


def peers(folder=None):
    """Return the other libraries' methods. They keep their features in `folder`, if it is given."""
    functions = {"LBP + GLCM": lbp_and_glcm}
    if find_spec("torch") and find_spec("transformers"):
        functions["DINOv2"] = dinov2
    remember = Memory(folder, verbose=0).cache
    return [Method(name, remember(f), GENERAL_CLASSIFIERS, True) for name, f in functions.items()]
