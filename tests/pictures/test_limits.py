"""A picture that would cost too much is refused from its headers."""

import struct
import tracemalloc
import zlib

import pytest

from paceptron.errors import TooLarge
from paceptron.pictures import read_picture
from tests.pictures.scenes import saved
from tests.pictures.writing import digit_in, heic, printed, read

SEVEN = printed(7)
PNG = saved(SEVEN)
AFTER_HEADER = 33


def chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def overlapping_tags(count):
    """A TIFF directory in which every tag's value is the whole directory."""
    tags = b"".join(struct.pack("<HHII", 1000 + tag, 1, 12 * count, 8) for tag in range(count))
    return b"II*\0" + struct.pack("<IH", 8, count) + tags + bytes(4)


@pytest.mark.parametrize(
    ("kind", "copies"),
    [("PNG", 1), ("JPEG", 1), ("GIF", 1), ("BMP", 1), ("TIFF", 2), ("WEBP", 4), ("AVIF", 2.5)],
)
def test_the_pixel_limit_is_exact(kind, copies):
    content, limit = saved(SEVEN, kind), int(160 * 140 * copies)
    assert digit_in(read_picture(content, limit).grid) == 7
    with pytest.raises(TooLarge, match="160 x 140 pixels"):
        read_picture(content, limit - 1)


@pytest.mark.parametrize("size", [(8001, 8000), (60_000, 60_000), (1, 60_000_000), (60_000_000, 1)])
def test_size_is_checked_before_decoding(size):
    """The pixels do not match this header, so decoding them would fail in another way."""
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", *size, 8, 0, 0, 0, 0))
    with pytest.raises(TooLarge, match=f"{size[0]:,} x {size[1]:,} pixels"):
        read(PNG[:8] + header + PNG[AFTER_HEADER:])


def test_the_pixel_limit_of_heic():
    assert digit_in(read_picture(heic("three"), 28_000).grid) == 3
    with pytest.raises(TooLarge, match="160 x 140 pixels"):
        read_picture(heic("three"), 27_999)


def test_a_small_heic_with_huge_tiles():
    content = heic("six_sideways_in_tiles").replace(
        struct.pack(">II", 64, 64), struct.pack(">II", 9000, 9000)
    )
    with pytest.raises(TooLarge, match="9,000 x 9,000"):
        read(content)


@pytest.mark.parametrize("frames", [1, 2])
def test_an_avif_that_understates_its_size(frames):
    large = SEVEN.resize((1200, 1000))
    content = saved(large, "AVIF", speed=10, save_all=True, append_images=[large] * (frames - 1))
    assert digit_in(read(content).grid) == 7
    with pytest.raises(TooLarge, match="far more pixels"):
        read(content.replace(struct.pack(">II", 1200, 1000), struct.pack(">II", 60, 50)))


def test_a_small_tiff_with_huge_tiles():
    content = saved(SEVEN, "TIFF", tiffinfo={65_000: 32_000, 65_001: 32_000})
    for spare, tile_side in ((65_000, 322), (65_001, 323)):
        content = content.replace(struct.pack("<H", spare), struct.pack("<H", tile_side), 1)
    with pytest.raises(TooLarge, match="32,000 x 32,000"):
        read(content)


def test_a_large_run_length_bmp():
    header = struct.pack("<IHHIIiiHHIIiiII", 0, 0, 0, 62, 40, 8000, 8000, 1, 8, 1, 0, 0, 0, 2, 0)
    with pytest.raises(TooLarge, match="run-length BMP is 1,000,000"):
        read(b"BM" + header + bytes(8) + b"\1\1\0\0" * 8000)


def test_endless_scans():
    content = saved(SEVEN, "JPEG", progressive=True)
    with pytest.raises(TooLarge, match="too many parts"):
        read(content[:-2] + content[content.rindex(b"\xff\xda") : -2] * 200 + content[-2:])


def test_endless_profiles():
    profile = chunk(b"iCCP", b"p\0\0" + zlib.compress(bytes(10**6)))
    with pytest.raises(TooLarge, match="too many parts"):
        read(PNG[:AFTER_HEADER] + profile * 200 + PNG[AFTER_HEADER:])


def test_a_flood_of_empty_chunks():
    with pytest.raises(TooLarge, match="too many parts"):
        read(PNG[:AFTER_HEADER] + chunk(b"nOTE", b"") * 510_000 + PNG[AFTER_HEADER:])


def with_exif(kind, exif):
    """The bytes go in afterwards, as Pillow would itself read them to save an AVIF file."""
    stand_in = overlapping_tags(0).ljust(len(exif), b"x")
    content = saved(SEVEN, kind, exif=b"Exif\0\0" + (stand_in if kind == "AVIF" else exif))
    return content.replace(stand_in, exif)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "AVIF"])
def test_overlapping_exif_tags_are_passed_over(kind):
    content = with_exif(kind, overlapping_tags(5000))  # 300 MB if each were read
    assert overlapping_tags(5000) in content
    tracemalloc.start()
    try:
        grid = read(content).grid
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert digit_in(grid) == 7
    assert peak < 30 * 2**20
