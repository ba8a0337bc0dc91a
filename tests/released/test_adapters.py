"""Functions whose signatures have changed, called as release 1.0 called them."""

import io
import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from flask import Flask
from openpyxl import Workbook
from PIL import Image, ImageDraw
from scipy.stats import beta

from paceptron.errors import InvalidInput, SettingError
from paceptron.limits import Limits
from paceptron.pictures import read_picture
from paceptron.pictures.doubts import doubts
from paceptron.pictures.marks import gathered
from paceptron.pictures.reader import read_digit
from paceptron.pictures.search import survey
from paceptron.pictures.sheet import find_sheet
from paceptron.schema import UNSEEN, Feature, Schema
from paceptron.store import Store, shipped_folder
from paceptron.tables import ReadOptions, Rows, read_table, to_csv
from paceptron.tables.decoding import lines
from paceptron.tables.delimited import text_grid
from paceptron.tables.header import find_start
from paceptron.tables.numbers import Notation
from paceptron.tables.outline import Outline
from paceptron.tables.reader import Reader
from paceptron.tables.table import Table
from paceptron.tables.workbook import sheets
from service.access import require_keys
from service.rows import RowReader, read_rows
from training import builtin, fitting
from training.dataset import Dataset
from training.evaluation import evaluate, read_labelled
from training.guarantee import held_out_scores, promise
from training.label_meanings import parse_meanings
from training.own_columns import Kept, LeftOut, as_categories, read_column
from training.own_labels import read_labels
from training.recipe import TUMOR, Candidate, Recipe
from training.sources import source
from training.splitting import independent_rows, split
from training.trainer import Options, train

HERE = Path(__file__).resolve().parent
SCHEMA = Schema(
    (Feature("size", nullable=True), Feature("colour", categories=("blue", "red"))), ("no", "yes")
)
CSV = b"id,size,colour,sold\na,1.5,red,1\nb,2,blue,0\nc,3,green,1\n"
SOURCE = partial(io.BytesIO, CSV)
CODED = [[1.5, 1], [2, 0], [3, UNSEEN]]


def has_size(row):
    return "size" in row


def test_evaluating_a_dataset():
    model, data = Store(shipped_folder()).load("tumor", "1444bbb3d07b"), builtin.tumor()
    errors = int((model.probabilities(data.X).argmax(axis=1) != data.y).sum())
    report = evaluate(model, data, 0.01)
    assert (report["rows"], report["errors"], report["bound_rows"]) == (569, errors, 569)
    assert report["risk_bound"] == pytest.approx(beta.ppf(0.99, errors + 1, 569 - errors))
    assert report["by_class"]["malignant"]["rows"] == 212


def test_evaluating_categories_and_missing_values():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=300).round(3), rng.integers(2, size=300)])
    y = (X[:, 0] + X[:, 1] > 0.5).astype(int)
    model = train("shop", Dataset(SCHEMA, X[:200], y[:200], ""), None, Options(classic=True)).model
    X, y = X[200:], y[200:]
    X[:10, 0], X[10:20, 1] = np.nan, UNSEEN
    answers, report = model.predict(X), evaluate(model, Dataset(SCHEMA, X, y, "", ("Made up.",)), 0.05)
    assert report["errors"] == (np.array(SCHEMA.classes)[y] != answers.predictions).sum()
    assert (report["warned_rows"], report["notes"][0]) == (len(answers.warnings), "Made up.")
    assert json.loads(json.dumps(model.report)) == model.report


def test_reading_labelled_rows():
    reader, meanings = Reader.open(SOURCE, SCHEMA, Limits()), parse_meanings(["1=yes", "0=no"], SCHEMA)
    data = read_labelled(reader, SCHEMA, "sold", meanings, lambda: None)
    assert (data.X.tolist(), data.y.tolist()) == (CODED, [1, 0, 1])
    assert [batch.ids for batch in reader.sound_batches()] == [["a", "b", "c"]]


def test_reading_and_writing_a_table():
    rows = read_table(CSV.decode().encode("utf-16"), SCHEMA, Limits(), reading=ReadOptions(encoding="utf-16"))
    assert isinstance(rows, Rows)
    assert (rows.X.tolist(), rows.ignored_columns) == (CODED, ["sold"])
    record = {"id": "a", "prediction": "no", "confidence": 0.5, "prediction_set": ("no",), "warnings": ()}
    assert to_csv([record], with_ids=True).splitlines()[1].startswith("a,no,0.5")


def test_the_steps_of_reading_a_table():
    head, grid = [line.strip().split(",") for line in lines(SOURCE)], text_grid(SOURCE)
    assert find_start(head, has_size) == (0, True)
    assert Outline(grid, head, has_size, False).width == 4
    assert Table(grid, Limits(), has_size).name(2) == "colour"
    values, wrong = Notation(lambda: iter([iter(["1,5"])]), False).read(["1,5", "many"])
    assert (values[0], list(wrong)) == (1.5, ["many"])

    book, file = Workbook(), io.BytesIO()
    book.active.append(["size", 1])
    book.save(file)
    assert [grid.sheet for grid in sheets(partial(io.BytesIO, file.getvalue()), Limits())] == ["Sheet"]


