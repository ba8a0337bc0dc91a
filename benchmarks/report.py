"""The race's results as Markdown tables and a chart."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.contestants import CONNECTIONS, GROUPS, OURS, entered_for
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
    **{f"rate {count}": (f"{count} connection{'s' * (count > 1)}", ",.0f", max) for count in CONNECTIONS},
    "json": ("JSON batches", ",.0f", max),
    "binary": ("Binary batches", ",.0f", max),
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


def _cell(found: dict[str, float], model: str, figure: str) -> str:
    if (value := found.get(f"{model} {figure}")) is None:
        return ""
    text = format(value, COLUMNS[figure][1])
    if figure.startswith("rate"):
        p99 = found[f"{model} {figure.replace('rate', 'p99')}"]
        text += f" ({p99:.{1 if p99 < 10 else 0}f})"
    return text


def model_table(results: Results, model: str) -> list[list[str]]:
    """Rows a second, with the p99 of single rows in brackets."""
    figures = [figure for figure in COLUMNS if f"{model} {figure}" in results[OURS.name]]
    rows = [[TITLES[model], *(COLUMNS[figure][0] for figure in figures)]]
    for name, found in results.items():
        if f"{model} rate 16" in found:
            rows.append([name, *(_cell(found, model, figure) for figure in figures)])
    ratios = [f"**{_ratio(results, model, figure):.2f}**" for figure in figures]
    return [*rows, ["**Paceptron over the best peer**", *ratios]]


def gateway_table(found: dict[str, float]) -> list[list[str]]:
    figures = [figure for figure in COLUMNS if f"tumor {figure}" in found]
    return [
        ["Through the gateway", *(COLUMNS[figure][0] for figure in figures)],
        *(
            [TITLES[model], *(_cell(found, model, figure) for figure in figures)]
            for model in GROUPS["shipped"]
        ),
    ]


def chart(results: Results, path: Path) -> None:
    panels = {
        "tumor rate 16": "Single tumour rows a second",
        "boosted rate 16": "The same for boosted trees",
        "tumor start": "Seconds to the first answer",
        "tumor memory": "Memory, MiB",
    }
    names = [OURS.name, *(c.name for c in entered_for(["tumor"]) if c.peer and not c.only_single_rows)]
    colours = ["#2b6cb0" if name == OURS.name else "#7d8794" for name in names]
    figure = Figure(figsize=(12, 3.2), layout="constrained")
    for axes, (key, title) in zip(figure.subplots(1, 4, sharey=True), panels.items(), strict=True):
        # Each peer at its best, with adaptive batching or without.
        values = [
            max(results[name][key], results.get(f"{name}, adaptive batching", {}).get(key, 0))
            for name in names
        ]
        bars = axes.barh(names, values, color=colours)
        axes.bar_label(bars, fmt="{:.2f}" if key == "tumor start" else "{:,.0f}", padding=3, fontsize=9)
        axes.set_title(title, fontsize=11, loc="left")
        axes.set(xticks=[], xmargin=0.25, ylim=(len(names) - 0.5, -0.5))
        axes.spines[["top", "right", "bottom"]].set_visible(False)
    figure.savefig(path, dpi=100)
