"""Files of each format as cameras, instruments and careless programs write them."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from PIL import Image, PngImagePlugin
from support.files import DEEP, PHOTO, assert_same, mean_error
from support.scripts import run_script

from skcldp.io import read_image

SMALL = PHOTO[100:164, 200:290].copy()
TURN = Image.Exif()
TURN[0x0112] = 6


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "a.img").write_bytes(content)  # The name tells nothing of the format.
        return read_image(tmp_path / "a.img", **options)

    return read


def saved(image, kind, **options):
    file = io.BytesIO()
    (Image.fromarray(image) if isinstance(image, np.ndarray) else image).save(file, kind, **options)
    return file.getvalue()


def as_pillow_reads(content):
    return np.asarray(Image.open(io.BytesIO(content)).convert("RGB"))


def netpbm(image, bits, as_text=False):
    kind = (2 if as_text else 5) + (image.ndim == 3)
    header = b"P%d # made up\n%d %d\n%d\n" % (kind, *image.shape[1::-1], 2**bits - 1)
    if as_text:
        return header + " ".join(map(str, image.ravel())).encode()
    return header + image.astype(image.dtype.newbyteorder(">")).tobytes()


LOSSLESS = {
    "jpeg": lambda a, bits: imagecodecs.jpeg8_encode(a, lossless=True, bitspersample=bits),
    "jp2": lambda a, bits: imagecodecs.jpeg2k_encode(a, level=0, bitspersample=bits),
    "j2k": lambda a, bits: imagecodecs.jpeg2k_encode(a, 0, codecformat="j2k", bitspersample=bits),
    "jxl": lambda a, bits: imagecodecs.jpegxl_encode(a, lossless=True, bitspersample=bits),
    "avif": lambda a, bits: imagecodecs.avif_encode(a, level=100, speed=10, bitspersample=bits),
    "netpbm": netpbm,
    "text": lambda a, bits: netpbm(a, bits, as_text=True),
}


@pytest.mark.parametrize("channels", [slice(None), 0], ids=["rgb", "grey"])
@pytest.mark.parametrize(
    ("kind", "bits"),
    [(kind, bits) for kind in LOSSLESS for bits in (8, 12, 16) if (kind, bits) != ("avif", 16)],
)
def test_values_are_kept_and_a_cut_file_is_refused(read, kind, bits, channels):
    image = (DEEP[..., channels] >> (16 - bits)).astype(np.uint8 if bits == 8 else np.uint16)
    content = LOSSLESS[kind](image, bits)
    assert_same(read(content), image)
    assert read(content, max_side=6).shape[:2] == (4, 6)
    with pytest.raises(OSError, match=r"a\.img"):
        read(content[:-100])


@pytest.mark.parametrize("kind", ["jp2", "jxl", "avif"])
def test_opaque_alpha_of_twelve_bits(read, kind):
    samples = np.dstack([DEEP >> 4, np.full_like(DEEP[..., 0], 4095)])
    assert_same(read(LOSSLESS[kind](samples, 12)), DEEP >> 4)


def test_shallow_netpbm_reaches_white(read):
    assert_same(read(b"P5 3 1 15\n\x00\x05\x0f"), np.uint8([[0, 85, 255]]))


@pytest.mark.parametrize(
    "encode",
    [
        imagecodecs.apng_encode,
        imagecodecs.jpegxl_encode,
        lambda stack: b"".join(netpbm(plane, 8) for plane in stack),
    ],
)
def test_grey_frames_are_a_stack(read, encode):
    with pytest.raises(ValueError, match="several"):
        read(encode(np.array([SMALL[..., 0]] * 5)))


def test_jpegxl_is_turned_and_its_size_is_checked(read, monkeypatch):
    content = imagecodecs.jpegxl_encode_jpeg(saved(SMALL, "JPEG", exif=TURN, quality=95))
    assert mean_error(read(content), np.rot90(SMALL, -1)) < 4
    monkeypatch.setattr("skcldp.io._contents.MAX_PIXELS", 100)
    for rows, cols in ((64, 90), (48, 64), (16, 40), (600, 7)):
        with pytest.raises(ValueError, match=f"its {rows} × {cols} pixels"):
            read(imagecodecs.jpegxl_encode(np.zeros((rows, cols), np.uint8), usecontainer=True))


@pytest.mark.parametrize(("mode", "scale"), [("RGB", np.uint8(1)), ("RGB;16", np.uint16(256))])
def test_heic_is_turned_once_and_keeps_its_depth(read, tmp_path, mode, scale):
    file = io.BytesIO()
    picture = pillow_heif.from_bytes(mode, (90, 64), (SMALL * scale).tobytes())
    picture.save(file, quality=95, chroma=444, exif=TURN.tobytes())
    image = read(file.getvalue())
    assert image.dtype == scale.dtype
    assert mean_error(image / (1 if mode == "RGB" else 4), np.rot90(SMALL, -1)) < 2
    script = f"""
        import PIL.Image, skcldp
        skcldp.io.read_image({str(tmp_path / "a.img")!r})
        print(*PIL.Image.OPEN)
    """
    assert "HEIF" not in run_script(script)


def test_avif_with_damaged_exif(read):
    exif = Image.Exif()
    exif[0x010F] = "maker"
    content = saved(SMALL, "AVIF", exif=exif)
    assert content.count(b"MM\0*") == 1
    assert_same(read(content.replace(b"MM\0*", b"oops")), as_pillow_reads(content))


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_jpeg_needs_all_its_data_but_no_end_marker(read, mode, options):
    whole = saved(Image.fromarray(SMALL).convert(mode), "JPEG", **options)
    for content in (whole[:-1], whole[:-2], whole[:-2] + bytes(500), whole + b"\xff\xd8more"):
        assert_same(read(content), as_pillow_reads(whole))
    markers = [i for i in range(3, len(whole) - 2) if whole[i] == 255 and whole[i + 1]]
    for length in (*markers, *range(700, len(whole) - 8, 97)):
        with pytest.raises(OSError, match="truncated"):
            read(whole[:length], max_side=8)
    with pytest.raises(OSError, match="truncated"):
        read(whole[:-400] + bytes(100_000))


@pytest.mark.parametrize(
    ("marker", "body"),
    [
        (0xE0, b"JFIF"),
        (0xE1, b"Exif\0\0II*\0\xff\xff\xff\x7f"),
        (0xE2, b"ICC_PROFILE\0"),
        (0xED, b"Photoshop 3.0\x008BIM\x04\x04"),
        (0xEE, b"Adobe"),
    ],
)
@pytest.mark.filterwarnings("ignore:::PIL")
def test_jpeg_with_damaged_metadata(read, marker, body):
    whole = saved(SMALL, "JPEG")
    segment = struct.pack(">BBH", 255, marker, len(body) + 2) + body + b"\0\1"
    assert_same(read(whole[:2] + segment + whole[2:]), as_pillow_reads(whole))


def test_jpeg_keeps_the_segment_that_names_its_colours(read):
    inks = np.asarray(Image.fromarray(SMALL).convert("CMYK"))
    content = imagecodecs.jpeg8_encode(~inks, 95, colorspace="cmyk", outcolorspace="ycck")
    assert mean_error(read(content), SMALL) < 4


@pytest.mark.parametrize("bits", [10, 14])
def test_lossless_jpeg_of_a_scanners_depth(read, bits):
    image = DEEP[..., 0] >> (16 - bits)
    assert_same(read(LOSSLESS["jpeg"](image, bits)), image)


@pytest.mark.parametrize("image", [SMALL, SMALL[..., 0]], ids=["rgb", "grey"])
def test_alpha_does_not_decide_whether_an_avif_is_grey(read, image):
    alpha = np.full(image.shape[:2], 255, np.uint8)
    alpha[0] = 0
    assert_same(read(LOSSLESS["avif"](np.dstack([image, alpha]), 8))[1:], image[1:])


def test_jpeg_of_twelve_bits(read):
    deep = SMALL.astype(np.uint16) * 16
    assert mean_error(read(imagecodecs.jpeg8_encode(deep, 95, bitspersample=12)), deep) < 48


def chunk(kind, body, flip=0):
    return struct.pack(">I", len(body)) + kind + body + (zlib.crc32(kind + body) ^ flip).to_bytes(4)


@pytest.mark.parametrize("image", [SMALL, DEEP], ids=["8", "16"])
def test_png_with_damaged_or_huge_metadata(read, image):
    whole = bytes(imagecodecs.png_encode(image))
    huge = b"name\0\0" + zlib.compress(bytes(2**22))
    for extra in (chunk(b"tEXt", b"a\0b", flip=1), chunk(b"pHYs", b""), chunk(b"iCCP", huge)):
        assert_same(read(whole[:33] + extra + whole[33:]), image)
    assert_same(read(whole[:-12]), image)
    assert_same(read(whole + b"more"), image)


@pytest.mark.parametrize("packed", [False, True])
def test_orientation_in_texts(read, packed):
    xmp, raw = PngImagePlugin.PngInfo(), PngImagePlugin.PngInfo()
    xmp.add_itxt("XML:com.adobe.xmp", '<a tiff:Orientation="6"/>', zip=packed)
    raw.add_text("Raw profile type exif", f"\nexif\n32\n{TURN.tobytes().hex()}", zip=packed)
    for info in (xmp, raw):
        assert_same(read(saved(SMALL, "PNG", pnginfo=info)), np.rot90(SMALL, -1))
    assert read(saved(SMALL, "JPEG", xmp=b'<a tiff:Orientation="6"/>')).shape == (90, 64, 3)


@pytest.mark.parametrize(
    ("bits", "row", "expected"),
    [(4, b"\x21", np.uint8([[34, 255]])), (16, b"\0\2\0\1", np.uint16([[2, 65535]]))],
)
def test_png_whose_value_1_is_transparent(read, bits, row, expected):
    header = chunk(b"IHDR", struct.pack(">IIB4x", 2, 1, bits)) + chunk(b"tRNS", b"\0\1")
    content = b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(b"\0" + row))
    assert_same(read(content), expected)


@pytest.mark.parametrize("mode", ["L", "P", "RGBA"])
def test_large_picture_is_taken_in_bands(read, monkeypatch, mode):
    content = saved(Image.fromarray(np.dstack([PHOTO, PHOTO[..., 0]])).convert(mode), "PNG")
    expected = read(content)
    monkeypatch.setattr("skcldp.io._pillow._WHOLE_PIXELS", 0)
    assert_same(read(content), expected)


@pytest.mark.parametrize(
    ("start", "advice"), [(bytes(128) + b"DICM", "pydicom"), (b"SIMPLE  =    T", "astropy")]
)
def test_other_fields_formats_get_advice(read, start, advice):
    with pytest.raises(ValueError, match=advice):
        read(start)
