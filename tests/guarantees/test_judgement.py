"""The gate minds rare classes, promises and costs."""

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

import paceptron
from paceptron.guarantees.gate import Bets, PairedComparison
from paceptron.guarantees.outcomes import OUTCOME, Counted
from tests.guarantees.samples import clouds, saved

pytestmark = pytest.mark.usefixtures("command")


def rare(rows, seed, gap=3):
    return clouds(rows, gap, share=0.015, seed=seed)


ROWS, FRESH = rare(8000, 0), rare(8000, 9)


def bring_in(columns="u", held=None, **options):
    fitted = LogisticRegression().fit(ROWS[list(columns)], ROWS.y)
    return paceptron.import_model("m", fitted, rare(5000, 1) if held is None else held, "y", **options)


def test_a_blind_candidate_waits_on_few_labels_and_is_refused_on_many(command):
    bring_in(), bring_in("v", stage=True)
    waiting = paceptron.promote("m", FRESH[FRESH.y == "no"][:400], "y")
    assert waiting.verdict == "undecided"
    assert "seems to find far less of 'yes'" in waiting.reasons[0]
    said = command("models", "promote", "m", "--data", saved(FRESH), "--target", "y", status=1)
    assert "recall of 'yes' is lower by more than 0.02" in said
    own = next(line.split() for line in said.splitlines() if line.startswith("  'yes'"))
    assert (own[1], own[3]) == (str((FRESH.y == "yes").sum()), "0.000")


def test_an_equal_candidate_goes_live_and_a_class_with_too_few_rows_is_named(command):
    bring_in(), bring_in("uv", stage=True)
    assert (
        "more, if they are like these, would settle it" in paceptron.promote("m", FRESH[:100], "y").reasons[0]
    )
    said = command("models", "promote", "m", "--data", saved(FRESH[:1500]), "--target", "y")
    assert "not shown for the recall of 'yes'" in said


@pytest.mark.parametrize(
    ("promised", "weaker"),
    [({"recall": "yes=0.8"}, {"recall": "yes=0.7"}), ({"max_error": 0.005}, {"max_error": 0.01})],
)
def test_a_candidate_must_keep_what_the_live_version_promised(promised, weaker):
    bring_in(**promised)
    for options in {}, weaker:
        bring_in(stage=True, **options)
        result = paceptron.promote("m", FRESH, "y", margin=0.5)
        assert not result
        assert result.reasons[0].startswith("The live version promises a")
    bring_in("uv", stage=True, **promised)
    assert paceptron.promote("m", FRESH, "y", margin=0.1)


def test_a_promise_is_not_kept_by_a_larger_delta_or_by_sending_every_answer_to_review():
    bring_in(max_error=0.005)
    bring_in(max_error=0.005, delta=0.5, stage=True)
    assert "`delta` would renew that" in paceptron.promote("m", FRESH, "y").reasons[0]
    bring_in(held=rare(600, 2), max_error=0.005, stage=True)
    result = paceptron.promote("m", FRESH, "y")
    assert (result.promoted, result.for_review[1]) == (False, 1)
    assert "promises automatic answers" in result.reasons[0]
    assert "More held-out rows" in result.reasons[0]


def test_the_verdict_gives_each_versions_share_for_review(command):
    live, candidate = bring_in("uvw", max_error=0.01), bring_in("uvw", max_error=0.005, stage=True)
    shares = [np.mean(model.predict(FRESH).review) for model in (live, candidate)]
    said = command("models", "promote", "m", "--data", saved(FRESH), "--target", "y")
    assert 0 < shares[0] < shares[1]
    assert "For review: {:.1%} of the live version's answers, and {:.1%} of".format(*shares) in said


