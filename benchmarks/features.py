"""The recommended features, LTP and MRELBP, on inputs and by ways in that they were not tuned to.

Each figure is the time for a pixel of one channel, over that of one call on 224 × 224 bytes.
"""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import dask
import dask.array as da
import numpy as np
from PIL import Image
from skimage import data, util
from tables import print_header, print_row
from timing import best_times, duration, ratio

import skcldp
from skcldp import estimators


def texture(rows, cols):
    return np.tile(data.gravel(), (rows // 512 + 1, cols // 512 + 1))[:rows, :cols].copy()


def squares(shape):
    """Return labels of 20 pixels a side, 4 apart."""
    places = np.indices(shape, sparse=True)
    numbers = 2 + sum(place // 24 * 1000**axis for axis, place in enumerate(places))
    return (numbers * np.prod(np.broadcast_arrays(*(p % 24 > 3 for p in places)), 0)).astype("i4")


# The functions, and the transformer and the command's arguments for those that have them.
FEATURES = {
    "texture_features": (skcldp.texture_features, estimators.TextureFeatures, []),
    "texture_table": (skcldp.texture_table, None, None),
    "texture_map": (skcldp.texture_map, None, None),
    "ternary_histogram": (
        partial(skcldp.ternary_histogram, P=8, R=1, threshold=5),
        partial(estimators.TernaryHistogram, 8, 1, 5),
        ["-P", "8", "-R", "1", "--threshold", "5"],
    ),
    "mrelbp": (skcldp.mrelbp, estimators.MRELBP, []),
}


def function_call(name, image, workers=1, **options):
    """Return a call on `image`, or None if the function does not take such an image."""
    if "spacing" in options and name in ("texture_map", "mrelbp"):
        return None
    shape = image.shape[:2] if "channel_axis" in options else image.shape
    labels = [squares(shape)] if name == "texture_table" else []
    call = partial(FEATURES[name][0], image, *labels, workers=workers, **options)
    return (lambda: dask.compute(call(), scheduler="sync")) if isinstance(image, da.Array) else call


def transformer_call(name, images):
    transformer = FEATURES[name][1]
    return transformer and partial(transformer(workers=1).transform, images)


def command_call(name, folder):
    if (arguments := FEATURES[name][2]) is None:
        return None
    command = [sys.executable, "-P", "-m", "skcldp", "features", folder, "--features", name]
    command += [*arguments, "--workers", "1", "-o", folder / "features.npz"]
    return partial(subprocess.run, command, check=True, capture_output=True)


def cases(folder):
    """Yield a name, a number of pixels, and a function from a feature's name to a call."""
    photo, large = texture(501, 499), texture(2048, 2048)
    images = {
        "33 × 31": texture(33, 31),
        "501 × 499": photo,
        "1,000 × 1,000": texture(1000, 1000),
        "3,162 × 3,162": texture(3162, 3162),
        "20,000 × 17": texture(20_000, 17),
        "bool": photo > 99,
        "uint16": photo * np.uint16(257),
        "int64": photo.astype(np.int64),
        "float16": photo.astype(np.float16),
        "float32": photo / np.float32(255),
        "float64": photo / 255,
        "Fortran order": np.asfortranarray(photo),
        "masked array": np.ma.array(photo, mask=photo < 40),
        "Dask, chunks of 1,024": da.from_array(large, 1024, name=False),
        "Dask, chunks of 256": da.from_array(large, 256, name=False),
    }
    for title, image in images.items():
        yield title, image.size, partial(function_call, image=image)
    color, volume = data.astronaut(), large[:2000, :2000].reshape(100, 200, 200)
    yield "RGB", color.size, partial(function_call, image=color, channel_axis=-1)
    yield "volume", volume.size, partial(function_call, image=volume, spacing=(1, 1, 1))
    yield "2,048 × 2,048", large.size, partial(function_call, image=large)
    yield "the same on two threads", large.size, partial(function_call, image=large, workers=2)
    for side in (32, 128):
        stack = util.view_as_blocks(large[:1024], (side, side)).reshape(-1, side, side)
        yield f"transformer, {side} × {side}", stack.size, partial(transformer_call, images=stack)
    tiles = util.view_as_blocks(np.tile(large, (4, 2)), (256, 256)).reshape(-1, 256, 256)
    for number, tile in enumerate(tiles):
        Image.fromarray(tile).save(folder / f"{number}.png")
    yield "command, 512 PNGs of 256 × 256", tiles.size, partial(command_call, folder=folder)


def run(options):
    print_header("For a pixel, over 224 × 224", "Input", *(f"`{name}`" for name in FEATURES))
    usual = texture(224, 224)
    tuned = {name: function_call(name, usual) for name in FEATURES}
    print_row("224 × 224", *(duration(each / usual.size) for each in best_times(*tuned.values())))
    with tempfile.TemporaryDirectory() as folder:
        for title, n_pixels, make_call in cases(Path(folder)):
            cells = []
            for name in FEATURES:
                if (call := make_call(name)) is None:
                    cells.append("")
                    continue
                ours, usually = best_times(call, tuned[name], seconds=0.05)
                cells.append(ratio(ours / n_pixels / (usually / usual.size)))
            print_row(title, *cells)
