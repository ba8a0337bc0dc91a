"""A user's table as a data set."""

import numpy as np
import pytest

from paceptron.errors import InvalidInput
from paceptron.learning.table import load_table
from tests.readers.samples import read, refusal, text, workbook

N = 60
RNG = np.random.default_rng(0)
SIZE, WEIGHT = RNG.normal(10, 2, (2, N)).round(4).tolist()
KIND = RNG.choice(["cat", "dog"], N).tolist()
COLOUR = RNG.choice(["red", "None", "blue"], N).tolist()


@pytest.fixture
def load(tmp_path):
    """Loads a file, and checks that the resulting schema reads that same file back."""

    def load(content, target="kind", unlabelled=(), **options):
        content = content if isinstance(content, bytes) else content.encode()
        (tmp_path / "pets").write_bytes(content)
        data = load_table(tmp_path / "pets", target, **options)
        np.testing.assert_array_equal(
            np.delete(read(content, data.schema).X, list(unlabelled), axis=0), data.X
        )
        return data

    return load


def rows(**columns):
    columns = {"size": SIZE, **columns} | {"kind": columns.get("kind", KIND)}
    return [list(columns), *map(list, zip(*columns.values(), strict=True))]


def notes(data):
    return " ".join(data.notes)


@pytest.mark.parametrize("save", [text, workbook, lambda table: text(table, delimiter=";").replace(".", ",")])
def test_numbers_categories_and_gaps(load, save):
    data = load(save([["My pets"], *rows(weight=["NA", *WEIGHT[1:]], colour=["", *COLOUR[1:]])]))
    size, weight, colour = data.schema.features
    assert (size.nullable, weight.nullable, colour.nullable) == (False, True, True)
    assert colour.categories == ("blue", "None", "red")
    assert data.X[:, 0].tolist() == SIZE
    assert np.isnan(data.X).sum(axis=0).tolist() == [0, 1, 1]
    assert [data.schema.classes[index] for index in data.y] == KIND
    assert "weight (1), colour (1)" in notes(data)
    assert "median" in notes(data)
    assert "My pets" in notes(data)


def test_names_are_snake_case_and_unique(load):
    header = ["Bill Length (mm)", "pH", "bodyMass", "体重", "a b", "a_b", "x", "x", "%", "", "kind"]
    table = [[*row, kind] for row, kind in zip(RNG.random((N, 10)).tolist(), KIND, strict=True)]
    data = load(text([header, *table]))
    assert (
        " ".join(data.schema.names) == "bill_length_mm ph body_mass 体重 a_b_2 a_b x x_2 column_9 column_10"
    )
    assert (data.schema.find("a b"), data.schema.find("a_b")) == (4, 5)


@pytest.mark.parametrize(
    ("header", "target", "names"),
    [
        ([], "3", ("column_1", "column_2")),
        ([[0, 1, 2]], "3", ("column_1", "column_2")),
        ([[0, 1, "kind"]], "Kind", ("column_1", "column_2")),
        ([["V1", "V2", "V3"]], "V3", ("v1", "v2")),
        ([["size", "weight", "kind"]], "3", ("size", "weight")),
        ([[2019, 2020, "kind"]], "3", ("2019", "2020")),
    ],
)
def test_no_row_is_taken_for_a_header_nor_a_header_for_a_row(load, header, target, names):
    data = load(text(header + rows(weight=WEIGHT)[1:]), target)
    assert (data.schema.names, data.schema.classes, len(data.X)) == (names, ("cat", "dog"), N)


@pytest.mark.parametrize("start", [0, 1])
def test_a_table_of_words_alone(load, start):
    data = load(text(rows(size=COLOUR[::-1], colour=COLOUR)[start:]), "3")
    assert (len(data.X), data.schema.classes) == (N, ("cat", "dog"))


