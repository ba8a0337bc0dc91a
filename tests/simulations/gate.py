"""How often the gate promotes, for candidates whose true error is known.

python -m tests.simulations.gate
"""

from dataclasses import replace
from functools import cache

import numpy as np

from paceptron.guarantees.certify import HeldOut, certify
from paceptron.guarantees.gate import MARGIN, PairedComparison
from paceptron.guarantees.independence import Sample
from paceptron.guarantees.judgement import NO_PAIRS, Gate, compared
from paceptron.guarantees.outcomes import outcomes_of
from paceptron.guarantees.promises import Cutoff, Promises, Recall
from paceptron.learning.options import Options
from paceptron.learning.trainer import train
from tests.samples import dataset
from tests.simulations.promises import PLAIN, two_clouds

# The shares of rows that only the candidate, and only the live version, gets right.
CANDIDATES = {
    "Worse by just the margin": (0.03, 0.05),
    "Worse by 0.05": (0.02, 0.07),
    "As good": (0.03, 0.03),
    "Better by 0.02": (0.03, 0.01),
}
LOOKS = range(100, 5001, 100)


def rows_to_promotion(win, loss, runs, delta=0.05, seed=0):
    """For each stream of labels, the rows at the first look that promotes, or infinity."""
    counts = np.random.default_rng(seed).multinomial(
        LOOKS.step, [win, loss, 1 - win - loss], (runs, len(LOOKS))
    )
    found = []
    for stream in counts.cumsum(axis=1).tolist():
        looks = (PairedComparison(sum(seen), seen[0], seen[1]) for seen in stream)
        found.append(next((look.rows for look in looks if look.verdict(MARGIN, delta) == "no_worse"), np.inf))
    return np.array(found)


RARE_SHARE, GAP, HELD_OUT = 0.015, 3, 3000
RARE_LOOKS = [*range(100, 1000, 100), *range(1000, 20_001, 1000)]
# What the candidate is, what the live version promises, and what the candidate does.
RARE_CANDIDATES = {
    "Blind to the class": ("blind", None, None),
    "Equal, but it drops a promised recall": ("twin", Recall(1, 0.7), None),
    "Equal": ("twin", None, None),
    "Equal, and both promise a recall": ("twin", Recall(1, 0.7), Recall(1, 0.7)),
    "Equal, and both have a threshold": ("twin", Cutoff(1, 0.1), Cutoff(1, 0.1)),
}


def rare_scores(rng, rows):
    """Labels, and three scorers' scores. The twin is exactly as good as the live one, but errs on other rows."""
    y, odds = (rng.random(rows) < RARE_SHARE).astype(np.intp), np.log(RARE_SHARE / (1 - RARE_SHARE))
    seen = GAP * y + 0.9**0.5 * rng.normal(size=rows) + 0.1**0.5 * rng.normal(size=(2, rows))
    logits = *(GAP * seen - GAP**2 / 2 + odds), odds + rng.normal(0, 0.1, rows)
    return y, {
        name: np.outer(logit, [0, 1]) for name, logit in zip(["live", "twin", "blind"], logits, strict=True)
    }


@cache
def any_model():
    return train("m", dataset(*two_clouds(np.random.default_rng(0), 200)), PLAIN, Options()).model


def certified(rng, scorer, asked):
    """A version with the promises that held-out rows of its own give to one of the scorers."""
    (y, scores), model = rare_scores(rng, HELD_OUT), any_model()
    held_out = HeldOut(scores[scorer], y, model.schema.classes, [Sample(np.arange(HELD_OUT), "every row")])
    promises = Promises(threshold=asked) if isinstance(asked, Cutoff) else Promises(recall=asked)
    certificate = certify(held_out, 1.0, promises)
    return replace(
        model, rule=certificate.rule, report=replace(model.report, **vars(certificate.measurements))
    )


def rare_rows_to_promotion(rng, scorer, live_asks, candidate_asks, looks=RARE_LOOKS):
    """The whole gate, on a class of 1.5%: the rows at the first look that promotes, or infinity."""
    gate, pairs = (
        Gate(certified(rng, "live", live_asks), certified(rng, scorer, candidate_asks), 0.05),
        NO_PAIRS,
    )
    for rows, more in zip(looks, np.diff(looks, prepend=0), strict=True):
        y, scores = rare_scores(rng, more)
        of_live, of_candidate = (
            outcomes_of(gate.live.rule, scores["live"], y),
            outcomes_of(gate.candidate.rule, scores[scorer], y),
        )
        pairs = compared(pairs, of_live, of_candidate)
        if gate.judge(pairs).verdict == "no_worse":
            return rows
    return np.inf


def show(name, rows):
    median = f"{np.median(rows):,.0f}" if np.isfinite(np.median(rows)) else ""
    print(f"| {name} | {np.isfinite(rows).mean():.1%} | {median} |", flush=True)


if __name__ == "__main__":
    print("| Candidate | Promoted | Median rows |\n| --- | --- | --- |")
    for name, (win, loss) in CANDIDATES.items():
        show(name, rows_to_promotion(win, loss, runs=2000))
    print("\n| Candidate, with a class of 1.5% | Promoted | Median rows |\n| --- | --- | --- |")
    for name, candidate in RARE_CANDIDATES.items():
        show(name, [rare_rows_to_promotion(np.random.default_rng(seed), *candidate) for seed in range(400)])
