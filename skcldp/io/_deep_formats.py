"""The other formats that can hold more than 8 bits, which Pillow would cut off or cannot read."""

import re
import struct
from io import BytesIO
from typing import Any, BinaryIO

import numpy as np
from PIL import Image

from ._contents import (
    Contents,
    RefusedError,
    check_size,
    from_channels,
    from_samples,
    looks_like_alpha,
)
from ._pillow import exif_orientation, read_with_pillow

_NETPBM_COMMENT = rb"#[^\r\n]*+"
_NETPBM_NUMBER = rb"(?:\s|%b)++(\d++)" % _NETPBM_COMMENT
_NETPBM_HEADER = re.compile(rb"P([2356])%b(?:%b)?\s" % (_NETPBM_NUMBER * 3, _NETPBM_COMMENT))

_AVIF_EXIF = re.compile(rb"(infe\x02.{7})Exif", re.DOTALL)
# In the codec's settings, a byte of flags comes after a version and a level.
_AVIF_FLAGS = re.compile(rb"av1C\x81.(.)", re.DOTALL)
_AVIF_DEEP, _AVIF_12_BITS, _AVIF_GRAY = 0x40, 0x20, 0x10

_JPEG2000_START = b"\xff\x4f\xff\x51"
# The start of GeoJP2's identifier, and the label of GMLJP2
_JPEG2000_MAP_MARKS = (b"uuid\xb1\x4b\xf8\xbd", b"gml.data")


def read_netpbm(file: BinaryIO, max_side: int | None) -> Contents:
    """Read a PGM or PPM, which is three numbers and then the samples, as bytes or as text."""
    content = file.read()
    if not (header := _NETPBM_HEADER.match(content)):
        raise OSError("its header is damaged or truncated")
    kind, cols, rows, white = map(int, header.groups())
    if not 0 < white < 2**16:
        raise OSError(f"its largest value must be from 1 to 65,535, and is {white}")
    check_size(rows, cols)
    shape = rows, cols, 3 if kind in (3, 6) else 1
    count, dtype = rows * cols * shape[2], np.dtype(">u2" if white > 255 else "u1")
    if kind in (2, 3):
        words = re.sub(_NETPBM_COMMENT, b"", content[header.end() :]).split(maxsplit=count)
        samples, rest = np.array(words[:count]).astype(dtype), b"".join(words[count:])
    else:
        available = (len(content) - header.end()) // dtype.itemsize
        samples = np.frombuffer(content, dtype, min(count, available), header.end())
        rest = content[header.end() + samples.nbytes :]
    if samples.size < count:
        raise OSError("image file is truncated")
    if _NETPBM_HEADER.match(rest.lstrip()):
        raise RefusedError("it holds several pictures; split it with Netpbm's pamsplit")
    if white < 255:
        levels = np.rint(np.arange(256) / white * 255).clip(max=255).astype(np.uint8)
        samples = levels[samples]
    return from_channels(samples.reshape(shape))._replace(white=white if white > 255 else None)


def is_plain_netpbm(file: BinaryIO) -> bool:
    header = _NETPBM_HEADER.match(file.read(1024))
    return header is not None and int(header[4]) == 255


def read_jpeg2000(file: BinaryIO, max_side: int | None) -> Contents:
    content = file.read()
    is_boxed = not content.startswith(_JPEG2000_START)
    start = content.find(b"jp2c" + _JPEG2000_START) + 4 if is_boxed else 0
    if not content.startswith(_JPEG2000_START, start):  # The box has a length of 64 bits.
        start = content.index(_JPEG2000_START)
    right, bottom, left, top, channels, depth = struct.unpack_from(">8x4I16xHB", content, start)
    check_size(bottom - top, right - left, channels)
    boxes, bits = content[:start], (depth & 127) + 1
    # In a map, a fourth channel is a band such as infrared, unless a box declares it as alpha.
    is_map = any(mark in boxes for mark in _JPEG2000_MAP_MARKS)
    has_bands = channels > 4 or (channels in (2, 4) and is_map and b"cdef" not in boxes)
    # Pillow applies palettes and colour models, but rescales deep and signed samples.
    if depth < 8 and not has_bands:
        return read_with_pillow(BytesIO(content), max_side)

    from imagecodecs import jpeg2k_decode

    samples = jpeg2k_decode(content, planar=False)
    if has_bands or (channels in (2, 4) and not looks_like_alpha(samples[..., -1], 2**bits - 1)):
        return from_channels(samples)
    return from_samples(samples, bits)


def read_avif(file: BinaryIO, max_side: int | None) -> Contents:
    # An AVIF's orientation is in boxes of its own. So we rename its EXIF item, which the decoders
    # would refuse if it were damaged.
    content = _AVIF_EXIF.sub(rb"\1skip", file.read())
    flags = b"".join(_AVIF_FLAGS.findall(content)) or b"\0"
    if not flags[0] & _AVIF_DEEP:
        contents = read_with_pillow(BytesIO(content), max_side)
        # Before 12.3, Pillow gives grey as RGB. Alpha has flags of its own, which say grey.
        if contents.is_rgb and all(each & _AVIF_GRAY for each in flags):
            return contents._replace(pixels=contents.pixels[..., 0], is_rgb=False)
        return contents

    from imagecodecs import avif_decode

    header = Image.open(BytesIO(content), formats=["AVIF"])
    check_size(header.height, header.width)
    contents = from_samples(avif_decode(content, index=0), 12 if flags[0] & _AVIF_12_BITS else 10)
    return contents._replace(orientation=exif_orientation(header))


def read_heic(file: BinaryIO, max_side: int | None) -> Contents:
    from pillow_heif import open_heif

    # This gives the primary image, already turned, and registers nothing with Pillow.
    picture: Any = open_heif(file, convert_hdr_to_8bit=False, hdr_to_16bit=False)
    check_size(*picture.size[::-1])
    contents = from_samples(np.asarray(picture), picture.info["bit_depth"])
    return contents._replace(premultiplied=picture.premultiplied_alpha)
