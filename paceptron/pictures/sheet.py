"""Finds a sheet within the picture: a note on a table, or the plot in a figure."""

import numpy as np
from PIL import Image

from paceptron.arrays import Floats, Mask
from paceptron.pictures.morphology import dilated, eroded, labelled, outline, surroundings

SIDE = 160
LEVELS = (0.15, 0.35, 0.55, 0.75)  # between the darkest grey and the lightest
TILTS = np.radians(np.arange(-20, 21, 2))
TRIM = 0.04  # of each side, for a sheet that is not quite a rectangle


def find_sheet(image: Image.Image) -> tuple[Image.Image, Floats] | None:
    """The inside of the largest solid rectangle that stands clear of the picture's edges, if there is one.

    It comes with the matrix that takes its pixels to the picture's.
    """
    factor = 1 + max(image.size) // SIDE
    grey = np.asarray(image.reduce(factor))
    if min(grey.shape) < SIDE / 4:
        return None
    masks = [grey > grey.min() + level * np.ptp(grey) for level in LEVELS]
    found = [sheet for mask in masks for side in (mask, ~mask) if (sheet := _rectangle(side)) is not None]
    if not found:
        return None
    corners = max(found, key=lambda sheet: sheet[0])[1] * factor
    height, width = (round(np.hypot(*(corners[end] - corners[0]))) for end in (1, 3))
    inside = image.transform(
        (width, height), Image.Transform.QUAD, corners.ravel().tolist(), Image.Resampling.BILINEAR
    )
    axes = [(corners[3] - corners[0]) / width, (corners[1] - corners[0]) / height, corners[0]]
    return inside, np.vstack([np.column_stack(axes), [0, 0, 1]])


def _rectangle(mask: Mask) -> tuple[int, Floats] | None:
    """The area and corners (anticlockwise from top left) of the largest inner part, if it is a sheet."""
    labels = labelled(dilated(eroded(mask, 1), 1))
    areas = np.bincount(labels.ravel())
    areas[np.concatenate([[0], labels[0], labels[-1], labels[:, 0], labels[:, -1]])] = 0
    # Of two like cards or boxes, reading one alone would hide that there are several digits.
    if areas.max() < 0.04 * mask.size or np.count_nonzero(areas > areas.max() / 2) > 1:
        return None
    part = labels == areas.argmax()
    filled = part.cumsum(axis=1).astype(bool) & part[:, ::-1].cumsum(axis=1).astype(bool)[:, ::-1]
    area = int(np.count_nonzero(filled))
    turns = [np.array([[np.cos(tilt), -np.sin(tilt)], [np.sin(tilt), np.cos(tilt)]]) for tilt in TILTS]
    rim = np.argwhere(outline(filled))[:, ::-1] + 0.5
    turn = min(turns, key=lambda turn: float(np.ptp(rim @ turn, axis=0).prod()))
    low, sides = (rim @ turn).min(axis=0), np.ptp(rim @ turn, axis=0)
    # An ellipse fills 0.79 of its box, a 1 is narrow, and a square 0 is hollow.
    if area < 0.92 * sides.prod() or sides.min() < sides.max() / 3 or mask[filled].mean() < 0.7:
        return None
    # A cell of squared paper has more of the same paper just beyond its lines.
    beyond = surroundings(filled)
    if np.count_nonzero(mask & beyond) > np.count_nonzero(beyond) / 2:
        return None
    shares = np.array([[TRIM, TRIM], [TRIM, 1 - TRIM], [1 - TRIM, 1 - TRIM], [1 - TRIM, TRIM]])
    return area, (low + shares * sides) @ turn.T
