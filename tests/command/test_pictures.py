import io
import struct
import zlib
from pathlib import Path

import numpy as np
import png
import pytest
from arrays import assert_same, blocks, row
from PIL import Image, ImageOps

ORIENTATION = 0x0112


def samples(channels, bits=8):
    """HxWxC noise that uses the whole range."""
    return np.random.default_rng(2).integers(0, 1 << bits, (11, 13, channels))


def planes(pixels):
    """A Pillow picture or HxWxC samples as the command loads them."""
    return np.moveaxis(np.atleast_3d(np.asarray(pixels, "float32")), -1, 0)


def write_png(pixels, **options):
    height, width, _ = pixels.shape
    with open("in.png", "wb") as file:
        png.Writer(width, height, **options).write(file, pixels.reshape(height, -1).tolist())


def read_png(path):
    width, height, rows, info = png.Reader(filename=path).read()
    return planes(np.array(list(rows)).reshape(height, width, -1)), info["bitdepth"]


def photograph(mode="RGB"):
    return Image.fromarray(samples(3).astype("uint8")).resize((52, 44)).convert(mode)


def encoded(picture, kind, **options):
    stream = io.BytesIO()
    picture.save(stream, kind, **options)
    return stream.getvalue()


def exif(orientation):
    tags = Image.Exif()
    tags[ORIENTATION] = orientation
    return tags


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_png_samples_come_through_exactly_and_keep_their_depth(clpool, channels, bits):
    pixels = samples(channels, bits)
    kind = {"greyscale": channels < 3, "alpha": channels % 2 == 0}
    write_png(pixels, bitdepth=bits, gamma=0.8, interlace=channels > 2, **kind)
    clpool("max-pool in.png -o out.png --kernel 2")
    pooled, depth = read_png("out.png")
    assert depth == bits
    assert_same(pooled, blocks(planes(pixels), 2).max(-1))


