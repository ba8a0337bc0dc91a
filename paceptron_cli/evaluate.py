"""Measure a model on a labelled table: accuracy, confusion matrix, set coverage and a fresh risk bound."""

import argparse
import json
import sys
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import paceptron
from paceptron.errors import quoted
from paceptron_cli.arguments import (
    READING,
    add_delta,
    add_group,
    add_labels,
    add_reading,
    keywords,
    with_flags,
)
from paceptron_cli.summary import rounded_down

EXAMPLE = "paceptron evaluate tumor clinic.csv --target diagnosis --check"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the model")
    parser.add_argument("file", metavar="FILE", type=Path, help="a table with labels, or - for stdin")
    parser.add_argument(
        "--target", metavar="COLUMN", required=True, help="the labels: a name, or a position from 1"
    )
    parser.add_argument("--check", action="store_true", help="exit with 1 if the rows refute a promise")
    parser.add_argument("--keep-going", action="store_true", help="leave out the rows that cannot be read")
    for add in add_labels, add_group, add_delta, add_reading:
        add(parser)
    parser.add_argument(
        "--version", metavar="V", help="a stored version other than the live one, or candidate"
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> int:
    from paceptron_cli.files import InputFile, progress_bar

    model = paceptron.load(args.name, models=args.models, version=args.version)
    options = keywords(args, "label", "group", "delta", "keep_going", *READING)
    with InputFile.opened(args.file) as file, file.blamed(), progress_bar([file]) as advance:
        report = paceptron.evaluate(model, file.open, args.target, advance=lambda: advance(file), **options)
    print(json.dumps(report, indent=2) if args.json else "\n".join(_lines(report)))
    if args.check and report["refuted"]:
        print("paceptron:", *report["refuted"], file=sys.stderr)
        return 1
    return 0


def _lines(report: dict[str, Any]) -> Iterator[str]:
    classes = [label if label.isprintable() else repr(label) for label in map(str, report["classes"])]
    chance = f"with probability {1 - report['delta']:.10g}"
    yield f"{report['model']}, version {report['version']}, on {report['rows']:,} labelled rows"
    if report["notice"]:
        yield report["notice"]
    yield ""
    yield f"Accuracy    {report['accuracy']:.4f} ({report['errors']:,} wrong)"
    yield f"Balanced    {report['balanced_accuracy']:.4f}, the mean of the classes' recalls"
    if report["auc"] is not None:
        yield f"AUC         {report['auc']:.4f}"
    yield (
        f"Risk bound  {report['risk_bound']:.4f} {chance} "
        f"({report['bound_errors']:,} wrong in the {report['bound_rows']:,} rows that count)"
    )
    yield from (f"            {with_flags(caveat)}" for caveat in report["caveats"])
    yield f"Promised    {report['promised_risk']:.4f} at most, when the version was made"
    if recall := report["recall"]:
        yield (
            f"Recall      of {quoted(recall['label'])} is at least {rounded_down(recall['recall_bound'])} {chance}, "
            f"and {rounded_down(recall['promised_recall'])} was promised"
        )
    if automatic := report["automatic"]:
        yield (
            f"Automatic   {automatic['share']:.4f} of the rows, with {automatic['errors']:,} wrong: at most "
            f"{automatic['risk_bound']:.4f} {chance}, and {automatic['max_error']:g} was promised"
        )
    yield f"Coverage    {report['coverage']:.4f} of prediction sets hold the true class"
    yield f"One label   {report['single_label_share']:.4f} of prediction sets"
    yield f"Warnings    {report['warned_rows']:,} rows"
    yield "\nConfusion matrix: true class by row, prediction by column"
    yield from _table(
        [["", *classes], *([c, *row] for c, row in zip(classes, report["confusion_matrix"], strict=True))]
    )
    yield f"\nPrecision by predicted class. Each `at least` holds {chance}"
    yield from _table(
        [["", "rows", "wrong", "at least", "promised"]]
        + [
            [
                label,
                one["rows"],
                one["errors"],
                rounded_down(one["precision_bound"]),
                rounded_down(one["promised_precision"]),
            ]
            for label, one in zip(classes, report["by_prediction"].values(), strict=False)
        ]
    )
    yield f"\nPrediction sets by true class. Each `at least` holds {chance}"
    keys = {
        "recall": "recall",
        "coverage": "coverage",
        "at least": "coverage_bound",
        "promised": "promised_coverage",
    }
    yield from _table(
        [["", "rows", *keys]]
        + [
            [
                label,
                figures["rows"],
                *("-" if figures[key] is None else f"{figures[key]:.4f}" for key in keys.values()),
            ]
            for label, figures in zip(classes, report["by_class"].values(), strict=True)
        ]
    )
    for title, key in ("Notes", "notes"), ("The bounds assume", "assumptions"):
        if report[key]:
            yield f"\n{title}"
            yield from (
                textwrap.fill(with_flags(text), 100, initial_indent="- ", subsequent_indent="  ")
                for text in report[key]
            )


def _table(rows: Sequence[Sequence[object]]) -> Iterator[str]:
    widths = [max(len(str(cell)) for cell in column) for column in zip(*rows, strict=True)]
    for label, *cells in rows:
        numbers = (str(cell).rjust(width) for cell, width in zip(cells, widths[1:], strict=True))
        yield "  ".join(["", str(label).ljust(widths[0]), *numbers])
