"""The one split into training and held-out rows, which stand for future rows and so are drawn like them."""

import math
from dataclasses import dataclass, replace

import numpy as np
from sklearn.model_selection import train_test_split

from paceptron.arrays import Floats, Indices, Mask
from paceptron.errors import InvalidInput
from paceptron.guarantees.bounds import rows_needed
from paceptron.guarantees.independence import Independence, Sample, independence_of
from paceptron.guarantees.promises import Promises
from paceptron.guarantees.trade_offs import line_delta
from paceptron.learning.options import Options
from paceptron.model.rows import Dataset

LEAST_SHARE, USUAL_SHARE, MOST_SHARE = 0.1, 0.2, 0.4
PLENTY_OF_ROWS = 2000  # on so many, a risk bound is within two points of the error seen
MIN_CLASS_ROWS = 4


@dataclass(frozen=True, eq=False)
class Split:
    train: Indices
    test: Indices
    samples: list[Sample]  # the ways to count the held-out rows, as places in `test`
    cases: Independence
    notes: tuple[str, ...]

    @property
    def counted(self) -> Indices:
        """The held-out rows that are likeliest to be independent."""
        return self.test[self.samples[0].rows]


def default_share(y: Indices, promises: Promises) -> float:
    """The share to hold out: the usual one, or more where a promise needs it. `y` has a label a case."""
    counts = np.bincount(y)
    needs = np.full(len(counts), rows_needed(promises.epsilon, promises.delta))
    shares = [min(USUAL_SHARE, max(LEAST_SHARE, PLENTY_OF_ROWS / len(y)))]
    within_reach = needs <= MOST_SHARE * counts
    if not within_reach.any():
        return MOST_SHARE
    if promises.recall and promises.recall.index < len(counts):
        # With no more than the rows that it needs, a threshold is the lowest score of all, and flags far too much.
        index = promises.recall.index
        needs[index] = max(needs[index], 3 * rows_needed(1 - promises.recall.share, promises.delta))
        within_reach[index] = counts[index] > 0
    needs, counts = needs[within_reach], counts[within_reach]
    # The square root is a margin for the luck of the draw.
    shares += ((needs + 1.5 * np.sqrt(needs)) / counts).tolist()
    if (limit := promises.max_error) and rows_needed(limit, promises.delta) <= MOST_SHARE * len(y):
        # The limit may have been picked, and must hold whichever row sets a recall's threshold.
        fewest = rows_needed(limit, line_delta(promises) / (len(y) if promises.recall else 1)) / len(y)
        if max(shares) < fewest:  # Otherwise the rows stay those that the table of trade-offs was made from.
            shares.append(2 * fewest)  # The fewest would allow no error at all.
    return float(min(MOST_SHARE, max(shares)))


def split(data: Dataset, options: Options) -> Split:
    cases = independence_of(data)
    _check_classes(data.y[cases.distinct])
    if options.stratified:
        return _stratified(data.y, cases, options)
    everything = cases.samples(np.ones(len(data.y), bool), options.seed)[0]
    share = options.held_out or default_share(data.y[everything.rows], options.promises)
    rng = np.random.default_rng(options.seed)
    usable = cases.distinct
    if options.last_file_held_out:
        held, how = _last_file(data), "The rows of the test file"
    elif data.times is not None:
        held, how = _latest(data.times, data.groups, share), "The latest rows"
        usable = usable & (data.times < data.times[held].min())  # an old group may have later rows too
    elif data.groups is not None:
        groups = np.unique(data.groups)
        held = np.isin(data.groups, rng.choice(groups, math.ceil(share * len(groups)), replace=False))
        how = "Whole groups, drawn at random,"
    else:
        held, how = _at_random(cases.distinct, share, rng), "Rows drawn at random"

    train, test = np.flatnonzero(usable & ~held), np.flatnonzero(held & cases.separate)
    samples = [
        replace(sample, rows=np.searchsorted(test, sample.rows))
        for sample in cases.samples(held, options.seed)
    ]
    _check_sides(data.y[train], len(samples[0].rows))
    notes = [f"{how} are held out: {len(test):,} of {len(data.y):,}.", *cases.notes]
    if late := np.count_nonzero(cases.distinct & ~held) - len(train):
        notes.append(f"{late:,} rows of earlier groups are as late as the held-out rows, and are left out.")
    return Split(train, test, samples, cases, tuple(notes))


def _at_random(distinct: Mask, share: float, rng: np.random.Generator) -> Mask:
    """A simple random sample to hold out. It is not stratified, since that would hide errors on rare classes."""
    held = np.zeros(len(distinct), bool)
    for rows in np.flatnonzero(distinct), np.flatnonzero(~distinct):
        held[rng.choice(rows, math.ceil(share * len(rows)), replace=False)] = True
    return held


def _latest(times: Floats, groups: Indices | None, share: float) -> Mask:
    """The latest rows, or the groups that began last. Rows of one moment stay together."""
    if groups is None:
        groups = np.arange(len(times))
    codes = np.unique(groups, return_inverse=True)[1]
    began = np.full(codes.max() + 1, np.inf)
    np.minimum.at(began, codes, times)
    moments, counts = np.unique(began, return_counts=True)
    if len(moments) < 2:
        raise InvalidInput("No row or group is later than the others.", advice="Check {time}.")
    shares_from = counts[::-1].cumsum()[::-1] / len(began)
    cut = moments[1:][np.abs(shares_from[1:] - share).argmin()]
    held: Mask = began[codes] >= cut
    return held


def _last_file(data: Dataset) -> Mask:
    assert data.file_of_row is not None
    held: Mask = data.file_of_row == data.file_of_row.max()
    if data.groups is not None and (shared := len(np.intersect1d(data.groups[held], data.groups[~held]))):
        raise InvalidInput(
            f"{shared:,} groups have rows in both the test file and the training rows.",
            advice="Keep each group on one side, or give both files as {data} and leave out {test}.",
        )
    if data.times is not None and data.times[held].min() < data.times[~held].max():
        raise InvalidInput(
            "Some rows of the test file are earlier than a training row.",
            advice="Leave out {test} or {time}.",
        )
    return held


def _stratified(y: Indices, cases: Independence, options: Options) -> Split:
    size = math.ceil((options.held_out or MOST_SHARE) * np.count_nonzero(cases.distinct))
    rows, n_classes = np.flatnonzero(cases.distinct), len(np.unique(y))
    size = int(np.clip(size, n_classes, len(rows) - n_classes))
    train, test = train_test_split(rows, test_size=size, stratify=y[rows], random_state=options.seed)
    return Split(train, test, [Sample(np.arange(len(test)), "every row")], cases, cases.notes)


def _check_classes(y: Indices) -> None:
    counts = np.bincount(y)
    if np.count_nonzero(counts >= MIN_CLASS_ROWS) < 2:
        raise InvalidInput(
            f"Two classes need at least {MIN_CLASS_ROWS} distinct rows each, and the largest classes have "
            f"{' and '.join(map(str, np.sort(counts)[::-1][:2]))}.",
            advice="Add rows, or check {target}.",
        )


def _check_sides(y_train: Indices, n_held_out: int) -> None:
    if not n_held_out:
        raise InvalidInput(
            "Every held-out row is a copy of a training row.", advice="Check {test} and {time}."
        )
    if len(np.unique(y_train)) < 2:
        raise InvalidInput(
            f"The {len(y_train):,} rows that are not held out have fewer than two classes.",
            advice="Add rows, or check {held_out}, {group} and {time}.",
        )
