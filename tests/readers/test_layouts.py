"""The shipped models' data sets, as their public copies and people's exports arrange them."""

import numpy as np
import pytest

from paceptron.errors import InvalidInput
from tests.readers.samples import DIGITS, TUMORS, read, refusal, text
from training.tumor.recipe import ALIASES

CASES = TUMORS.X[15:45].tolist()
LETTERS = ["MB"[label] for label in TUMORS.y[15:45]]
PIXELS, LABELS = DIGITS.X[:40].astype(int).tolist(), DIGITS.y[:40].tolist()
MEASURES = "radius texture perimeter area smoothness compactness concavity {} symmetry {}"


@pytest.mark.parametrize(
    ("points", "dimension", "endings"),
    [
        ("concave points", "fractal_dimension", ("_mean", "_se", "_worst")),
        ("points", "dimension", ("_mean", "_se", "_worst")),
        ("concave_pts", "fractal_dim", ("_mean", "_se", "_worst")),
        ("Nconcave", "Fractaldim", ("_mean", "_se", "_extreme")),
        ("concave_points", "fractal_dimension", "123"),
    ],
)
def test_public_spellings(points, dimension, endings):
    names = [word.format(points if index == 7 else dimension) for index, word in enumerate(MEASURES.split())]
    header = [name + ending for ending in endings for name in names]
    assert read(text(row[::-1] for row in [header, *CASES]), TUMORS.schema).X.tolist() == CASES


def test_each_alias_means_one_feature():
    for column, name in enumerate(TUMORS.schema.names):
        assert {TUMORS.schema.find(alias.upper()) for alias in ALIASES[name]} == {column}


@pytest.mark.parametrize(
    "arrange",
    [
        lambda number, label, row: row,
        lambda number, label, row: [842302 + 7 * number, label, *row],
        lambda number, label, row: [842302 + 7 * number, int(label == "M"), *row],
        lambda number, label, row: [842302 + 7 * number, *row, int(label == "M")],
        lambda number, label, row: [number, *row],
        lambda number, label, row: [label, *row],
        lambda number, label, row: [*row, int(label == "M")],
    ],
)
def test_tumours_without_a_header(arrange):
    rows = map(arrange, range(30), LETTERS, CASES)
    assert read(text(rows), TUMORS.schema).X.tolist() == CASES


def test_labels_are_not_echoed_as_ids():
    assert (
        read(text([label, *row] for label, row in zip(LETTERS, CASES, strict=True)), TUMORS.schema).ids
        is None
    )


@pytest.mark.parametrize(
    "rows",
    [
        [[1000025, 5, 1, 1, 1, 2, 1, 3, 1, 1, 2]] * 3,
        [[*row, 0.5] for row in CASES],
        [[number, *row[:29]] for number, row in enumerate(CASES)],
        [[8423, "M", *row[:29]] for row in CASES],
    ],
)
def test_other_shapes_are_refused(rows):
    assert "30" in str(refusal(text(rows), TUMORS.schema))


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize(
    ("header", "arrange"),
    [
        (None, lambda number, label, row: [*row, label]),
        (None, lambda number, label, row: [label, *row]),
        (None, lambda number, label, row: [number, *row]),
        (None, lambda number, label, row: [number, *row, label]),
        (None, lambda number, label, row: [number, label, *row]),
        (range(64), lambda number, label, row: row),
        (range(65), lambda number, label, row: [label, *row]),
        (["", *range(64)], lambda number, label, row: [number, *row]),
        ([*range(64), "target"], lambda number, label, row: [*row, label]),
        ([f"V{n}" for n in range(1, 66)], lambda number, label, row: [*row, label]),
    ],
)
def test_digits_are_never_shifted(header, arrange, count):
    rows = list(map(arrange, range(count), LABELS, PIXELS))
    assert read(text([header, *rows] if header else rows), DIGITS.schema).X.tolist() == PIXELS[:count]


@pytest.mark.parametrize("label_first", [False, True])
def test_a_lone_digit_is_read_rightly_or_refused(label_first):
    right = 0
    for row, label in zip(DIGITS.X[::9].astype(int).tolist(), DIGITS.y[::9], strict=True):
        try:
            found = read(text([[label, *row] if label_first else [*row, label]]), DIGITS.schema)
        except InvalidInput:
            continue
        np.testing.assert_array_equal(found.X, [row])
        right += 1
    assert right > 170


@pytest.mark.parametrize(
    ("header", "first"),
    [
        (range(2, 32), []),
        ([f"V{n}" for n in range(3, 33)], []),
        (["", *range(2, 32)], [17]),
        ([0, *range(2, 32)], [842302]),
    ],
)
def test_column_numbers_are_no_patient_after_other_columns_were_dropped(header, first):
    assert read(text([header, *([*first, *row] for row in CASES[:5])]), TUMORS.schema).X.tolist() == CASES[:5]


@pytest.mark.parametrize("title", [["Mittelwert", ""], ["Std Dev", ""], ["", "Average"], ["Total:", ""]])
def test_summary_rows_are_no_patients(title):
    rows = [[f"P{number}", "B", *row] for number, row in enumerate(CASES)]
    table = [["id", "diagnosis", *TUMORS.schema.names], *rows, [*title, *CASES[0]], ["Max", "", *CASES[1]]]
    assert [fault.row for fault in refusal(text(table), TUMORS.schema).faults] == [31]


@pytest.mark.parametrize("place", [0, 3])
def test_a_patient_with_no_values_is_no_title_or_footnote(place):
    rows = [[f"Patient {number}", *row] for number, row in enumerate(CASES[:3])]
    rows[place:place] = [[], ["Patient 99", *[""] * 30]]
    assert refusal(text(rows), TUMORS.schema).faults[0].row == place + 1


def test_skipped_lines_are_listed():
    table = read(text([["Biopsies in May"], *CASES, [], ["Checked by the lab"]]), TUMORS.schema)
    assert (table.X.tolist(), table.skipped_lines) == (CASES, ["Biopsies in May", "Checked by the lab"])
