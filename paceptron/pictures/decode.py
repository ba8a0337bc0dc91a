"""From a file's bytes to an upright, opaque RGB picture of bounded size."""

import math
from collections.abc import Callable

import numpy as np
from PIL import ExifTags, Image, ImageOps
from PIL.BmpImagePlugin import BmpImageFile
from PIL.GifImagePlugin import GifImageFile
from PIL.JpegImagePlugin import JpegImageFile
from PIL.PngImagePlugin import PngImageFile
from PIL.TiffImagePlugin import TiffImageFile
from PIL.WebPImagePlugin import WebPImageFile

from paceptron.errors import PaceptronError, TooLarge, Unreadable, Unsupported
from paceptron.pictures.avif import open_avif
from paceptron.pictures.cost import MeteredFile, check_parts, check_size
from paceptron.pictures.formats import format_of


class _Jpeg(JpegImageFile):
    def getexif(self) -> Image.Exif:
        """Opening would read all of it, unmetered, just to learn the resolution."""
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
KEPT_SIDE = 2048
BAND_PIXELS = 2**20


def decode(content: bytes, max_pixels: int) -> Image.Image:
    """The first frame, at most `KEPT_SIDE` pixels a side."""
    name = format_of(content)
    check_parts(content, name)
    try:
        with OPENERS[name](MeteredFile(content)) as image:
            check_size(image, content, name, max_pixels)
            if name == "JPEG":  # A HEIC's draft is one of its thumbnails, which may show something else.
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
    # Deep pictures rarely use their whole range, and floating-point ones have none.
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
