"""Train models and make them live.

With no name, trains digit and tumor. With --data and --target, trains NAME on a table of your own.
"""

import argparse
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from paceptron.defaults import SHIPPED
from paceptron.errors import SettingError
from paceptron_cli.arguments import (
    PROMISES,
    Once,
    add_expect_missing,
    add_promises,
    add_table,
    keywords,
    probability,
    whole_number,
)
from paceptron_cli.sources import source
from paceptron_cli.summary import print_assumptions, print_release

if TYPE_CHECKING:
    from paceptron.learning.recipe import Recipe
    from paceptron.model.rows import Dataset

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

    for name, (data, recipe) in sources_of(args).items():
        with shown_progress(name) as progress:
            options = keywords(args, "models", "stage", "expect_missing") | choices_of(args)
            release = train_on(name, data, recipe, progress=progress, **options)
        print_release(release, assumptions=False)
    print_assumptions(release.model.report.guarantee.assumptions)


def sources_of(args: argparse.Namespace) -> "dict[str, tuple[Dataset, Recipe | None]]":
    """The rows of each model to train, with its recipe if it is a shipped one."""
    from paceptron.store import check_name

    if args.data and len(args.names) != 1:
        raise SettingError("A table trains one model: paceptron train NAME --data FILE --target COLUMN.")
    sources = {name: source(check_name(name), args) for name in args.names or SHIPPED}
    for flag in "recall", "threshold":
        if getattr(args, flag) and len(sources) > 1:
            raise SettingError(
                f"--{flag} is for one model. Name it, as in: paceptron train tumor --{flag} malignant=0.9."
            )
    return sources


def choices_of(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that say how to split, fit and certify."""
    return keywords(args, "algorithm", "held_out", "seed", *PROMISES) | {
        "last_file_held_out": bool(args.test)
    }


@contextmanager
def shown_progress(name: str) -> Iterator[Callable[[str], None]]:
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
