"""A first schema for an imported model, from what its graph reads and from the table's header."""

from collections import Counter
from collections.abc import Sequence

from paceptron.errors import InvalidInput
from paceptron.learning.importing.draft import Draft
from paceptron.model.cells import as_text
from paceptron.model.schema import LABEL_COLUMN, OTHER_COLUMN, Feature, Schema, folded
from paceptron.tables.header import spelled
from paceptron.tables.names import find_column, listed
from paceptron.tables.table import Table


class Heading:
    """Where a model's columns are in the table. A model with no names takes the table's, in their order."""

    def __init__(
        self,
        table: Table,
        label_column: int,
        own_names: Sequence[str] | None,
        width: int,
        ignore: Sequence[str],
    ) -> None:
        self._table, self._label_column = table, label_column
        self._titles = spelled(table.header or [""] * table.width)
        self._by_position = own_names is None or table.header is None
        self._places: Sequence[int | None]
        if own_names is None or table.header is None:
            ignored = {find_column(name, table.header, table.width) for name in ignore}
            places = [index for index in range(table.width) if index != label_column and index not in ignored]
            if len(places) != width:
                raise InvalidInput(
                    f"The model's {width} columns are matched by position, but the table has {len(places)} beside "
                    f"the target: {listed([self._titles[index] for index in places], 10)}.",
                    advice="Give just its columns, in the order that it was fitted on, or name the others in {ignore}.",
                )
            self.names = [self._titles[index] for index in places] if own_names is None else list(own_names)
            self._places = places
        else:
            place_of = {folded(title): index for index, title in enumerate(self._titles)}
            place_of |= {title: index for index, title in enumerate(self._titles)}
            self.names = list(own_names)
            self._places = [place_of.get(name, place_of.get(folded(name))) for name in own_names]
        if twice := [name for name, count in Counter(self.names).items() if count > 1]:
            raise InvalidInput(
                f"Expected a name of its own for each column, but {listed(twice)} comes twice."
            )

    def cells(self, column: int) -> list[str]:
        """The texts in the first rows of one of the model's columns, the commonest first."""
        place = self._places[column]
        counts = Counter(row[place] for row in self._table.sample) if place is not None else Counter([""])
        return [cell for cell, _ in counts.most_common()]

    def schema(self, draft: Draft) -> Schema:
        """A schema that allows any gap and any truth value, for `tightened` to narrow."""
        features = tuple(
            Feature(
                name,
                categories=tuple(map(as_text, source.codes)),
                nullable=True,
                any_spelling=True,
                binary=not source.codes,
            )
            for name, source in zip(self.names, draft.sources, strict=True)
            if source.used
        )
        used = {feature.name for feature in features}
        roles = {place: name for place, name in zip(self._places, self.names, strict=True) if name in used}
        roles[self._label_column] = LABEL_COLUMN
        layout = tuple(roles.get(index, OTHER_COLUMN) for index in range(self._table.width))
        spare = {name: OTHER_COLUMN for name in self.names if name not in used}
        spare |= {title: role for title, role in zip(self._titles, layout, strict=True) if role not in used}
        layouts = (layout,) if used <= set(layout) else ()  # otherwise reading the table names what it lacks
        return Schema(features, draft.labels, layouts=layouts, spare_columns=spare)

    def notes(self) -> list[str]:
        if not self._by_position:
            return []
        return [f"The model's columns are taken to be the table's, in this order: {listed(self.names, 10)}."]
