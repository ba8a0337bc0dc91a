"""Export a model's labelled feedback as a table to train on, or delete some of it.

It reads the service's database: the one in PACEPTRON_DATABASE, or else ./paceptron.db.
"""

import argparse
from pathlib import Path

from paceptron_cli.arguments import whole_number

EXAMPLE = "paceptron feedback churn -o labelled.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the model")
    action = parser.add_mutually_exclusive_group(required=True)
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


def run(args: argparse.Namespace) -> None:
    from paceptron.monitoring import labelled_cases
    from paceptron.monitoring.database import existing_database
    from paceptron.store import Store
    from paceptron_cli.files import whole_output

    model, database = Store.open(args.models).read(args.name), existing_database()
    if args.output:
        with whole_output(args.output, database.files) as write:
            for part in labelled_cases.csv_parts(database, model):
                write(part)
    elif args.delete:
        print(
            f"Cases deleted: {labelled_cases.delete(database, model.name, args.delete):,} of {len(args.delete):,}."
        )
    else:
        print(f"Cases deleted: {labelled_cases.keep_newest(database, model.name, args.keep):,}.")
