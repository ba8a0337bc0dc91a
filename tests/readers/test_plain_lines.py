"""The shortcut for plain lines reads, and refuses, exactly as the csv module's way does."""

import numpy as np
import pytest

import paceptron
from paceptron.limits import OFFLINE
from paceptron.readers import text
from paceptron.readers.formats import read_table
from paceptron.readers.tables.plain_lines import PlainLines
from paceptron.writing import ANSWER_FIELDS, answer_lines, csv_lines, flattened
from tests.samples import TUMOR_NAMES, TUMORS

MODEL = paceptron.load("tumor")
ODD_CELLS = [
    "",
    " 1.5",
    "007",
    "1,5",
    '"2"',
    "true",
    "null",
    "[1]",
    "1],[2",
    "1e999",
    "-1",
    ".5",
    "5.",
    "1e2",
    "Total",
    "9" * 30,
]


def table(rng):
    separator, before, after = rng.choice([",", ";", "\t", "|"]), rng.integers(2), rng.integers(3)
    header = ["id"] * before + list(TUMOR_NAMES) + ["note", "ward"][:after]
    spell = rng.choice([str, "c{}".format, "{}.0".format])
    rows = [
        [spell(n + 7)] * before + list(map(str, row)) + ["some text", "B"][:after]
        for n, row in enumerate(TUMORS.data.tolist())
    ]
    for row in rng.choice(len(rows), rng.integers(3)).tolist():
        match rng.integers(6):
            case 0:
                rows[row] = header
            case 1:
                rows[row] = [] if rng.integers(2) else ["# a note"]
            case 2:  # one line is a cell short, and the next a cell too long
                rows[row - 1], rows[row] = rows[row - 1][:-1], [*rows[row], "1"]
            case _:
                rows[row] = rows[row].copy()
                if rows[row]:
                    rows[row][rng.integers(len(rows[row]))] = rng.choice(ODD_CELLS)
    return "".join(
        separator.join(row) + "\n" for row in [header, *rows, *[[]] * rng.choice([0, 50])]
    ).encode()


def outcome(content):
    try:
        rows = read_table(content, MODEL.schema, OFFLINE)
    except paceptron.PaceptronError as error:
        return str(error)
    return rows.X.tolist(), rows.ids, rows.skipped_lines


@pytest.mark.skipif(
    not text.HAS_SIMDJSON, reason="simdjson has no wheels for this Python, so there is no shortcut"
)
def test_it_makes_no_difference(monkeypatch):
    tables, runs, columns = (
        [table(np.random.default_rng(seed)) for seed in range(120)],
        [],
        PlainLines.columns,
    )
    monkeypatch.setattr(text, "_RUN_CHARACTERS", 20_000)
    monkeypatch.setattr(PlainLines, "columns", lambda lines: runs.append(1) or columns(lines))
    with_it = list(map(outcome, tables))
    assert len(runs) > 2 * len(tables)
    monkeypatch.setattr(text, "HAS_SIMDJSON", False)
    for seed, content in enumerate(tables):
        assert outcome(content) == with_it[seed], seed
    assert 20 < sum(isinstance(one, str) for one in with_it) < 100


def whole_hundreds(rows):
    return [",".join(map(str, row)) for row in np.random.default_rng(0).integers(100, 900, (rows, 30))]


@pytest.mark.parametrize("empty_lines", [0, 31, 32, 33])
def test_a_total_is_refused_however_many_empty_lines_follow(empty_lines):
    rows = [f"some text,{line}" for line in whole_hundreds(400)]
    lines = [",".join(["note", *TUMOR_NAMES]), *rows, rows[0].replace("some text", "Total")]
    assert "summary row" in outcome("\n".join([*lines, *[""] * empty_lines, ""]).encode())


def test_answers_are_written_by_columns_as_they_are_by_records():
    answers = MODEL.predict(TUMORS.data, probabilities=True)
    answers.ids = [None, "=1+1", 'a,"b"', "x\ny", "", *map(str, range(564))]
    answers.extras["review"] = (np.arange(569) % 3 == 0).tolist()
    fields = ["file", "id", *ANSWER_FIELDS, "review", "probabilities.benign", "error"]
    records = [flattened(record) | {"file": "-a.csv"} for record in answers.records()]
    expected = csv_lines([record.get(field) for field in fields] for record in records)
    assert answer_lines(answers, fields, {"file": "-a.csv"}) == expected
