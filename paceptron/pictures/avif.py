"""Opens an AVIF file, which Pillow would decode at its stream's size, whatever size its container gives."""

import io
import re
from collections.abc import Iterator

from PIL.AvifImagePlugin import AvifImageFile

from paceptron.errors import TooLarge
from paceptron.pictures.cost import TANGLED, MeteredFile

SEQUENCE_HEADER = 1
SPARE_PIXELS = 2**20


def open_avif(file: MeteredFile) -> AvifImageFile:
    """The primary picture, which in an animation is the first frame."""
    content = file.getvalue()
    # Opening would read all the EXIF data, unmetered. The rotation is in the container, so that item is hidden.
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
