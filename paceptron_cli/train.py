"""Train models and make them live.

With no name, trains digit and tumor. With --data and --target, trains NAME on a table of your own.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from paceptron.errors import SettingError
from paceptron_cli.arguments import (
    Once,
    add_expect_missing,
    add_promises,
    add_table,
    keywords,
    probability,
    whole_number,
)
from paceptron_cli.sources import SHIPPED, source
from paceptron_cli.summary import print_assumptions, print_release

EXAMPLE = """paceptron train churn --data customers.csv --target churned
paceptron train fraud --data 2025.csv --data 2026.csv --target fraud --time paid_at --recall yes=0.9 --stage"""

USUAL_STEPS = 8


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="lower-case letters, digits, - and _")
    add_table(parser)
    parser.add_argument(
        "--algorithm",
        choices=("auto", "perceptron", "classic"),
        default="auto",
        help="auto (the default) chooses by cross-validation, and may use trees on your table; perceptron "
        "chooses among perceptrons alone; classic is scikit-learn's plain Perceptron",
    )
    parser.add_argument(
        "--seed", type=whole_number(0), default=0, metavar="N", help="of the split and the fit"
    )
    parser.add_argument(
        "--time", action=Once, metavar="COLUMN", help="when each row arose; the latest rows are held out"
    )
    parser.add_argument(
        "--test",
        action=Once,
        type=Path,
        metavar="FILE",
        help="hold out the rows of this table, and no others",
    )
    parser.add_argument(
        "--held-out", type=probability, metavar="SHARE", help="default: 0.1 to 0.4, as the promises need"
    )
    add_expect_missing(parser)
    add_promises(parser)


def run(args: argparse.Namespace) -> None:
    from paceptron.jobs.train import train_on
    from paceptron.store import check_name

    if args.data and len(args.names) != 1:
        raise SettingError("A table trains one model: paceptron train NAME --data FILE --target COLUMN.")
    sources = {name: source(check_name(name), args) for name in args.names or SHIPPED}
    options = keywords(
        args,
        "models",
        "stage",
        "algorithm",
        "held_out",
        "expect_missing",
        "recall",
        "epsilon",
        "delta",
        "seed",
    )
    if args.recall and len(sources) > 1:
        raise SettingError(
            "--recall is for one model. Name it, as in: paceptron train tumor --recall malignant=0.9."
        )
    for name, (data, recipe) in sources.items():
        with _progress(name) as progress:
            release = train_on(
                name, data, recipe, last_file_held_out=bool(args.test), progress=progress, **options
            )
        print_release(release, assumptions=False)
        if args.data and name in SHIPPED and not release.staged:
            print(f"  warning: this is served in place of the shipped {name}.")
    print_assumptions(release.model.report.guarantee.assumptions)


@contextmanager
def _progress(name: str) -> Iterator[Callable[[str], None]]:
    """A bar on a terminal, and a line for each step in a log."""
    if not sys.stderr.isatty():
        yield partial(print, f"{name}:", file=sys.stderr)
        return
    from tqdm import tqdm

    layout = name + " {percentage:3.0f}% |{bar:20}| {elapsed} {desc}"
    with tqdm(total=USUAL_STEPS, bar_format=layout, leave=False, mininterval=0) as bar:

        def step(doing: str) -> None:
            bar.total = max(USUAL_STEPS, bar.n + 2)
            bar.set_description_str(doing, refresh=False)
            bar.update()

        yield step
