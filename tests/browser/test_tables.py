import gzip
import json

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.actions import (
    cells,
    download,
    field,
    give_files,
    press,
    run_shown_curl,
    table_text,
    upload,
)


@pytest.fixture(scope="module")
def rows(example):
    """A header and 40 rows, of which the 3rd and the 33rd have an area in the wrong unit."""
    wrong = example | {"mean_area": 438600}
    body = [[f"{n:03}", *(wrong if n in (3, 33) else example).values(), "x"] for n in range(1, 41)]
    return [["id", *example, "remark"], *body]


def test_a_dropped_table_is_scored_marked_and_downloaded(visit, server, rows):
    page, content = visit(f"{server.url}/?model=tumor"), table_text(rows).encode()
    give_files(page, "drop", ("biopsies.csv", "text/csv", content))
    expect(page.locator(".summary")).to_contain_text("biopsies.csv: 40 rows, 2 doubtful")
    expect(page.locator(".summary")).to_contain_text("Columns not used: remark")
    shown = page.locator(".rows tbody tr")
    assert [row[1] for row in cells(shown)] == [f"{n:03}" for n in range(1, 16)]
    expect(page.locator(".rows .doubtful")).to_contain_text("far from the training data")

    press(page, "Next")
    assert cells(shown)[0][:2] == ["16", "016"]
    page.get_by_label("Only doubtful rows").check()
    assert [row[:2] for row in cells(shown)] == [["3", "003"], ["33", "033"]]

    saved = download(page, "Download all as CSV")
    expected = server.post("/predict/tumor", files={"file": content}, headers={"Accept": "text/csv"})
    assert saved.suggested_filename == "biopsies-predictions.csv"
    assert saved.path().read_bytes() == expected.content


def test_the_download_is_of_the_file_and_version_that_were_scored(visit, server, rows, tmp_path):
    page, file = visit(f"{server.url}/?model=tumor"), tmp_path / "rows.csv"
    file.write_text(table_text(rows))
    page.get_by_label("Choose a table").set_input_files(file)
    expect(page.locator(".summary")).to_be_visible()
    file.write_text(table_text(rows[:2]))
    with page.expect_request("**/predict/*") as call:
        saved = download(page, "Download all as CSV")
    assert len(saved.path().read_text().splitlines()) == len(rows)
    assert call.value.url.endswith("?version=" + server.get("/model-info/tumor").json()["version"])


def test_parquet_json_and_gzipped_files_are_scored(visit, server, example):
    page, frame = visit(f"{server.url}/?model=tumor"), pd.DataFrame([example] * 3)
    files = {
        "a.parquet: 3 rows": frame.to_parquet(),
        "b.csv.gz: 3 rows": gzip.compress(frame.to_csv(index=False).encode()),
        "c.json: 3 rows": frame.to_json(orient="records").encode(),
        "d.json: 1 row": json.dumps({"features": example}).encode(),
    }
    for heading, content in files.items():
        give_files(page, "drop", (heading.partition(":")[0], "", content))
        expect(page.locator(".summary")).to_contain_text(heading)


def test_an_option_that_a_refusal_names_is_offered_and_kept(visit, server, example, tmp_path):
    page = visit(f"{server.url}/?model=tumor", refusals=[400, 422])
    content = table_text([["id", *example], ["患者、あ", *example.values()]]).encode("shift_jis")
    give_files(page, "drop", ("rows.csv", "text/csv", content))
    field(page, "Encoding").fill("shift_jis")
    press(page, "Read it again")
    expect(page.locator(".rows tbody")).to_contain_text("患者、あ")
    saved = download(page, "Download all as CSV").path().read_bytes()
    assert "患者、あ" in saved.decode()
    (tmp_path / "rows.csv").write_bytes(content)
    assert run_shown_curl(page, tmp_path) == saved


def test_bad_cells_are_listed_by_row_and_column(visit, server, example):
    page = visit(f"{server.url}/?model=tumor", refusals=[422])
    changes = {}, {"mean_area": "large"}, {"worst_area": "small"}
    upload(page, [example, *((example | change).values() for change in changes)])
    expect(page.get_by_role("alert").get_by_role("listitem")).to_contain_text(
        ["Row 2, mean_area", "Row 3, worst_area"]
    )


def test_files_that_cannot_be_scored_are_refused_before_they_are_sent(visit, server):
    page = visit(f"{server.url}/?model=tumor")
    give_files(page, "drop", ("scan.png", "image/png", b"x"))
    expect(page.get_by_role("alert")).to_contain_text("tumor takes no pictures")
    give_files(page, "drop", ("a.csv", "text/csv", b"x"), ("b.csv", "text/csv", b"x"))
    expect(page.get_by_role("alert")).to_contain_text("Expected one file, got 2")


def test_at_the_row_limit_only_one_page_is_in_the_document(visit, server, example, tmp_path):
    page, file = visit(f"{server.url}/?model=tumor"), tmp_path / "many.csv"
    file.write_text(table_text([example]) + table_text([example.values()]) * 50_000)
    page.get_by_label("Choose a table").set_input_files(file)
    expect(page.locator(".summary")).to_contain_text("50,000 rows")
    assert page.locator("*").count() < 2000
    page.get_by_label("Page").fill("99999")
    page.keyboard.press("Enter")
    expect(page.locator(".rows tbody th").last).to_have_text("50,000")
