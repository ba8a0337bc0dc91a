"""Reads a photo or drawing of one digit as the 8x8 grid that the digit model takes."""

from dataclasses import dataclass

from paceptron.arrays import Floats
from paceptron.model.warnings import Caution
from paceptron.pictures.formats import is_picture

__all__ = ["Picture", "is_picture", "read_picture"]


@dataclass(frozen=True, eq=False)
class Picture:
    grid: Floats  # (8, 8), whole numbers from 0 (paper) to 16 (ink)
    warnings: list[Caution]


def read_picture(content: bytes, max_pixels: int) -> Picture:
    """Raises Unsupported, TooLarge (before decoding), Unreadable, or InvalidInput where there is no ink."""
    # Deferred, so that a service which is sent no picture never loads Pillow.
    from paceptron.pictures.decode import decode
    from paceptron.pictures.reader import read_digit

    return Picture(*read_digit(decode(content, max_pixels)))
