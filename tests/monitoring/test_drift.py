"""Counting traffic, and naming what has moved."""

import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from paceptron.model.answers import Summary
from paceptron.monitoring import cached_verdicts, drift
from paceptron.monitoring.drift import Drift
from paceptron.monitoring.monitor import Monitor
from paceptron.monitoring.reference import fit_reference
from paceptron.monitoring.status import TrafficStatus
from paceptron.monitoring.traffic import MOST_BLOCKS, Traffic, events_of
from tests.monitoring.clouds import FEATURES, add, clouds
from tests.simulations.monitoring import tally_of


def coded(model, frame):
    return np.concatenate([block.X for block, _ in model.answer(frame[FEATURES])])


def send(database, model, *frames):
    traffic = Traffic()
    for frame in frames:
        traffic.add(tally_of(model, frame[FEATURES]))
    drift.record(database, traffic, model)


def test_counts_match_a_plain_count(model):
    frame = clouds(1, 333)
    frame.loc[:9, "colour"] = "mauve"
    X, events = coded(model, frame), events_of(model)
    numbers = [
        sum(np.float32(value) <= edge for value in X[:, column])
        for column, edges in enumerate(events.edges)
        for edge in edges[np.isfinite(edges)]
    ]
    colours = [(frame.colour == colour).sum() for colour in ("red", "green", "blue", "mauve")]
    assert events.feature_counts(X).tolist() == [*numbers, *colours, frame.b.isna().sum()]


CHANGES = {
    "a unit": ("c", lambda frame: frame.assign(c=frame.c * 10), "over"),
    "a category's share": ("colour", lambda frame: frame.assign(colour="blue"), "blue"),
    "a new category": ("colour", lambda frame: frame.assign(colour="RED!?x"), "any other"),
    "gaps": ("b", lambda frame: frame.assign(b=np.nan), "no value"),
}


@pytest.mark.parametrize(("feature", "change", "grown"), CHANGES.values(), ids=CHANGES)
def test_a_change_is_named_within_100_rows_and_shown_in_bins(model, feature, change, grown):
    state = Drift.none(model)
    for frame in clouds(1, 10_000), clouds(2, 10_000), change(clouds(3, 100)):
        assert not state.named
        state.add(tally_of(model, frame[FEATURES]))
    status = TrafficStatus.of(model, state)
    assert set(status.drifted) & set(FEATURES) == {feature}
    for group in status.bins:
        shares = np.array([(one.reference, one.at_alarm, one.recent) for one in group.bins])
        assert shares.sum(axis=0) == pytest.approx(1, abs=1e-4)
    (bins,) = [group.bins for group in status.bins if group.name == feature]
    assert max(bins, key=lambda one: one.at_alarm - one.reference).label.startswith(grown)


def test_a_sorted_batch_is_no_drift_and_a_small_bad_one_after_it_is(database, model):
    send(database, model, clouds(1, 20_000).sort_values("a"))
    assert Monitor(database).status(model).traffic.drifted == []
    send(database, model, *(clouds(seed, 1000) for seed in range(2, 9)), clouds(9, 100).assign(c=1e4))
    send(database, model, clouds(10, 20_000))
    status = Monitor(database).status(model)
    assert (status.status, status.traffic.rows, status.traffic.drifted[0]) == ("drifted", 47_100, "c")
    cached_verdicts.reset(database, (model.name, model.version))
    assert Monitor(database).status(model).traffic == TrafficStatus(0, [], [])


def test_a_version_with_no_reference_only_counts_its_rows(database, model):
    old = replace(model, reference=None)
    send(database, old, clouds(1, 300).assign(c=1e4))
    assert Monitor(database).status(old).traffic == TrafficStatus(300, None, [])


def test_the_traffic_table_does_not_grow(database, model):
    frame = clouds(1, 5)
    for version in [*range(drift.VERSIONS_KEPT + 3), *[0] * 3]:
        send(database, replace(model, version=str(version)), frame)
    with database.reading() as sql:
        ((rows, sizes),) = sql.run("SELECT COUNT(*), COUNT(DISTINCT LENGTH(state)) FROM paceptron_traffic")
    assert (rows, sizes) == (drift.VERSIONS_KEPT, 1)


def test_counts_that_cannot_be_stored_take_bounded_memory_and_none_is_lost(model):
    X, traffic = coded(model, clouds(1, 500)), Traffic()
    tracemalloc.start()
    for _ in range(300):
        traffic.add(tally_of(model, X))
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    _, *blocks = traffic.take(model)
    assert len(blocks) == MOST_BLOCKS
    assert held < 300 * X.nbytes / 8  # far less than the rows would take
    assert (sum(block.counts() for block in blocks) == 300 * tally_of(model, X).counts()).all()


def test_a_flood_is_counted_whole_but_binned_only_in_part(database, model, monkeypatch):
    monkeypatch.setattr("paceptron.monitoring.traffic.MOST_CELLS", 500 * len(FEATURES))
    X, traffic = coded(model, clouds(1, 300)), Traffic()
    for round_number in 1, 2:
        for _ in range(5):
            tally = traffic.begin(model)
            tally.add(X, Summary.of(model.predict(X)))
            traffic.add(tally)
        drift.record(database, traffic, model)
        with database.reading() as sql:
            state = Drift.read(sql, model)
        assert (state.rows, state.binned_rows) == (1500 * round_number, 600 * round_number)


def test_without_training_rows_the_bins_are_kept_or_made_from_rows_of_their_own(model):
    X = coded(model, clouds(1, 400))
    kept, made = (
        fit_reference(model, None, X, 0.05),
        fit_reference(replace(model, reference=None), None, X, 0.05),
    )
    assert np.array_equal(kept.edges, model.reference.edges, equal_nan=True)
    assert (kept.rows, made.rows) == (400, 300)


@pytest.mark.parametrize("picked", ["at random", "doubtful", "positive"])
def test_labels_of_chosen_rows_draw_a_warning(database, model, picked):
    frame = clouds(1, 10_000)
    send(database, model, frame)
    answers = model.predict(frame[FEATURES]).to_pandas()
    chosen = {
        "at random": frame.index % 10 == 0,
        "doubtful": answers.confidence < 0.9,
        "positive": answers.prediction == "yes",
    }
    add(database, frame[chosen[picked]][:1000])
    warnings = Monitor(database).status(model).feedback.warnings
    assert ("not a random sample" in str(warnings)) == (picked != "at random")
