"""The monitor view, on servers with a database of their own."""

import re
import shutil
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.browser.actions import PHONE, cells, clipped, field, give_files, press, run_shown_curl, table_text
from tests.server import ROOT

STATUS = ".monitor .status strong"


def tumours(example, numbers):
    """Benign ones, which no version was fitted on."""
    return [example | {"mean_area": example["mean_area"] + number / 1000} for number in numbers]


def send_feedback(server, example, numbers, label):
    rows = zip(numbers, tumours(example, numbers), strict=True)
    cases = [{"id": str(number), "features": row, "label": label} for number, row in rows]
    server.post("/feedback/tumor", json={"cases": cases}).raise_for_status()


def labelled_file(example, label, target="diagnosis"):
    rows = [[number, *row.values(), label] for number, row in enumerate(tumours(example, range(1, 61)))]
    return table_text([["id", *example, target], *rows]).encode()


@pytest.fixture
def fresh(start_server):
    return start_server()


def test_the_status_goes_from_no_alarm_to_broken(fresh, visit, example):
    page = visit(f"{fresh.url}/?model=tumor&view=monitor", **PHONE)
    expect(page.locator(STATUS)).to_have_text("No alarm")
    expect(page.get_by_role("region", name="Labels")).to_contain_text("the promises are unchecked")

    send_feedback(fresh, example, range(1, 101), "benign")
    send_feedback(fresh, example, range(101, 161), "malignant")
    expect(page.locator(STATUS)).to_have_text("Broken")
    state = fresh.get("/monitor/tumor").json()
    name, seen, shown, _ = cells(page.locator(".monitor .findings tbody tr"))[0]
    assert (name, seen) == ("Wrong predictions refuted", "60 of 160")
    (low, high), (least, most) = state["feedback"]["risk"], map(float, re.findall(r"[\d.]+", shown))
    assert 0 <= 100 * low - least < 0.1
    assert 0 <= most - 100 * high < 0.1
    expect(page.get_by_role("img", name=f"The error rate is {shown} after 160 labels")).to_be_visible()
    assumed = [assumption.replace("`", "") for assumption in state["assumptions"]]
    expect(page.locator(".monitor .assumptions li")).to_have_text(assumed)
    assert not clipped(page)

    page.get_by_role("radio", name="Ask").check()
    expect(page.locator("#guarantee")).to_contain_text("have refuted this guarantee", use_inner_text=True)
    give_files(page, "drop", ("rows.csv", "text/csv", labelled_file(example, "benign")))
    expect(page.locator(".summary")).to_contain_text("60 rows, 0 doubtful")
    expect(page.locator(".summary .grave")).to_have_count(1)


def test_a_feature_in_the_wrong_unit_is_shown_beside_its_reference(fresh, visit, example):
    page = visit(f"{fresh.url}/?model=tumor&view=monitor", **PHONE)
    fresh.post("/predict/tumor", json={"instances": [example | {"mean_area": 438600}] * 200})
    expect(page.locator(STATUS)).to_have_text("Drifted")
    first = fresh.get("/monitor/tumor").json()["traffic"]["bins"][0]
    chart = page.locator(".drifted-features figure").first
    expect(chart.locator("figcaption")).to_contain_text(first["name"])
    assert [row[:2] for row in cells(chart.locator("tbody tr"))] == [
        [bin["label"], f"{bin['reference']:.1%}"] for bin in first["bins"]
    ]
    assert not clipped(page)


def test_a_dropped_file_is_evaluated_and_stored_only_by_the_command_shown(fresh, visit, example, tmp_path):
    page = visit(f"{fresh.url}/?model=tumor&view=monitor", refusals=[422])
    content = labelled_file(example, "bad", target="pathologist")
    give_files(page, "drop", ("march.csv", "text/csv", content))
    field(page, "Column of true labels").fill("pathologist")
    press(page, "Read it again")
    page.get_by_label("What the labels mean").fill("good=benign\nbad=malignant")
    press(page, "Read it again")
    expect(page.locator(".evaluation")).to_contain_text("march.csv: 60 rows evaluated, none stored")
    expect(page.locator(".evaluation .status strong")).to_have_text("Broken")
    assert fresh.get("/monitor/tumor").json()["feedback"]["stored"] == 0

    (tmp_path / "march.csv").write_bytes(content)
    assert b'"added":60' in run_shown_curl(page, tmp_path)


