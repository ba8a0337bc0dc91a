"""Release 1.0's signatures in `service`. That package lies above this one, so its parts are found by name."""

from typing import Any

from paceptron.arrays import Floats
from paceptron.model.rows import only_valid
from paceptron.model.schema import Schema
from paceptron.readers import formats
from paceptron.readers.records import Records
from paceptron.released.finder import resolve


def read_rows(schema: Schema, rows: list[Any]) -> tuple[Floats, list[str | None] | None]:
    (block,) = only_valid(Records(rows, schema).blocks(len(rows)))
    return block.X, None if block.ids is None else list(block.ids)


class RowReader:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema

    def read(self, rows: list[Any]) -> tuple[Floats, list[str | None] | None]:
        return read_rows(self._schema, rows)


def require_keys(app: Any, keys: tuple[str, ...]) -> None:
    settings = resolve("service.settings:Settings")(api_keys=keys)
    resolve("service.api.access:require_keys")(app, resolve("service.runtime.keys:Keys")(settings))


JSON_TYPES, XLSX = formats.JSON_BODY.media_types, formats.XLSX.media_types[0]
