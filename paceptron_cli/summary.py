"""What train, import and certify print: what matters first, and no bound without its assumptions."""

import math
import shlex
import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from paceptron.errors import quoted
from paceptron_cli.arguments import with_flags

if TYPE_CHECKING:
    from paceptron.guarantees.judgement import ClassComparison
    from paceptron.jobs.release import Release
    from paceptron.model.report import Guarantee, Report


CLASSES_LISTED = 3
WORDS = {"no_worse": "within", "worse": "lower by over"}
RARE = 0.4  # A class is rare below this part of an even share: of two, under a fifth of the rows.


def print_release(release: "Release", assumptions: bool = True) -> None:
    model, report = release.model, release.model.report
    state = "is the candidate" if release.staged else "is live"
    lines = [
        *_before_the_scores(report),
        *_decision(report),
        *_scores(report),
        *_promises(report.guarantee),
        *_method(report),
        *_against_previous(release),
    ]
    lines += [f"warning: {with_flags(warning)}" for warning in _warnings(report)]
    if release.previous and release.previous.is_shipped and not (model.is_shipped or release.staged):
        lines.append(f"warning: this is served in place of the shipped {model.name}.")
    if report.notice:
        lines.append(f"note: {report.notice}")
    if routine := len(set(report.notes) - set(report.warnings)):
        lines.append(f"Routine notes ({routine}) are in /model-info/{model.name}.")
    print(f"{model.name} {model.version} {state} in {release.store.folder}", *lines, sep="\n  ", flush=True)
    if not model.is_shipped:
        print(*_trade_offs(report), sep="\n")
    if assumptions:
        print_assumptions(report.guarantee.assumptions)


def print_assumptions(assumptions: list[str]) -> None:
    print("The bounds assume:")
    for text in assumptions:
        print(textwrap.fill(text, 110, initial_indent="  - ", subsequent_indent="    "))


def models_flag(folder: object) -> str:
    """What a suggested command needs in order to find the same store."""
    return "" if str(folder) == "models" else f" --models {shlex.quote(str(folder))}"


def _before_the_scores(report: "Report") -> Iterator[str]:
    if report.n_train is None:
        yield "assumed              that the model was not fitted or tuned on these rows, or nothing below is true"
    yield from (f"warning: {with_flags(sign)}" for sign in report.suspicions)


def _decision(report: "Report") -> Iterator[str]:
    """The figures of a class that is rare or was named, of which accuracy says little."""
    guarantee, matrix, labels = report.guarantee, report.confusion_matrix, list(report.recall)
    assert report.trade_offs
    label, chance = report.trade_offs.label, f"with probability {1 - guarantee.delta:.10g}"
    at = labels.index(key := str(label))
    found, own, flagged = matrix[at][at], sum(matrix[at]), sum(row[at] for row in matrix)
    if cutoff := guarantee.threshold:
        yield f"threshold            {quoted(label)} is predicted from a probability of {cutoff.probability:g}"
    if guarantee.threshold or guarantee.recall or own * len(labels) < RARE * report.n_test:
        for name, total, bounds in (
            ("precision", flagged, guarantee.precision),
            ("recall", own, guarantee.recall_bound),
        ):
            seen = f"{found / total:.4f}" if total else "unknown"
            yield (
                f"{name:<21}{seen} for {quoted(label)} ({found:,} of {total:,}), "
                f"and at least {rounded_down(bounds[key])}, {chance}"
            )
        yield f"flagged              {flagged / report.n_test:.4f} of the held-out rows, as {quoted(label)}"
    if (automatic := guarantee.automatic) and automatic.confidence is not None:
        yield (
            f"automatic            {automatic.share:.4f} of the held-out rows, from a confidence of "
            f"{automatic.confidence:.4f}; the rest are for review"
        )
        yield f"automatic errors     at most {automatic.max_error:g} of those, {chance}"
    if guarantee.picked:
        yield "picked               on these same rows, perhaps, so the bounds are widened to allow for that"


def rounded_down(bound: float) -> str:
    return f"{math.floor(round(bound * 1e4, 6)) / 1e4:.4f}"


def _trade_offs(report: "Report") -> Iterator[str]:
    tables = report.trade_offs
    assert tables

    def share(value: float | None) -> str:
        return "-" if value is None else f"{value:.4f}"

    chance = f"with probability {1 - report.guarantee.delta:.10g}"
    yield f"Trade-offs on the held-out rows. A table's limits all hold at once, {chance}, so you may pick a line:"
    thresholds = [
        (
            shlex.quote(f"{tables.label}={line.threshold:g}"),
            share(line.flagged),
            share(line.precision),
            rounded_down(line.precision_bound),
            share(line.recall),
            rounded_down(line.recall_bound),
        )
        for line in tables.thresholds
    ]
    limits = [(f"{line.max_error:g}", share(line.share)) for line in tables.limits]
    for table in (
        [("--threshold", "flagged", "precision", "at least", "recall", "at least"), *thresholds],
        [("--max-error", "automatic"), *limits],
    ):
        yield textwrap.indent(aligned(table), "  ")
    served = report.guarantee.automatic
    if served and any(
        line.max_error == served.max_error and line.share < served.share for line in tables.limits
    ):
        yield f"  This version makes more automatic at {served.max_error:g}, since its limit was given and not picked."


