"""The one rule by which a value, typed or written, becomes a matrix entry."""

import math
import tracemalloc
from dataclasses import asdict, replace

import numpy as np
import pytest

from paceptron.model.schema import OTHER_COLUMN, UNSEEN, Feature, Schema
from paceptron.readers.tables.dates import seconds

SHOP = Feature("shop", categories=("1", "2", "Old Port", "Aa", "AA", "True?", "-"), any_spelling=True)
MEMBER = Feature("member", categories=("False", "True"), any_spelling=True)
FEE = Feature("fee", unit="$")


@pytest.mark.parametrize(
    ("feature", "values", "entry"),
    [
        (SHOP, ["2", "2.0", "2,0", "02", "+2", " 2 ", "'2'", 2, 2.0], 1),
        (SHOP, ["OLD PORT", "old\N{NO-BREAK SPACE}port", "Old  Port", "'Old Port'"], 2),
        (SHOP, ["Aa"], 3),
        (SHOP, ["AA"], 4),
        (SHOP, ["-", "'-"], 6),
        (SHOP, ["aa", "20", "-2", "2.5", "2,000", "OldPort", 3], UNSEEN),
        (SHOP, [None, math.nan, "", " ", "NA", "?"], math.nan),
        (replace(SHOP, missing=("?",)), ["NA"], UNSEEN),
        (replace(SHOP, categories=("EU", "NA")), ["NA"], 1),
        (replace(SHOP, categories=(" Private", " State")), ["Private", " Private"], 0),
        (MEMBER, [True, "TRUE", "true", 1, "1", "1.0"], 1),
        (MEMBER, [False, "FALSE", 0, "0"], 0),
        (Feature("paid", binary=True), [True, "True", 1], 1),
        (Feature("size"), [True, "1.5", "$5", [1]], None),
        (FEE, ["$1,813.50", "$ 1813.5", "1,813.50 $", 1813.5], 1813.5),
        (FEE, ["-$5", "$-5", "($5.00)"], -5),
        (FEE, ["€5", "5 kg", "$1.813,50"], None),
        (Feature("fee", unit="€", decimal=","), ["1.813,50 €"], 1813.5),
        (Feature("depth", missing=("-999",)), [-999, -999.0], math.nan),
    ],
)
def test_each_spelling_gives_the_same_entry(feature, values, entry):
    np.testing.assert_equal([feature.entry(value) for value in values], [entry] * len(values))


def test_a_feature_of_format_1_matches_as_it_did():
    stored = {"name": "shop", "aliases": [], "categories": ["2", "Hill", "True"], "nullable": False}
    feature = Feature.from_json(stored)
    values = [" 2", "2.0", "HILL", "NA", "TRUE", True]
    assert list(map(feature.entry, values)) == [0, UNSEEN, UNSEEN, UNSEEN, 2, 2]
    assert math.isnan(feature.cell_code("NA"))


def test_the_rule_is_stored_with_the_feature():
    feature = replace(FEE, decimal=",", missing=("none",), aliases=("Fee",))
    stored = {key: list(value) if type(value) is tuple else value for key, value in asdict(feature).items()}
    assert Feature.from_json(stored) == feature


@pytest.mark.parametrize("spare", [{}, {"cells %": OTHER_COLUMN}])
def test_a_name_with_another_sign_is_another_column(spare):
    schema = Schema((Feature("cells", ("cells #",)), Feature("fee")), ("no", "yes"), spare_columns=spare)
    names = ["cells", "CELLS #", "cells %", "Cells (%)", "Fee ($)"]
    assert list(map(schema.find, names)) == [0, 0, None, None, 1]


def test_an_unused_column_stands_for_no_feature_in_any_spelling():
    schema = Schema((Feature("a_b"),), ("no", "yes"), spare_columns={"ab": OTHER_COLUMN})
    assert list(map(schema.find, ["a_b", "ab", "AB"])) == [0, None, None]


def test_a_long_name_is_not_normalised():
    name = "\ufdfa" * 10**6  # each of which is 18 letters once normalised
    tracemalloc.start()
    found = Schema((SHOP,), ("no", "yes")).find(name), SHOP.entry(name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (found, peak < 2**20) == ((None, UNSEEN), True)


MARCH_17 = 1_710_633_600


@pytest.mark.parametrize(
    ("texts", "moment"),
    [
        ("2024-03-17|2024/3/17|20240317|17/03/2024|17.3.2024|17-03-24|17/3/24|2024-Mar-17", MARCH_17),
        ("17-Mar-2024|17MAR24|17th March 2024|Mar 17, 2024|Sunday, March 17, 2024|17. Mar. 2024", MARCH_17),
        ("2024-03-17T13:30:00Z|2024-03-17 1:30 PM|2024-03-17 15:30:00.0+02:00", MARCH_17 + 13.5 * 3600),
        ("2024-03|03/2024|March 2024|Mar-24", MARCH_17 - 16 * 86_400),
        ("2024-02-30|20241317|1.2.10|10-19|12+ years|March|2024", None),
    ],
)
def test_dates_in_their_common_spellings(texts, moment):
    assert {seconds(text, day_first=True) for text in texts.split("|")} == {moment}
