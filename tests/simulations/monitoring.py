"""False alarms and delays of monitoring, on streams whose truth is known: `python -m tests.simulations.monitoring`.

It prints the tables in docs/statistics.md. The population is the 569 tumours, drawn with replacement.
"""

from dataclasses import replace

import numpy as np
from sklearn.datasets import load_breast_cancer

import paceptron
from paceptron.guarantees.outcomes import COUNTED, OUTCOME
from paceptron.guarantees.sequential import e_value, log_e_factor
from paceptron.model.answers import Summary
from paceptron.monitoring.drift import Drift
from paceptron.monitoring.reference import fit_reference
from paceptron.monitoring.traffic import Tally
from paceptron.monitoring.verdict import PromiseTests

DELTA = 0.05
TUMORS = load_breast_cancer()
MODEL = paceptron.load("tumor", version="1444bbb3d07b")
PROMISED = MODEL.report.guarantee.risk_bound


def tally_of(model, rows):
    """One request's counts."""
    tally = Tally(model)
    for block, answers in model.answer(rows):
        tally.add(block.X, Summary.of(answers))
    return tally


def labels(rng, rows, errors, misses, block_rows, first_block=1):
    """Outcomes with these rates of errors and of set misses. A set that misses goes with an error."""
    outcomes, luck = np.zeros(rows, OUTCOME), rng.random(rows)
    outcomes["block"], outcomes["use"] = first_block + np.arange(rows) // block_rows, COUNTED
    outcomes["label"] = rng.random(rows) < 0.5
    outcomes["predicted"], outcomes["in_set"] = outcomes["label"] ^ (luck < errors), luck >= misses
    return outcomes


def is_falsely_broken(rng, rows, block_rows):
    """Every promise is only just true."""
    return PromiseTests.none(MODEL).after(labels(rng, rows, PROMISED, 0.05, block_rows)).broken


def upper_limit_ever_fails(rng, rows):
    right = np.cumsum(rng.random(rows) >= PROMISED)
    return (e_value(log_e_factor(right, np.arange(1, rows + 1), 1 - PROMISED)) >= 1 / DELTA).any()


def labels_until_broken(rng, good_rows, errors, most=20_000):
    """After `good_rows` with 3% of errors, in requests of 100. The sets go on keeping their promise."""
    evidence = PromiseTests.none(MODEL).after(labels(rng, good_rows, 0.03, 0.02, 100))
    for rows in range(100, most + 1, 100):
        evidence = evidence.after(labels(rng, 100, errors, 0.02, 100, evidence.errors.blocks + 1))
        if evidence.broken:
            return rows
    return None


def tumors(rng, rows, malignant=None):
    weights = None
    if malignant is not None:
        is_malignant = TUMORS.target == 0
        weights = np.where(
            is_malignant, malignant / is_malignant.sum(), (1 - malignant) / (~is_malignant).sum()
        )
    return rng.choice(TUMORS.data, rows, p=weights)


def newly_referenced(rng):
    """Each stream has held-out rows of its own, as many as the shipped model had."""
    return replace(MODEL, reference=fit_reference(MODEL, tumors(rng, 341), tumors(rng, 228), DELTA))


def falsely_drifts(rng, requests):
    """The requests grow from 10 rows to 5,000."""
    model = newly_referenced(rng)
    drift = Drift.none(model)
    for rows in np.geomspace(10, 5000, requests).astype(int):
        drift.add(tally_of(model, tumors(rng, rows)))
    return bool(drift.named)


def rows_until_drifted(rng, changed_rows, group=None, most=5000):
    """After 5,000 unchanged rows, until `group` is named, or else any. The changed ones come 20 at a time."""
    model = newly_referenced(rng)
    drift = Drift.none(model)
    for _ in range(10):
        drift.add(tally_of(model, tumors(rng, 500)))
    for rows in range(20, most + 1, 20):
        drift.add(tally_of(model, changed_rows(20)))
        if drift.named if group is None else group in drift.named:
            return rows
    return None


def rows_until_scaling_is_named(rng, factor):
    column = rng.integers(30)
    factors = np.where(np.arange(30) == column, factor, 1)
    return rows_until_drifted(rng, lambda rows: tumors(rng, rows) * factors, column)


def rows_until_mix_drifts(rng, malignant):
    return rows_until_drifted(rng, lambda rows: tumors(rng, rows, malignant))


def repeated(streams, trial, *arguments):
    return [trial(np.random.default_rng(seed), *arguments) for seed in range(streams)]


def main():
    print("| Nothing is wrong | Streams | False alarms |\n| --- | --- | --- |")
    for title, *run in [
        (
            "20,000 labels in requests of 100, with every promise only just true",
            1000,
            is_falsely_broken,
            20_000,
            100,
        ),
        ("The same, one label a request", 400, is_falsely_broken, 20_000, 1),
        ("The upper limit of `risk`, read after each of 20,000 labels", 1000, upper_limit_ever_fails, 20_000),
        ("Unchanged traffic, 82,000 rows in 100 requests", 100, falsely_drifts, 100),
    ]:
        print(f"| {title} | {run[0]:,} | {np.mean(repeated(*run)):.1%} |", flush=True)
    print("\n| Change | Caught | Median rows | Most rows |\n| --- | --- | --- | --- |")
    for title, *run in [
        ("Errors rise from 3% to 15% after 20,000 labels", 100, labels_until_broken, 20_000, 0.15),
        ("The same after a million", 20, labels_until_broken, 10**6, 0.15),
        ("Errors rise from 3% to 9% after 20,000 labels", 100, labels_until_broken, 20_000, 0.09),
        ("One feature is multiplied by 10, and named", 60, rows_until_scaling_is_named, 10),
        ("One feature is multiplied by 1.5, and named", 60, rows_until_scaling_is_named, 1.5),
        ("Malignant tumours rise from 37% to 80%", 30, rows_until_mix_drifts, 0.8),
        ("The same, to 60%", 30, rows_until_mix_drifts, 0.6),
        ("The same, to 50%", 30, rows_until_mix_drifts, 0.5),
    ]:
        delays = [delay for delay in repeated(*run) if delay]
        rows = f"{np.median(delays):,.0f} | {max(delays):,}" if delays else " | "
        print(f"| {title} | {len(delays)} of {run[0]} | {rows} |", flush=True)


if __name__ == "__main__":
    main()