def test_a_candidate_that_seems_to_lose_a_thresholds_recall_waits_for_that_class():
    bring_in(threshold="yes=0.05"), bring_in(threshold="yes=0.9", stage=True)
    waiting = paceptron.promote("m", FRESH[:600], "y")
    assert waiting.verdict == "undecided"
    assert "The live version promises a recall of" in waiting.reasons[-1]
    assert "the candidate has a threshold of 0.9" in waiting.warnings[-1]
    assert "promised for 'yes' falls from" in waiting.warnings[-2]
    bring_in(threshold="yes=0.3", stage=True)
    for delta in 0.05, 1e-9:  # A stricter test must not open the gate.
        assert "promises a recall of" in paceptron.promote("m", FRESH[:3000], "y", delta=delta).reasons[-1]
    bring_in(threshold="yes=0.05", delta=0.5, stage=True)
    assert "its recall with probability 0.95" in paceptron.promote("m", FRESH, "y").reasons[0]
    bring_in("uv", threshold="yes=0.05", stage=True)
    assert paceptron.promote("m", FRESH[:1500], "y")


def test_rows_that_an_import_set_aside_are_not_said_to_be_fitted_on():
    bring_in()
    stored = paceptron.load("m").version
    warnings = " ".join(paceptron.certify("m", rare(5000, 1), "y").info["warnings"])
    assert f"{stored} set aside, for its warnings" in warnings
    assert f"{stored} was fitted" not in warnings


def test_a_candidate_whose_own_promise_is_refuted_stays_out():
    bring_in(), bring_in(held=rare(5000, 1, gap=8), stage=True)  # the same answers, certified on easy rows
    result = paceptron.promote("m", FRESH, "y")
    assert (result.promoted, result.comparison.losses) == (False, 0)
    assert "refute the candidate's own promise" in result.reasons[0]


def test_costs_let_recall_pay_for_false_alarms_and_not_the_other_way():
    plain, keen = bring_in(), bring_in(threshold="yes=0.02", stage=True)
    assert paceptron.promote("m", FRESH, "y").verdict == "worse"
    assert (
        paceptron.promote("m", FRESH, "y", cost={"yes": 50}).candidate
        == paceptron.load("m").version
        == keen.version
    )
    assert bring_in(stage=True).report.test_score == plain.report.test_score
    result = paceptron.promote("m", FRESH, "y", cost="yes=50")
    assert "worse by more than 0.02" in result.reasons[0]
    assert "a threshold of 0.02" in result.warnings[-1]


@pytest.mark.parametrize(
    "cost", ["yes=0", "yes=-1", "yes=inf", "yes=nan", "maybe=2", "2", ["yes=2", "yes=3"]]
)
def test_a_bad_cost_is_refused(cost):
    bring_in(), bring_in("uv", stage=True)
    with pytest.raises(paceptron.SettingError, match="`cost`"):
        paceptron.promote("m", FRESH, "y", cost=cost)


def test_a_weighted_bet_is_fair_where_the_weighted_error_is_higher_by_just_the_margin():
    # Half of the rows weigh 0.2 and are ties. The others weigh 1, and are losses just often enough.
    loss, tie = PairedComparison(1, 0, 1), PairedComparison(1, 0, 0)
    share = 0.02 * (0.5 * 0.2 + 0.5)
    rows = [(0.5, tie, 0.2), (share, loss, 1), (0.5 - share, tie, 1)]
    mean = sum(chance * np.exp(Bets.on([(row, weight)], 0.02).log_gains) for chance, row, weight in rows)
    np.testing.assert_allclose(mean, 1)


@pytest.mark.parametrize("seed", range(5))
def test_merging_equal_records_keeps_every_count(seed):
    rng, outcomes = np.random.default_rng(seed), np.zeros(500, OUTCOME)
    outcomes["label"], outcomes["predicted"] = rng.integers(-1, 3, size=(2, 500)) * 256
    merged = Counted.none(OUTCOME).plus(outcomes[:200]).plus(outcomes[200:])
    kinds, counts = np.unique(outcomes, return_counts=True)
    order = np.argsort(merged.records)
    assert np.array_equal(merged.records[order], kinds)
    assert np.array_equal(merged.counts[order], counts)
