"""Certify a classifier that you fitted yourself, and serve it like any other model.

A saved model is unpickled, which runs whatever code it holds: import only a file that you trust.
By default it is stored as an ONNX graph, so the service runs none of its code.
"""

import argparse
from pathlib import Path

from paceptron_cli.arguments import (
    PROMISES,
    READING,
    Once,
    add_expect_missing,
    add_labels,
    add_promises,
    add_reading,
    keywords,
)
from paceptron_cli.summary import print_release

EXAMPLE = "paceptron import churn model.joblib --data held_out.csv --target churned"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="lower-case letters, digits, - and _")
    parser.add_argument(
        "files",
        nargs="+",
        type=Path,
        metavar="MODEL_FILE",
        help="a saved model, the parts of a pipeline in order, or a function as app.py:predict",
    )
    parser.add_argument(
        "--data",
        type=Path,
        action=Once,
        metavar="FILE",
        required=True,
        help="labelled rows that it was not fitted or tuned on",
    )
    parser.add_argument(
        "--target", metavar="COLUMN", required=True, help="the labels: a name, or a position from 1"
    )
    parser.add_argument(
        "--ignore",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column to pass over, for a function or a model with no column names; may be repeated",
    )
    parser.add_argument(
        "--runtime",
        choices=["graph", "python"],
        default="graph",
        help="python runs any model as it is, where PACEPTRON_ALLOW_PYTHON=true (default: %(default)s)",
    )
    parser.add_argument(
        "--text",
        action="append",
        default=[],
        metavar="COLUMN",
        help="a column of free text, for a Python model; may be repeated",
    )
    parser.add_argument(
        "--calibrate",
        action="store_true",
        help="fit a temperature, in place of the model's own probabilities",
    )
    add_labels(parser)
    add_expect_missing(parser)
    add_promises(parser)
    add_reading(parser)


def run(args: argparse.Namespace) -> None:
    from paceptron.jobs.importing import imported

    options = keywords(
        args,
        "models",
        "stage",
        "runtime",
        "text",
        "calibrate",
        "group",
        "ignore",
        "expect_missing",
        "label",
        *PROMISES,
        *READING,
    )
    print_release(imported(args.name, args.files, args.data, args.target, **options))
