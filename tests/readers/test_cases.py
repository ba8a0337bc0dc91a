"""Several training tables, and the columns that say which case a row is, whose it is and when it came."""

import numpy as np
import pytest

from paceptron.errors import InvalidInput
from paceptron.learning.table import load_table
from paceptron.readers.labelled import Roles, read_labelled
from tests.readers.samples import text

N = 24
SIZE = [n * 7 % N + 0.5 for n in range(N)]
KIND = ["cat", "dog"] * 12
OWNERS = [f"P{n // 3}" for n in range(N)]


@pytest.fixture
def save(tmp_path):
    def save(name="pets", dialect=None, **columns):
        columns = {"size": SIZE, "kind": KIND} | columns
        columns = {title: cells for title, cells in columns.items() if cells is not None}
        (tmp_path / name).write_text(text([columns, *zip(*columns.values(), strict=True)], **dialect or {}))
        return tmp_path / name

    return save


def test_later_tables_are_matched_by_name_and_read_in_their_own_way(save):
    first = save(shop=[1, 2] * 12, id=range(500, 500 + N))
    commas = [str(size).replace(".", ",") for size in SIZE]
    later = save(
        "more", {"delimiter": ";"}, size=None, kind=["CAT", "DOG"] * 12, Shop=["1,0", "2,0"] * 12, SIZE=commas
    )
    data = load_table([first, later], "2", categorical=["shop"])
    assert data.X[:N].tolist() == data.X[N:].tolist()
    assert (data.schema.classes, data.y.tolist()) == (("cat", "dog"), [0, 1] * N)
    assert data.file_of_row.tolist() == [0] * N + [1] * N


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"size": None, "length": SIZE}, "'size' is a column of 'pets', but not of 'more'"),
        ({"weight": SIZE}, "'weight' is a column of 'more', but not of 'pets'"),
        ({"kind": None, "breed": KIND}, "'more': The table has no column 'kind'"),
        ({"size": ["big", *SIZE[1:]]}, "row 25, size.*'more' from 25"),
    ],
)
def test_a_mismatch_is_refused_by_name(save, columns, words):
    with pytest.raises(InvalidInput, match=words):
        load_table([save(), save("more", **columns)], "kind")


def test_the_group_and_the_time_are_no_features(save):
    days = [f"{n + 1}/03/2024" for n in range(N)]
    data = load_table(save(owner=OWNERS, day=days, kind=["", *KIND[1:]]), "kind", group="owner", time="day")
    assert (data.schema.names, set(data.schema.spare_columns)) == (("size",), {"kind", "owner", "day"})
    assert data.groups.tolist() == [n // 3 for n in range(1, N)]
    assert np.diff(data.times).tolist() == [86_400] * (N - 2)
    assert (data.target, data.date_columns, data.repeated_id_columns) == ("kind", (), ())


@pytest.mark.parametrize(
    ("option", "cells", "words"),
    [
        ("group", [*OWNERS[1:], "NA"], "row 24, extra: expected the row's group"),
        ("time", [*SIZE[1:], ""], "row 24, extra: expected the row's time"),
        ("time", ["2024-03-17"] * 23 + ["soon"], "row 24, extra.*'soon'"),
        ("time", ["01/02/2024", "02/01/2024"] * 12, "whether the day or the month comes first"),
        ("time", ["13/02/2024", "02/13/2024"] * 12, "row 2, extra.*'02/13/2024'"),
    ],
)
def test_a_gap_or_a_doubtful_date_is_refused(save, option, cells, words):
    with pytest.raises(InvalidInput, match=words):
        load_table(save(extra=cells), "kind", **{option: "extra"})


@pytest.mark.parametrize(
    ("name", "cells", "is_id", "repeats"),
    [
        ("id", [f"U{n}" for n in range(N)], True, False),
        ("owner_id", OWNERS, True, True),
        ("id", range(1, N + 1), False, False),
        ("", range(100, 100 + N), False, False),
    ],
)
def test_a_row_counter_is_no_id(save, name, cells, is_id, repeats):
    path = save(
        size=None, kind=None, **{name: cells, "weight": SIZE, "sort": KIND, "seen": ["2 Mar 2024"] * N}
    )
    trained = load_table(path, "sort")
    for data in trained, read_labelled(path, trained.schema, Roles("sort")):
        assert (data.id_column, data.ids) == ((name, list(cells)) if is_id else (None, None))
        assert (data.repeated_id_columns, data.date_columns) == ((name,) if repeats else (), ("seen",))
    assert read_labelled(path, trained.schema, Roles("sort", is_feedback=True)).ids == (
        list(map(str, cells)) if name else None
    )


def test_keep_going_leaves_out_bad_rows_and_keeps_the_rest_in_line(save):
    schema = load_table(save(coat=["long", "short"] * 12), "kind").schema
    path = save(
        size=[1, "big", 3, 4], kind=["cat", "cat", "", "DOG"], coat=["long"] * 3 + ["none"], owner_id="wxyz"
    )
    with pytest.raises(InvalidInput, match="row 2, size"):
        read_labelled(path, schema, Roles("kind"))
    data = read_labelled(path, schema, Roles("kind", group="owner_id"), keep_going=True)
    assert (data.X[:, 0].tolist(), data.y.tolist(), data.ids) == ([1, 4], [0, 1], ["w", "z"])
    assert (data.groups.tolist(), data.bad_rows, data.unseen) == ([0, 1], 1, {(1, 1): "none"})
    for warning, words in zip(data.warnings, ["row 2, size", "row 3", "coat has a category"], strict=True):
        assert words in warning
