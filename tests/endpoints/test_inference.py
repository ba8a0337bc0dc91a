import json

import numpy as np
import pytest
import tritonclient.http as triton
from tritonclient.utils import InferenceServerException, np_to_triton_dtype

from tests.samples import DIGITS, MALIGNANT, TUMOR_NAMES, TUMORS, ZERO


@pytest.fixture
def client(server):
    with triton.InferenceServerClient(server.url.removeprefix("http://")) as connected:
        yield connected


def tensor(X, **options):
    return triton.InferInput("features", list(X.shape), np_to_triton_dtype(X.dtype)).set_data_from_numpy(
        X, **options
    )


def test_tritonclient_sees_the_server_and_its_models(client):
    assert client.is_server_live()
    assert client.is_server_ready()
    assert client.get_server_metadata()["name"] == "paceptron"
    metadata = client.get_model_metadata("digit")
    assert metadata["inputs"] == [{"name": "features", "datatype": "FP64", "shape": [-1, 64]}]
    assert client.is_model_ready("digit", metadata["versions"][0])
    assert not client.is_model_ready("digit", "1")
    assert not client.is_model_ready("nothing")


@pytest.mark.parametrize("dtype", ["u1", "i1", "u2", "i4", "i8", "f2", "f4", "f8"])
def test_tritonclient_infers_at_its_defaults(server, client, dtype):
    expected = server.post("/predict/digit", json={"instances": DIGITS.data[:30].tolist()}).json()[
        "predictions"
    ]
    result = client.infer("digit", [tensor(DIGITS.data[:30].astype(dtype))], request_id="r1")
    assert result.get_response()["id"] == "r1"
    assert result.as_numpy("prediction").tolist() == [answer["prediction"] for answer in expected]
    assert result.as_numpy("confidence") == pytest.approx([answer["confidence"] for answer in expected])


@pytest.mark.parametrize("binary", [True, False])
def test_text_outputs_match_those_of_predict(server, client, binary):
    X = np.vstack([TUMORS.data, TUMORS.data[0, ::-1]])
    expected = server.post("/predict/tumor", json={"instances": X.tolist()}).json()["predictions"]
    names = "prediction", "prediction_set", "warnings"
    outputs = [triton.InferRequestedOutput(name, binary_data=binary) for name in names]
    result = client.infer("tumor", [tensor(X, binary_data=binary)], outputs=outputs)
    assert list(zip(*(result.as_numpy(name).astype(str) for name in names), strict=True)) == [
        (a["prediction"], "|".join(a["prediction_set"]), "|".join(w["code"] for w in a["warnings"]))
        for a in expected
    ]


@pytest.mark.parametrize("algorithm", ["gzip", "deflate"])
@pytest.mark.parametrize("binary", [True, False])
def test_tritonclient_compresses_its_request(client, algorithm, binary):
    result = client.infer(
        "digit",
        [tensor(DIGITS.data[:5], binary_data=binary)],
        request_compression_algorithm=algorithm,
        response_compression_algorithm=algorithm,
    )
    assert result.as_numpy("prediction").tolist() == list(range(5))


def test_tritonclient_reads_the_index_and_a_configuration(client):
    index = {entry["name"]: entry for entry in client.get_model_repository_index()}
    assert [index[name]["state"] for name in ("digit", "tumor")] == ["READY", "READY"]
    config = client.get_model_config("tumor", index["tumor"]["version"])
    assert config == client.get_model_config("tumor")
    assert config["input"] == [{"name": "features", "data_type": "TYPE_FP64", "dims": [-1, 30]}]
    assert config["output"][0] == {"name": "prediction", "data_type": "TYPE_STRING", "dims": [-1]}


@pytest.mark.parametrize("binary", [True, False])
def test_predict_proba_follows_the_classes(server, client, binary):
    X = DIGITS.data[:40]
    answers = server.post("/predict/digit?probabilities=true", json=X.tolist()).json()["predictions"]
    result = client.infer(
        "digit", [tensor(X)], outputs=[triton.InferRequestedOutput("predict_proba", binary)]
    )
    expected = [list(answer["probabilities"].values()) for answer in answers]
    assert result.as_numpy("predict_proba") == pytest.approx(np.array(expected))


