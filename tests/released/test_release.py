"""What release 1.0.0 stored still opens, and answers as it did. `record.py` made the fixture."""

import json
from pathlib import Path

import pytest

from tests.server import Server

HERE = Path(__file__).resolve().parent
EXCHANGES = json.loads((HERE / "answers.json").read_text())


@pytest.fixture(scope="module")
def released_server(tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("server"), "--models", HERE / "store")
    yield started
    started.stop()


def assert_holds(now, then, place="reply"):
    """Every released field keeps its value. An object may gain fields, and a message may be reworded."""
    if isinstance(then, dict):
        for key in then.keys() - {"message"}:
            assert_holds(now[key], then[key], f"{place}.{key}")
    elif isinstance(then, list):
        assert len(now) == len(then), place
        for index, (item_now, item_then) in enumerate(zip(now, then, strict=True)):
            assert_holds(item_now, item_then, f"{place}[{index}]")
    elif isinstance(then, float):
        assert now == pytest.approx(then, rel=1e-6, abs=1e-6), place
    else:
        assert (now, type(now)) == (then, type(then)), place


@pytest.mark.parametrize("exchange", EXCHANGES, ids=lambda exchange: exchange["path"])
def test_a_released_version_answers_as_it_did(released_server, exchange):
    if "csv" in exchange:
        reply = released_server.post(
            exchange["path"], data=exchange["csv"], headers={"Content-Type": "text/csv"}
        )
    else:
        reply = released_server.get(exchange["path"])
    assert reply.status_code == 200, reply.text
    assert_holds(reply.json(), exchange["reply"])
