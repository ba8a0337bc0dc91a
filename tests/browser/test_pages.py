"""The model's report, API keys, the reference, and how both pages are served."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.browser.actions import PHONE, cells, clipped, field, press, run_shown_curl, upload

KEY = "s3cret-key"


def enter_key(page, key):
    page.get_by_role("textbox", name="API key").fill(key)
    page.keyboard.press("Enter")


def try_in_reference(page):
    page.get_by_text("Predict with tumor", exact=True).click()
    press(page, "Execute")
    expect(page.locator(".live-responses-table")).to_contain_text('"prediction_set"')


def test_the_report_gives_the_scores_and_the_bound_with_its_assumptions(visit, server):
    page, info = visit(f"{server.url}/?model=tumor"), server.get("/model-info/tumor").json()
    scores = [info["test_score"], info["baseline"]["test_score"], info["train_score"]]
    expected = [*(f"{score:.1%}" for score in scores), str(info["training_iterations"])]
    expect(page.locator(".scores strong")).to_have_text(expected)
    matrix = [
        [label, *map(str, row)] for label, row in zip(info["classes"], info["confusion_matrix"], strict=True)
    ]
    assert [row[:3] for row in cells(page.locator(".confusion tbody tr"))] == matrix

    words = page.locator("#guarantee").inner_text()
    shown = float(re.search(r"At most ([\d.]+)% of predictions are wrong", words)[1]) / 100
    assert 0 <= shown - info["guarantee"]["risk_bound"] < 0.001
    assert all(assumption.replace("`", "") in words for assumption in info["guarantee"]["assumptions"])


def test_the_keyboard_alone_gets_an_answer(visit, server):
    page = visit(server.url)
    expect(page.locator("canvas")).to_be_visible()
    for key in "Tab", "Tab", "ArrowLeft", "Tab", "Tab", "Enter":
        page.keyboard.press(key)
    expect(page.locator("[aria-live]")).to_contain_text(re.compile("benign|malignant"))


@pytest.mark.parametrize("name", ["digit", "tumor"])
def test_nothing_is_wider_than_a_phone(visit, server, name):
    page = visit(f"{server.url}/?model={name}", color_scheme="dark", **PHONE)
    info = server.get(f"/model-info/{name}").json()
    press(page, "Load the example")
    upload(
        page, [["id", *info["features"]], ["long" * 30, *[16] * len(info["features"])]], "long" * 30 + ".csv"
    )
    expect(page.locator(".prediction")).to_be_visible()
    expect(page.locator(".rows")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["viewport"]["width"]
    assert not clipped(page)


def test_a_key_is_asked_for_once_and_never_shown(visit, start_server, tmp_path):
    locked, urls = start_server(PACEPTRON_API_KEYS=KEY), []
    page = visit(locked.url, refusals=[401])
    page.on("request", lambda request: urls.append(request.url))
    press(page, "Cancel")
    expect(page.get_by_role("alert")).to_contain_text("needs an API key")
    press(page, "Try again")
    enter_key(page, "wrong")
    expect(page.get_by_role("dialog")).to_contain_text("refused that key")
    enter_key(page, KEY)
    press(page, "Load the example")
    expect(page.locator(".prediction")).to_be_visible()
    assert KEY not in page.content()

    reply = json.loads(run_shown_curl(page, tmp_path, API_KEY=KEY))
    expect(page.locator(".prediction")).to_have_text(str(reply["prediction"]))
    page.get_by_role("link", name="API reference").click()
    try_in_reference(page)
    expect(page.locator(".curl-command")).to_contain_text("X-API-Key: YOUR_KEY")
    assert KEY not in page.content() + "".join(urls)

    page = visit(f"{locked.url}/docs", refusals=[401])
    expect(page.get_by_role("dialog")).to_contain_text("needs an API key")


def test_both_pages_work_behind_a_path_prefix(visit, server):
    prefix = f"{server.url}/tools/paceptron/"

    def proxy(route):
        if route.request.url.startswith(prefix):
            route.continue_(url=route.request.url.replace(prefix, f"{server.url}/"))
        else:
            route.fulfill(status=404)

    page = visit(f"{prefix}?model=tumor", prepare=lambda page: page.route(f"{server.url}/**", proxy))
    press(page, "Load the example")
    expect(page.locator(".prediction")).to_be_visible()
    expect(page.get_by_role("group", name="curl command")).to_contain_text(f"{prefix}predict/tumor")
    page.get_by_role("link", name="API reference").click()
    try_in_reference(page)


def test_a_service_that_does_not_answer_is_reported_and_the_form_kept(visit, server):
    page = visit(f"{server.url}/?model=tumor", refusals=[502])
    page.route("**/predict/*", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    press(page, "Load the example")
    expect(page.get_by_role("alert")).to_have_text("The service answered with status 502.")
    expect(field(page, "mean_radius")).not_to_be_empty()


@pytest.mark.parametrize("path", ["/", "/docs"])
def test_the_policy_allows_nothing_inline_or_foreign(server, path):
    rules = [rule.split() for rule in server.get(path).headers["Content-Security-Policy"].split(";")]
    assert ["default-src", "'none'"] in rules
    assert {source for name, *sources in rules if name != "img-src" for source in sources} == {
        "'self'",
        "'none'",
    }


def test_only_the_needed_swagger_files_are_served(server):
    assert server.get("/static/swagger/swagger-ui.css").status_code == 200
    assert server.get("/static/swagger/oauth2-redirect.html").status_code == 404
