"""From a file's bytes to an upright, opaque RGB picture of bounded size.

A picture that would take too much memory or time is refused before its pixels are decoded.
"""

import io
import math
import re
import struct
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np
from PIL import ExifTags, Image, ImageOps
from PIL.AvifImagePlugin import AvifImageFile
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TILELENGTH, TILEWIDTH, TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from paceptron.errors import PaceptronError, TooLarge, Unreadable, Unsupported
from paceptron.pictures.formats import format_of

MAX_SIDE = 65_535  # Pillow spends memory on each row, however short
# How many times a pixel counts against the limit. Most of these decoders hold several copies of the picture,
# and that of run-length BMP is slow because it is pure Python.
PIXEL_COSTS = {"WebP": 4, "AVIF": 2.5, "TIFF": 2, "HEIC": 1.25, "run-length BMP": 64}
# Parts that cost far more than their bytes. A JPEG scan passes over every pixel, an EXIF segment is joined to all
# before it, and these PNG chunks inflate.
DEAR_PARTS = {"JPEG": rb"\xff\xda\0[\x08\x0a\x0c\x0e][\x01-\x04]|Exif\0\0", "PNG": rb"iCCP|zTXt|iTXt"}
MAX_DEAR_PARTS = 100
CODED_SIZE = rb"(?s)ispe\0\0\0\0(.{8})"
MAX_READS = 1_000_000
TANGLED = "The picture's file has too many parts to decode. Save it again as an ordinary PNG or JPEG."

SEQUENCE_HEADER = 1
SPARE_PIXELS = 2**20
KEPT_SIDE = 2048
BAND_PIXELS = 2**20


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


def open_avif(file: MeteredFile) -> AvifImageFile:
    """The primary picture, which in an animation is the first frame."""
    content = file.getvalue()
    # Hide the EXIF item, which Pillow would read with no limit. The container gives the rotation anyway.
    plain = re.sub(rb"(?s)(infe.{8,10}?)Exif", rb"\1skip", content[:8] + b"avif" + content[12:])
    image = AvifImageFile(MeteredFile(plain))
    # Transparency, a thumbnail, a gain map and the overhang of tiles add to the picture's own pixels.
    if sum(_coded_pixels(item) for item in _items(file)) > 4 * image.width * image.height + SPARE_PIXELS:
        raise TooLarge("The AVIF file holds far more pixels than its picture has. Save it again.")
    return image


def _number(file: io.BytesIO, size: int) -> int:
    return int.from_bytes(file.read(size), "big")


def _find_box(file: MeteredFile, start: int, kind: bytes) -> int | None:
    """Move to the content of the first such box from `start` on, and give its place."""
    while file.seek(start) < len(file.getvalue()):
        size, found = _number(file, 4), file.read(4)
        if size == 1:
            size = _number(file, 8)
        if found == kind:
            return file.tell()
        if size == 0:
            break
        start += size
    return None


def _items(file: MeteredFile) -> Iterator[bytes]:
    """The data of each item in the `iloc` box (ISO/IEC 14496-12)."""
    meta = _find_box(file, 0, b"meta")
    inline = _find_box(file, meta + 4, b"idat") if meta else None
    if not meta or not _find_box(file, meta + 4, b"iloc"):
        raise TooLarge(TANGLED)
    version = file.read(4)[0]
    offset_size, length_size, base_size, index_size = (int(digit, 16) for digit in file.read(2).hex())
    id_size = 4 if version == 2 else 2
    data = MeteredFile(file.getvalue())
    for _ in range(_number(file, id_size)):
        file.read(id_size)
        is_inline = version > 0 and _number(file, 2) % 16 == 1
        file.read(2)
        base = _number(file, base_size) + (inline if inline and is_inline else 0)
        extents = []
        for _ in range(_number(file, 2)):
            file.read(index_size if version > 0 else 0)
            data.seek(base + _number(file, offset_size))
            extents.append(data.read(_number(file, length_size)))
        yield b"".join(extents)


def _coded_pixels(item: bytes) -> int:
    """The pixels that an item's AV1 sequence headers announce. An item of another kind has none."""
    stream, pixels = MeteredFile(item), 0
    while header := stream.read(1):
        kind, has_extension, has_size = header[0] >> 3, header[0] & 4, header[0] & 2
        if has_extension:
            stream.read(1)
        payload = stream.read(_leb128(stream) if has_size else -1)
        if kind % 16 == SEQUENCE_HEADER:
            pixels += _frame_pixels(payload)
    return pixels


def _leb128(stream: MeteredFile) -> int:
    number = 0
    for shift in range(0, 56, 7):
        byte = _number(stream, 1)
        number |= (byte & 127) << shift
        if byte < 128:
            break
    return number


