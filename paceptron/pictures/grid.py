"""Reduces a digit's strokes to the 8x8 grid, for pictures and for the strokes that training generates.

The data set counts the ink of a 32x32 bitmap in 4x4 blocks. Its digits are upright, fill the height and about
two thirds of the width, and have thick strokes, so every digit is brought to that form first.
"""

import math

import numpy as np

from paceptron.arrays import Floats, Mask
from paceptron.pictures.morphology import cropped, thickness

SIDE = 64  # twice the data set's bitmap, for finer steps in stroke width
WIDTH = 48
PEN = 9
MAX_SLANT = 0.6  # the most shear that is undone, as run over rise
MAX_STRETCH = 2.6


def to_grid(strokes: Mask) -> Floats:
    """A mask of any size that holds some ink, as (8, 8) whole numbers from 0 to 16."""
    strokes = cropped(strokes)
    pen = thickness(strokes)
    y, x = (axis.astype(float) for axis in strokes.nonzero())
    y -= y.mean()
    x -= y * min(max(x @ y / max(y @ y, 1), -MAX_SLANT), MAX_SLANT)
    x -= x.min()
    y -= y.min()
    height, width = y.max() + 1, x.max() + 1
    size = max(height, width / 2)  # a dash is not blown up to the full height
    growth = max(round((PEN - pen * SIDE / size) / 2), 0)
    down = (SIDE - 2 * growth) / size
    # A mark with little more than one stroke keeps its proportions, which are what tell a flagged 1 from a 7.
    stretch = min(max(3 * (len(x) / pen / height - 1), 1), MAX_STRETCH)
    # The ink's spread counts for more than its width, so that one long tail does not squeeze the rest.
    breadth = 0.3 * width + 2.7 * (x.std() + 0.3)
    across = min((WIDTH - 2 * growth) / breadth, (SIDE - 2 * growth) / width, down * stretch)
    left = min(max(SIDE / 2 - (x.mean() + 0.5) * across, growth), SIDE - growth - width * across)
    top = (SIDE - height * down) / 2
    bitmap = np.zeros((SIDE, SIDE), dtype=bool)
    for row in _cells(y, down, top):
        for column in _cells(x, across, left):
            bitmap[row, column] = True
    counts: Floats = _grown(bitmap, growth).reshape(8, SIDE // 8, 8, SIDE // 8).mean(axis=(1, 3)) * 16
    return counts.round()


def _cells(pixels: Floats, scale: float, start: float) -> list[np.ndarray]:
    """Where pixels land along one axis, sampled often enough that enlarging them leaves no gap."""
    samples = math.ceil(scale)
    return [((pixels + (step + 0.5) / samples) * scale + start).astype(np.intp) for step in range(samples)]


def _grown(bitmap: Mask, steps: int) -> Mask:
    """Thicken by an octagon, which is near enough a round pen."""
    for step in range(steps):
        grown = bitmap.copy()
        grown[1:] |= bitmap[:-1]
        grown[:-1] |= bitmap[1:]
        source = grown.copy() if step % 2 else bitmap
        grown[:, 1:] |= source[:, :-1]
        grown[:, :-1] |= source[:, 1:]
        bitmap = grown
    return bitmap
