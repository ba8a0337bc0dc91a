"""Reproduce the paper's scores, and compare ours with the usual classifiers.

Trains anew on each of several splits, made as `train` makes them, and stores nothing.
"""

import argparse
import sys
from functools import partial

from paceptron.defaults import SHIPPED
from paceptron_cli.arguments import add_table, whole_number
from paceptron_cli.sources import source
from paceptron_cli.summary import aligned

EXAMPLE = "paceptron compare --data customers.csv --target churned"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="default: digit and tumor")
    add_table(parser)
    parser.add_argument("--splits", type=whole_number(1), metavar="N", help="default: 20 for tumor, else 3")


def run(args: argparse.Namespace) -> None:
    from statistics import fmean, pstdev

    from paceptron.learning.comparison import compare

    names = args.names or ([args.data[0].stem] if args.data else SHIPPED)
    sources = {name: source(name, args) for name in names}
    if not args.data:
        from training.paper import paper_scores

        rows = [(name, f"{paper:.2f}", f"{ours:.4f}", method) for name, paper, ours, method in paper_scores()]
        print(
            aligned([("data", "paper", "reproduced", "method (the paper gives no split)"), *rows]), end="\n\n"
        )
    for name, (data, recipe) in sources.items():
        splits = args.splits or (20 if recipe and not recipe.augment else 3)
        figures = compare(data, recipe, splits, partial(print, f"{name}:", file=sys.stderr))
        lines = [
            [key, *(f"{f(found):.4f}" for f in (fmean, pstdev, min, max))] for key, found in figures.items()
        ]
        header = [f"{name}, held out, {splits} splits", "mean", "sd", "least", "most"]
        print(aligned([header, *lines]), end="\n\n", flush=True)
