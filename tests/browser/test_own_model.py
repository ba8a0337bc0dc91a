"""A model of a user's table, whose names must stay text everywhere."""

import csv
import io
import json
import re

from playwright.sync_api import expect
from sklearn.datasets import load_iris
from sklearn.ensemble import RandomForestClassifier

import paceptron
from tests.browser.actions import (
    PHONE,
    cells,
    clipped,
    download,
    field,
    press,
    run_shown_curl,
    table_text,
    upload,
)
from tests.browser.odd import CATEGORIES, FEATURES, HEADER, LABELS, TARGET
from tests.guarantees.samples import clouds, train

MARKUP = "main :is(b, i, u, img)"


def test_the_form_has_categories_and_optional_fields(visit, odd_server, tmp_path):
    page = visit(f"{odd_server.url}/?model=odd")
    expect(page.locator(".field label")).to_have_text(FEATURES)
    field(page, FEATURES[0]).select_option(CATEGORIES[1])
    for name in FEATURES[2:]:
        field(page, name).fill("3")
    with page.expect_request("**/predict/*") as call:
        press(page, "Predict")
    assert call.value.post_data_json == {
        "features": dict(zip(FEATURES, [CATEGORIES[1], None, 3, 3, 3, 3], strict=True))
    }

    expect(page.locator(".target")).to_have_text(f"{TARGET} is")
    expect(page.locator(".prediction")).to_have_text(LABELS[1])
    expect(page.locator("body")).not_to_contain_text("medical")
    expect(page.locator(".warning").last).to_contain_text(f"no value for {FEATURES[1]}")
    assert {row[0] for row in cells(page.locator(".contributions tr"))} == set(FEATURES)
    assert {row[0] for row in cells(page.locator(".probabilities tr"))} == set(LABELS)
    assert "NaN" not in page.locator("main").text_content()
    expect(page.locator(MARKUP)).to_have_count(0)
    assert json.loads(run_shown_curl(page, tmp_path)) == call.value.response().json()


def test_ids_labels_and_the_file_name_stay_text(visit, odd_server, tmp_path):
    page, name = visit(f"{odd_server.url}/?model=odd"), '<b>it\'s; "a", $(b).csv'
    ids = ["<img src=x>", "007", "=1+1"]
    body = [[row_id, CATEGORIES[0], 0.5, *[3 * kind] * 4, "x"] for kind, row_id in enumerate(ids)]
    rows = [["id", *HEADER, "<u>spare</u>"], *body]
    upload(page, rows, name)
    expect(page.locator(".summary")).to_contain_text(f"{name}: 3 rows")
    expect(page.locator(".summary")).to_contain_text("<u>spare</u>")
    assert [tuple(row[1:3]) for row in cells(page.locator(".rows tbody tr"))] == list(
        zip(ids, LABELS, strict=True)
    )
    assert set(page.locator(".tally li").all_text_contents()) == {f"{label}: 1 row" for label in LABELS}
    expect(page.locator(MARKUP)).to_have_count(0)

    saved = download(page, "Download all as CSV").path().read_bytes()
    *_, last = csv.DictReader(io.StringIO(saved.decode("utf-8-sig")))
    assert (last["id"], last["prediction"]) == ("'=1+1", f"'{LABELS[2]}")
    (tmp_path / name).write_text(table_text(rows))
    assert run_shown_curl(page, tmp_path) == saved


def test_nothing_is_clipped_on_a_phone_and_routine_notes_are_folded_away(visit, odd_server):
    page, info = visit(f"{odd_server.url}/?model=odd", **PHONE), odd_server.get("/model-info/odd").json()
    press(page, "Load the example")
    expect(page.locator(".prediction")).to_be_visible()
    field(page, FEATURES[0]).select_option(CATEGORIES[1])
    assert not clipped(page)
    assert field(page, FEATURES[0]).bounding_box()["width"] == page.locator(".fields").bounding_box()["width"]

    routine = next(note for note in info["notes"] if note not in info["warnings"])
    expect(page.get_by_text(routine)).to_be_hidden()
    page.get_by_text("on the data").click()
    expect(page.get_by_text(routine)).to_be_visible()


