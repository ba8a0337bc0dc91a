"""Which rows can pass for independent draws, as every bound assumes.

A row that equals another may be a copy, which is no new evidence, or a separate case that happens to be alike.
Either mistake makes a bound false. So where the table does not say which, a promise has to hold both ways.
"""

from dataclasses import dataclass, replace

import numpy as np

from paceptron.arrays import Floats, Indices, Mask
from paceptron.errors import listed, quoted
from paceptron.guarantees.bounds import ASSUMPTIONS
from paceptron.guarantees.outcomes import classes_of
from paceptron.model import Model
from paceptron.model.cells import case_id
from paceptron.model.fitted import Overlap, earlier_equals, row_hashes
from paceptron.model.rows import Dataset

# With fewer distinct rows than this, their counts may share a factor by chance.
MIN_ROWS_TO_SEE_COPIES = 20

NOT_FITTED_ON = (
    "The model was not fitted or tuned on any of the rows that it was certified on. Only its owner can know that. "
    "If it was, every bound is false."
)
PICTURES = "Nothing is promised for other writers than those of the held-out rows, or for any picture."
BY_GROUP = (
    "The groups are independent draws, and one random row of each counts. The promises are for a random row of a "
    "new group, so a group with many rows weighs no more than one with few."
)
BY_TIME = (
    "The latest rows were held out, so the figures measure the recent past. They hold for later rows only while "
    "those stay like them."
)


@dataclass(frozen=True, eq=False)
class Sample:
    """One way to count a table's rows. A promise has to hold under every such way."""

    rows: Indices
    reading: str  # how they were counted, in words
    independent: bool = True  # rows that are not independent can only raise a risk bound
    refutes: bool = True  # whether they stand for the rows as they were given, and so can refute a promise
    doubtful: Mask | None = None  # for each of `rows`, whether the model may have been fitted on it

    @property
    def sure_rows(self) -> Indices:
        return self.rows if self.doubtful is None else self.rows[~self.doubtful]

    def worst_case(self, fails: Mask) -> Indices:
        """The rows to count, given which rows of the table fail.

        A doubtful row counts only if it fails. Adding a failure or dropping a success can only raise a
        Clopper-Pearson limit, so the limit is then at least that of the new rows, whichever those are.
        """
        return self.rows if self.doubtful is None else self.rows[~self.doubtful | fails[self.rows]]


@dataclass(frozen=True, eq=False)
class Independence:
    """What a table shows of which of its rows are separate cases."""

    distinct: Mask  # the rows that count if the doubtful repeats are copies
    separate: Mask  # the rows that count if they are separate cases
    groups: Indices | None
    notes: tuple[str, ...] = ()

    def samples(self, among: Mask, seed: int = 0) -> list[Sample]:
        """Each way to count some of the rows. The first is the likeliest to be independent."""
        rows = np.flatnonzero(among & self.distinct)
        if self.groups is not None:
            shuffled = np.random.default_rng(seed).permutation(rows)
            one_each = np.sort(shuffled[np.unique(self.groups[shuffled], return_index=True)[1]])
            samples = [
                Sample(one_each, "one row of each group"),
                Sample(rows, "every row", independent=False, refutes=False),
            ]
        else:
            every = np.flatnonzero(among & self.separate)
            samples = [
                Sample(rows, "repeated rows as copies"),
                Sample(every, "repeated rows as separate cases"),
            ]
        return samples if len(samples[1].rows) > len(samples[0].rows) else samples[:1]


def independence_of(data: Dataset) -> Independence:
    """Which rows are copies and which are separate cases, as far as the table's groups, ids and repeats show."""
    total = len(data.y)
    if data.groups is not None:
        return Independence(np.ones(total, bool), np.ones(total, bool), data.groups)
    features, has_ids = data.X, data.ids is not None and None not in data.ids
    if has_ids:  # Distinct ids make distinct cases. Equal ones settle nothing, since the id may be a plan's.
        ids = np.array([case_id(text or "") for text in data.ids or ()], object)
        features = np.column_stack([data.X, np.unique(ids, return_inverse=True)[1]])
    table = np.column_stack([features, data.y])

    kind, counts, nth = _repeats(table)
    # If every row's count is a multiple of some number, the whole table was copied that many times.
    copies = int(np.gcd.reduce(counts)) if len(counts) >= MIN_ROWS_TO_SEE_COPIES else 1
    separate = nth < counts[kind] // copies
    distinct = separate
    if separate.sum() > len(counts) and not _repeats_by_chance(
        table[separate], data.y[separate], len(counts)
    ):
        alike = _repeats(features)[0]
        # A row is disputed if its features also come under another label.
        disputed = np.bincount(alike[nth == 0])[alike] > 1
        distinct = (nth == 0) | (disputed & separate)

    notes = []
    if merged := total - np.count_nonzero(distinct):
        notes.append(
            f"{merged} of {total} rows are exact duplicates in their features and label, and count once. "
            "If they are separate cases, give each an id of its own."
        )
    if coincident := np.count_nonzero(distinct) - len(counts):
        notes.append(
            f"{coincident} rows repeat another in a way that points to coincidence, and count as separate "
            "cases. If some are copies, remove them, or the bounds are too hopeful."
        )
    if has_ids and (but_for_id := np.count_nonzero(_repeats(np.column_stack([data.X, data.y])[nth == 0])[2])):
        notes.append(
            f"{but_for_id} rows equal another but for their id, and count as separate cases. "
            "If some are copies, remove them, or the bounds are too hopeful."
        )
    return Independence(distinct, separate, None, tuple(notes))


