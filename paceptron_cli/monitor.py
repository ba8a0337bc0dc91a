"""Say whether a served model's promises still hold, by its traffic and its feedback.

It reads the service's database: the one in PACEPTRON_DATABASE, or else ./paceptron.db.
"""

import argparse
import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from typing import TYPE_CHECKING

from paceptron_cli.arguments import with_flags
from paceptron_cli.summary import aligned, side_by_side

if TYPE_CHECKING:
    from paceptron.monitoring.days import Period
    from paceptron.monitoring.status import FeedbackStatus, Status

EXAMPLE = "paceptron monitor tumor --check"

DAYS_SHOWN = 7
VERDICTS = {
    "no_worse": "It is no worse than the live version: `paceptron models promote {}` makes it live.",
    "worse": "It may not go live.",
    "undecided": "They do not settle whether it may go live.",
}


def days(text: str) -> float:
    if not 0 <= float(text) <= 3650:
        raise argparse.ArgumentTypeError(f"expected a number of days from 0 to 3650, got {text}")
    return float(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the model")
    parser.add_argument("--version", help="a stored version, or `candidate` (default: the live one)")
    parser.add_argument("--json", action="store_true", help="print what GET /monitor/NAME gives")
    parser.add_argument("--check", action="store_true", help="exit with 1 unless the status is no_alarm")
    parser.add_argument(
        "--reset",
        action="store_true",
        help="clear the version's alarms: forget its traffic, and count only the feedback that comes from now on",
    )
    parser.add_argument(
        "--label-delay",
        type=days,
        metavar="DAYS",
        help="from now on, test a day's cases only so long after its end, when its labels are complete",
    )


def run(args: argparse.Namespace) -> int:
    from paceptron.monitoring import cached_verdicts, labelling
    from paceptron.monitoring.database import existing_database
    from paceptron.monitoring.monitor import Monitor
    from paceptron.store import Store

    store = Store.open(args.models)
    model, database = (
        store.load(args.name, args.version),
        existing_database(or_new=args.label_delay is not None),
    )
    if args.label_delay is not None:
        labelling.save(database, model.name, delay=args.label_delay)
    if args.reset:
        cached_verdicts.reset(database, (model.name, model.version))
    has_candidate = model.version == store.live_version(args.name) and store.candidate_version(args.name)
    status = Monitor(database).status(model, store.load(args.name, "candidate") if has_candidate else None)
    print(json.dumps(asdict(status), indent=2) if args.json else "\n".join(_lines(status)))
    return 1 if args.check and status.status != "no_alarm" else 0


def _lines(status: "Status") -> Iterator[str]:
    from paceptron.errors import listed

    traffic, feedback, candidate = status.traffic, status.feedback, status.candidate
    yield f"{status.model} {status.version}: {status.status}"
    yield _wrapped(status.summary)
    drift = f"drifted: {listed(traffic.drifted, 20)}" if traffic.drifted else "no drift seen"
    if traffic.drifted is None:
        drift = "not tested for drift, since this version has no reference"
    yield f"\nTraffic    {traffic.rows:,} rows; {drift}"
    fitted_on = f"; the version was fitted on {feedback.fitted_on:,}" if feedback.fitted_on else ""
    spare = f"; {feedback.spare:,} are of a group that has one counted" if feedback.spare else ""
    waiting = f"; {feedback.waiting:,} wait for {feedback.label_delay:g} days" if feedback.label_delay else ""
    yield f"Feedback   {feedback.rows:,} of {feedback.stored:,} stored cases count{fitted_on}{spare}{waiting}"
    if candidate:
        yield (
            f"Candidate  {candidate.version} wins {candidate.wins:,} and loses {candidate.losses:,} of "
            f"{candidate.rows:,} cases. {VERDICTS[candidate.verdict].format(status.model)}"
        )
        if (replay := candidate.replay).rows:
            moves = [
                f"{n:,} from {was} to {now}" for was, to in replay.changes.items() for now, n in to.items()
            ]
            changed = f"{replay.changed:,} of {replay.rows:,} recorded answers would change"
            yield _wrapped(f"  {changed}: {', '.join(moves)}." if moves else f"  {changed}.", "  ")
        yield from side_by_side(candidate.by_class, "risk" in (one.promise for one in feedback.untested))
        yield from (_wrapped(f"  {with_flags(reason)}", "  ") for reason in candidate.reasons)
    if feedback.rows:
        yield ""
        yield from _promises(feedback)
    for reason in dict.fromkeys(one.reason for one in feedback.untested):
        promises = "; ".join(one.words for one in feedback.untested if one.reason == reason)
        yield "\n" + _wrapped(f"Untested: {promises}. {reason}")
    if periods := status.periods[-DAYS_SHOWN:]:
        yield "\n" + aligned([("Day", "Rows", "Labelled", "Errors", "Moved most"), *map(_day, periods)])
    for warning in feedback.warnings:
        yield "\n" + _wrapped(f"Warning: {warning}")
    yield f"\nAssumptions, with delta {status.delta:g}:"
    for assumption in status.assumptions:
        yield _wrapped(f"- {assumption}", "  ")


def _day(period: "Period") -> tuple[str, ...]:
    moved = ", ".join(f"{name} {distance:.0%}" for name, distance in list(period.drift.items())[:2])
    return period.start[:10], f"{period.rows:,}", f"{period.labelled:,}", f"{period.errors:,}", moved


def _promises(found: "FeedbackStatus") -> Iterator[str]:
    from paceptron.guarantees.findings import at_least, at_most

    rows = [("errors", found.errors, found.rows, found.risk, f"<= {at_most(found.promised)}", found.broken)]
    if recall := found.recall:
        promised = f">= {at_least(recall.promised)}"
        rows.append(
            (f"{recall.label} found", recall.found, recall.rows, recall.recall, promised, recall.broken)
        )
    precisions = {"": found.by_prediction}
    if automatic := found.automatic:
        promised = f"<= {at_most(automatic.promised)}"
        rows.append(
            ("automatic errors", automatic.errors, automatic.rows, automatic.risk, promised, automatic.broken)
        )
        precisions |= {", automatic": automatic.by_prediction, ", for review": automatic.review_by_prediction}
    for part, by_prediction in precisions.items():
        rows += [
            (
                f"{label} right{part}",
                p.rows - p.errors,
                p.rows,
                p.precision,
                f">= {at_least(p.promised)}",
                p.broken,
            )
            for label, p in by_prediction.items()
            if p.rows or not part
        ]
    for label, one in found.by_class.items():
        promised = f"<= {at_most(one.promised)}"
        rows.append((f"sets without {label}", one.misses, one.rows, one.miss_rate, promised, one.broken))
    width = max(len(row[0]) for row in rows)
    yield f"{'':{width}}  {'Seen':>18}  {'Rate':>18}  {'Promised':>10}"
    for name, count, total, (low, high), promised, broken in rows:
        seen, rate = f"{count:,} of {total:,}", f"{at_least(low)} to {at_most(high)}"
        yield f"{name:{width}}  {seen:>18}  {rate:>18}  {promised:>10}{'  BROKEN' if broken else ''}"


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, subsequent_indent=indent)