def test_a_caveat_and_a_promised_recall_stand_with_the_bound(visit, odd_server):
    def add_to_the_report(route):
        reply = odd_server.get("/model-info").json()
        info = reply["models"]["odd"]
        info["guarantee"]["caveats"] = ["Customers repeat."]
        info["guarantee"]["recall"] = {"label": LABELS[0], "at_least": 0.9, "false_alarms": 0.25}
        info["warnings"] = ["A column gives the label away."]
        route.fulfill(json=reply)

    page = visit(
        f"{odd_server.url}/?model=odd", prepare=lambda page: page.route("**/model-info", add_to_the_report)
    )
    expect(page.locator("#guarantee .caveat")).to_have_text("These bounds may be false. Customers repeat.")
    expect(page.locator(".promises")).to_contain_text(
        f"At most 10% of {LABELS[0]} rows are predicted as something else"
    )
    expect(page.get_by_text("A column gives the label away.")).to_be_visible()


def test_an_imported_model_is_explained_and_reports_only_what_is_known(start_server, visit, tmp_path):
    X, y = load_iris(return_X_y=True, as_frame=True)
    forest = RandomForestClassifier(5, random_state=0).fit(X[::2], y[::2])
    paceptron.import_model("forest", forest, X.assign(species=y)[1::2], target="species", models=tmp_path)
    page = visit(f"{start_server('--models', tmp_path).url}/?model=forest")
    press(page, "Load the example")
    expect(page.locator(".contributions tr")).to_have_count(4)
    expect(page.locator(".scores dt")).to_have_text(["Test score", "Balanced accuracy", "AUC"])
    assert not re.search(r"null|undefined|NaN", page.locator("main").inner_text())


def test_only_the_rare_class_gets_a_weaker_promise(visit, odd_server):
    page = visit(f"{odd_server.url}/?model=odd")
    expect(page.locator(".promises li")).to_have_count(3)
    _, common, rare = page.locator(".promises li").all_text_contents()
    assert common.startswith("At most 5% of the rows of each of ")
    assert all(label in common for label in LABELS[:2])
    # 17 rows support 1 - 0.05 ** (1 / 17) = 0.16157.
    assert rare.startswith(f"At most 16.2% of {LABELS[2]} rows")
    assert rare.endswith("5% would need 59 held-out rows; it has 17.")


def test_the_reference_shows_the_description_as_text(visit, odd_server):
    page = visit(f"{odd_server.url}/docs")
    page.get_by_text("Predict with odd", exact=True).click()
    expect(page.locator(".opblock-description").first).to_contain_text(TARGET)


def test_the_page_opens_on_a_users_model_and_marks_the_shipped_ones(visit, odd_server):
    page = visit(odd_server.url)
    models = page.locator("label:has(input[name=model])")
    expect(models.last).to_have_text("tumor (example)")
    expect(models.first).not_to_contain_text("example")
    expect(models.first.locator("input")).to_be_checked()


def test_the_trade_offs_are_drawn_and_an_answer_for_review_says_so(visit, start_server, tmp_path):
    options = {"threshold": "yes=0.2", "max_error": 0.02, "models": tmp_path}
    model = train(clouds(6000, gap=2.5, share=0.06), **options)
    page = visit(start_server("--models", tmp_path).url)
    line = next(line for line in model.report.trade_offs.thresholds if line.threshold == 0.2)
    expect(page.locator(".thresholds .served td").nth(1)).to_contain_text(f"{line.precision:.1%} ≥")
    expect(page.locator(".decision")).to_contain_text("At most 2% of automatic answers are wrong")
    for name, value in {"u": "1.5", "v": "0", "w": "0"}.items():
        page.get_by_label(name, exact=True).fill(value)
    page.get_by_role("button", name="Predict").click()
    expect(page.locator(".review")).to_be_visible()
    page.screenshot(path=tmp_path / "trade-offs.png", full_page=True)
