"""The pictures of the retrieval benchmarks, and the swatches and copies that are made of them."""

import io
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from skcldp.io import find_images, read_image

BICUBIC = Image.Resampling.BICUBIC


def read_pictures(folder):
    return [Image.fromarray(read_image(path)) for path in find_images(folder)]


def read_usptex(folder):
    """Return each class's picture, put together from its twelve tiles."""
    pictures = []
    for material in sorted(filter(Path.is_dir, Path(folder).iterdir())):
        tiles = [read_image(path) for path in find_images(material)]
        pictures.append(
            Image.fromarray(np.vstack([np.hstack(tiles[i : i + 4]) for i in (0, 4, 8)]))
        )
    return pictures


def resized(factor, resample=BICUBIC):
    return lambda image: image.resize([round(n * factor) for n in image.size], resample)


def saved(quality):
    def save(image):
        file = io.BytesIO()
        image.save(file, "JPEG", quality=quality)
        return Image.open(file)

    return save


def cropped(share):
    return lambda image: ImageOps.crop(image, tuple(round(n * (1 - share) / 2) for n in image.size))


COPIES = {
    "resized to 200%": resized(2),
    "resized to 75%": resized(0.75),
    "resized to 50%": resized(0.5),
    "resized to 50%, bilinear": resized(0.5, Image.Resampling.BILINEAR),
    "resized to 25%": resized(0.25),
    "JPEG, quality 75": saved(75),
    "JPEG, quality 50": saved(50),
    "JPEG, quality 25": saved(25),
    "resized to 50%, then JPEG, quality 75": lambda image: saved(75)(resized(0.5)(image)),
    "turned by 90 degrees": lambda image: image.transpose(Image.Transpose.ROTATE_90),
    "mirrored": ImageOps.mirror,
    "cropped to 90% of each side": cropped(0.9),
    "cropped to 70% of each side": cropped(0.7),
    "made grey": ImageOps.grayscale,
}


def cut(picture, rng, share, *, turned=False, zoom=1):
    """Return a swatch with this share of each side from a random place, and the box around it."""
    size = np.round(np.multiply(picture.size, share))
    angle = rng.uniform(0, 2 * math.pi) if turned else 0
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    extent = np.abs(turn) @ size
    corner = np.floor(rng.uniform(0, np.maximum(picture.size - extent, 0)))
    shift = corner + extent / 2 - turn @ size / 2
    mapping = np.column_stack([turn, shift]).ravel()
    swatch = picture.transform(size.astype(int).tolist(), Image.Transform.AFFINE, mapping, BICUBIC)
    return resized(zoom)(swatch), (*corner[::-1], *(corner + extent)[::-1])


def photographed(picture, rng):
    """Return a 30% crop that is turned, enlarged, darker, warmer, noisy and compressed."""
    swatch, box = cut(picture, rng, 0.3, turned=True, zoom=3)
    light = 255 * (np.asarray(swatch.convert("RGB")) / 255) ** 1.1 * (0.85, 0.75, 0.6)
    light += rng.normal(0, 2, (*light.shape[:2], 1))
    return saved(85)(Image.fromarray(light.round().clip(0, 255).astype(np.uint8))), box


def on_ground(picture, rng):
    """Return a 30% crop that is turned with its corners on black or white, and compressed."""
    swatch, box = cut(picture, rng, 0.3)
    ground = str(rng.choice(["black", "white"]))
    return saved(85)(swatch.rotate(rng.uniform(0, 360), BICUBIC, True, fillcolor=ground)), box


SWATCHES = {
    "30% crop": lambda picture, rng: cut(picture, rng, 0.3),
    "turned": lambda picture, rng: cut(picture, rng, 0.3, turned=True),
    "zoomed": lambda picture, rng: cut(picture, rng, 0.5, zoom=0.6 * (2.8 / 0.6) ** rng.random()),
    "phone": photographed,
    "on a ground": on_ground,
}
