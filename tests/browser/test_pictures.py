import io
import json

import pytest
from PIL import Image, ImageDraw
from playwright.sync_api import expect

from tests.browser.actions import PHONE, cells, download, give_files, held_call, press, run_shown_curl

SEVEN = [(0.28, 0.22), (0.72, 0.22), (0.44, 0.8)]


def on_pad(page, points):
    box = page.locator("canvas").bounding_box()
    return [(box["x"] + x * box["width"], box["y"] + y * box["height"]) for x, y in points]


def draw_without_lifting(page, points):
    first, *others = on_pad(page, points)
    page.mouse.move(*first)
    page.mouse.down()
    for point in others:
        page.mouse.move(*point, steps=4)


def picture_of_zero():
    image, file = Image.new("L", (120, 120), "white"), io.BytesIO()
    ImageDraw.Draw(image).ellipse((35, 20, 85, 100), outline="black", width=9)
    image.save(file, "PNG")
    return file.getvalue()


def shown_inks(page):
    shares = page.locator(".grid span").evaluate_all(
        "all => all.map(s => s.style.getPropertyValue('--ink-share'))"
    )
    return [16 * float(share) for share in shares]


def test_a_7_is_read_while_the_mouse_is_still_down(visit, server):
    page = visit(server.url)
    draw_without_lifting(page, SEVEN)
    expect(page.locator(".prediction")).to_have_text("7")
    expect(page.locator(".verdict")).to_contain_text("Pictures are outside the guarantee")
    assert [row[0] for row in cells(page.locator(".probabilities tr"))] == list("0123456789")

    page.mouse.up()
    press(page, "Clear")
    expect(page.locator(".prediction")).to_have_count(0)


def test_a_finger_draws_a_7_without_scrolling_and_the_answer_is_in_sight(visit, server):
    page = visit(server.url, **PHONE)
    touch = page.context.new_cdp_session(page).send
    for kind, (x, y) in zip(["touchStart", "touchMove", "touchMove"], on_pad(page, SEVEN), strict=True):
        touch("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    expect(page.locator(".prediction")).to_have_text("7")
    expect(page.locator(".prediction")).to_be_in_viewport()
    assert page.evaluate("scrollY") == 0


def test_clearing_the_pad_abandons_the_call_in_flight(visit, server):
    page = visit(server.url)
    slow = held_call(page, page.locator("canvas").click)
    with page.expect_event("requestfailed") as abandoned:
        press(page, "Clear")
    assert abandoned.value == slow
    expect(page.locator(".answer .outlet")).to_have_text("The answer appears as you draw.")


def test_the_first_dot_of_a_drawing_is_no_error(visit, server):
    page = visit(server.url)
    page.locator("canvas").click()
    expect(page.locator(".warning").first).to_be_visible()


@pytest.mark.parametrize("event", ["drop", "paste"])
def test_a_picture_file_shows_the_grid_that_the_model_saw(visit, server, event):
    page, picture = visit(server.url), picture_of_zero()
    give_files(page, event, ("zero.png", "image/png", picture))
    expect(page.locator(".prediction")).to_have_text("0")
    expect(page.get_by_alt_text("The picture that you chose")).to_be_visible()
    grid = server.post("/predict/digit", files={"file": picture}).json()["grid"]
    assert shown_inks(page) == [ink for row in grid for ink in row]


def test_a_number_is_shown_digit_by_digit(visit, server):
    image, file = Image.new("L", (240, 120), "white"), io.BytesIO()
    ImageDraw.Draw(image).line([(40, 24), (95, 24), (60, 100)], "black", width=9)
    ImageDraw.Draw(image).ellipse((130, 20, 180, 100), outline="black", width=9)
    image.save(file, "PNG")
    page = visit(server.url)
    give_files(page, "drop", ("seventy.png", "image/png", file.getvalue()))
    expect(page.locator(".prediction")).to_have_text("70")
    expect(page.locator(".digits strong")).to_have_text(["7", "0"])
    digits = server.post("/predict/digit", files={"file": file.getvalue()}).json()["digits"]
    assert shown_inks(page) == [ink for digit in digits for row in digit["grid"] for ink in row]


def test_a_picture_that_the_browser_knows_nothing_of_is_still_read(visit, server):
    page, file = visit(server.url), io.BytesIO()
    Image.open(io.BytesIO(picture_of_zero())).save(file, "TIFF")  # like HEIC, but Pillow can write it
    give_files(page, "drop", ("IMG_0001.HEIC", "", file.getvalue()))
    expect(page.locator(".prediction")).to_have_text("0")
    expect(page.get_by_text("This browser cannot show that picture.")).to_be_visible()


def test_a_damaged_picture_replaces_the_answer_with_the_reason(visit, server):
    page = visit(server.url, refusals=[400])
    press(page, "Load the example")
    expect(page.locator(".prediction")).to_be_visible()
    damaged = picture_of_zero()[:60]
    give_files(page, "drop", ("zero.png", "image/png", damaged))
    detail = server.post("/predict/digit", files={"file": damaged}).json()["detail"]
    expect(page.get_by_role("alert")).to_have_text(detail)
    expect(page.locator(".prediction")).to_have_count(0)


def test_the_curl_command_works_on_the_saved_drawing(visit, server, tmp_path):
    page = visit(server.url)
    expect(page.locator("canvas")).to_be_visible()
    page.clock.pause_at("2100-01-01")  # so that only the finished drawing is sent
    draw_without_lifting(page, SEVEN)
    page.mouse.up()
    page.clock.resume()
    expect(page.locator(".prediction")).to_have_text("7")
    saved = download(page, "Save drawing.png")
    saved.save_as(tmp_path / saved.suggested_filename)
    assert json.loads(run_shown_curl(page, tmp_path))["prediction"] == 7
