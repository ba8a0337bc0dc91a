"""One frame means the same in every format, to training and to the service."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paceptron
from paceptron.errors import InvalidInput
from paceptron.learning.table import load_table
from tests.server import Server

RNG = np.random.default_rng(0)
N = 200
SALES = pd.DataFrame(
    {
        "shop": RNG.integers(1, 4, N),
        "town": RNG.choice(np.array(["Old Port", "Łódź", None]), N),
        "member": RNG.random(N) < 0.5,
        "paid": RNG.integers(0, 2, N),
        "fee": [f"${fee:,.2f}" for fee in RNG.uniform(500, 5000, N)],
        "size": np.where(RNG.random(N) < 0.1, -999, RNG.normal(5, 2, N).round(3)),
    }
)
SALES["late"] = np.where(SALES.shop + SALES.member + SALES.paid + RNG.normal(size=N) > 3, "yes", "no")
OPTIONS = {"categorical": ["shop"], "missing": ["-999"]}


def as_xlsx(frame):
    out = io.BytesIO()
    frame.to_excel(out, index=False)
    return out.getvalue()


FILES = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "gzip": lambda frame: gzip.compress(frame.to_csv(index=False).encode()),
    "xlsx": as_xlsx,
    "parquet": lambda frame: frame.to_parquet(),
    "json": lambda frame: frame.to_json(orient="records").encode(),
    "jsonl": lambda frame: frame.to_json(orient="records", lines=True).encode(),
}


@pytest.mark.parametrize("kind", FILES)
def test_training_reads_every_format_as_it_does_the_frame(tmp_path, kind):
    (tmp_path / "sales").write_bytes(FILES[kind](SALES))
    expected, found = (load_table(data, "late", **OPTIONS) for data in (SALES, tmp_path / "sales"))
    assert found.schema.names == tuple(SALES.columns[:-1])
    np.testing.assert_array_equal(found.X, expected.X)
    assert found.y.tolist() == (SALES.late == "yes").tolist()
    assert found.X[:, 4].tolist() == SALES.fee.str.replace("[$,]", "", regex=True).astype(float).tolist()
    assert np.isnan(found.X[:, 5]).tolist() == (SALES["size"] == -999).tolist()


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    store = tmp_path_factory.mktemp("store")
    model = paceptron.train("sales", SALES, "late", models=store, algorithm="classic", **OPTIONS)
    server = Server(tmp_path_factory.mktemp("server"), "--models", store, "--workers", 1)
    yield model, server
    server.stop()


def column_of(*kinds):
    """Three values of one of these kinds, since a typed column has one."""
    return st.one_of([st.lists(kind, min_size=3, max_size=3) for kind in kinds])


gaps = st.sampled_from([None, -999.0])
frames = st.fixed_dictionaries(
    {
        "size": column_of(st.integers(-5000, 20_000).map(lambda n: n / 1000) | gaps, st.integers(-999, 20)),
        "shop": column_of(
            st.integers(1, 4), st.sampled_from([1.0, 2.0]), st.sampled_from(["02", "3.0", "x"])
        ),
        "town": column_of(st.sampled_from(["Old Port", "OLD\xa0PORT", "łódź", "NA", "Hill", None])),
        "member": column_of(st.booleans(), st.integers(0, 1), st.sampled_from(["TRUE", "false"])),
        "paid": column_of(st.booleans(), st.integers(0, 1)),
        "fee": column_of(st.integers(0, 9999).map(lambda n: f"${n:,}"), st.integers(0, 9999)),
    }
).map(pd.DataFrame)


def as_tensors(frame):
    datatypes = {"b": "BOOL", "i": "INT64", "f": "FP64"}
    columns = json.loads(frame.to_json(orient="columns"))
    return [
        {
            "name": name,
            "shape": [len(frame)],
            "datatype": datatypes.get(frame[name].dtype.kind, "BYTES"),
            "data": list(values.values()),
        }
        for name, values in columns.items()
    ]


@settings(max_examples=15)
@given(frame=frames)
def test_the_service_answers_every_format_as_the_library_does_the_frame(served, frame):
    model, server = served
    expected = model.predict(frame)
    warned = [[warning["code"] for warning in record["warnings"]] for record in expected.records()]
    for kind, save in FILES.items():
        reply = server.post("/predict/sales", files={"file": save(frame)})
        assert reply.status_code == 200, (kind, reply.text)
        found = reply.json()["predictions"]
        assert [answer["confidence"] for answer in found] == pytest.approx(expected.confidences), kind
        assert [[warning["code"] for warning in answer["warnings"]] for answer in found] == warned, kind
    reply = server.post("/v2/models/sales/infer", json={"inputs": as_tensors(frame)})
    assert reply.status_code == 200, reply.text
    outputs = {output["name"]: output["data"] for output in reply.json()["outputs"]}
    assert outputs["confidence"] == pytest.approx(expected.confidences)


def test_a_frame_keeps_its_index_and_goes_by_position_only_without_names(served):
    model, _ = served
    frame = SALES.drop(columns="late").iloc[[7, 3, 5]]
    expected = model.predict(frame)
    assert expected.to_pandas().index.tolist() == [7, 3, 5]
    assert model.predict(frame.iloc[:, ::-1]).confidences == expected.confidences
    assert model.predict(frame.set_axis(range(6), axis=1)).confidences == expected.confidences
    with pytest.raises(InvalidInput, match="lacks 6"):
        model.predict(frame.set_axis(list("uvwxyz"), axis=1))


@pytest.mark.parametrize("kind", ["parquet", "json"])
def test_a_typed_format_is_not_guessed_again(tmp_path, kind):
    frame = SALES[["late"]].assign(
        zone=["10", "20"] * 100, region=["NA", "EU", None, "EU"] * 50, size=[364, 1.365, 673, 2.242] * 50
    )
    (tmp_path / "sales").write_bytes(FILES[kind](frame))
    data = load_table(tmp_path / "sales", "late")
    assert [feature.categories for feature in data.schema.features] == [("10", "20"), ("EU", "NA"), ()]
    assert data.X[:2, 2].tolist() == [364, 1.365]


def test_the_types_of_pandas():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, None, 3, 4] * 10, "Int64"),
            "grade": pd.Categorical([10, 20, None, 10] * 10),
            "flag": pd.array([True, None, False, True] * 10, "boolean"),
            "seen": pd.date_range("2024-01-01", periods=40, tz="Europe/Paris"),
            "rate": np.array([0.1, 0.2] * 20, "float32"),
        },
        pd.Index([2**60 + n * n for n in range(40)], name="case_id"),
    )
    data = load_table(frame, "rate")
    assert [feature.categories for feature in data.schema.features] == [(), ("10", "20"), ("False", "True")]
    np.testing.assert_array_equal(data.X[:3], [[1, 0, 1], [np.nan, 1, np.nan], [3, np.nan, 0]])
    assert (data.schema.classes, data.date_columns, data.ids[1]) == (
        ("0.1", "0.2"),
        ("seen",),
        str(2**60 + 1),
    )
