import json

import pytest

from tests.samples import MALIGNANT, TUMOR_NAMES, ZERO

NAMED = dict(zip(TUMOR_NAMES, MALIGNANT, strict=True))
ROW = json.dumps(MALIGNANT)


def starting_with(text):
    return f'{{"features": [{text}, {json.dumps(MALIGNANT[1:])[1:]}}}'


def problem(reply, status):
    assert reply.status_code == status, reply.text
    assert reply.headers["Content-Type"] == "application/problem+json"
    content = reply.json()
    assert content["status"] == status
    assert content["title"]
    assert content["detail"]
    return content


@pytest.mark.parametrize(
    ("body", "status", "words"),
    [
        (
            starting_with('"17.99"'),
            422,
            "mean_radius: expected a number from 0 to 1e+30, got the text '17.99'",
        ),
        (starting_with("true"), 422, "got true"),
        (starting_with("false"), 422, "got false"),
        (starting_with("null"), 422, "got no value"),
        (starting_with("[1]"), 422, "got a list"),
        (starting_with("-3"), 422, "got -3"),
        (starting_with("1e31"), 422, "got 1e+31"),
        (starting_with("NaN"), 422, "row 1, mean_radius"),
        (starting_with("Infinity"), 400, "JSON"),
        (starting_with("NaN, -Infinity"), 400, "JSON"),
        (starting_with("1e999"), 400, "JSON"),
        ({"features": MALIGNANT[1:]}, 422, "expected 30 values, got 29"),
        ({"features": [MALIGNANT, MALIGNANT]}, 422, "several rows go in instances"),
        ({"features": "x" * 30}, 422, "got the text"),
        ({"features": None}, 422, "features"),
        ({"features": NAMED | {"colour": 1}}, 422, "colour"),
        ({"features": NAMED | {"Mean Radius": 1}}, 422, "got both 'mean_radius' and 'Mean Radius'"),
        ({"features": dict(list(NAMED.items())[1:])}, 422, "mean_radius"),
        ({"features": NAMED | {"id": 10**25}}, 422, "put the id in quotes"),
        ({"features": NAMED | {"id": "a"}, "id": "b"}, 422, "one id"),
        ({"features": MALIGNANT, "explain": True}, 422, "explain"),
        ({"features": MALIGNANT, "instances": [MALIGNANT]}, 422, "exactly one"),
        ({"feature": MALIGNANT}, 422, "got 'feature'"),
        ({"instances": []}, 422, "one or more rows"),
        ({"instances": MALIGNANT}, 422, "row 1: expected a row"),
        ({"instances": [MALIGNANT[1:], [*MALIGNANT, 1]]}, 422, "row 1: expected 30 values, got 29"),
        ({"image": "AAAA"}, 415, "no pictures"),
        (ROW, 422, "got a list"),
        (f'{{"features": {ROW}, "features": {ROW}}}', 422, "each key once"),
        (
            '{"instances": [{"mean_area": 1, ' + json.dumps(NAMED)[1:] + "]}",
            422,
            "mean_area: expected each key once",
        ),
        ({"features": MALIGNANT} | dict.fromkeys(map(str, range(200_000))), 422, "200,001 fields"),
        ("", 400, "empty"),
        ('{"features": [', 400, "JSON"),
        ('{"features": "\\ud800"}', 400, "JSON"),
        pytest.param("[" * 200_000, 400, "JSON", id="deep"),
        pytest.param('{"instances": [' + "[]," * 2_000_000 + "[]]}", 413, "50,000 rows", id="empty lists"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_body_earns_its_message(server, body, status, words):
    reply = server.post("/predict/tumor", data=body if isinstance(body, str) else json.dumps(body))
    assert words in problem(reply, status)["detail"]


def test_nesting_that_only_some_parsers_can_follow_is_the_callers_mistake(server):
    assert server.post("/predict/tumor", data='{"a":' * 1020 + "1" + "}" * 1020).status_code in (400, 422)


def test_every_bad_value_is_placed_and_the_batch_is_refused_whole(server):
    rows = [MALIGNANT, [*MALIGNANT[:2], -1, *MALIGNANT[3:]], MALIGNANT, NAMED | {"worst_area": "big"}]
    errors = problem(server.post("/predict/tumor", json={"instances": rows}), 422)["errors"]
    assert [(error["row"], error["field"]) for error in errors] == [(2, "mean_perimeter"), (4, "worst_area")]


@pytest.mark.parametrize("value", [17, None])
def test_at_most_twenty_errors_are_listed(server, value):
    assert (
        len(problem(server.post("/predict/digit", json={"instances": [[value] * 64] * 9}), 422)["errors"])
        == 20
    )


@pytest.mark.parametrize(
    ("path", "options", "status", "words"),
    [
        ("/predict/tumour", {"json": {"features": ZERO}}, 404, "digit, tumor"),
        ("/predict", {}, 404, "/predict/digit"),
        ("/predict/digit?version=../tumor", {"json": {"features": ZERO}}, 404, "no version"),
        ("/predict/digit?version=", {"json": {"features": ZERO}}, 404, "no version"),
        ("/predict/digit?explain=maybe", {"json": {"features": ZERO}}, 422, "true or false"),
        ("/predict/digit?verison=1", {"json": {"features": ZERO}}, 422, "verison"),
        ("/predict/digit?explain=1&explain=0", {"json": {"features": ZERO}}, 422, "once"),
        ("/predict/digit", {"data": "<a/>", "headers": {"Content-Type": "application/xml"}}, 415, "text/csv"),
        ("/predict/digit", {"data": "x", "headers": {"Content-Encoding": "br"}}, 415, "gzip or deflate"),
        ("/predict/digit", {"json": {"image": "not base64!"}}, 400, "base64"),
        ("/predict/digit", {"files": {"upload": b"1"}}, 422, "got 'upload'"),
        ("/predict/digit", {"files": [("file", b"1"), ("file", b"2")]}, 422, "one part"),
        (
            "/predict/digit",
            {"data": "x", "headers": {"Content-Type": "multipart/form-data"}},
            400,
            "multipart",
        ),
    ],
)
def test_a_bad_request_earns_its_message(server, path, options, status, words):
    assert words in problem(server.post(path, **options), status)["detail"]


def test_a_wrong_method_is_told_the_right_one(server):
    reply = server.get("/predict/digit")
    problem(reply, 405)
    assert "POST" in reply.headers["Allow"]


def test_the_row_limit_is_exact(server):
    rows = [[0] * 30] * 50_000
    assert len(server.post("/predict/tumor", json={"instances": rows}).json()["predictions"]) == 50_000
    assert (
        "at most 50,000 rows"
        in problem(server.post("/predict/tumor", json={"instances": [*rows, rows[0]]}), 413)["detail"]
    )


@pytest.mark.parametrize("wrap", [bytes, lambda body: iter([body])], ids=["with a length", "chunked"])
def test_the_byte_limit_is_exact(server, wrap):
    body = json.dumps({"features": MALIGNANT}).encode().ljust(16 * 2**20)
    assert server.post("/predict/tumor", data=wrap(body)).json()["prediction"] == "malignant"
    problem(server.post("/predict/tumor", data=wrap(body + b" ")), 413)