def test_mlservers_numpy_codec_gets_one_output_for_its_one_row(server):
    """The body is what `NumpyRequestCodec.encode_request(row)` makes. mlserver does not install beside us."""
    marked = {"parameters": {"content_type": "np"}}
    row = {"name": "input-1", "shape": [30, 1], "datatype": "FP64", "data": MALIGNANT} | marked
    (output,) = server.post("/v2/models/tumor/infer", json={"inputs": [row]} | marked).json()["outputs"]
    assert (output["name"], output["data"]) == ("prediction", ["malignant"])


@pytest.mark.parametrize("value", [np.nan, np.inf, -1])
def test_binary_values_meet_the_same_rules(client, value):
    with pytest.raises(InferenceServerException, match="row 2, mean_radius"):
        client.infer("tumor", [tensor(np.array([MALIGNANT, [value, *MALIGNANT[1:]]]))])


@pytest.mark.parametrize(
    "inputs",
    [
        [
            {
                "name": "predict",
                "shape": [1, 30],
                "datatype": "FP64",
                "data": MALIGNANT,
                "parameters": {"content_type": "np"},
            }
        ],
        [{"name": "input-0", "shape": [1, 30], "datatype": "FP32", "data": [MALIGNANT], "parameters": None}],
        [{"name": "features", "shape": [30], "datatype": "FP64", "data": MALIGNANT}],
        [
            {"name": n, "shape": [1, 1], "datatype": "FP64", "data": [v]}
            for n, v in zip(TUMORS.feature_names, MALIGNANT, strict=True)
        ],
        [
            {"name": n, "shape": [1], "datatype": "FP64", "data": [v]}
            for n, v in zip(TUMOR_NAMES, MALIGNANT, strict=True)
        ][::-1],
    ],
    ids=["numpy codec", "nested", "one row", "pandas codec", "columns reversed"],
)
def test_mlservers_request_forms(server, inputs):
    body = {"inputs": inputs, "outputs": [{"name": "predict"}, {"name": "predict_proba"}]}
    labels, probabilities = server.post("/v2/models/tumor/infer", json=body).json()["outputs"]
    assert (labels["shape"], labels["data"]) == ([1, 1], ["malignant"])
    assert probabilities["data"] == pytest.approx([1, 0], abs=0.01)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"shape": [2, 64]}, "calls for 128 values"),
        ({"shape": [32, 2]}, "shape [rows, 64]"),
        ({"shape": [2, 64], "data": [ZERO[1:], [*ZERO, 0]]}, "calls for 128 values"),
        ({"shape": [0, 64], "data": []}, "shape"),
        ({"datatype": "FP8"}, "datatype"),
        ({"shape": [1] * 100_000}, "at most 3 items"),
        ({"data": [True, *ZERO[1:]]}, "got true"),
        ({"data": None}, "a list as data"),
        ({"parameters": {"binary_data_size": 256}}, "0 bytes follow"),
    ],
)
def test_a_bad_tensor_gets_the_protocols_error(server, changes, words):
    good = {"name": "features", "shape": [1, 64], "datatype": "FP32", "data": ZERO}
    reply = server.post("/v2/models/digit/infer", json={"inputs": [good | changes]})
    assert reply.status_code == 400
    assert list(reply.json()) == ["error"]
    assert words in reply.json()["error"]


@pytest.mark.parametrize(("extra", "length"), [(255, None), (256, "-1"), (256, "99999")])
def test_a_misframed_binary_body_is_refused(server, extra, length):
    described = {
        "name": "features",
        "shape": [1, 64],
        "datatype": "FP32",
        "parameters": {"binary_data_size": extra},
    }
    head = json.dumps({"inputs": [described]}).encode()
    headers = {"Inference-Header-Content-Length": length or str(len(head))}
    assert server.post("/v2/models/digit/infer", data=head + bytes(extra), headers=headers).status_code == 400
