"""Score tables or pictures without a server, and write the answers as CSV."""

import argparse
import os
import sys
from contextlib import ExitStack
from pathlib import Path

from paceptron_cli import arguments

EXAMPLE = "paceptron predict tumor cases.xlsx -o answers.csv"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the model")
    parser.add_argument(
        "files", metavar="FILE", nargs="+", type=Path, help="a table, JSON, a picture, or - for stdin"
    )
    parser.add_argument(
        "-o", "--output", metavar="OUT", type=Path, help="write here instead of standard output"
    )
    parser.add_argument(
        "--keep-going",
        action="store_true",
        help="mark bad rows and files in an `error` column instead of stopping",
    )
    parser.add_argument("--probabilities", action="store_true", help="add each class's probability")
    arguments.add_reading(parser)
    parser.add_argument("--version", metavar="V", help="a stored version other than the live one")


def run(args: argparse.Namespace) -> int:
    # Reading takes most of the time, and meanwhile the other threads would spin. numpy reads this as it is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from paceptron.errors import PaceptronError
    from paceptron.store import Store
    from paceptron.writing import csv_lines
    from paceptron_cli.files import InputFile, progress_bar, whole_output
    from paceptron_cli.scoring import Job, Wishes, output_fields, warning_counts

    model = Store.open(args.models).load(args.name, args.version)
    wishes = Wishes(args.keep_going, args.probabilities, arguments.reading_of(args))
    rows = failed = 0
    with ExitStack() as stack:
        write = stack.enter_context(whole_output(args.output, args.files))
        files = [stack.enter_context(InputFile.opened(path)) for path in args.files]
        jobs = [Job(model, file, wishes) for file in files]
        fields = output_fields(model, jobs, wishes)
        write(csv_lines([fields]))
        with progress_bar(files) as advance:
            for job in jobs:
                for text, count, errors in job.lines(fields):
                    write(text)
                    rows += count
                    if errors and not failed:
                        first_error = f"{job.file.name}: {errors[0]}"
                    failed += len(errors)
                    advance(job.file)
        if failed == rows:
            raise PaceptronError(f"Nothing could be scored. {first_error}")

    for note in [*dict.fromkeys(note for job in jobs for note in job.notes()), *warning_counts(jobs)]:
        print(note, file=sys.stderr)
    if failed:
        print(
            f"{failed:,} of {rows:,} rows have an error and no answer. The first is in {first_error}",
            file=sys.stderr,
        )
    return 0