@pytest.mark.parametrize("bits", [1, 2, 4])
def test_grey_of_few_bits_loads_as_its_8_bit_form_does(clpool, bits):
    pixels = samples(1, bits)
    write_png(pixels, greyscale=True, bitdepth=bits, interlace=True)
    assert_same(clpool.read("in.png"), planes(pixels * 255 // (2**bits - 1)))


@pytest.mark.parametrize(("bits", "channels"), [(1, 3), (4, 4), (8, 3)])
def test_a_palette_loads_as_its_colours(clpool, bits, channels):
    palette = np.random.default_rng(3).integers(0, 256, (2**bits, channels))
    pixels = samples(1, bits)
    write_png(pixels, palette=palette.tolist(), bitdepth=bits)
    assert_same(clpool.read("in.png"), planes(palette[pixels[..., 0]]))


def test_a_transparent_colour_becomes_alpha(clpool):
    pixels = samples(3, 16)
    write_png(pixels, greyscale=False, bitdepth=16, transparent=pixels[2, 3].tolist())
    alpha = 65535 * (pixels != pixels[2, 3]).any(-1, keepdims=True)
    assert_same(clpool.read("in.png"), planes(np.concatenate([pixels, alpha], -1)))


@pytest.mark.parametrize(
    ("mode", "options"), [("L", {}), ("RGB", {}), ("RGB", {"progressive": True}), ("CMYK", {})]
)
def test_a_jpeg_loads_as_in_pillow_whatever_its_name(clpool, mode, options):
    Path("named.png").write_bytes(encoded(photograph(mode), "JPEG", **options))
    wanted = Image.open("named.png").convert("L" if mode == "L" else "RGB")
    assert_same(clpool.read("named.png"), planes(wanted))


@pytest.mark.parametrize(
    ("kind", "orientation"), [*[("JPEG", turn) for turn in range(10)], ("PNG", 6)]
)
def test_a_photograph_is_turned_upright(clpool, kind, orientation):
    Path("photo").write_bytes(encoded(photograph(), kind, exif=exif(orientation)))
    assert_same(clpool.read("photo"), planes(ImageOps.exif_transpose(Image.open("photo"))))


def test_the_orientation_is_found_behind_other_metadata(clpool):
    plain = encoded(photograph(), "JPEG", exif=exif(6))
    xmp = b"http://ns.adobe.com/xap/1.0/\0<x/>"
    segments = b"\xff\xe1" + struct.pack(">H", len(xmp) + 2) + xmp + b"\xff\xfe\0\4hi"
    Path("photo").write_bytes(plain[:2] + segments + plain[2:])
    assert clpool.read("photo").shape == (3, 52, 44)


def test_a_cameras_stray_bytes_change_nothing(clpool):
    clean = encoded(photograph(), "JPEG")
    Path("photo").write_bytes(clean.replace(b"\xff\xdb", b"\0\0\xff\xdb", 1) + b"trailer")
    assert_same(clpool.read("photo"), planes(Image.open(io.BytesIO(clean))))


@pytest.mark.parametrize("kind", ["PNG", "JPEG"])
@pytest.mark.parametrize("kept", [0.02, 0.9])
def test_a_picture_cut_short_is_refused(clpool, kind, kept):
    whole = encoded(photograph(), kind)
    assert kind in clpool.refusal(whole[: int(len(whole) * kept)])


def png_claiming(height, width):
    whole = encoded(photograph("1"), "PNG")
    header = b"IHDR" + struct.pack(">II", width, height) + whole[24:29]
    return whole[:12] + header + struct.pack(">I", zlib.crc32(header)) + whole[33:]


def test_a_header_that_claims_more_than_the_file_holds_is_refused(clpool):
    assert "too short" in clpool.refusal(png_claiming(16000, 16000))
    jpeg = encoded(photograph(), "JPEG")
    huge = jpeg.replace(struct.pack(">HH", 44, 52), struct.pack(">HH", 16000, 16000), 1)
    assert "too short" in clpool.refusal(huge)


def test_a_picture_past_the_limit_is_refused(clpool):
    assert "268435456 pixels" in clpool.refusal(png_claiming(20000, 20000) + bytes(60000))


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_values_are_rounded_and_clipping_is_reported(clpool, dtype):
    np.save("x.npy", row(-3, 0.4, 0.6, 254.75, 300, np.inf, np.nan)[None].astype(dtype))
    line = "max-pool x.npy -o out.PNG --kernel 1 --variant general"
    assert "4 values were clipped" in clpool(line).stderr
    assert_same(read_png("out.PNG")[0].ravel(), row(0, 0, 1, 255, 255, 255, 0))
    clpool(f"{line} --bit-depth 16")
    assert_same(read_png("out.PNG")[0].ravel(), row(0, 0, 1, 255, 300, 65535, 0))


def test_a_16_bit_picture_is_scaled_to_fit_a_jpeg(clpool):
    pixels = np.asarray(photograph(), "int64")
    write_png(pixels * 257, greyscale=False, bitdepth=16)
    clpool("max-pool in.png -o out.jpg --kernel 1 --variant general")
    assert Image.open("out.jpg").format == "JPEG"
    assert np.abs(planes(Image.open("out.jpg")) - planes(pixels)).mean() < 3


def test_channels_last_arrays_become_pictures_and_back(clpool):
    pixels = samples(3).astype("float32")
    np.save("x.npy", pixels)
    flags = "--kernel 1 --variant general"
    assert "--channels-last" in clpool.fails(f"max-pool x.npy -o out.png {flags}")
    clpool(f"max-pool x.npy -o out.png --channels-last {flags}")
    assert_same(read_png("out.png")[0], planes(pixels))
    clpool(f"max-pool out.png -o y.npy --channels-last {flags}")
    assert_same(np.load("y.npy"), pixels)


def test_alpha_is_not_dropped_to_make_a_jpeg(clpool):
    photograph("RGBA").save("in.png")
    assert "alpha" in clpool.fails("max-pool in.png -o out.jpg --kernel 2")


def test_the_demo_shows_input_pooled_and_unpooled(clpool):
    pixels = samples(3)
    write_png(pixels, greyscale=False)
    assert clpool("demo in.png").stdout.count("GB/s") == 2
    sheet, x = read_png("quickstart.png")[0], planes(pixels)
    pooled = blocks(np.pad(x, [(0, 0), (0, 1), (0, 1)]), 2).max(-1)
    assert_same(sheet[..., :13], x)
    assert_same(sheet[:, 2:8, 21:28], pooled)
    unpooled = sheet[..., 36:]
    assert ((unpooled == x) | (unpooled == 0)).all()
    assert_same(blocks(np.pad(unpooled, [(0, 0), (0, 1), (0, 1)]), 2).sum(-1), pooled)


def test_the_demo_draws_a_picture_when_given_none(clpool):
    clpool("demo -o drawn.png")
    assert len(Image.open("drawn.png").getcolors(1 << 24)) > 100
