"""Check the perceptron's convergence theorem on a data set, and give its sample complexity.

Works on all rows, scaled as for training, with each class against the rest.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from paceptron.defaults import DEFAULT_DELTA, DEFAULT_EPSILON, SHIPPED
from paceptron.errors import SettingError
from paceptron_cli.arguments import (
    add_delta,
    add_epsilon,
    add_table,
    whole_number,
    with_flags,
)
from paceptron_cli.sources import source, table_flags
from paceptron_cli.summary import aligned

EXAMPLE = "paceptron theory digit --plot digit.png"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "name", metavar="NAME", help="digit, tumor, a stored model, or a name for the table given with --data"
    )
    add_table(parser)
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw the learning curve and the updates")
    parser.add_argument(
        "--max-updates", type=whole_number(1), metavar="N", help="default: 400000, and fewer on a large table"
    )
    add_epsilon(parser, "the risk that the sample sizes are for")
    add_delta(parser)


def _row(label: str, run: dict[str, Any]) -> tuple[str, ...]:
    if not run["separable"]:
        return label, "no", f"{run['R']:.5g}", "-", "-", "would never stop"
    updates = str(run["updates"]) if run["converged"] else f"stopped at the cap of {run['updates']}"
    return label, "yes", f"{run['R']:.5g}", f"{run['B']:.5g}", f"{run['bound']:.5g}", updates


def _text(figures: dict[str, Any]) -> str:
    sizes, runs = figures["sample_complexity"], figures["convergence"]
    table = aligned([("class", "separable", "R", "B", "(RB)^2", "updates"), *map(_row, runs, runs.values())])
    return f"""Rosenblatt's algorithm on {figures["rows"]} rows, each class against the rest:

{table}

VC dimension: {figures["vc_dimension"]}
Sample complexity for epsilon {sizes["epsilon"]:g} and delta {sizes["delta"]:g}, against {figures["rows"]} rows:
  realizable  {sizes["realizable"]:,} rows, by {sizes["realizable_bound"]}
  agnostic    {sizes["agnostic"]:,} rows, by {sizes["agnostic_bound"]}
{sizes["assumptions"]}"""


def _stored(args: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    """The theory that training stored, with a note, since a model does not keep the rows to work it out again."""
    from paceptron.store import Store

    figures = Store.open(args.models).read(args.name).report.theory
    if figures is None:
        raise SettingError(
            f"{args.name} was imported, so it has no stored theory. Add --data FILE --target COLUMN."
        )
    if args.plot or args.max_updates or (args.epsilon, args.delta) != (DEFAULT_EPSILON, DEFAULT_DELTA):
        raise SettingError("That option needs the rows. Add --data FILE --target COLUMN.")
    return figures, [
        "These are the stored figures, for the training rows. For all rows, add --data and --target."
    ]


def _computed(args: argparse.Namespace) -> tuple[dict[str, Any], list[str]]:
    from paceptron.learning.scaling import fit_scaling
    from paceptron.learning.theory import analyse

    data, _ = source(args.name, args)
    Z = fit_scaling(data.schema, data.X).encoder(data.X)
    figures = analyse(Z, data.y, data.schema.classes, args.epsilon, args.delta, args.max_updates)
    if args.plot:
        from paceptron.learning.plots import draw

        draw(args.name, data, figures, args.plot)
    return figures, list(data.notes)


def run(args: argparse.Namespace) -> None:
    has_rows = args.name in SHIPPED or args.data or args.target or table_flags(args)
    figures, notes = _computed(args) if has_rows else _stored(args)
    if args.json:
        print(json.dumps({"name": args.name, **figures, "notes": notes}, indent=2))
    else:
        print(_text(figures), *(f"note: {with_flags(note)}" for note in notes), sep="\n")