def test_with_no_database_it_says_why_and_still_evaluates(start_server, visit, example):
    server = start_server(PACEPTRON_DATABASE="off")
    page = visit(f"{server.url}/?model=tumor&view=monitor", refusals=[422, 503])
    expect(page.locator(STATUS)).to_have_text("Not monitored")
    expect(page.locator(".monitor")).to_contain_text("PACEPTRON_DATABASE")
    give_files(page, "drop", ("march.csv", "text/csv", labelled_file(example, "benign")))
    field(page, "Column of true labels").fill("diagnosis")
    press(page, "Read it again")
    expect(page.locator(".evaluation .findings")).to_contain_text("0 of 60")


def test_a_version_from_the_release_has_no_reference_and_a_candidate_is_shown(
    start_server, visit, paceptron, tmp_path
):
    store = shutil.copytree(ROOT / "tests/released/store", tmp_path / "store")
    table = "--data", ROOT / "tests/released/rings.csv", "--target", "ring"
    staged = paceptron("train", "plain", *table, "--algorithm", "classic", "--stage", "--models", store)
    assert staged.returncode == 0, staged.stderr
    server = start_server("--models", store)
    candidate = server.get("/model-info/plain?version=candidate").json()["version"]
    page = visit(f"{server.url}/?model=plain&view=monitor")
    expect(page.get_by_role("region", name="Traffic")).to_contain_text("drift cannot be seen")
    expect(page.locator(".candidate")).to_contain_text(
        f"Version {candidate} is staged. There are too few labels"
    )

    assert paceptron("models", "use", "plain", candidate, "--models", store).returncode == 0
    expect(page.locator(".superseded")).to_contain_text(f"Version {candidate} is now live")
    press(page, "Show the live version")
    expect(page.get_by_role("region", name="Traffic")).to_contain_text("No rows have been counted")
    expect(page.locator(".superseded")).to_be_hidden()


def test_more_labels_are_not_asked_for_when_they_are_no_random_sample(
    start_server, visit, paceptron, example, tmp_path
):
    store = shutil.copytree(ROOT / "models", tmp_path / "store")
    staged = paceptron("train", "tumor", "--algorithm", "classic", "--stage", "--models", store)
    assert staged.returncode == 0, staged.stderr
    server = start_server("--models", store)
    cases = [
        {"id": n, "features": row, "label": "benign"} for n, row in enumerate(tumours(example, range(1, 9)))
    ]
    server.post("/feedback/tumor?sample=by_answer", json={"cases": cases}).raise_for_status()
    page = visit(f"{server.url}/?model=tumor&view=monitor")
    expect(page.locator(".candidate")).to_contain_text("These labels are no random sample")
    expect(page.locator(".classes td:last-child")).to_have_text(["these labels cannot tell"] * 2)


def test_an_id_is_followed_from_its_answer_to_its_label(start_server, visit, example, tmp_path):
    server = start_server(PACEPTRON_RECORD_DAYS=1)
    rows = tumours(example, range(1, 301))
    server.post("/predict/tumor", json=[row | {"id": f"<b>{n}/x"} for n, row in enumerate(rows[:40])])
    days = [(datetime.now(UTC) - timedelta(days=1 + n % 12)).isoformat() for n in range(len(rows))]
    cases = [
        {"id": n, "features": row, "label": "benign" if n % 37 else "malignant", "time": day}
        for n, (row, day) in enumerate(zip(rows, days, strict=True))
    ]
    server.post("/feedback/tumor", json={"cases": cases}).raise_for_status()
    page = visit(f"{server.url}/?model=tumor&view=monitor", refusals=[404])
    lookup = page.get_by_role("region", name="Look up an id")

    def look_up(case):
        lookup.get_by_label("Id", exact=True).fill(case)
        lookup.get_by_role("button", name="Look up").click()

    look_up("nobody")
    expect(lookup).to_contain_text("no prediction on record")
    look_up("<b>7/x")
    expect(lookup.locator(".prediction")).to_have_text("benign")
    expect(lookup.locator(".contributions tr").first).to_be_visible()
    expect(lookup.locator(".label")).to_have_text("No label has come for it yet.")
    server.post("/feedback/tumor", json=[{"id": "<b>7/x", "label": "malignant"}]).raise_for_status()
    look_up("<b>7/x")
    expect(lookup.locator(".label")).to_have_text("Its label is malignant, so the answer was wrong.")
    expect(page.locator(".days tbody tr").first.locator("td")).to_have_text(["40", "1", "1"])
    expect(page.locator(".strip").first.locator("div")).to_have_count(13)
    page.screenshot(path=tmp_path / "lookup.png", full_page=True)
    page.set_viewport_size(PHONE["viewport"])
    assert not clipped(page)
    page.screenshot(path=tmp_path / "lookup-phone.png", full_page=True)
