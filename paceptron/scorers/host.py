"""The process in which a Python model runs. This is the only module that unpickles what a store holds.

It is run as a script, and imports nothing of Paceptron's. `python.py` starts it and sends it the pickle, the
`Call` and then rows. It answers each with JSON: what the model's methods gave, or how they failed.
"""

import json
import os
import pickle
import sys
import threading
import warnings
from multiprocessing.connection import Connection
from typing import Any

import numpy as np
import pandas as pd

MAX_MESSAGE = 300
WHOLE = {"int": np.int64, "bool": np.bool_}


def columns_of(call: dict[str, Any], X: Any, texts: dict[str, list[str | None]]) -> list[Any]:
    return [
        np.array([np.nan if text is None else text for text in texts[name]], object)
        if kind == "text"
        else numbers
        for name, kind, numbers in zip(call["names"], call["kinds"], X.T, strict=True)
    ]


def table(call: dict[str, Any], columns: list[Any]) -> Any:
    """The columns in the form that the model takes."""
    if call["form"] == "array":
        has_text = any(column.dtype == object for column in columns)
        return np.array(columns, object if has_text else None).T
    frame = pd.DataFrame(dict(zip(call["names"], columns, strict=True)), copy=False)
    if call["form"] == "texts":
        return frame.iloc[:, 0]
    if call["form"] == "records":
        return frame.to_dict("records")
    return frame.astype(dict.fromkeys(call["as_category"], "category")) if call["as_category"] else frame


def _outputs(model: Any, call: dict[str, Any], columns: list[Any]) -> list[dict[str, Any]]:
    outputs = []
    for method in call["methods"]:
        # Each method gets its own copy, since a step may change its input in place.
        result = getattr(model, method)(table(call, [column.copy() for column in columns]))
        values = np.asarray(result).tolist()
        if not isinstance(values, list) or len(values) != len(columns[0]):
            raise TypeError(f"expected an answer for each row, got a {type(result).__name__} of another size")
        names = result.columns.tolist() if isinstance(result, pd.DataFrame) else None
        outputs.append({"values": values, "names": names})
    return outputs


def _answer(model: Any, call: dict[str, Any], X: Any, texts: dict[str, list[str | None]]) -> Any:
    """What each of the model's methods gives for the rows.

    A column of whole numbers is one of floats where a value is missing or has a fraction. Rows that differ in
    that are asked apart, so that no row changes the types in which another arrives.
    """
    kinds = call["kinds"]
    columns = columns_of(call, X, texts)
    is_whole = (np.floor(X) == X) & (np.abs(X) < 2**53) & [kind in WHOLE for kind in kinds]
    is_whole &= (X == 0) | (X == 1) | [kind != "bool" for kind in kinds]
    groups: dict[bytes, list[int]] = {}
    for row, pattern in enumerate(is_whole):
        groups.setdefault(pattern.tobytes(), []).append(row)
    answers: list[dict[str, Any]] = [{"values": [None] * len(X)} for _ in call["methods"]]
    for rows in groups.values():
        typed = [
            column[rows].astype(WHOLE[kind]) if whole else column[rows]
            for column, kind, whole in zip(columns, kinds, is_whole[rows[0]], strict=True)
        ]
        for answer, output in zip(answers, _outputs(model, call, typed), strict=True):
            if answer.setdefault("names", output["names"]) != output["names"]:
                raise TypeError("expected the same columns for all rows")
            for row, value in zip(rows, output["values"], strict=True):
                answer["values"][row] = value
    return answers


def _failure(error: BaseException) -> bytes:
    first_line = str(error).strip().partition("\n")[0][:MAX_MESSAGE]
    return json.dumps({"failure": f"{type(error).__name__}: {first_line}"}).encode()


def _end_with_parent(lifeline: int) -> None:
    """The lifeline closes when the parent ends, however it ends, and even while the model is busy."""
    os.read(lifeline, 1)
    os._exit(0)


def main() -> None:
    channel = Connection(int(sys.argv[1]))
    threading.Thread(target=_end_with_parent, args=[int(sys.argv[2])], daemon=True).start()
    warnings.simplefilter("ignore")
    try:
        model = pickle.loads(channel.recv_bytes())
    except BaseException as error:  # the user's code may raise anything, and may call exit
        channel.send_bytes(_failure(error))
        return
    channel.send_bytes(b"{}")
    while True:
        call, texts = json.loads(channel.recv_bytes())
        X = np.frombuffer(channel.recv_bytes()).reshape(-1, len(call["kinds"]))
        try:
            reply = json.dumps({"outputs": _answer(model, call, X, texts)}, default=_plain).encode()
        except BaseException as error:
            reply = _failure(error)
        channel.send_bytes(reply)


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"expected probabilities or labels, got a {type(value).__name__}")


if __name__ == "__main__":
    main()
