"""Two pictures of the theory: the learning curve under its risk bound, and updates under (RB)^2."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paceptron.arrays import Floats
from paceptron.errors import SettingError
from paceptron.guarantees.bounds import risk_bound
from paceptron.learning.fitting import fit_each
from paceptron.learning.options import Options
from paceptron.learning.recipe import CLASSIC
from paceptron.learning.scaling import fit_scaling
from paceptron.learning.splitting import split
from paceptron.model.decision import top_class
from paceptron.model.rows import Dataset

BLUE, ORANGE = "#2b6cb0", "#dd8a2e"
STYLE: dict[Any, Any] = {"axes.spines.top": False, "axes.spines.right": False, "text.parse_math": False}


def learning_curve(data: Dataset, delta: float) -> Floats:
    """(rows, training error, held-out error, risk bound) of the classic perceptron, on more and more rows."""
    sides = split(data, Options(held_out=0.4))
    # One row of each class comes first, so that every sample has them all.
    firsts = np.unique(data.y[sides.train], return_index=True)[1]
    order = np.concatenate([sides.train[firsts], np.delete(sides.train, firsts)])
    points = []
    for size in np.unique(np.geomspace(min(4 * len(firsts), len(order)), len(order), 10).round().astype(int)):
        rows = order[:size]
        encoder = fit_scaling(data.schema, data.X[rows]).encoder
        (fitted,) = fit_each(
            CLASSIC.candidates, encoder(data.X[rows]), data.y[rows], len(data.schema.classes), seed=0
        )
        wrong = top_class(fitted.halfspace.scores(encoder(data.X))) != data.y
        bound = risk_bound(int(wrong[sides.test].sum()), len(sides.test), delta)
        points.append((size, wrong[rows].mean(), wrong[sides.test].mean(), bound))
    return np.array(points)


def _draw_curve(axes: Axes, data: Dataset, delta: float) -> None:
    rows, training, held_out, bound = learning_curve(data, delta).T
    axes.plot(rows, bound, "--", color=ORANGE, label=f"risk bound, delta {delta:g}")
    axes.plot(rows, held_out, "o-", color=BLUE, label="held-out error")
    axes.plot(rows, training, ":", color="grey", label="training error")
    axes.set(title="Learning curve of the classic perceptron", xlabel="training rows", ylabel="error", ylim=0)
    axes.legend(frameon=False)


def _draw_updates(axes: Axes, runs: dict[str, dict[str, Any]]) -> None:
    for place, run in enumerate(runs.values()):
        note = "not separable" if not run["separable"] else "" if run["converged"] else "stopped at the cap"
        axes.text(place, 0.03, note, rotation=90, ha="center", transform=axes.get_xaxis_transform())
    places = [place for place, run in enumerate(runs.values()) if run["separable"]]
    separable = [run for run in runs.values() if run["separable"]]
    axes.bar(
        places, np.log10([run["updates"] for run in separable]), color=BLUE, alpha=0.5, label="updates made"
    )
    axes.plot(
        places, np.log10([run["bound"] for run in separable]), "v", color=ORANGE, label="the bound, (RB)²"
    )
    axes.set_xticks(range(len(runs)), [label[:12] for label in runs])
    axes.set(title="Rosenblatt's algorithm, class against the rest", ylabel="log₁₀ of updates")
    axes.set(xlim=(-0.6, len(runs) - 0.4), ylim=(0, max(axes.get_ylim()[1], 1) * 1.2))
    if separable:
        axes.legend(frameon=False, ncols=2, loc="upper right")


def draw(name: str, data: Dataset, figures: dict[str, Any], path: Path) -> None:
    """Write both plots to `path`, in the format that its suffix names."""
    kind = path.suffix.lower().lstrip(".")
    if kind not in ("png", "svg", "pdf", "jpg"):
        raise SettingError(f"The plot's name must end in .png, .svg, .pdf or .jpg, and {path} does not.")
    content = io.BytesIO()
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a label in a script that the font lacks
        figure = Figure(figsize=(11, 4.2), layout="constrained")
        left, right = figure.subplots(1, 2)
        _draw_curve(left, data, figures["sample_complexity"]["delta"])
        _draw_updates(right, figures["convergence"])
        figure.suptitle(name, fontweight="bold")
        caption = "Each point's risk bound holds on its own, for rows drawn independently from the training population."
        figure.supxlabel(caption, fontsize="small", color="dimgrey")
        figure.savefig(content, format=kind, dpi=110)
    path.write_bytes(content.getvalue())