def _frame_pixels(header: bytes) -> int:
    """The largest frame of a sequence, by section 5.5.1 of the AV1 specification."""
    bits = io.StringIO("".join(f"{byte:08b}" for byte in header[:128]))

    def take(count: int) -> int:
        return int(bits.read(count), 2)

    take(4)  # the profile, and whether it is a still picture
    if take(1):  # the short form, with only a level
        take(5)
    elif take(1):  # timing, which only a video has
        raise TooLarge(TANGLED)
    else:
        has_delays = take(1)
        for _ in range(take(5) + 1):  # each operating point, with its level, tier and delay
            take(12)
            if take(5) > 7:
                take(1)
            if has_delays and take(1):
                take(4)
    width_bits, height_bits = take(4) + 1, take(4) + 1
    return (take(width_bits) + 1) * (take(height_bits) + 1)


class _Jpeg(JpegImageFile):
    def getexif(self) -> Image.Exif:
        """No EXIF data, since Pillow would read all of it on opening, with no limit, for the resolution."""
        return Image.Exif()


def _heic(file: MeteredFile) -> Image.Image:
    """The primary picture, upright. The decoder is large, so only a HEIC file loads it."""
    try:
        from pillow_heif.as_plugin import HeifImageFile
    except ModuleNotFoundError:  # docs/licences.md says why an image may be built without it
        raise Unsupported(
            "Reading HEIC needs pillow-heif, which is not installed here. Export the picture as JPEG or PNG."
        ) from None

    image: Image.Image = HeifImageFile(file)  # type: ignore[no-untyped-call]
    image.info.pop("exif", None)  # its orientation repeats the container's, which the decoder obeys
    return image


# Not Image.open, which applies a process-wide pixel limit of its own and would try every other format.
OPENERS: dict[str, Callable[[MeteredFile], Image.Image]] = {
    "PNG": PngImageFile,
    "JPEG": _Jpeg,
    "HEIC": _heic,
    "AVIF": open_avif,
    "WebP": WebPImageFile,
    "GIF": GifImageFile,
    "BMP": BmpImageFile,
    "TIFF": TiffImageFile,
}


def decode(content: bytes, max_pixels: int) -> Image.Image:
    """The first frame, at most `KEPT_SIDE` pixels a side."""
    name = format_of(content)
    check_parts(content, name)
    try:
        with OPENERS[name](MeteredFile(content)) as image:
            check_size(image, content, name, max_pixels)
            if name == "JPEG":  # Only JPEG is drafted: a HEIC's draft is a thumbnail, which may differ.
                shrink = math.ceil(max(image.size) / KEPT_SIDE)
                image.draft(None, (max(image.width // shrink, 1), max(image.height // shrink, 1)))
            image.load()
            small = _reduced(image)
            small.getexif()[ExifTags.Base.Orientation] = _orientation(image)
    except (PaceptronError, MemoryError):
        raise
    except Image.DecompressionBombError as error:
        raise TooLarge("The picture has too many pixels to decode. Crop it or scale it down.") from error
    except Exception as error:  # Pillow's decoders raise nearly every built-in error on damaged files.
        raise Unreadable(
            f"The {name} picture is damaged or cut short. Save it again and resend it."
        ) from error
    ImageOps.exif_transpose(small, in_place=True)
    return _opaque(small)


def _orientation(image: Image.Image) -> int:
    """The EXIF orientation. Pillow has applied a TIFF's own already."""
    exif = Image.Exif()
    try:
        exif.load_from_fp(MeteredFile(image.info.get("exif", b"").removeprefix(b"Exif\0\0")))
        return int(exif.get(ExifTags.Base.Orientation, 1))
    except Exception:  # Viewers, too, show a picture with no or damaged EXIF data as it is stored.
        return 1


def _reduced(image: Image.Image) -> Image.Image:
    """Average blocks of pixels, which keeps a hair-thin line as a faint one. Bands save a full-size copy."""
    factor = math.ceil(max(image.size) / KEPT_SIDE)
    mode = "F" if image.mode[0] in "IF" else "RGBA" if image.has_transparency_data else "RGB"
    small = Image.new(mode, (math.ceil(image.width / factor), math.ceil(image.height / factor)))
    rows = factor * max(1, BAND_PIXELS // (factor * image.width))
    for top in range(0, image.height, rows):
        band = image.crop((0, top, image.width, min(top + rows, image.height)))
        small.paste(band.convert(mode).reduce(factor), (0, top // factor))
    if mode != "F":
        return small
    # Scale to the brightest level: 16-bit pictures rarely use their whole range, and floats have no set range.
    levels = np.nan_to_num(np.asarray(small, dtype=float), posinf=0, neginf=0)
    levels -= min(levels.min(), 0)
    levels *= 255 / (levels.max() or 1)
    return Image.fromarray(levels.round().astype(np.uint8)).convert("RGB")


def _opaque(image: Image.Image) -> Image.Image:
    """Lay a transparent picture on black or white, whichever its ink shows on."""
    if image.mode == "RGB":
        return image
    alpha = image.getchannel("A")
    if alpha.getextrema() == (255, 255):
        return image.convert("RGB")
    shades = np.array(image.convert("L").histogram(alpha))
    pale = shades @ np.arange(256) > 160 * shades.sum()
    paper = Image.new("RGB", image.size, "black" if pale else "white")
    paper.paste(image, mask=alpha)
    return paper
