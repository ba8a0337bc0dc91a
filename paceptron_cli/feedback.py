"""Add labelled feedback from a file, export it as a table to train on, or delete some of it.

It uses the service's database: the one in PACEPTRON_DATABASE, or else ./paceptron.db. No service need be running.
"""

import argparse
import os
import sys
from dataclasses import replace
from pathlib import Path

from paceptron.errors import listed
from paceptron_cli.arguments import (
    Once,
    add_group,
    add_labels,
    add_reading,
    keywords,
    reading_of,
    whole_number,
    with_flags,
)

EXAMPLE = """paceptron feedback churn --add outcomes.csv --sample by_answer
paceptron feedback churn -o labelled.csv"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the model")
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument(
        "--add",
        type=Path,
        action=Once,
        metavar="FILE",
        help="store these cases; an id and a label are enough for a row that is on record",
    )
    action.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="write every case as CSV; - is standard output"
    )
    action.add_argument("--delete", nargs="+", metavar="ID", help="delete the cases with these ids")
    action.add_argument(
        "--keep",
        type=whole_number(0),
        metavar="N",
        help="delete the oldest requests' cases until at most N are left",
    )
    parser.add_argument(
        "--target", metavar="COLUMN", help="the labels (default: the column trained on, or label)"
    )
    parser.add_argument("--id", metavar="COLUMN", help="the ids, if their column is not called id")
    parser.add_argument("--time", metavar="COLUMN", help="when each row was predicted")
    parser.add_argument(
        "--sample",
        choices=("random", "by_answer"),
        help="by_answer, if the answers decided which rows got labels",
    )
    parser.add_argument(
        "--new-class",
        action="append",
        default=[],
        metavar="LABEL",
        help="a true label that the model has no class for",
    )
    parser.add_argument("--version", metavar="V", help="read the cases by this stored version, or candidate")
    for add in add_group, add_labels, add_reading:
        add(parser)


def run(args: argparse.Namespace) -> None:
    from paceptron.monitoring import export, labelled_cases
    from paceptron.monitoring.database import existing_database
    from paceptron.store import Store
    from paceptron_cli.files import whole_output

    if args.add:
        _add(args)
        return
    model, database = Store.open(args.models).read(args.name, args.version), existing_database()
    if args.output:
        with whole_output(args.output, database.files) as write:
            for part in export.csv_parts(database, model):
                write(part)
    elif args.delete:
        print(
            f"Cases deleted: {labelled_cases.delete(database, model.name, args.delete):,} of {len(args.delete):,}."
        )
    else:
        print(f"Cases deleted: {labelled_cases.keep_newest(database, model.name, args.keep):,}.")


def _add(args: argparse.Namespace) -> None:
    from paceptron.monitoring import feedback
    from paceptron.monitoring.database import existing_database
    from paceptron.readers.labelled import read_labelled
    from paceptron.store import Store
    from service.settings import Settings

    store, database = Store.open(args.models), existing_database(or_new=True)
    model, max_cases = store.read(args.name, args.version), Settings.from_environment(os.environ).max_cases
    roles = replace(feedback.usual_roles(model), **keywords(args, "target", "id", "group", "time"))
    schema = feedback.with_new_classes(model.schema, args.new_class)
    data = read_labelled(args.add, schema, roles, args.label, reading=reading_of(args))
    taken = feedback.take(database, store, model, data, args.sample == "by_answer", max_cases)
    for warning in *data.notes, *taken.warnings:
        print(f"warning: {with_flags(warning)}", file=sys.stderr)
    receipt = taken.receipt
    print(
        f"Cases added: {receipt.added:,}. Corrected: {receipt.corrected:,}. Repeated: {receipt.repeated:,}."
    )
    if taken.unmatched:
        print(f"Unmatched, as the record lacks them: {len(taken.unmatched):,} ({listed(taken.unmatched)}).")
