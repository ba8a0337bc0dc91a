"""`paceptron predict`, as a user runs it."""

import csv
import io
import os
import subprocess
import tracemalloc

import pytest
from PIL import Image, ImageDraw

from paceptron_cli import main
from tests.readers.samples import TUMORS, text, workbook

HEADER = ["id", *TUMORS.schema.names]
ROWS = [[f"{number:03}", *row] for number, row in enumerate(TUMORS.X.tolist())]
BAD = ["bad", "lots", *ROWS[0][2:]]


def parsed(output):
    return list(csv.DictReader(io.StringIO(output)))


@pytest.fixture
def cases(tmp_path):
    (tmp_path / "cases.csv").write_text(text([HEADER, *ROWS]))
    return tmp_path / "cases.csv"


def test_answers_are_the_service_s(paceptron, server, cases):
    headers = {"Content-Type": "text/csv", "Accept": "text/csv"}
    served = server.post("/predict/tumor", data=cases.read_bytes(), headers=headers)
    expected = parsed(served.content.decode("utf-8-sig"))
    found = parsed(paceptron("predict", "tumor", cases).stdout)
    assert [float(row.pop("confidence")) for row in found] == pytest.approx(
        [float(row.pop("confidence")) for row in expected]
    )
    assert found == expected
    assert (len(found), found[7]["id"], found[7]["prediction"]) == (569, "007", "malignant")


def test_several_files_and_standard_input(paceptron, tmp_path):
    (tmp_path / "book.xlsx").write_bytes(workbook([HEADER, *ROWS[:2]]))
    piped = text([ROWS[19][1:]])
    done = paceptron("predict", "tumor", "-", "book.xlsx", "-o", "out.csv", input=piped, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (0, "")
    assert [
        (row["file"], row["id"], row["prediction"]) for row in parsed((tmp_path / "out.csv").read_text())
    ] == [
        ("stdin", "", "benign"),
        ("book.xlsx", "000", "malignant"),
        ("book.xlsx", "001", "malignant"),
    ]


def test_pictures(paceptron, tmp_path):
    picture = Image.new("L", (200, 200), "white")
    picture.save(tmp_path / "blank.png")
    ImageDraw.Draw(picture).ellipse((60, 30, 140, 170), outline="black", width=14)
    picture.save(tmp_path / "zero.png")
    zero, blank = parsed(
        paceptron("predict", "digit", "zero.png", "blank.png", "--keep-going", cwd=tmp_path).stdout
    )
    assert (zero["file"], zero["prediction"], zero["guaranteed"], zero["error"]) == (
        "zero.png",
        "0",
        "false",
        "",
    )
    assert (blank["prediction"], "ink" in blank["error"]) == ("", True)
    assert "takes no pictures" in paceptron("predict", "tumor", "zero.png", cwd=tmp_path).stderr


@pytest.mark.parametrize("options", [(), ("-o", "out.csv")])
def test_a_late_fault_leaves_no_output(paceptron, tmp_path, options):
    (tmp_path / "cases.csv").write_text(text([HEADER, *ROWS * 5, BAD]))
    (tmp_path / "out.csv").write_text("earlier")
    done = paceptron("predict", "tumor", "cases.csv", *options, cwd=tmp_path)
    assert (done.returncode, done.stdout) == (1, "")
    assert "cases.csv: row 2846, mean_radius" in done.stderr
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert len(list(tmp_path.iterdir())) == 2


def test_keep_going_marks_bad_rows_in_place(paceptron, cases):
    cases.write_text(text([HEADER, ROWS[0], BAD, ROWS[1][:9], ROWS[19]]))
    done = paceptron("predict", "tumor", cases, "--keep-going")
    rows = parsed(done.stdout)
    assert [(row["id"], row["prediction"], row["error"][:6]) for row in rows] == [
        ("000", "malignant", ""),
        ("bad", "", "row 2,"),
        ("001", "", "row 3:"),
        ("019", "benign", ""),
    ]
    assert "2 of 4 rows" in done.stderr
    cases.write_text(text([HEADER, BAD]))
    assert paceptron("predict", "tumor", cases, "--keep-going").returncode == 1


@pytest.mark.parametrize(
    ("output", "words"),
    [
        ("link.csv", "also an input"),
        ("nowhere/out.csv", "does not exist"),
        (".", "folder"),
        ("out.xlsx", "CSV"),
    ],
)
def test_an_unusable_output_is_refused(paceptron, cases, output, words):
    before = cases.read_bytes()
    (cases.parent / "link.csv").symlink_to(cases)
    done = paceptron("predict", "tumor", cases, "-o", output, cwd=cases.parent)
    assert (done.returncode, words in done.stderr, cases.read_bytes()) == (1, True, before)


def test_a_closed_pipe_is_quiet(paceptron, cases):
    reading, writing = os.pipe()
    os.close(reading)
    done = paceptron("predict", "tumor", cases, capture_output=False, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, "")


def test_memory_does_not_grow_with_the_rows(cases):
    peaks = []
    for copies in 4, 16:
        cases.write_text(text([HEADER, *ROWS * copies]))
        tracemalloc.start()
        assert main(["predict", "tumor", str(cases), "-o", str(cases.with_name("out.csv"))]) == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < peaks[0] + 2**20


@pytest.mark.parametrize("options", [(), ("--keep-going",)])
def test_probabilities_and_what_was_assumed_or_skipped(cases, capfd, options):
    cases.write_bytes(text([HEADER, ["Łódź", *ROWS[0][1:]], [""] * 31, ROWS[19]]).encode("cp1250"))
    assert main(["predict", "tumor", str(cases), "--probabilities", *options]) == 0
    out, err = capfd.readouterr()
    for row in parsed(out):
        assert float(row[f"probabilities.{row['prediction']}"]) == pytest.approx(float(row["confidence"]))
    assert "Windows-1252" in err
    assert "an empty row after row 1" in err
    assert main(["predict", "tumor", str(cases), "--encoding", "cp1250", *options]) == 0
    out, err = capfd.readouterr()
    assert ([row["id"] for row in parsed(out)], "Windows-1252" in err) == (["Łódź", "019"], False)