def _repeats(table: Floats) -> tuple[Indices, Indices, Indices]:
    """Each row's kind, which equal rows share; each kind's count; and how many of its kind came before a row."""
    _, kind, counts = np.unique(row_hashes(table), return_inverse=True, return_counts=True)
    return kind, counts, earlier_equals(kind)


def _repeats_by_chance(table: Floats, y: Indices, n_distinct: int) -> bool:
    """Whether coincidence explains the repeated rows.

    Shuffling each column within each class breaks up copies, but leaves about as many coincidences.
    """
    if any(len(np.unique(column)) > max(20, n_distinct / 2) for column in table.T):
        return False
    rng = np.random.default_rng(0)
    shuffled = np.vstack([rng.permuted(table[y == label], axis=0) for label in np.unique(y)])
    return len(y) - len(np.unique(row_hashes(shuffled))) >= 0.8 * (len(y) - n_distinct)


@dataclass(frozen=True, eq=False)
class FreshRows:
    """A user's labelled rows as evidence about a stored version: which count, and what is odd about them."""

    data: Dataset
    cases: Independence
    overlap: Overlap
    warnings: list[str]

    @property
    def samples(self) -> list[Sample]:
        return fresh_samples(self.cases, self.overlap)


def fresh_rows(model: Model, rows: Dataset) -> FreshRows:
    y = classes_of(model, rows.labels)
    cases, overlap = independence_of(rows), model.overlap(rows.X, y, rows.ids)
    warnings = [*rows.warnings, *cases.notes]
    if not (cases.distinct.all() or overlap.fitted.any() or overlap.doubtful.any()):
        # Copies of fitted rows can hide them from the test, so the rows are also tried without their copies.
        once = model.overlap(rows.X[cases.distinct], y[cases.distinct])
        doubtful = np.zeros_like(cases.distinct)
        doubtful[cases.distinct] = once.fitted | once.doubtful
        overlap = replace(overlap, doubtful=doubtful)
    is_imported = model.report.n_train is None
    used = "set aside, for its warnings and any calibration," if is_imported else "was fitted on"
    if (fitted := overlap.fitted).any():
        so = "So they" if is_imported else "It is too easily right on those, so they"
        warnings.append(
            f"Version {model.version} {used} {fitted.sum():,} of these {len(fitted):,} rows. "
            f"{so} count in no bound or test."
        )
    if overlap.doubtful.any():
        warnings.append(
            f"Version {model.version} {used} some of {overlap.doubtful.sum():,} rows that cannot be told from "
            "new cases with the same features. Each counts only where it is against the version, which keeps the "
            "bounds true but makes them loose. For tight ones, give only rows that it never saw."
        )
    return FreshRows(rows, cases, overlap, warnings)


def fresh_samples(cases: Independence, overlap: Overlap) -> list[Sample]:
    """Each way to count the rows that were not fitted on. Where that is in doubt, every way counts."""
    samples = cases.samples(~overlap.fitted)
    if overlap.doubtful.any():
        reading = "a row that may have been fitted on only where it fails"
        return samples + [
            Sample(
                sample.rows,
                reading,
                sample.independent,
                refutes=False,
                doubtful=overlap.doubtful[sample.rows],
            )
            for sample in cases.samples(~overlap.fitted | overlap.doubtful)
        ]
    if (overlap.perhaps & ~overlap.fitted).any():
        strict = cases.samples(~overlap.perhaps)[0]
        samples.append(Sample(strict.rows, "none of the rows that may have been fitted on", refutes=False))
    return samples


def assumptions_of(data: Dataset, is_imported: bool = False) -> list[str]:
    assumptions = [NOT_FITTED_ON, *ASSUMPTIONS] if is_imported else list(ASSUMPTIONS)
    if data.schema.takes_pictures:
        assumptions.append(PICTURES)
    if data.groups is not None:
        assumptions.append(BY_GROUP)
    if data.times is not None:
        assumptions.append(BY_TIME)
    return assumptions


def repeated_ids(data: Dataset, usual_group: str | None = None) -> list[str]:
    """A caveat if the rows seem to come in groups that nobody named, since they are then not independent.

    `usual_group` is the column by which the model's own rows were grouped.
    """
    if data.groups is None and usual_group:
        return [
            f"The bounds may be false: this model's rows come in groups, and the table has no column "
            f"{quoted(usual_group)}. Name the column of its groups with `group`."
        ]
    if data.groups is not None or not data.repeated_id_columns:
        return []
    return [
        f"The bounds may be false: ids repeat in {listed(data.repeated_id_columns)}, and several rows of one "
        "subject are not independent. Name the subject's column with `group`."
    ]


def dates_mixed(data: Dataset) -> list[str]:
    """A caveat if the table has dates, for rows that were held out at random and not by time."""
    if not data.date_columns:
        return []
    return [
        f"The bounds may be false: the table has dates in {listed(data.date_columns)}, and later rows may differ "
        "from these. If one says when a row arose, name it with `time`, which holds out the latest rows."
    ]
