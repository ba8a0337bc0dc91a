"""Give a stored model new promises from your own labelled rows, without refitting it.

The rows must be a random sample of those that it will be asked about. The result is a new version.
"""

import argparse
from pathlib import Path

from paceptron_cli.arguments import PROMISES, READING, Once, add_labels, add_promises, add_reading, keywords
from paceptron_cli.summary import print_release

EXAMPLE = "paceptron certify churn --data this_year.csv --target churned --recall yes=0.8"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the model")
    parser.add_argument(
        "--data", type=Path, action=Once, metavar="FILE", required=True, help="a table with labels"
    )
    parser.add_argument(
        "--target", metavar="COLUMN", required=True, help="the labels: a name, or a position from 1"
    )
    parser.add_argument(
        "--version", metavar="V", help="a stored version other than the live one, or candidate"
    )
    add_labels(parser)
    add_promises(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> None:
    from paceptron.jobs.certify import recertify

    options = keywords(args, "models", "version", "stage", "group", "label", *PROMISES, *READING)
    print_release(recertify(args.name, args.data, args.target, **options))
