"""Refuses pictures that would take too much memory or time, before their pixels are decoded."""

import io
import re
import struct
from itertools import islice

from PIL import Image
from PIL.TiffImagePlugin import TILELENGTH, TILEWIDTH, TiffImageFile

from paceptron.errors import TooLarge

MAX_SIDE = 65_535  # Pillow spends memory on each row, however short
# What a pixel counts for. These decoders hold several copies of the picture, but the last is pure Python.
PIXEL_COSTS = {"WebP": 4, "AVIF": 2.5, "TIFF": 2, "HEIC": 1.25, "run-length BMP": 64}
# Parts that cost far more than their bytes. A JPEG scan passes over every pixel, an EXIF segment is joined to all
# before it, and these PNG chunks inflate.
DEAR_PARTS = {"JPEG": rb"\xff\xda\0[\x08\x0a\x0c\x0e][\x01-\x04]|Exif\0\0", "PNG": rb"iCCP|zTXt|iTXt"}
MAX_DEAR_PARTS = 100
CODED_SIZE = rb"(?s)ispe\0\0\0\0(.{8})"
MAX_READS = 1_000_000
TANGLED = "The picture's file has too many parts to decode. Save it again as an ordinary PNG or JPEG."


class MeteredFile(io.BytesIO):
    """A file that may be read through only a few times, as thousands of tags can all point at the same bytes."""

    def __init__(self, content: bytes) -> None:
        super().__init__(content)
        self.bytes_left = 8 * len(content) + 2**20
        self.reads_left = MAX_READS

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        self.bytes_left -= len(data)
        self.reads_left -= 1
        if self.bytes_left < 0 or self.reads_left < 0:
            raise TooLarge(TANGLED)
        return data


def check_parts(content: bytes, name: str) -> None:
    if name in DEAR_PARTS and any(islice(re.finditer(DEAR_PARTS[name], content), MAX_DEAR_PARTS, None)):
        raise TooLarge(TANGLED)


def check_size(image: Image.Image, content: bytes, name: str, max_pixels: int) -> None:
    if name == "BMP" and image.info.get("compression") in (1, 2):
        name = "run-length BMP"
    limit = int(max_pixels / PIXEL_COSTS.get(name, 1))
    sizes = [image.size]
    if isinstance(image, TiffImageFile):
        sizes.append((int(image.tag_v2.get(TILEWIDTH, 0)), int(image.tag_v2.get(TILELENGTH, 0))))
    if name in ("HEIC", "AVIF"):  # a picture may be a small crop of what is decoded
        sizes += [struct.unpack(">II", size) for size in set(re.findall(CODED_SIZE, content))]
    for width, height in sizes:
        if width * height > limit or max(width, height) > MAX_SIDE:
            raise TooLarge(
                f"The picture is {width:,} x {height:,} pixels, and the limit for {name} is {limit:,} in all "
                f"and {MAX_SIDE:,} a side. Crop it or scale it down."
            )
