"""Tells picture formats by their first bytes. Each signature is long enough that no text table has it."""

import re

from paceptron.errors import Unreadable, Unsupported

READ = {
    "PNG": rb"\x89PNG\r\n\x1a\n",
    "JPEG": rb"\xff\xd8\xff",
    "WebP": rb"RIFF....WEBP",
    "GIF": rb"GIF8[79]a.{0,6}[\x00-\x08]",
    "BMP": rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0",
    "TIFF": rb"II[*+]\0|MM\0[*+]",
    # AVIF and HEIC share a container. Under its general brand, a later brand names the codec.
    "AVIF": rb"\0...ftyp(m[is]f1(....){1,10})?avi[fs]",
    "HEIC": rb"\0...ftyp(hei[cxms]|hev[cx]|m[is]f1)",
}
NOT_READ = {
    "JPEG 2000": rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51",
    "JPEG XL": rb"\0\0\0\x0cJXL |\xff\x0a",
    "Photoshop": rb"8BPS\0",
    "ICO": rb"\0\0\x01\0[^\0]\0",
    "PDF": rb"%PDF-\d",
    "SVG": rb"(\xef\xbb\xbf)?\s*(<[?!][^>]*>\s*)*<(!DOCTYPE )?svg[\s>]",
}
CHOICES = "PNG, JPEG, HEIC, AVIF, WebP, GIF, BMP or TIFF"
HEAD_BYTES = 1024


def _named(head: bytes) -> str | None:
    head = head[:HEAD_BYTES]
    return next((name for name, start in (READ | NOT_READ).items() if re.match(start, head, re.DOTALL)), None)


def is_picture(head: bytes) -> bool:
    """Whether a file that starts so is a picture, even of a format that is then refused by name."""
    return _named(head) is not None


def format_of(content: bytes) -> str:
    """The key in `READ` for a file."""
    if not content:
        raise Unreadable(f"The picture is empty. Send a {CHOICES} file.")
    name = _named(content)
    if name is None:
        raise Unreadable(f"The file does not start as a picture does. Send a {CHOICES} file.")
    if name in NOT_READ:
        raise Unsupported(
            f"{name} files are not read. Export the picture as {CHOICES}, or take a screenshot."
        )
    return name
