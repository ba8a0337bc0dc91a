"""List the stored versions or their history, promote the candidate, roll back, or delete old versions."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from paceptron.errors import PaceptronError, StoreError, listed
from paceptron_cli.arguments import (
    READING,
    Once,
    add_group,
    add_labels,
    add_models,
    add_reading,
    keywords,
    probability,
    whole_number,
    with_flags,
)
from paceptron_cli.summary import aligned, models_flag, side_by_side

if TYPE_CHECKING:
    from paceptron.jobs.promote import Promotion
    from paceptron.store import Store

EXAMPLE = """paceptron models list
paceptron models promote churn --data fresh.csv --target churned
paceptron models prune churn --keep 3 --dry-run"""

PROMOTE = """Make the candidate live if labelled rows show that its error is at most the margin above the live
version's, if it keeps the live version's promises and its own, and if it is not shown worse on any class.
Otherwise exit with 1. The rows must be a random sample of those that the model is asked about."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    actions.add_parser("list", help="show every version; * marks the live one").set_defaults(action=_list)

    use = actions.add_parser("use", help="make a stored version live, with no test")
    use.add_argument("name", metavar="NAME")
    use.add_argument("version", metavar="VERSION")
    use.set_defaults(action=_use)

    promote = actions.add_parser(
        "promote", help="make the candidate live, if it is no worse", description=PROMOTE
    )
    promote.add_argument("name", metavar="NAME")
    promote.add_argument(
        "--data", type=Path, action=Once, metavar="FILE", help="default: the stored feedback"
    )
    promote.add_argument("--target", metavar="COLUMN", help="the labels: a name, or a position from 1")
    promote.add_argument("--margin", type=float, default=0.02, metavar="M", help="default: %(default)s")
    promote.add_argument("--delta", type=probability, metavar="D", help="default: the candidate's")
    promote.add_argument(
        "--cost",
        action="append",
        metavar="CLASS=C",
        help="the cost of getting a row of this class wrong (default: 1); may be repeated",
    )
    for add in add_group, add_labels, add_reading:
        add(promote)
    promote.set_defaults(action=_promote)

    history = actions.add_parser("history", help="show when each version went live, and how")
    history.add_argument("name", metavar="NAME")
    history.set_defaults(action=_history)

    prune = actions.add_parser("prune", help="delete the versions that are neither live nor the candidate")
    prune.add_argument("name", nargs="?", metavar="NAME", help="default: every model")
    prune.add_argument(
        "--keep", type=whole_number(0), default=0, metavar="N", help="spare the N newest of them"
    )
    prune.add_argument("--dry-run", action="store_true", help="say what would go, and delete nothing")
    prune.set_defaults(action=_prune)

    remove = actions.add_parser("remove", help="delete a model from the store, with all its versions")
    remove.add_argument("name", metavar="NAME")
    remove.set_defaults(action=_remove)
    for action in actions.choices.values():
        add_models(action)


def run(args: argparse.Namespace) -> int | None:
    from paceptron.store import Store

    status: int | None = args.action(Store.open(args.models), args)
    return status


def _list(store: "Store", args: argparse.Namespace) -> None:
    rows = sorted(
        (row for name in store.names() for row in _versions(store, name)), key=lambda row: (row[0], row[3])
    )
    print(aligned([("name", "version", "live", "trained", "algorithm", "test score", "from"), *rows]))


def _versions(store: "Store", name: str) -> Iterator[tuple[str, ...]]:
    from paceptron.store import artifact

    marks = {store.candidate_version(name): "candidate"}
    with suppress(PaceptronError):  # The list is how a user finds a version to go back to.
        marks[store.live_version(name)] = "*"
    for version, folder in store.versions(name).items():
        place = "store" if folder.resolve().is_relative_to(store.folder.resolve()) else "shipped"
        try:
            model = artifact.read(folder, with_estimator=True)
            about = model.report.trained_at, model.report.algorithm, f"{model.report.test_score:.4f}"
            place = "shipped" if model.is_shipped else place
        except StoreError:
            about = "damaged or too new", "", ""
        yield name, version, marks.get(version, ""), *about, place


def _history(store: "Store", args: argparse.Namespace) -> None:
    from paceptron.store.history import history_of

    store.versions(args.name)  # which refuses an unknown name
    changes = [
        (change.time or "unknown", change.version, change.how) for change in history_of(store, args.name)
    ]
    print(aligned([("live from", "version", "how"), *changes]))


def _use(store: "Store", args: argparse.Namespace) -> None:
    from paceptron.store import publishing

    print(f"{args.name} {publishing.use(store, args.name, args.version)} is live.")


def _promote(store: "Store", args: argparse.Namespace) -> int:
    from paceptron.jobs.promote import promote
    from paceptron.readers.files import source_of

    options = keywords(args, "models", "margin", "delta", "cost", "group", "label", *READING)
    # Each version reads the table, so a pipe has to be copied first.
    with source_of(args.data) if args.data and not args.data.is_file() else nullcontext(args.data) as data:
        result = promote(args.name, data, args.target, **options)
    for warning in result.warnings:
        print(f"warning: {with_flags(warning)}", file=sys.stderr)
    print(*_outcome(args.name, result, models_flag(args.models or "models"), bool(args.cost)), sep="\n")
    return 0 if result.promoted else 1


def _outcome(name: str, result: "Promotion", flag: str, has_costs: bool) -> Iterator[str]:
    if result.live is None:
        yield f"{name} {result.candidate} is live. No version was live to compare it with."
        return
    counts, chance = result.comparison, f"with probability {1 - result.delta:.10g}"
    yield (
        f"On {counts.rows:,} rows, only the candidate is right on {counts.wins:,}, "
        f"and only the live version on {counts.losses:,}."
    )
    yield from side_by_side(result.by_class, result.is_biased)
    if any(result.for_review) and not result.is_biased:
        live, candidate = result.for_review
        yield f"For review: {live:.1%} of the live version's answers, and {candidate:.1%} of the candidate's."
    if result.promoted:
        error = "error, weighed by the costs," if has_costs else "error"
        yield f"{name} {result.candidate} is live: {chance}, its {error} is at most {result.margin:g} higher."
        yield "That assumes the rows are independent draws from those that it will be asked about."
        if unsure := [label for label, one in result.by_class.items() if one.verdict == "undecided"]:
            yield f"It is not shown for the recall of {listed(unsure)}, of which there are too few rows to tell."
        yield f"To go back: paceptron models use {name} {result.live}{flag}"
    else:
        yield from map(with_flags, result.reasons)
        advice = "Label more rows." if result.verdict == "undecided" else f"Each test is right {chance}."
        yield f"{result.live} stays live." + ("" if result.is_biased else f" {advice}")


def _prune(store: "Store", args: argparse.Namespace) -> None:
    from paceptron.store import publishing

    find, verb = (publishing.spares, "Would delete") if args.dry_run else (publishing.prune, "Deleted")
    lines = [f"{verb} {folder.parent.name} {folder.name}." for folder in find(store, args.keep, args.name)]
    print("\n".join(lines) or "Nothing to delete.")


def _remove(store: "Store", args: argparse.Namespace) -> None:
    from paceptron.store import publishing

    publishing.remove(store, args.name)
    print(
        f"Removed {args.name}. The shipped one is live."
        if args.name in store.homes()
        else f"Removed {args.name}."
    )
