"""Reads a photo or drawing of a digit, or of a line of digits, as the 8x8 grids that the digit model takes."""

from paceptron.pictures.formats import is_picture
from paceptron.pictures.picture import Picture

__all__ = ["Picture", "is_picture", "read_picture"]


def read_picture(content: bytes, max_pixels: int) -> Picture:
    """The grids in a picture file, with any reasons to doubt them.

    It raises `Unsupported`, `TooLarge` (before decoding), `Unreadable`, or `InvalidInput` where there is no ink.
    """
    # Deferred, so that a service which is sent no picture never loads Pillow.
    from paceptron.pictures.decode import decode
    from paceptron.pictures.reader import read_digits

    return read_digits(decode(content, max_pixels))
