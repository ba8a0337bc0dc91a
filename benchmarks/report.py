"""The race's results as Markdown tables and a chart."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.contestants import OURS, entered_for
from benchmarks.race import Results

TITLES = {
    "tumor": "Tumours",
    "digit": "Digits",
    "boosted": "Imported boosted trees",
    "lightgbm": "Imported LightGBM",
    "python": "Python runtime",
}
# Each figure's heading, its format, and which value of it is best.
COLUMNS = {
    "single": ("Single rows/s", ",.0f", max),
    "p99": ("p99, ms", ".1f", min),
    "json": ("Batch rows/s, JSON", ",.0f", max),
    "binary": ("Batch rows/s, binary", ",.0f", max),
    "start": ("Start, s", ".2f", min),
    "memory": ("Memory, MiB", ".0f", min),
}


def markdown(rows: Sequence[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def _ratio(results: Results, model: str, figure: str) -> float:
    """Our figure over the best peer's. Our binary batches go against their best in either form."""
    keys = [f"{model} {rival}" for rival in (("json", "binary") if figure == "binary" else (figure,))]
    peers = [results[contestant.name] for contestant in entered_for([model]) if contestant.peer]
    _, _, best = COLUMNS[figure]
    return results[OURS.name][f"{model} {figure}"] / best(p[key] for p in peers for key in keys if key in p)


def model_table(results: Results, model: str) -> list[list[str]]:
    figures = [figure for figure in COLUMNS if f"{model} {figure}" in results[OURS.name]]
    rows = [[TITLES[model], *(COLUMNS[figure][0] for figure in figures)]]
    for name, found in results.items():
        if f"{model} single" in found:
            values = [(found.get(f"{model} {figure}"), COLUMNS[figure][1]) for figure in figures]
            rows.append([name, *("" if value is None else format(value, spec) for value, spec in values)])
    ratios = [f"**{_ratio(results, model, figure):.2f}**" for figure in figures]
    return [*rows, ["**Paceptron over the best peer**", *ratios]]


def chart(results: Results, path: Path) -> None:
    panels = {
        "tumor single": "Single tumour rows a second",
        "boosted single": "Single rows a second, boosted trees",
        "tumor start": "Seconds to the first answer",
        "tumor memory": "Memory, MiB",
    }
    names = [OURS.name, *(contestant.name for contestant in entered_for(["tumor"]) if contestant.peer)]
    colours = ["#2b6cb0" if name == OURS.name else "#7d8794" for name in names]
    figure = Figure(figsize=(12, 3.2), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, 4, sharey=True), panels.items(), strict=True):
        bars = axes.barh(names, [results[name][key] for name in names], color=colours)
        axes.bar_label(bars, fmt="{:.2f}" if key == "tumor start" else "{:,.0f}", padding=3, fontsize=9)
        axes.set_title(title, fontsize=11, loc="left")
        axes.set(xticks=[], xmargin=0.25, ylim=(len(names) - 0.5, -0.5))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=100)
