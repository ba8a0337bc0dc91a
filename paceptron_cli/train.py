"""Train models and make them live.

With no name, trains digit and tumor. With --data and --target, trains NAME on a table of your own.
"""

import argparse
import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from paceptron.errors import SettingError
from paceptron_cli.arguments import add_delta, add_epsilon, add_table, whole_number
from paceptron_cli.sources import SHIPPED, source


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="NAME", help="lower-case letters, digits, - and _")
    add_table(parser)
    parser.add_argument(
        "--seed", type=whole_number(0), default=0, metavar="N", help="of the split and the fit"
    )
    parser.add_argument(
        "--algorithm",
        choices=("auto", "classic"),
        default="auto",
        help="classic is scikit-learn's plain Perceptron; auto (the default) lets cross-validation choose",
    )
    add_epsilon(parser, "the share of a class's rows whose prediction set may miss it")
    add_delta(parser)


def _summary(info: dict[str, Any]) -> Iterator[str]:
    guarantee, baseline = info["guarantee"], info["baseline"]
    yield f"test score           {info['test_score']:.4f} ({info['test_errors']} wrong of {info['n_test']} held out)"
    yield f"training iterations  {info['training_iterations']}"
    yield f"classic perceptron   {baseline['test_score']:.4f} in {baseline['training_iterations']} iterations"
    yield f"risk bound           {guarantee['risk_bound']:.4f}, with probability {1 - guarantee['delta']:.10g}"
    recalls = sorted((share, label) for label, share in info["recall"].items() if share is not None)
    yield f"lowest recall        {', '.join(f'{share:.4f} for {label!r}' for share, label in recalls[:3])}"
    if info["test_score"] <= max(map(sum, info["confusion_matrix"])) / info["n_test"]:
        yield "warning: always answering with the largest class would score as well."
    for label, rows in guarantee["unsupported"].items():
        yield (
            f"warning: class {label!r} has {rows['held_out_rows']} held-out rows, which support epsilon "
            f"{guarantee['epsilon'][label]:.3f}. Epsilon {guarantee['requested_epsilon']:g} needs "
            f"{rows['rows_needed']} held out, or about {round(rows['rows_needed'] * 2.5)} in the data."
        )
    yield from (f"note: {note}" for note in [*info["notes"], info["notice"]] if note)


def run(args: argparse.Namespace) -> None:
    from paceptron.guarantees.bounds import ASSUMPTIONS
    from paceptron.learning.jobs import train_on
    from paceptron.learning.trainer import Options
    from paceptron.store import DEFAULT_FOLDER, check_name

    if args.data and len(args.names) != 1:
        raise SettingError("A table trains one model: paceptron train NAME --data FILE --target COLUMN.")
    sources = {name: source(check_name(name), args) for name in args.names or SHIPPED}
    options = Options(args.seed, args.algorithm == "classic", args.epsilon, args.delta)
    for name, (data, recipe) in sources.items():
        model = train_on(
            name, data, recipe, options, args.models, partial(print, f"{name}:", file=sys.stderr)
        )
        heading = f"{name} {model.version} is live in {args.models or DEFAULT_FOLDER}"
        print(heading, *_summary(model.info), sep="\n  ", flush=True)
        if args.data and name in SHIPPED:
            print(
                f"  warning: this is served in place of the shipped {name}. `paceptron models use` goes back."
            )
    print("The bounds assume:", *ASSUMPTIONS, sep="\n  - ")
