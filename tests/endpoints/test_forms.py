"""Rows as programs send them get the answers that `instances` gets, over HTTP and from a file."""

import gzip
import json
import zlib

import numpy as np
import pandas as pd
import pytest

import paceptron as library
from service.api.openapi.replies import BatchReply
from tests.endpoints.test_errors import problem
from tests.samples import MALIGNANT, TUMOR_NAMES, TUMORS

FRUIT = pd.DataFrame(
    {
        "Weight (g)": [100, np.nan, 220, 160],
        "a.b": [0, 1.25, 2, 1],
        "Meta": [0, 1, 2, 1],
        "skin": ["red", "green", None, "NaN is no skin"],
    }
)
RECORDS = json.loads(FRUIT.to_json(orient="records"))
LINES = FRUIT.to_json(orient="records", lines=True)
JSON, NDJSON = "application/json", "application/x-ndjson"
FORMS = {
    "records": (FRUIT.to_json(orient="records"), JSON),
    "records, indented": (FRUIT.to_json(orient="records", indent=2), JSON),
    "values": (FRUIT.to_json(orient="values"), JSON),
    "split": (FRUIT.to_json(orient="split"), JSON),
    "split, reordered": (FRUIT.iloc[:, ::-1].to_json(orient="split", index=False), JSON),
    "split, unnamed": (FRUIT.set_axis(range(4), axis=1).to_json(orient="split"), JSON),
    "records, unnamed": (FRUIT.set_axis(range(4), axis=1).to_json(orient="records"), JSON),
    "MLflow's split, with NaN": (json.dumps({"dataframe_split": FRUIT.to_dict("split")}), JSON),
    "MLflow's records, with NaN": (json.dumps({"dataframe_records": FRUIT.to_dict("records")}), JSON),
    "lines": (LINES, NDJSON),
    "lines, from Windows": ("\ufeff" + LINES.replace("\n", "\r\n\r\n"), "application/jsonl"),
    "lines, as text": (LINES, "text/plain"),
    "lines of lists": ("\n".join(map(json.dumps, FRUIT.to_numpy().tolist())), NDJSON),
    "Parquet": (FRUIT.to_parquet(), "application/vnd.apache.parquet"),
}
TABLE = ",".join(["id", *TUMOR_NAMES]) + "\n" + ",".join(["Łódź", *map(str, MALIGNANT)]) + "\n"


def post(server, path, body, media=JSON, **headers):
    body = body.encode() if isinstance(body, str) else body
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    return server.post(path, data=body, headers={"Content-Type": media} | headers)


@pytest.fixture(scope="module")
def expected(orchard_server):
    answers = orchard_server.post("/predict/orchard", json={"instances": RECORDS}).json()["predictions"]
    assert len({answer["confidence"] for answer in answers}) == len(FRUIT)
    return [answer | {"confidence": pytest.approx(answer["confidence"])} for answer in answers]


@pytest.mark.parametrize(("body", "media"), FORMS.values(), ids=FORMS)
def test_a_form_gets_the_same_answers_by_every_way(
    orchard_server, orchard_store, expected, tmp_path, body, media
):
    body = body.encode() if isinstance(body, str) else body
    replies = [
        post(orchard_server, "/predict/orchard", body, media),
        post(orchard_server, "/predict/orchard", gzip.compress(body), media, Content_Encoding="gzip"),
        post(orchard_server, "/predict/orchard", zlib.compress(body), media, Content_Encoding="deflate"),
        orchard_server.post("/predict/orchard", files={"file": gzip.compress(body)}),
    ]
    for reply in replies:
        assert reply.json().get("predictions") == expected, reply.text
        assert BatchReply().validate(reply.json()) == {}
    model = library.load("orchard", models=orchard_store)
    for content in body, gzip.compress(body):
        (tmp_path / "rows").write_bytes(content)
        assert json.loads(json.dumps(model.predict(tmp_path / "rows").records())) == expected


