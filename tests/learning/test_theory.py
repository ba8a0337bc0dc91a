import json

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image
from scipy.optimize import linprog
from sklearn.preprocessing import scale

from paceptron.learning.theory import convergence, rosenblatt, shortest_separator, signed_rows
from paceptron.store import Store
from tests.samples import DIGITS, TUMORS

SAMPLES = {"seed": st.integers(0, 2**32), "rows": st.integers(1, 60), "width": st.integers(1, 6)}


@given(**SAMPLES)
def test_the_theorem_holds_on_separable_samples(seed, rows, width):
    rng = np.random.default_rng(seed)
    Z, teacher = rng.normal(size=(rows, width)), rng.normal(size=width + 1)
    margins = Z @ teacher[:-1] + teacher[-1]
    clear = np.abs(margins) > 0.05 * np.linalg.norm(teacher)
    assume(clear.any())
    figures = convergence(signed_rows(Z[clear], margins[clear] > 0), max_updates=10**6)
    assert figures["converged"]
    assert 1 <= figures["updates"] <= figures["bound"] * (1 + 1e-9)
    assert figures["B"] <= np.linalg.norm(teacher) / np.abs(margins[clear]).min() * (1 + 1e-9)


@given(**SAMPLES, whole=st.booleans())
def test_separability_agrees_with_a_linear_program(seed, rows, width, whole):
    rng = np.random.default_rng(seed)
    Z = rng.normal(size=(rows // 3 + 1, width))
    signed = signed_rows(Z.round() if whole else Z, rng.random(len(Z)) < 0.5)
    program = linprog(np.zeros(width + 1), A_ub=-signed, b_ub=-np.ones(len(Z)), bounds=(None, None))
    assert (shortest_separator(signed) is not None) == program.success


def test_the_algorithm_is_the_naive_one():
    signed = signed_rows(DIGITS.data / 16, DIGITS.target == 2)
    w, updates = np.zeros(65), 0
    while (wrong := next((row for row in signed if row @ w <= 0), None)) is not None:
        w, updates = w + wrong, updates + 1
    run = rosenblatt(signed, max_updates=updates)
    assert (run.updates, run.converged, run.weights.tolist()) == (updates, True, w.tolist())
    assert not rosenblatt(signed, max_updates=updates - 1).converged


def test_the_tumours_are_separable_but_only_just():
    figures = convergence(signed_rows(scale(TUMORS.data), TUMORS.target == 0), max_updates=1000)
    assert (figures["R"], figures["B"]) == pytest.approx((20.570, 718.12), rel=1e-4)
    assert (figures["separable"], figures["converged"], figures["updates"]) == (True, False, 1000)


def test_the_command_on_digits(paceptron):
    figures = json.loads(paceptron("theory", "digit", "--json", "--max-updates", 2000).stdout)
    runs = figures["convergence"]
    assert [runs[digit]["B"] for digit in "025"] == pytest.approx([5.7101, 7.3297, 17.128], rel=1e-4)
    assert [runs[digit]["updates"] for digit in "025"] == [105, 229, 1332]
    assert runs["0"]["R"] == pytest.approx(4.9089, rel=1e-4)
    assert [digit for digit, run in runs.items() if not run["separable"]] == ["8", "9"]
    assert figures["vc_dimension"] == 65


def test_the_command_on_a_table_with_a_plot(paceptron, orchard_store, tmp_path):
    table = "--data", orchard_store.parent / "orchard.csv", "--target", "fruit"
    run = paceptron("theory", "orchard", *table, "--max-updates", 3, "--plot", tmp_path / "plot.png")
    assert run.returncode == 0, run.stderr
    assert "would never stop" in run.stdout
    assert "do not certify the served model" in run.stdout
    with Image.open(tmp_path / "plot.png") as plot:
        assert len(plot.getcolors(10**6)) > 100


def test_the_command_on_a_stored_model(paceptron, orchard_store):
    shown = json.loads(paceptron("theory", "orchard", "--json", "--models", orchard_store).stdout)
    info = Store(orchard_store).load("orchard").info
    assert (shown["rows"], shown["convergence"]) == (info["n_train"], info["theory"]["convergence"])
    assert "--data" in paceptron("theory", "orchard", "--plot", "x.png", "--models", orchard_store).stderr
