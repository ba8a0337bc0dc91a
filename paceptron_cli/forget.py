"""Erase a person: remove some ids' predictions and labelled cases from every model.

It changes the service's database: the one in PACEPTRON_DATABASE, or else ./paceptron.db.
"""

import argparse

EXAMPLE = """paceptron forget order-17 order-18
paceptron forget --group customer-4"""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("ids", nargs="+", metavar="ID")
    parser.add_argument("--group", action="store_true", help="these name groups, all of whose rows are to go")


def run(args: argparse.Namespace) -> None:
    from paceptron.monitoring import record
    from paceptron.monitoring.database import existing_database

    predictions, cases = record.forget(existing_database(), args.ids, args.group)
    print(f"Predictions deleted: {predictions:,}. Cases deleted: {cases:,}.")
