"""Certify a classifier that you fitted yourself, and serve it like any other model.

A .joblib or .pkl file is unpickled, which runs whatever code it holds: import only a file that you trust.
The model is stored as an ONNX graph, so the service never unpickles it. An .onnx file is taken as it is.
"""

import argparse
from pathlib import Path

from paceptron_cli.arguments import (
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
    parser.add_argument("file", type=Path, metavar="MODEL_FILE", help=".joblib, .pkl or .onnx")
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
        help="a column to pass over, for a model that has no column names; may be repeated",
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
        "group",
        "ignore",
        "expect_missing",
        "recall",
        "epsilon",
        "delta",
        "label",
        *READING,
    )
    print_release(imported(args.name, args.file, args.data, args.target, **options))
