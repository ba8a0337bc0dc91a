import json

from playwright.sync_api import expect

from tests.browser.actions import cells, field, held_call, press


def with_example(visit, server, **options):
    page = visit(f"{server.url}/?model=tumor", **options)
    press(page, "Load the example")
    expect(page.locator(".prediction")).to_be_visible()
    return page


def submit(page, name, typed):
    field(page, name).fill(typed)
    field(page, name).press("Enter")


def test_the_example_gets_the_answer_of_the_api_and_what_drove_it(visit, server, example):
    page = with_example(visit, server)
    reply = server.post("/predict/tumor?explain=true", json={"features": example}).json()
    expect(page.locator(".prediction")).to_have_text(reply["prediction"])
    expect(page.locator(".notice")).to_contain_text("not a medical device")

    gave = reply["explanation"]["contributions"]
    *bars, others = [
        (name, float(value.replace("\N{MINUS SIGN}", "-")))
        for name, _, value in cells(page.locator(".contributions tr"))
    ]
    strongest = sorted(gave, key=lambda name: -abs(gave[name]))
    assert bars == [(name, round(gave[name], 2)) for name in strongest[:8]]
    assert others == ("22 others", round(sum(map(gave.get, strongest[8:])), 2))


def test_a_set_of_two_reads_as_cannot_rule_out_malignant(visit, server, example):
    rows = [example | {"worst_texture": texture} for texture in range(20, 80)]
    answers = server.post("/predict/tumor", json={"instances": rows}).json()["predictions"]
    borderline = next(
        row
        for row, answer in zip(rows, answers, strict=True)
        if answer["prediction"] == "benign" and len(answer["prediction_set"]) == 2
    )
    page = with_example(visit, server)
    expect(page.locator(".rivals")).to_have_count(0)
    submit(page, "worst_texture", str(borderline["worst_texture"]))
    expect(page.locator(".rivals")).to_have_text("Cannot rule out malignant")


def test_a_wrong_unit_shows_a_warning(visit, server):
    page = with_example(visit, server)
    submit(page, "mean_area", "438600")
    expect(page.locator(".warning")).to_contain_text("far from the training data")


def test_what_is_not_plainly_a_number_is_marked_and_never_sent(visit, server):
    page, sent = with_example(visit, server), []
    page.route("**/predict/*", lambda route: sent.append(route.request))
    mistakes = {
        "mean_radius": ("", "Expected a value"),
        "mean_texture": ("-1", "Expected at least 0"),
        "mean_perimeter": ("1,234", "Write either 1.234 or 1234"),
        "mean_area": ("1.234,5", "Expected a number, such as 1234.5"),
        "worst_radius": ("0x10", "Expected a number, such as 1234.5"),
        "worst_texture": ("12 mm", "Expected a number, such as 1234.5"),
        "worst_area": ("1e999", "Expected at most 1e+30"),
    }
    for name, (typed, _) in mistakes.items():
        field(page, name).fill(typed)
    press(page, "Predict")
    for name, (typed, message) in mistakes.items():
        expect(field(page, name)).to_have_accessible_description(message)
        expect(field(page, name)).to_have_value(typed)
    expect(field(page, "mean_radius")).to_be_focused()
    expect(page.get_by_role("alert")).to_contain_text("7 marked fields")
    expect(page.locator(".prediction")).to_have_count(0)
    assert not sent


def test_a_decimal_comma_is_sent_and_shown_as_it_was_meant(visit, server):
    page = with_example(visit, server)
    for typed, meant in {"17,99": 17.99, "0,123": 0.123, " 1e1 ": 10, ".5": 0.5}.items():
        with page.expect_request("**/predict/*") as call:
            submit(page, "mean_radius", typed)
        assert call.value.post_data_json["features"]["mean_radius"] == meant
        expect(field(page, "mean_radius")).to_have_value(str(meant))


def test_an_error_from_the_service_stands_beside_its_field(visit, server, example):
    page = with_example(visit, server, refusals=[422])
    spoiled = json.dumps({"features": example | {"worst_area": -5}})
    page.route("**/predict/*", lambda route: route.continue_(post_data=spoiled))
    press(page, "Predict")
    expect(field(page, "worst_area")).to_have_accessible_description(
        "expected a number from 0 to 1e+30, got -5"
    )


def test_a_slow_reply_does_not_replace_a_newer_one(visit, server):
    page = with_example(visit, server)
    slow = held_call(page, lambda: press(page, "Predict"))
    with page.expect_event("requestfailed") as abandoned:
        submit(page, "worst_texture", "500")
    expect(page.locator(".prediction")).to_have_text("malignant")
    assert abandoned.value == slow
    expect(page.get_by_role("alert")).to_have_count(0)


def test_an_answer_is_marked_once_its_values_change_and_survives_a_look_elsewhere(visit, server):
    page = with_example(visit, server)
    field(page, "mean_radius").fill("20")
    page.get_by_role("radio", name="digit").check()
    page.get_by_role("radio", name="tumor").check()
    expect(field(page, "mean_radius")).to_have_value("20")
    expect(page.get_by_text("The values have changed")).to_be_visible()
