"""The few operations on masks and grey levels that the reader needs, as serving has no SciPy."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from paceptron.arrays import Indices, Mask

Levels = NDArray[np.float32]
Pixel = TypeVar("Pixel", np.float32, np.bool_)


def _sweep(values: NDArray[Pixel], window: int, pick: np.ufunc) -> NDArray[Pixel]:
    """`pick` over every square window that fits, in a number of passes logarithmic in its side."""
    for _ in range(2):
        covered = 1
        while covered < window:
            step = min(covered, window - covered)
            values = pick(values[step:], values[:-step])
            covered += step
        values = values.T
    return values


def _extended(values: NDArray[Pixel], margin: int) -> NDArray[Pixel]:
    """The values with their edges repeated outwards. `np.pad` would take longer than the filter that follows."""
    rows, columns = values.shape
    wider = np.empty((rows + 2 * margin, columns + 2 * margin), values.dtype)
    band = wider[margin : margin + rows]
    band[:, :margin] = values[:, :1]
    band[:, margin : margin + columns] = values
    band[:, margin + columns :] = values[:, -1:]
    wider[:margin] = band[0]
    wider[margin + rows :] = band[-1]
    return wider


def dilated(values: NDArray[Pixel], radius: int) -> NDArray[Pixel]:
    """The greatest value within a square around each pixel."""
    return _sweep(_extended(values, radius), 2 * radius + 1, np.maximum)


def eroded(values: NDArray[Pixel], radius: int) -> NDArray[Pixel]:
    """The least value within a square around each pixel."""
    return _sweep(_extended(values, radius), 2 * radius + 1, np.minimum)


def outline(mask: Mask) -> Mask:
    """A mask's outermost pixels, except along the picture's edge."""
    return mask & ~eroded(mask, 1)


def surroundings(mask: Mask) -> Mask:
    """A band around a mask, far enough out to be clear of its blur."""
    return dilated(mask, 6) & ~dilated(mask, 3)


def closed(values: Levels, radius: int, bounded: bool) -> Levels:
    """Morphological closing: fill every valley that a square does not fit into.

    Unless `bounded`, valleys go on past the edge.
    """
    window = 2 * radius + 1
    if bounded:
        peaks = _extended(_sweep(values, window, np.maximum), 2 * radius)
    else:
        peaks = _sweep(_extended(values, 2 * radius), window, np.maximum)
    return _sweep(peaks, window, np.minimum)


def blurred(values: Levels, passes: int) -> Levels:
    """Nearly a Gaussian blur, with a variance of half a square pixel for each pass."""
    values = _extended(values, passes)
    for _ in range(2 * passes):
        values = values[1:] + values[:-1]
        values = (values[:, 1:] + values[:, :-1]) / np.float32(4)
    return values


def bounds(mask: Mask) -> tuple[int, int, int, int]:
    """The left, top, right and bottom of the box around a mask that is not empty."""
    rows, columns = np.flatnonzero(mask.any(axis=1)), np.flatnonzero(mask.any(axis=0))
    return int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1


def cropped(mask: Mask) -> Mask:
    left, top, right, bottom = bounds(mask)
    return mask[top:bottom, left:right]


def thickness(mask: Mask) -> float:
    """The mean width of the strokes in pixels: twice their area over their outline."""
    edges = sum(
        np.count_nonzero(side[1:] != side[:-1]) + np.count_nonzero(side[0]) + np.count_nonzero(side[-1])
        for side in (mask, mask.T)
    )
    # Pixel edges overstate an outline by 4 / pi, on average over its directions.
    return float(2 * np.count_nonzero(mask) / max(edges * np.pi / 4, 1))


def labelled(mask: Mask) -> Indices:
    """Number the 8-connected parts of a mask from 1; the rest is 0."""
    starts = mask.copy()
    starts[:, 1:] &= ~mask[:, :-1]
    runs = np.zeros((mask.shape[0] + 2, mask.shape[1] + 2), dtype=np.intp)
    inked = starts[mask].cumsum()
    runs[1:-1, 1:-1][mask] = inked
    # Two runs in neighbouring rows touch exactly if one starts beside or straight across from the other.
    rows, columns = np.divmod(np.flatnonzero(starts), mask.shape[1])
    others = np.concatenate([runs[rows + down, columns + right] for down in (0, 2) for right in (0, 1, 2)])
    ones = np.tile(np.arange(1, len(rows) + 1), 6)[others > 0]
    others = others[others > 0]
    root = np.arange(len(rows) + 1)
    while (root[ones] != root[others]).any():
        np.minimum.at(root, np.maximum(root[ones], root[others]), np.minimum(root[ones], root[others]))
        while (root != root[root]).any():
            root = root[root]
    numbers = np.cumsum(root == np.arange(len(root))) - 1
    runs[1:-1, 1:-1][mask] = numbers[root][inked]
    return runs[1:-1, 1:-1]
