"""A model's report is a dictionary of JSON, as in release 1.0, and has attributes, as in release 1.1."""

import copy
import json
import pickle
from dataclasses import asdict, replace

import orjson
import pytest

from paceptron import artifact
from paceptron.model.report import Report, from_json
from paceptron.store import Store, shipped_folder


@pytest.fixture(params=["1444bbb3d07b", None])
def model(request):
    return Store(shipped_folder()).load("tumor", request.param)


@pytest.mark.parametrize("dumps", [json.dumps, orjson.dumps])
def test_it_goes_through_json_and_back(model, dumps):
    loaded = json.loads(dumps(model.report))
    assert loaded == model.report == asdict(model.report)
    assert from_json(Report, loaded) == model.report


def test_it_holds_all_that_release_1_0_stored():
    folder = shipped_folder() / "tumor" / "1444bbb3d07b"
    stored, report = (
        json.loads((folder / "manifest.json").read_text())["report"],
        artifact.read(folder).report,
    )
    assert stored.pop("guarantee").items() <= report["guarantee"].items()
    assert stored.items() <= report.items()


@pytest.mark.parametrize(
    "again", [copy.copy, copy.deepcopy, replace, lambda r: pickle.loads(pickle.dumps(r))]
)
def test_a_copy_has_both_keys_and_attributes(model, again):
    report = again(model.report)
    assert dict(report) == dict(model.report)
    assert report.guarantee.delta == report["guarantee"]["delta"] == 0.05


def test_a_pickle_of_attributes_alone_gains_its_keys(model):
    state = pickle.dumps(vars(model.report), 0).removesuffix(b".")
    report = pickle.loads(b"\x80\x02cpaceptron.model.report\nReport\n)\x81" + state + b"b.")
    assert dict(report) == dict(model.report)


def test_a_change_shows_in_keys_attributes_and_the_stored_form(model):
    for report in replace(model.report, seed=7), model.report | {"seed": 7}:
        _, files = artifact.pack(replace(model, report=report), b"")
        assert report.seed == report["seed"] == json.loads(files["manifest.json"])["report"]["seed"] == 7
    assert model.report["seed"] == 0
    assert model.report | {"owner": "me"} == {**model.report, "owner": "me"}
