"""Requests in each server's own form, with the labels that the model itself gives their rows."""

import http.client
import io
import json
import struct
import time
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from PIL import Image, ImageDraw

from benchmarks.contestants import WORK, Running, Server
from benchmarks.models import rows_and_labels

JSON_LENGTH = "Inference-Header-Content-Length"


@dataclass(frozen=True)
class Question:
    path: str
    body: bytes
    headers: dict[str, str]
    labels: list[Any] | None = None  # None where there is no answer to check

    def raw(self) -> bytes:
        headers = self.headers | {"Host": "127.0.0.1", "Content-Length": str(len(self.body))}
        head = [f"POST {self.path} HTTP/1.1", *(f"{name}: {value}" for name, value in headers.items())]
        return "\r\n".join([*head, "", ""]).encode() + self.body


PROBE = Question("/health/live", b"", {})


def question(model: str, form: str, count: int, seed: int = 0) -> Question:
    X, labels = rows_and_labels(model)
    chosen = np.random.default_rng(seed).integers(len(X), size=count)
    X, expected, headers = X[chosen], labels[chosen].tolist(), {"Content-Type": "application/json"}
    content: dict[str, Any] = (
        {"features": X[0].tolist()} if form == "paceptron" and count == 1 else {"instances": X.tolist()}
    )
    path, tail = f"/predict/{model}", b""
    if form in ("tensor", "binary"):
        tensor: dict[str, Any] = {"name": "features", "shape": X.shape, "datatype": "FP64"}
        path, content = f"/v2/models/{model}/infer", {"id": "1", "inputs": [tensor]}
        if form == "tensor":
            tensor["data"] = X.ravel().tolist()
        else:
            tail = X.astype("<f8").tobytes()
            tensor["parameters"], content["parameters"] = (
                {"binary_data_size": len(tail)},
                {"binary_data_output": True},
            )
    body = json.dumps(content, separators=(",", ":")).encode()
    if tail:
        headers = {"Content-Type": "application/octet-stream", JSON_LENGTH: str(len(body))}
    return Question(path, body + tail, headers, expected)


def photo(width: int, height: int) -> Question:
    """A seven on grainy paper."""
    paper = Image.fromarray(np.random.default_rng(0).integers(205, 225, (height, width, 3), dtype=np.uint8))
    stroke = [(0.4 * width, 0.3 * height), (0.62 * width, 0.3 * height), (0.48 * width, 0.75 * height)]
    ImageDraw.Draw(paper).line(stroke, "navy", width // 100)
    paper.save(file := io.BytesIO(), "JPEG", quality=90)
    return Question("/predict/digit", file.getvalue(), {"Content-Type": "image/jpeg"}, [7])


def table(count: int) -> Question:
    rows = json.loads(question("tumor", "rows", count).body)["instances"]
    text = "".join(",".join(map(str, row)) + "\n" for row in rows)
    return Question("/predict/tumor", text.encode(), {"Content-Type": "text/csv"})


def _labels(content: bytes, json_length: int) -> list[Any]:
    reply, raw = json.loads(content[:json_length]), content[json_length:]
    if isinstance(reply, list):  # BentoML's batching endpoints
        return reply
    if "outputs" not in reply:
        return [a["prediction"] if isinstance(a, dict) else a for a in reply.get("predictions", [reply])]
    output = reply["outputs"][0]
    if output["datatype"] == "FP64":  # MLServer's LightGBM runtime gives the probability of class 1.
        return [int(probability > 0.5) for probability in output["data"]]
    if not raw:
        return list(output["data"])
    if output["datatype"] == "INT64":
        return list(struct.unpack_from(f"<{output['shape'][0]}q", raw))
    labels, at = [], 0
    for _ in range(output["shape"][0]):
        end = at + 4 + struct.unpack_from("<I", raw, at)[0]
        labels.append(raw[at + 4 : end].decode())
        at = end
    return labels


def send(server: Server, asked: Question) -> tuple[http.client.HTTPResponse, bytes]:
    connection = http.client.HTTPConnection(urlsplit(server.url).netloc, timeout=120)
    try:
        connection.request("POST" if asked.body else "GET", asked.path, asked.body, asked.headers)
        reply = connection.getresponse()
        return reply, reply.read()
    finally:
        connection.close()


def ask(server: Server, asked: Question) -> bytes:
    """The reply's body, once its labels have been checked."""
    reply, content = send(server, asked)
    if reply.status != 200:
        raise ConnectionError(f"{asked.path} gave {reply.status}: {content[:200]!r}")
    if asked.labels and _labels(content, int(reply.getheader(JSON_LENGTH, len(content)))) != asked.labels:
        raise ValueError(f"{asked.path} disagrees with the model: {content[:200]!r}")
    return content


def await_answer(server: Running, asked: Question) -> None:
    deadline = time.monotonic() + 120
    while True:
        try:
            ask(server, asked)
            return
        except ConnectionError:
            if server.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"The server gave no answer. See {WORK / 'server.log'}.") from None
            time.sleep(0.005)