def test_reading_a_users_columns():
    table = Table(text_grid(SOURCE), Limits(), has_size)
    size = read_column(table, 1, ["1.5", "", "3"], table.notation([1]), 10)
    assert isinstance(size, Kept)
    assert (size.feature.name, size.values[0], size.missing) == ("size", 1.5, 1)
    ids = read_column(table, 0, ["a", "b", "c"], table.notation([0]), 10)
    assert (type(ids), ids.is_id, "left out" in ids.note) == (LeftOut, True, True)
    assert as_categories("colour", ["red", "blue", "red"], 10).values.tolist() == [1, 0, 1]
    labels = read_labels("sold", ["yes", "", "no"])
    assert (labels.classes, labels.rows.tolist(), labels.y.tolist()) == (("no", "yes"), [0, 2], [1, 0])
    assert "no label" in labels.notes[0]


def test_the_source_of_a_name():
    data, recipe = source("tumor")
    assert (len(data.y), recipe) == (569, TUMOR)
    data, recipe = source("rings", HERE / "rings.csv", "ring")
    assert (len(data.y), recipe) == (150, None)
    with pytest.raises(SettingError, match="target"):
        source("rings", HERE / "rings.csv")


def test_the_split_is_the_one_that_training_makes():
    data = builtin.tumor()
    trained = train("tumor", data, None, Options(seed=3, classic=True))
    assert split(data.X, data.y, seed=3).test.tolist() == trained.sides.test.tolist()
    rows, notes = independent_rows(np.vstack([data.X, data.X[:5]]), np.concatenate([data.y, data.y[:5]]))
    assert (rows.tolist(), notes[0][:8]) == (list(range(569)), "5 of 574")


def test_fitting_and_choosing():
    Z, y, recipe = np.repeat([[-1.0], [1.0]], 20, axis=0), np.repeat([0, 1], 20), Recipe([Candidate(1, 5)])
    (fitted,) = fitting.fit_each(recipe.candidates, Z, y, 0)
    assert fitted.halfspace.scores(Z).argmax(axis=1).tolist() == y.tolist()
    (choice,) = fitting.cross_validate(recipe, fitting.Examples(Z, y, np.arange(40), 40), 0, print)
    assert choice.accuracy == 1


def test_promises_and_scores_from_log_probabilities():
    own, y = np.tile(np.linspace(0.4, 0.99, 60), 2), np.repeat([0, 1], 60)
    log_p = np.log(np.where(y[:, None] == [0, 1], own[:, None], 1 - own[:, None]) + np.array([1e-9, 0]))
    errors = int((log_p.argmax(axis=1) != y).sum())
    thresholds, guarantee = promise(log_p, y, ("no", "yes"), 0.05, 0.05)
    assert np.exp(thresholds) == pytest.approx([0.4, 0.4], abs=1e-3)
    assert guarantee["risk_bound"] == pytest.approx(beta.ppf(0.95, errors + 1, 120 - errors))
    assert guarantee["unsupported"] == {}
    scores = held_out_scores(log_p, y, ("no", "yes"))
    assert (scores["test_errors"], scores["n_test"]) == (errors, 120)


def test_the_steps_of_reading_a_picture():
    image, file = Image.new("RGB", (200, 200), "white"), io.BytesIO()
    ImageDraw.Draw(image).ellipse((65, 40, 135, 160), outline="black", width=12)
    image.save(file, "PNG")
    grid, warnings = read_digit(image)
    assert (grid.tolist(), warnings) == (read_picture(file.getvalue(), 10**6).grid.tolist(), [])
    seen = survey(image.convert("L"))
    assert doubts(seen, seen.digit) == []
    assert gathered(seen.digit, [seen.digit]).height == seen.digit.height

    desk = Image.new("L", (400, 400), 40)
    assert find_sheet(desk) is None
    desk.paste(255, (100, 100, 300, 300))
    assert find_sheet(desk).size == pytest.approx((200, 200), abs=30)


def test_reading_json_rows():
    X, ids = read_rows(SCHEMA, [{"id": "a", "size": 1.5, "colour": "red"}, [2, "blue"]])
    assert (X.tolist(), ids) == (CODED[:2], ["a", None])
    assert RowReader(SCHEMA).read([[2, "blue"]])[1] is None
    with pytest.raises(InvalidInput, match="row 1, size"):
        read_rows(SCHEMA, [["large", "red"]])


def test_requiring_keys_of_a_users_own_app():
    app = Flask(__name__)
    app.get("/")(lambda: "open")
    require_keys(app, ("secret",))
    replies = [app.test_client().get("/", headers={"X-API-Key": key}) for key in ("secret", "guess")]
    assert [reply.status_code for reply in replies] == [200, 401]