@pytest.mark.parametrize(
    ("name", "cells", "words"),
    [
        ("PassengerId", RNG.integers(0, 10**6, N), "an id"),
        ("owner_id", [n // 2 for n in range(N)], "an id"),
        ("n", range(1, N + 1), "numbers the rows"),
        ("Case No", RNG.permutation(10**4)[:N], "numbers the rows"),
        ("remark", [f"seen on day {n}" for n in range(N)], "free text"),
        ("tail", [f"{n} {'in' if n % 3 else 'cm'}" for n in range(N)], "one unit"),
        ("bought", [20240310 + n % 9 for n in range(N)], "dates"),
        ("fed", [f"{n % 9 + 1:02}-Mar-2024" for n in range(N)], "dates"),
        ("born", [f"2024-03-{n % 9 + 10}" for n in range(N)], "dates"),
        ("seen", [f"{n % 9 + 1}/3/2024 10:00" for n in range(N)], "dates"),
        ("legs", [4] * N, "constant"),
        ("home", ["yes"] * N, "constant"),
        ("age", [""] * N, "empty"),
    ],
)
def test_useless_columns_are_left_out_and_reported(load, name, cells, words):
    data = load(text(rows(**{name: cells})))
    assert data.schema.names == ("size",)
    assert any(name in note and words in note for note in data.notes)


@pytest.mark.parametrize(
    ("name", "cells", "categories"),
    [
        ("income", RNG.permutation(10**5)[:N], ()),
        ("reynolds_number", RNG.permutation(10**5)[:N], ()),
        ("postcode", ["00410", "10115"] * 30, ("00410", "10115")),
        (
            "age",
            ["< 1 year", "1 year", "2 years", "10+ years"] * 15,
            ("1 year", "2 years", "10+ years", "< 1 year"),
        ),
        ("coat", ["'long'", "'short'"] * 30, ("long", "short")),
        ("refractive_index", WEIGHT, ()),
        ("has_id", ["no", "yes"] * 30, ("no", "yes")),
        ("paid", RNG.integers(0, 2, N), ()),
        ("children", ["0", "1", "2", "10", "10+", "1"] * 10, ("0", "1", "2", "10", "10+")),
    ],
)
def test_useful_columns_are_kept(load, name, cells, categories):
    data = load(text(rows(**{name: cells})))
    assert (data.schema.names, data.schema.features[1].categories) == (("size", name), categories)
    assert "gives the label away" not in notes(data)


@pytest.mark.parametrize("stray", ["12 kg", "inf", "1e40", "1,5"])
def test_a_stray_text_among_numbers_is_an_error(load, stray):
    with pytest.raises(InvalidInput, match="row 8, weight") as caught:
        load(text(rows(weight=[*WEIGHT[:7], stray, *WEIGHT[8:]])))
    assert stray in caught.value.faults[0].message


@pytest.mark.parametrize(
    "cells",
    [
        [kind.upper() for kind in KIND],
        [size + 100 * (kind == "cat") for size, kind in zip(SIZE, KIND, strict=True)],
    ],
)
def test_a_column_that_gives_the_label_away_is_reported(load, cells):
    assert "leak gives the label away" in notes(load(text(rows(leak=cells))))


def test_a_column_of_text_has_no_say_in_the_decimal_mark(load):
    with pytest.raises(InvalidInput, match="ambiguous"):
        load(text(rows(size=[1.125, 2.375] * 30, answers=["1,2", "1,2,4"] * 30), delimiter=";"))


@pytest.mark.parametrize(
    ("cells", "unit", "values"),
    [
        (["$1,813.30", "-$5", "0"], "$", [1813.3, -5, 0]),
        (["$1,800", "$950", "NA"], "$", [1800, 950, np.nan]),
        (["6.3%", "12 %", "0.5%"], "%", [6.3, 12, 0.5]),
        (["12 kg", "3.5 kg", "7kg"], "kg", [12, 3.5, 7]),
    ],
)
def test_a_column_with_one_unit_is_numbers(load, cells, unit, values):
    data = load(text(rows(size=cells * 20)))
    assert data.schema.features[0].unit == unit
    np.testing.assert_array_equal(data.X[:3, 0], values)


def test_a_stray_text_among_amounts_draws_a_warning_that_missing_settles(load):
    content = text(rows(rate=["unknown", *(f"{n % 20}.5%" for n in range(N - 1))]))
    (warning,) = load(content).warnings
    assert "also 'unknown'" in warning
    assert load(content, missing=["unknown"]).X[1:3, 1].tolist() == [0.5, 1.5]


def test_amounts_with_a_decimal_comma(load):
    data = load(text(rows(size=["1.813,30 €", "2.500 €"] * 30), delimiter=";"))
    assert data.X[:2, 0].tolist() == [1813.3, 2500]
    assert data.schema.features[0].entry("1.200 €") == 1200


def test_a_ledger_s_negatives_are_refused_and_not_taken_for_free_text(load):
    with pytest.raises(InvalidInput, match="row 1, size"):
        load(text(rows(size=[size if n % 2 else f"({size})" for n, size in enumerate(SIZE)])))


@pytest.mark.parametrize(
    ("name", "cells", "words"),
    [
        ("zip", RNG.integers(10_000, 99_999, N), "may hold codes"),
        ("weight", [f"{n:05}" for n in RNG.permutation(900)[:N]], "may hold codes"),
        ("opened", RNG.integers(45_000, 45_500, N), "may hold dates"),
    ],
)
def test_a_quantity_that_may_be_something_else_draws_a_warning(load, name, cells, words):
    data = load(text(rows(**{name: cells})))
    assert data.schema.features[1].categories == ()
    assert any(words in warning and "`categorical`" in warning for warning in data.warnings)


@pytest.mark.parametrize("cells", [range(1, N + 1), ["01", "02"] * 30, [20240310 + n % 9 for n in range(N)]])
def test_numeric_overrules_every_guess(load, cells):
    data = load(text(rows(n=cells)), numeric=["n"])
    assert (data.X[:, 1].tolist(), data.warnings) == (list(map(float, cells)), ())


def test_scattered_numbers_without_a_header_are_kept_and_sorted_ones_are_ids(load):
    numbers = RNG.permutation(10**5)[:N] + 10**5
    for first, width in (numbers, 2), (sorted(numbers), 1):
        assert load(text(zip(first, SIZE, KIND, strict=True)), "3").X.shape[1] == width


def test_missing_replaces_the_spellings_of_a_gap(load):
    content = text(
        rows(size=["-999.0", "none yet", *SIZE[2:]], region=["NA", "EU"] * 30, kind=["NA", "no"] * 30)
    )
    data = load(content, missing=["-999", "none yet"])
    assert (data.schema.classes, data.schema.features[1].categories) == (("NA", "no"), ("EU", "NA"))
    assert np.isnan(data.X).sum(axis=0).tolist() == [2, 0]
    (warning,) = load(text(rows(region=["NA", "EU", "AS"] * 20))).warnings
    assert "'NA'" in warning
    assert "`missing`" in warning


def test_a_target_named_like_an_id_is_not_echoed(load):
    content = text([["size", "kind_id"], *rows()[1:]])
    assert read(content, load(content, "kind_id").schema).ids is None


def test_a_file_sorted_by_label_gives_nothing_away(load):
    assert "away" not in notes(load(text(rows(colour=COLOUR, age=RNG.integers(0, 12, N), kind=sorted(KIND)))))


def test_labels_stay_as_written_and_oddities_are_reported(load):
    data = load(text(rows(kind=["10", "", "-1", "NA", "02", "Cat", "cat", *["9"] * 53])), unlabelled=(1, 3))
    assert data.schema.classes == ("-1", "02", "9", "10", "Cat", "cat")
    assert "2 of 60 rows have no label" in notes(data)
    assert "rows 2, 4" in notes(data)
    assert "'Cat' and 'cat'" in notes(data)
    assert "'10' (1)" in notes(data)


@pytest.mark.parametrize(
    ("table", "target", "words"),
    [
        (rows(), "size", "continuous"),
        (rows(kind=["cat"] * N), "kind", "only 'cat'"),
        (rows(), "breed", "'size', 'kind'"),
        (rows(), "0", "from 1 to 2"),
        (rows()[1:], "kind", "no header"),
        (rows()[1:], KIND[0], "position: 2"),
        (rows(size=COLOUR, colour=[*COLOUR[:9], "pink", *COLOUR[10:]]), "pink", "no column 'pink'"),
        (rows(size=[1] * N), "kind", "no column to learn from"),
        ([[0, 1, 2], *rows(weight=WEIGHT)[1:]], "2", "column_3 or column_2"),
        ([row[::-1] for row in [*rows(), [600, "Total"]]], "kind", "summary row"),
        ([*rows(kind=[0, 1] * 30), [600, 30]], "kind", "row 61.*the sum"),
        ([*rows(kind=[0, 1] * 30), [10, 0.5]], "kind", "row 61.*the mean"),
        ([*rows(name=[f"n{n}" for n in range(N)]), [10, "Average", "cat"]], "kind", "summary row"),
        (rows(), "-1", "position from 1"),
        ([*rows(), [1, 2, 3]], "kind", "row 61"),
    ],
)
def test_a_refusal_names_its_cause(load, table, target, words):
    with pytest.raises(InvalidInput, match=words):
        load(text(table), target)


def test_many_text_columns_share_a_budget_of_categories(tmp_path):
    rng = np.random.default_rng(0)
    rows = [[*(f"town {n}" for n in rng.integers(50, size=20)), "ab"[row % 2]] for row in range(500)]
    (tmp_path / "wide").write_text(text([[*(f"stop_{n}" for n in range(20)), "kind"], *rows]))
    data = load_table(tmp_path / "wide", "kind")
    assert [len(feature.categories) for feature in data.schema.features] == [30] * 20
    assert "the commonest of 50" in data.notes[0]


@pytest.mark.parametrize(("name", "kept"), [("amount_paid", True), ("uric_acid", True), ("userid", False)])
def test_a_name_that_merely_ends_in_id_is_no_id(load, name, kept):
    whole = np.random.default_rng(0).choice(5000, N, replace=False).tolist()
    data = load(text([["size", name, "kind"], *zip(SIZE, whole, KIND, strict=True)]))
    assert (name in data.schema.names) == kept


def test_years_above_numeric_labels_are_a_header(load):
    data = load(text([[2019, 2020, "y"], *zip(SIZE, WEIGHT, [0, 1] * 30, strict=True)]), "3")
    assert (data.schema.names, data.schema.classes) == (("2019", "2020"), ("0", "1"))


def test_a_category_named_like_a_summary_is_a_category(load):
    data = load(text(rows(coat=["poor", "good", "average"] * 20)))
    assert read("size,coat\n1,poor\n2,good\n3,average", data.schema).X[:, 1].tolist() == [2, 1, 0]


def test_a_headerless_file_is_not_shifted_into_the_training_layout(load):
    ages, smokes = list(range(30, 90, 2)) * 2, [0, 1, 1] * 20
    schema = load(text(rows(size=ages, smokes=smokes, kind=[0, 1] * 30))).schema
    assert read("31,1,0\n95,0,1\n40,0,1", schema).X.tolist() == [[31, 1], [95, 0], [40, 0]]
    assert "more than one way" in str(refusal("0,31,1\n1,45,0\n2,40,0", schema))


def test_the_user_can_overrule_what_a_column_is(load):
    content = text(rows(boat=[*range(59), "C"], store_id=[1, 2, 3] * 20))
    with pytest.raises(InvalidInput, match="`ignore` or `categorical`"):
        load(content)
    data = load(content, ignore=["Boat"], categorical=["3"])
    assert [(f.name, f.categories) for f in data.schema.features] == [
        ("size", ()),
        ("store_id", ("1", "2", "3")),
    ]
    assert "'boat' is left out" in notes(data)
    with pytest.raises(InvalidInput, match="only one of `target` and `ignore`"):
        load(content, ignore=["kind"])
