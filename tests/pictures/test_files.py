"""However a picture is stored, it gives the same grid, and a bad file gives one of our errors."""

import io
import subprocess
import sys
from collections import Counter

import numpy as np
import pillow_heif
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import ExifTags, Image

from paceptron.errors import InvalidInput, PaceptronError, Unreadable, Unsupported
from paceptron.pictures import is_picture, read_picture
from paceptron.pictures.decode import KEPT_SIDE, decode
from tests.pictures.scenes import saved
from tests.pictures.writing import digit_in, heic, ink_of, printed, read

THREE = printed(3)
KINDS = ["PNG", "JPEG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "HEIC"]


def levels(dtype, scale):
    return Image.fromarray((np.asarray(THREE) * float(scale)).astype(dtype))


def on_nothing(shade):
    return Image.merge("LA", (Image.new("L", THREE.size, shade), ink_of(3)))


def keyed(shade):
    """A palette whose two entries have one colour, so that only transparency shows the digit."""
    image = ink_of(3).point(lambda level: level > 127).convert("P")
    image.putpalette([shade] * 6)
    return image


FORMS = {kind: saved(THREE.convert("RGB"), kind) for kind in KINDS if kind != "HEIC"} | {
    "HEIC": heic("three"),
    "10-bit HEIC on nothing": heic("three_deep_on_nothing"),
    "AVIF on nothing": saved(on_nothing(0).convert("RGBA"), "AVIF"),
    "AVIF under the general brand": saved(THREE, "AVIF").replace(b"ftypavif", b"ftypmif1"),
    "one bit": saved(THREE.convert("1", dither=Image.Dither.NONE), "BMP"),
    "fax": saved(THREE.convert("1", dither=Image.Dither.NONE), "TIFF", compression="group4"),
    "16 bits": saved(levels("u2", 257)),
    "12 bits in 16": saved(levels("u2", 16), "TIFF"),
    "big-endian": saved(levels(">u2", 257), "TIFF"),
    "floats": saved(levels("f4", 1 / 255), "TIFF"),
    "CMYK JPEG": saved(THREE.convert("CMYK"), "JPEG"),
    "CMYK TIFF": saved(THREE.convert("CMYK"), "TIFF", compression="tiff_lzw"),
    "Lab": saved(THREE.convert("RGB").convert("LAB"), "TIFF"),
    "progressive": saved(THREE, "JPEG", progressive=True),
    "black on nothing": saved(on_nothing(0)),
    "white on nothing": saved(on_nothing(255).convert("RGBA"), "WEBP"),
    "black, keyed": saved(keyed(0), transparency=0),
    "white, keyed": saved(keyed(255), "GIF", transparency=0, optimize=False),
    "card on nothing": saved(THREE.convert("RGBA").crop((-40, -40, 200, 180))),
    "damaged EXIF": saved(THREE, "JPEG", exif=b"Exif\0\0II*\0\xff\xff\xff\x7f"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_grid(form):
    picture = read(FORMS[form])
    assert is_picture(FORMS[form][:64])
    assert np.abs(picture.grid - read(saved(THREE)).grid).max() <= 4
    assert (digit_in(picture.grid), picture.warnings) == (3, [])


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF"])
@pytest.mark.parametrize(
    ("orientation", "stored"),
    [(2, "FLIP_LEFT_RIGHT"), (3, "ROTATE_180"), (5, "TRANSPOSE"), (6, "ROTATE_90"), (8, "ROTATE_270")],
)
def test_exif_orientation(kind, orientation, stored):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    assert digit_in(read(saved(printed(6).transpose(Image.Transpose[stored]), kind, exif=exif)).grid) == 6


def test_a_heic_as_a_phone_saves_it():
    assert digit_in(read(heic("six_sideways_in_tiles")).grid) == 6


def test_a_large_heic_is_read_and_not_its_thumbnail():
    """Halved, the picture is narrower than its thumbnail, so the size tells which was decoded."""
    width, file = KEPT_SIDE + 128, io.BytesIO()
    pillow_heif.from_pillow(Image.new("RGB", (width, 128))).save(file, thumbnails=[width * 3 // 4])
    assert pillow_heif.open_heif(file).info["thumbnails"] == [width * 3 // 4]
    assert decode(file.getvalue(), 10**6).size == (width // 2, 64)


def test_heic_is_refused_by_name_where_its_decoder_is_left_out(monkeypatch):
    monkeypatch.setitem(sys.modules, "pillow_heif.as_plugin", None)
    with pytest.raises(Unsupported, match="HEIC needs pillow-heif"):
        read(heic("three"))


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "TIFF", "AVIF"])
def test_the_first_frame_is_read(kind):
    assert digit_in(read(saved(THREE, kind, save_all=True, append_images=[printed(8), printed(1)])).grid) == 3


@pytest.mark.parametrize("kind", KINDS)
def test_cut_short(kind):
    with pytest.raises(Unreadable, match="damaged or cut short"):
        read(FORMS[kind][: len(FORMS[kind]) // 2])


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"\0\0\0\x0cJXL \r\n", "JPEG XL"),
        (b"%PDF-1.7\n", "PDF"),
        (b'<?xml version="1.0"?>\n<!-- drawn -->\n<svg width="9"/>', "SVG"),
    ],
)
def test_other_formats_are_named(content, name):
    assert is_picture(content)
    with pytest.raises(Unsupported, match=f"{name} files are not read. Export"):
        read(content)


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"BMI,age,weight,height\n22,30,70,180\n",
        b"GIF,PNG\n1,2\n",
        "GIF89a,größe\n1,2\n".encode(),
        b"II,MM\n1,2\n",
        "BMI,age,weight\n".encode("utf-16"),
        "BMI,age (years)\n".encode("utf-16-le"),
        b"PK\x03\x04",
    ],
)
def test_tables_are_not_pictures(content):
    assert not is_picture(content)
    with pytest.raises(Unreadable, match="Send a PNG"):
        read(content)


def test_telling_a_picture_does_not_load_pillow():
    program = "import sys, paceptron.pictures as p; p.is_picture(b'x'); sys.exit('PIL' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def test_reading_leaves_the_warnings_filter_alone():
    program = (
        "import sys, warnings, numpy; before = list(warnings.filters); "
        "import paceptron.pictures.decode; sys.exit(warnings.filters != before)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0


def check_grid(grid):
    assert grid.shape == (8, 8)
    assert set(grid.ravel()) <= set(range(17))


@given(st.sampled_from(KINDS), st.integers(0, 12), st.binary(max_size=40))
def test_arbitrary_bytes_are_refused(kind, kept, rest):
    with pytest.raises(PaceptronError):
        read_picture(FORMS[kind][:kept] + rest, 200_000)


def test_a_changed_byte_gives_a_grid_or_our_error():
    rng, outcomes = np.random.default_rng(0), Counter()
    for sound in FORMS.values():
        for reach in [min(200, len(sound)), len(sound)] * 3:
            content = bytearray(sound)
            content[rng.integers(reach)] = rng.integers(256)
            try:
                grid = read_picture(bytes(content), 200_000).grid
            except PaceptronError:
                outcomes["refused"] += 1
            else:
                check_grid(grid)
                outcomes[digit_in(grid)] += 1
    assert min(outcomes[3], outcomes["refused"]) > outcomes.total() / 5


@given(
    st.sampled_from(["u1", "?", "f4"]).flatmap(
        lambda t: arrays(t, array_shapes(min_dims=2, max_dims=2, max_side=40))
    )
)
def test_arbitrary_pixels_give_a_grid_or_lack_a_digit(pixels):
    content = saved(Image.fromarray(pixels), "TIFF")
    try:
        check_grid(read(content).grid)
    except InvalidInput:
        with pytest.raises(InvalidInput, match="too small" if min(pixels.shape) < 3 else "no ink"):
            read(content)
