"""The forms in which a JSON document holds rows: ours, pandas' and MLflow's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paceptron.errors import Fault, InvalidInput, quoted
from paceptron.inputs.records import Records
from paceptron.inputs.values import described
from paceptron.limits import Limits
from paceptron.model.schema import Schema
from paceptron.tables.table import check_row_count

# The key that marks each form. A bare list stands for the second, and {"columns", "data"} for the last.
FORMS = ("features", "instances", "image", "dataframe_records", "dataframe_split")
SPLIT_KEYS = ("columns", "data", "index")


@dataclass(eq=False)
class JsonRows:
    """A document's rows, not yet matched to a model."""

    rows: list[Any]
    is_batch: bool = True
    names: tuple[str, ...] | None = None
    ids: list[str | None] | None = None

    def for_model(self, schema: Schema, limits: Limits) -> Records:
        check_row_count(len(self.rows), limits)
        return Records(self.rows, schema, self.is_batch, names=self.names, ids=self.ids)


def _wrong(field: str, message: str) -> InvalidInput:
    return InvalidInput.of([Fault(None, field, message)])


def one_row(value: object) -> JsonRows:
    return JsonRows([value], is_batch=False)


def listed_rows(value: object, field: str = "instances") -> JsonRows:
    if not isinstance(value, list) or not value:
        came = "none" if value == [] else described(value)
        raise _wrong(field, f"expected a list of one or more rows, got {came}")
    return JsonRows(value)


def split_rows(value: object) -> JsonRows:
    """pandas' `split`. An index of text names the rows, while one of numbers mostly just counts them."""
    if not isinstance(value, dict):
        raise _wrong("dataframe_split", f"expected an object with columns and data, got {described(value)}")
    if "index_names" in value:
        raise _other_orient('"tight"')
    refuse_strays(value, SPLIT_KEYS)
    found = listed_rows(value.get("data"), "data")
    columns, index = value.get("columns"), value.get("index")
    if columns is not None:
        if not isinstance(columns, list) or not columns or not {str, int}.issuperset(map(type, columns)):
            raise _wrong("columns", "expected a list of one or more names")
        found.names = tuple(map(str, columns))
    if index is not None:
        if not isinstance(index, list) or len(index) != len(found.rows):
            raise _wrong("index", f"expected a list of {len(found.rows):,} labels, one for each row of data")
        if all(isinstance(label, str) for label in index):
            found.ids = index
    return found


READERS: dict[str, Callable[[object], JsonRows]] = {
    "features": one_row,
    "instances": listed_rows,
    "dataframe_records": lambda value: listed_rows(value, "dataframe_records"),
    "dataframe_split": split_rows,
}


def refuse_strays(members: dict[str, Any], known: tuple[str, ...]) -> None:
    for key in members:
        if key not in known:
            raise _wrong(key[:60], f"expected only {', '.join(known)}, got this field")


def _other_orient(orient: str) -> InvalidInput:
    return InvalidInput(
        f"Expected rows, got what looks like pandas' orient {orient}, which is not read. "
        'Write the frame with orient="records" or orient="split".'
    )


def refuse_other_orients(document: dict[str, Any]) -> None:
    if "schema" in document and "data" in document:
        raise _other_orient('"table"')
    kinds = set(map(type, document.values()))
    if kinds == {dict}:
        raise _other_orient('"columns" (its default) or "index"')
    if kinds == {list} and len(document) > 1:
        raise _other_orient('"list"')


def in_form(document: object, takes_pictures: bool = False) -> tuple[str, dict[str, Any]]:
    """Which of `FORMS` a document has, and the document as an object with that key."""
    if isinstance(document, list):
        if document and not isinstance(document[0], list | dict):
            raise InvalidInput(
                'Expected a list of rows, got a list of values. Send one row as {"features": row}.'
            )
        return "instances", {"instances": document}
    if not isinstance(document, dict):
        came = described(document)
    else:
        forms = [form for form in FORMS if form in document]
        if len(forms) == 1:
            return forms[0], document
        if not forms:
            if "columns" in document and "data" in document:
                return "dataframe_split", {"dataframe_split": document}
            refuse_other_orients(document)
        came = ", ".join(map(quoted, forms or list(document)[:5])) or "an empty object"
    picture = ', {"image": base64}' if takes_pictures else ""
    raise InvalidInput(
        f'Expected exactly one of {{"features": row}}{picture}, {{"instances": [rows]}}, a list of rows '
        f'or {{"columns": names, "data": [rows]}}, got {came}.'
    )