def _scores(report: "Report") -> Iterator[str]:
    yield f"test score           {report.test_score:.4f} ({report.test_errors} wrong of {report.n_test} held out)"
    yield f"balanced accuracy    {report.balanced_accuracy:.4f}"
    if report.auc is not None:
        yield f"AUC                  {report.auc:.4f}"
    recalls = sorted((share, label) for label, share in report.recall.items() if share is not None)
    lowest = ", ".join(f"{share:.4f} for {quoted(label)}" for share, label in recalls[:CLASSES_LISTED])
    yield f"lowest recall        {lowest}"
    yield f"single-label sets    {report.single_label_share:.4f}"


def _promises(guarantee: "Guarantee") -> Iterator[str]:
    chance = f"with probability {1 - guarantee.delta:.10g}"
    yield f"risk bound           {guarantee.risk_bound:.4f}, {chance}"
    yield from (f"warning: {with_flags(caveat)}" for caveat in guarantee.caveats)
    if recall := guarantee.recall:
        yield f"promised recall      {recall.at_least:g} for {quoted(recall.label)}, {chance}"
        if recall.false_alarms is not None:
            yield f"false alarms         {recall.false_alarms:.4f} of the other held-out rows"


def _method(report: "Report") -> Iterator[str]:
    yield f"model                {report.recipe}"
    if conversion := report.conversion:
        moved = conversion.largest_probability_difference
        probabilities = "" if moved is None else f", and probabilities by at most {moved:.2g}"
        differing = f"{conversion.different_predictions} of {conversion.rows} predictions differ"
        yield f"conversion           {differing}{probabilities}"
    if report.requirements is not None:
        pins = " ".join(f"{package}=={version}" for package, version in report.requirements.items())
        yield f"to serve it          PACEPTRON_ALLOW_PYTHON=true, Python {report.python}, and {pins}"
    if report.training_iterations is not None:
        yield f"training iterations  {report.training_iterations}"
    if baseline := report.baseline:
        yield f"classic perceptron   {baseline.test_score:.4f} in {baseline.training_iterations} iterations"


def _against_previous(release: "Release") -> Iterator[str]:
    model, previous, flag = release.model, release.previous, models_flag(release.store.folder)
    if previous and previous.version == model.version:
        yield "It is the same as the version that was live."
        return
    if previous:
        role = "live version" if release.staged else "replaces"
        yield f"{role:<21}{previous.version}, whose test score was {previous.report.test_score:.4f}"
    if previous and (both := release.side_by_side):
        scores = f"{both.new_accuracy:.4f} against its {both.old_accuracy:.4f}"
        unsure = "" if previous.knows_its_rows else ", which it may have been fitted on"
        yield f"side by side         {scores}, on {both.comparison.rows} held-out rows{unsure}"
    if previous and release.looks_worse:
        yield f"warning: this version scores worse than {previous.version} did, by more than chance explains."
    if release.staged:
        yield f"to make it live      paceptron models promote {model.name} --data FILE --target COLUMN{flag}"
    elif previous:
        yield f"to go back           paceptron models use {model.name} {previous.version}{flag}"


def _warnings(report: "Report") -> Iterator[str]:
    guarantee = report.guarantee
    if (
        not (guarantee.recall or guarantee.threshold)
        and not report.suspicions
        and report.test_score <= max(map(sum, report.confusion_matrix)) / report.n_test
    ):
        yield "always answering with the largest class would score as well."
    yield from (warning for warning in report.warnings if warning not in report.suspicions)
    if short := sorted(guarantee.unsupported.items(), key=lambda item: -item[1].held_out_rows):
        classes = [
            f"{quoted(label)} {guarantee.epsilon[label]:.3f} ({shortfall.held_out_rows} rows)"
            for label, shortfall in short[:CLASSES_LISTED]
        ]
        if len(short) > len(classes):
            classes.append(f"and {len(short) - len(classes)} more")
        yield (
            f"Epsilon {guarantee.requested_epsilon:g} needs {short[0][1].rows_needed} held out of a class. With "
            f"fewer, prediction sets may miss a larger share: {', '.join(classes)}."
        )


def side_by_side(by_class: "dict[str, ClassComparison]", is_biased: bool = False) -> Iterator[str]:
    """The live version and the candidate on each class, and the classes whose rows are too few to tell."""

    def share(part: int, whole: int) -> str:
        return f"{part / whole:.3f}" if whole else "-"

    table = [
        [
            "class",
            "rows",
            "recall: live",
            "candidate",
            "precision: live",
            "candidate",
            "the candidate's recall",
        ]
    ]
    for label, one in by_class.items():
        sides, more = (
            (one.live, one.candidate),
            f": about {one.rows_needed:,} more would" if one.rows_needed else "",
        )
        unsure = "these labels cannot tell" if is_biased else f"too few rows to tell{more}"
        verdict = unsure if one.verdict == "undecided" else f"{WORDS[one.verdict]} {one.margin:.2g}"
        recalls, precisions = (
            [share(s.found, one.rows) for s in sides],
            [share(s.found, s.predicted) for s in sides],
        )
        table.append([quoted(label), f"{one.rows:,}", *recalls, *precisions, verdict])
    yield textwrap.indent(aligned(table), "  ")


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