def test_an_index_of_text_comes_back_as_ids(orchard_server):
    body = FRUIT.set_axis(list("wxyz")).to_json(orient="split")
    answers = post(orchard_server, "/predict/orchard", body).json()["predictions"]
    assert [answer["id"] for answer in answers] == list("wxyz")


@pytest.mark.parametrize(("last_id", "column"), [("z", ["id", "", "", "", "z"]), (None, ["prediction"])])
def test_a_csv_reply_has_ids_if_any_row_has_one(orchard_server, last_id, column):
    rows = [*RECORDS[:-1], RECORDS[-1] | {"id": last_id}]
    table = orchard_server.post("/predict/orchard", json=rows, headers={"Accept": "text/csv"}).text
    assert [line.split(",")[0] for line in table.splitlines()][: len(column)] == column


@pytest.mark.parametrize("orient", ["columns", "index", "table", "tight", "list"])
def test_an_orient_that_is_not_read_is_refused_by_name(orchard_server, orient):
    body = json.dumps(FRUIT.to_dict(orient)) if orient in ("tight", "list") else FRUIT.to_json(orient=orient)
    assert f'"{orient}"' in problem(post(orchard_server, "/predict/orchard", body), 422)["detail"]


@pytest.mark.parametrize(
    ("body", "media", "status", "words"),
    [
        ('{"columns": ["a.b", "Meta"], "data": [[1, 2], [1]]}', JSON, 422, "row 2: expected a list of 2"),
        ('{"columns": ["a.b", "Meta"], "data": [{"a.b": 1, "Meta": 2}]}', JSON, 422, "got an object"),
        ('{"columns": ["a.b", "Meta", "Meta"], "data": [[1, 2, 3]]}', JSON, 422, "expected once"),
        ('{"columns": ["a.b"], "data": [[1]]}', JSON, 422, "meta: expected a number"),
        ('{"columns": [["a", "b"]], "data": [[1]]}', JSON, 422, "columns: expected a list"),
        ('{"columns": ["a.b", "Meta"], "data": [[1, 2]], "index": []}', JSON, 422, "index: expected"),
        ('{"columns": ["a.b", "Meta"], "data": [[1, 2]], "name": 1}', JSON, 422, "name: expected only"),
        ('{"dataframe_split": []}', JSON, 422, "columns and data"),
        ("[]", JSON, 422, "got none"),
        ('{"features": {"a.b": NaN, "Meta": 1}}', JSON, 422, "row 1, a_b"),
        (LINES, JSON, 400, "For JSON Lines"),
        (LINES + '{"a.b": 1,\n"Meta": 2}', NDJSON, 400, "line 5"),
        (LINES + '{"a.b": 1, "a.b": 2}', NDJSON, 422, "each key once"),
        (LINES + "7", NDJSON, 422, "row 5"),
        ("\n \n", NDJSON, 422, "got none"),
        ("[1]\n" * 50_001, NDJSON, 413, "50,000 rows"),
        (" " * 2**20 + "[1]", NDJSON, 413, "Line 1"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_form_earns_its_message(orchard_server, body, media, status, words):
    assert words in problem(post(orchard_server, "/predict/orchard", body, media), status)["detail"]


def test_offline_every_bad_line_is_marked_and_the_others_are_answered(paceptron, tmp_path):
    rows = [MALIGNANT, *[["big", *MALIGNANT[1:]]] * 30, [-1, *MALIGNANT[1:]], MALIGNANT[1:], MALIGNANT]
    (tmp_path / "rows.jsonl.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    run = paceptron("predict", "tumor", tmp_path / "rows.jsonl.gz", "--keep-going", "-o", tmp_path / "a.csv")
    assert run.returncode == 0, run.stderr
    answers = pd.read_csv(tmp_path / "a.csv")
    assert answers.prediction.notna().tolist() == [True, *[False] * 32, True]
    assert "got -1" in answers.error[31]


def test_the_byte_limit_counts_unpacked_bytes(server):
    body = json.dumps({"features": MALIGNANT}).encode().ljust(16 * 2**20)
    packed = gzip.compress(body, 1)
    assert post(server, "/predict/tumor", packed, Content_Encoding="gzip").status_code == 200
    packed += gzip.compress(b" ")
    problem(post(server, "/predict/tumor", packed, Content_Encoding="gzip"), 413)
    problem(server.post("/predict/tumor", files={"file": packed}), 413)


@pytest.mark.parametrize(
    "spoil", [lambda data: data[:-5], lambda data: data + b"more", lambda data: data[:-8] + bytes(8)]
)
def test_damaged_compression_is_refused_and_never_read_in_part(server, tmp_path, spoil):
    packed = spoil(gzip.compress(TABLE.encode()))
    reply = post(server, "/predict/tumor", packed, "text/csv", Content_Encoding="gzip")
    assert "damaged" in problem(reply, 400)["detail"]
    (tmp_path / "rows.gz").write_bytes(packed)
    with pytest.raises(library.PaceptronError, match="damaged"):
        library.load("tumor").predict(tmp_path / "rows.gz")


def test_a_table_is_read_in_the_encoding_that_is_named(server):
    table = TABLE.encode("cp1250")
    replies = [
        post(server, "/predict/tumor", table, "text/csv; charset=cp1250"),
        post(server, "/predict/tumor?encoding=cp1250", table, "text/csv; charset=utf-8"),
        server.post("/predict/tumor", files={"file": ("t.csv", table, "text/csv; charset=cp1250")}),
        post(server, "/predict/tumor", TABLE, "text/csv; charset=binary"),
    ]
    assert [reply.json()["predictions"][0]["id"] for reply in replies] == ["Łódź"] * 4
    assert (
        "?encoding=" in problem(post(server, "/predict/tumor?encoding=x", table, "text/csv"), 422)["detail"]
    )


def test_the_query_picks_a_sheet_and_a_decimal_mark(server, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for sheet, count in ("one", 1), ("two", 2):
            pd.DataFrame([MALIGNANT] * count, columns=TUMOR_NAMES).to_excel(
                book, sheet_name=sheet, index=False
            )
    files = {"file": (tmp_path / "book.xlsx").read_bytes()}
    assert len(server.post("/predict/tumor?sheet=two", files=files).json()["predictions"]) == 2
    problem(server.post("/predict/tumor?sheet=three", files=files), 422)

    table = ";".join(TUMOR_NAMES) + "\n" + ";".join(["1,001"] * 30)
    for mark, value in (",", 1.001), (".", 1001):
        reply = post(server, f"/predict/tumor?explain=1&decimal={mark}", table, "text/csv").json()
        same = server.post("/predict/tumor?explain=1", json=[[value] * 30]).json()
        assert reply["predictions"] == same["predictions"]


def test_a_csv_reply_says_in_headers_what_was_skipped_and_assumed(server):
    plain = post(server, "/predict/tumor", TABLE, "text/csv", Accept="text/csv")
    assert (plain.headers["X-Skipped-Lines"], plain.headers.get("X-Table-Encoding")) == ("0", None)
    table = ("Results of May\n" + TABLE.replace("Łódź", "Zoë")).encode("cp1252")
    reply = post(server, "/predict/tumor", table, "text/csv", Accept="text/csv")
    assert (reply.headers["X-Skipped-Lines"], reply.headers["X-Table-Encoding"]) == ("1", "windows-1252")
    assert BatchReply().validate(post(server, "/predict/tumor", table, "text/csv").json()) == {}


def test_probabilities_come_by_class_on_request(server):
    rows = TUMORS.data[:50].tolist()
    answers = server.post("/predict/tumor?probabilities=true", json=rows).json()["predictions"]
    for answer in answers:
        assert answer["probabilities"][answer["prediction"]] == pytest.approx(answer["confidence"])
        assert sum(answer["probabilities"].values()) == pytest.approx(1)
    single = server.post("/predict/tumor?probabilities=true", json={"features": rows[0]}).json()
    assert single["probabilities"] == pytest.approx(answers[0]["probabilities"])
    table = server.post("/predict/tumor?probabilities=true", json=rows, headers={"Accept": "text/csv"})
    assert "probabilities.benign" in table.text.splitlines()[0]
