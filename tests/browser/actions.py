"""What a user does on the playground, and the places where they look."""

import csv
import io
import os
import shutil
import subprocess

import pytest

from tests.server import eventually

PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def field(page, name):
    return page.get_by_label(name, exact=True)


def table_text(rows):
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()


def upload(page, rows, name="rows.csv"):
    file = {"name": name, "mimeType": "text/csv", "buffer": table_text(rows).encode()}
    page.get_by_label("Choose a table").set_input_files(file)


def download(page, button):
    with page.expect_download() as started:
        press(page, button)
    return started.value


def give_files(page, event, *files):
    """Drop or paste files, each a (name, media type, bytes)."""
    page.locator(".workspace").evaluate(
        """(target, [event, files]) => {
            const data = new DataTransfer();
            for (const [name, type, bytes] of files) data.items.add(new File([new Uint8Array(bytes)], name, { type }));
            const options = { bubbles: true, cancelable: true, dataTransfer: data, clipboardData: data };
            target.dispatchEvent(new (event === "drop" ? DragEvent : ClipboardEvent)(event, options));
        }""",
        [event, [[name, media, list(content)] for name, media, content in files]],
    )


def cells(rows):
    """The text of a locator's table rows."""
    return rows.evaluate_all("rows => rows.map(row => [...row.cells].map(cell => cell.textContent))")


def run_shown_curl(place, folder, **variables):
    """What the curl command that is shown in `place` prints, when pasted into a shell."""
    if not shutil.which("curl"):
        pytest.skip("there is no curl")
    command = place.get_by_role("group", name="curl command").text_content()
    options = {"cwd": folder, "env": os.environ | variables, "capture_output": True, "timeout": 60}
    return subprocess.run(["sh", "-c", command], check=True, **options).stdout


def held_call(page, action):
    """The request that `action` makes, which is kept from the service. Later ones get through."""
    held = []
    page.route("**/predict/*", lambda route: route.continue_() if held else held.append(route))
    action()
    eventually(lambda: page.evaluate("0") or held)  # Playwright delivers events only during its own calls
    return held[0].request


def clipped(page):
    """The text of each cell, menu or paragraph that is cut off, or that lies beyond the window's edge."""
    return page.locator("th, td, select, p, li").evaluate_all(
        """all => all.filter(part => {
            if (!part.checkVisibility() || part.matches(".unseen")) return false;
            const frame = (part.closest(".scroll") ?? document.documentElement).getBoundingClientRect();
            return part.getBoundingClientRect().right > frame.right + 1 || part.scrollWidth > part.clientWidth + 1;
        }).map(part => part.textContent)"""
    )
