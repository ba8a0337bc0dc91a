"""Export a model's record of predictions as a table.

It reads the service's database: the one in PACEPTRON_DATABASE, or else ./paceptron.db.
"""

import argparse
from datetime import UTC, datetime
from pathlib import Path

EXAMPLE = "paceptron predictions churn -o answers.csv --since 2026-03-01"


def moment(text: str) -> float:
    try:
        given = datetime.fromisoformat(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"expected a date such as 2026-03-01, got {text}") from None
    return given.replace(tzinfo=given.tzinfo or UTC).timestamp()


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the model")
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")
    parser.add_argument(
        "--since",
        type=moment,
        default=0.0,
        metavar="DATE",
        help="by ISO 8601, in UTC unless it has an offset",
    )


def run(args: argparse.Namespace) -> None:
    from paceptron.monitoring import export
    from paceptron.monitoring.database import existing_database
    from paceptron.store import Store
    from paceptron_cli.files import whole_output

    model, database = Store.open(args.models).read(args.name), existing_database()
    with whole_output(args.output, database.files) as write:
        for part in export.record_parts(database, model, args.since):
            write(part)
