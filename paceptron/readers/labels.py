"""Which of a model's classes each label in a user's file means. A code such as 0 or 1 is never guessed."""

from collections.abc import Sequence

import numpy as np

from paceptron.arrays import Indices
from paceptron.errors import Fault, InvalidInput, SettingError, listed, quoted, row_numbers
from paceptron.model.cells import canonical, spelling_key
from paceptron.model.schema import Schema

NO_LABEL = -1

_MAX_SPELLINGS = 1000


def _look_up(text: str, known: dict[str, int]) -> int | None:
    """The class of a text, by its exact spelling, or else by any spelling of it that fits one class only."""
    if text in known:
        return known[text]
    key = spelling_key(text)
    alike = {index for spelling, index in known.items() if spelling_key(spelling) == key}
    return alike.pop() if len(alike) == 1 else None


def _spellings(schema: Schema) -> dict[str, int]:
    aliases = {alias: schema.classes.index(label) for alias, label in schema.class_aliases.items()}
    return aliases | {str(label): index for index, label in enumerate(schema.classes)}


def class_index(text: str, schema: Schema) -> int | None:
    """The class that a label spells, if any."""
    return _look_up(text, _spellings(schema))


def parse_meanings(options: Sequence[str], schema: Schema) -> dict[str, int]:
    """Options like `1=malignant`, as indices into the classes."""
    known, meanings = _spellings(schema), dict[str, int]()
    for option in options:
        # Either side may hold the sign itself, as in `low=<=50K`.
        splits = [(option[:at], option[at + 1 :]) for at, sign in enumerate(option) if sign == "="]
        pairs = [(canonical(text), _look_up(canonical(label), known)) for text, label in splits]
        text, index = next((pair for pair in pairs if pair[1] is not None), ("", None))
        if index is None:
            raise SettingError(
                f"Expected TEXT=CLASS, where CLASS is one of {listed(schema.classes, 20)}, got {quoted(option)}.",
                advice="Correct {label}.",
            )
        if meanings.setdefault(text, index) != index:
            raise SettingError(f"{quoted(text)} is given two meanings.", advice="Keep one in {label}.")
    return meanings


def label_codes(
    column: str, cells: Sequence[str], rows: Sequence[int], schema: Schema, meanings: dict[str, int]
) -> tuple[Indices, list[str]]:
    """The class, or `NO_LABEL`, of each cell in a target column, and warnings. `rows` number the cells."""
    texts = list(map(canonical, cells))
    first_rows: dict[str, int] = {}
    for row, text in zip(rows, texts, strict=True):
        first_rows.setdefault(text, row)
    if len(first_rows) > _MAX_SPELLINGS:
        raise InvalidInput(
            f"{quoted(column)} has over {_MAX_SPELLINGS:,} different values.", advice="Check {target}."
        )
    classes, warnings = resolve(first_rows, column, schema, meanings)
    y = np.array([classes[text] for text in texts])
    unlabelled = [row for row, text in zip(rows, texts, strict=True) if classes[text] == NO_LABEL]
    if len(unlabelled) == len(y):
        raise InvalidInput(f"{quoted(column)} holds no label at all.", advice="Check {target}.")
    if unlabelled:
        warnings.append(
            f"{len(unlabelled):,} of {len(y):,} rows have no label and are left out: {row_numbers(unlabelled)}."
        )
    return y, warnings


def resolve(
    first_rows: dict[str, int], column: str, schema: Schema, meanings: dict[str, int]
) -> tuple[dict[str, int], list[str]]:
    """The class, or `NO_LABEL`, of each text in a target column (given with its first row), and notes."""
    known = _spellings(schema)
    found: dict[str, int] = {}
    for text in first_rows:
        if text in schema.missing_texts and text not in meanings and text not in known:
            found[text] = NO_LABEL
            continue
        index = _look_up(text, meanings)
        index = _look_up(text, known) if index is None else index
        if index is not None:
            found[text] = index
    unknown = [text for text in first_rows if text not in found]
    # Of two codes for two classes, the one that the user explained settles the other.
    if len(schema.classes) == 2 and len(meanings) == len(unknown) == 1:
        (given,) = meanings.values()
        labelled = [text for text, index in found.items() if index != NO_LABEL]
        if len(labelled) == 1 and _look_up(labelled[0], meanings) is not None:
            other = (
                f"The only other label, {quoted(unknown[0])}, is read as {quoted(schema.classes[1 - given])}."
            )
            return found | {unknown[0]: 1 - given}, [other]
    if unknown:
        raise InvalidInput(
            f"{quoted(column)} holds {listed(unknown)}, but the model's classes are {listed(schema.classes, 20)}.",
            (Fault(first_rows[text], column, f"expected a class, got {quoted(text)}") for text in unknown),
            advice="Files code their labels in different ways, so say what each means with {label} TEXT=CLASS.",
        )
    return found, []
