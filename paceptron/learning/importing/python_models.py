"""Any classifier or function as a Python scorer: what its columns hold, and how it likes to be asked.

Every trial goes through the process that will serve it, so a model that imports is known to stand alone.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import InvalidInput, Unsupported, listed
from paceptron.learning.importing.held_out import Heading, HeldOutTable
from paceptron.learning.importing.mistakes import parts_of
from paceptron.learning.importing.own_code import is_own, standing_alone
from paceptron.learning.importing.pipelines import inputs_of
from paceptron.learning.importing.saved import Saved
from paceptron.learning.labels import MAX_CLASSES, natural_order
from paceptron.model import cells
from paceptron.model.rows import Dataset
from paceptron.model.schema import FREE_TEXT, UNSEEN, Feature, Label
from paceptron.readers.tables.names import names_an_id, names_an_index
from paceptron.scorers import takes
from paceptron.scorers.hosted import Hosted
from paceptron.scorers.python import Call, Python, label_key
from paceptron.scorers.shapley import background_of

TRIAL_ROWS = 2000
# Texts are categories, and so are stored, only if they are few and short, and nearly all of them repeat.
MOST_CATEGORIES, LONGEST_CATEGORY, LEAST_REPEATED = 100, 50, 0.9
# These may decide on another class than the likeliest, however seldom they do so on the held-out rows.
DECIDERS = {"FixedThresholdClassifier", "TunedThresholdClassifierCV", "SVC", "NuSVC", "CatBoostClassifier"}
IS_WHOLE = re.compile(r"[-+]?\d+").fullmatch


@dataclass
class _Cells:
    """What a column of the table holds."""

    kinds: set[str] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)  # of its first few hundred different texts
    filled: int = 0

    def add(self, column: Sequence[str]) -> None:
        for cell, count in Counter(column).items():
            text = cell.strip()
            if text in cells.MISSING_TO_PANDAS:
                self.kinds.add("missing")
                continue
            self.filled += count
            if cell in self.counts or len(self.counts) <= 3 * MOST_CATEGORIES:
                self.counts[cell] += count
            if text.lower() in cells.TRUTHS:
                self.kinds.add("bool")
            elif text in cells.MISSING_NUMBER:
                self.kinds.add("mark")
            else:
                self.kinds.add("int" if IS_WHOLE(text) else "float" if cells.is_number(text) else "text")

    @property
    def kind(self) -> str:
        """The dtype that pandas would give it, except that numbers with a mark such as ? for none are numbers."""
        kinds = self.kinds - {"missing"}
        if "text" in kinds or kinds == {"mark"} or kinds > {"bool"}:
            return "text"
        return "bool" if kinds == {"bool"} else "int" if self.kinds == {"int"} else "float"

    def categories(self, known: set[str]) -> tuple[str, ...]:
        """Its texts that repeat and those that the model knows, or else `FREE_TEXT`."""
        repeated = {text for text, count in self.counts.items() if count > 1}
        if not known and (
            sum(self.counts[text] for text in repeated) < LEAST_REPEATED * self.filled
            or len(repeated) > MOST_CATEGORIES
            or any(len(text) > LONGEST_CATEGORY for text in self.counts)
        ):
            return FREE_TEXT
        return tuple(sorted(known or repeated, key=natural_order)) or FREE_TEXT


def _known_texts(model: Any, name: str, held: _Cells) -> set[str]:
    """The categories that an encoder has for a column, if most of its cells are among them."""
    for part in parts_of(model):
        names, lists = getattr(part, "feature_names_in_", ()), getattr(part, "categories_", ())
        for _, categories in filter(lambda pair: pair[0] == name, zip(names, lists, strict=False)):
            texts = {str(text) for text in categories if isinstance(text, str)}
            if 2 * sum(held.counts[text] for text in texts) > held.filled:
                return texts
    return set()


def _has_a_vectorizer(model: Any) -> bool:
    return any(hasattr(part, "build_analyzer") for part in parts_of(model))


def python_scorer(
    saved: Saved, rows: HeldOutTable, heading: Heading, floor: float, text: Sequence[str]
) -> tuple[Python, Dataset]:
    """The scorer, and the rows under a schema that allows a missing value everywhere.

    `text` names the columns that hold free text, whatever they look like.
    """
    model = saved.model
    own_names, width = (None, None) if saved.is_function else inputs_of(model)
    held, labels = [_Cells() for _ in heading.names], _Cells()
    for columns in rows.columns(heading):
        for summary, column in zip([*held, labels], columns, strict=True):
            summary.add(column)
    as_text = heading.named(text)
    features = [_feature(name, held[at], model, at in as_text) for at, name in enumerate(heading.names)]
    kinds = [
        "text" if feature.categories else summary.kind
        for feature, summary in zip(features, held, strict=True)
    ]
    texts = sorted({cells.canonical(label) for label in labels.counts}, key=natural_order)
    if len(texts) > MAX_CLASSES:
        raise InvalidInput(f"The labels have over {MAX_CLASSES} different values.", advice="Check {target}.")
    # The classes are not known until it has been asked, so the first reading takes the table's own.
    trial = replace(rows, meanings=()).read(heading.schema_of(features, tuple(texts)))
    pickled, requirements = standing_alone(model)
    call = Call(
        "frame", heading.names, kinds, range(len(kinds)), [feature.categories for feature in features]
    )
    scorer = Python(Hosted(pickled), call, trial.X[:1], requirements=requirements, is_trusted=True)
    X = trial.X[:TRIAL_ROWS]
    scorer = _asked_as_it_likes(replace(scorer, texts=trial.texts), X, saved, own_names, width)
    if scorer.call.form == "texts":  # A blank message is a text like any other.
        X = np.nan_to_num(X)
    scorer = _without_ids(_read_as_it_answers(scorer, X, saved, rows.meant(texts), floor), X)

    used = [at for at in scorer.call.features if at is not None]
    places = [None if at is None else used.index(at) for at in scorer.call.features]
    features = [features[at] for at in used]
    if scorer.call.form == "texts":
        features = [replace(features[0], categories=FREE_TEXT, nullable=False)]
    categories = [FREE_TEXT if at is None else features[at].categories for at in places]
    data = rows.read(heading.schema_of(features, saved.labels(scorer.call.classes)))
    background = background_of(np.where(_is_hash(data), 0, data.X), seed=0)
    call = replace(scorer.call, features=places, categories=categories)
    return replace(scorer, call=call, background=background, texts=data.texts), data


def finished(scorer: Python, data: Dataset) -> Python:
    """The scorer as it is stored: with none of the rows' texts, and with the scores that later vouch for it.

    The background has no free text, so it cannot vouch for a model of that.
    """
    scorer = replace(scorer, texts={})
    if not any(feature.is_free_text for feature in data.schema.features):
        with suppress(InvalidInput):
            return replace(scorer, canary=scorer.scores(scorer.background))
    return scorer


def as_it_is_asked(scorer: Python, X: Floats) -> Any:
    """The rows in the form in which the model gets them, with every number as a float."""
    from paceptron.scorers import host  # It imports pandas, which a graph does not need.

    call = asdict(scorer.call)
    return host.table(call, host.columns_of(call, *scorer.spelled(X)))


def _is_hash(data: Dataset) -> Any:
    return (data.X < UNSEEN) & [feature.verbatim for feature in data.schema.features]


def _feature(name: str, held: _Cells, model: Any, is_free_text: bool) -> Feature:
    known = _known_texts(model, name, held)
    if is_free_text or known or held.kind == "text":
        is_free_text |= not known and _has_a_vectorizer(model) and any(" " in text for text in held.counts)
        categories = FREE_TEXT if is_free_text else held.categories(known)
        return Feature(name, categories=categories, nullable=True, verbatim=True)
    return Feature(name, nullable=True, binary=True)


def _calls(call: Call, saved: Saved, own_names: Sequence[str] | None, width: int | None) -> Iterator[Call]:
    """The ways in which the model may take its rows, the likeliest first."""
    texts = [at for at, kind in enumerate(call.kinds) if kind == "text" and not names_an_id(call.names[at])]
    if width and not own_names:
        yield replace(call, form="array")
    yield call
    if saved.is_function:
        return
    names = [name for name, kind in zip(call.names, call.kinds, strict=True) if kind == "text"]
    yield replace(call, as_category=names)
    if width is None:
        yield replace(call, form="records")
        if len(texts) > 1:
            texts = [at for at in texts if call.categories[at] == FREE_TEXT]
        if len(texts) == 1:
            (at,) = texts
            yield replace(
                call,
                form="texts",
                names=[call.names[at]],
                kinds=["text"],
                features=[at],
                categories=[call.categories[at]],
            )


def _asked_as_it_likes(
    scorer: Python, X: Floats, saved: Saved, own_names: Sequence[str] | None, width: int | None
) -> Python:
    """The scorer with the first way of asking that works."""
    model = saved.model
    scoring = [method for method in ("predict_proba", "decision_function") if hasattr(model, method)]
    methods = ["__call__"] if saved.is_function else [*scoring[:1], "predict"]
    failures = []
    for call in _calls(replace(scorer.call, methods=methods), saved, own_names, width):
        trial = replace(scorer, call=call)
        try:
            trial.outputs(np.nan_to_num(X) if call.form == "texts" else X)
            return trial
        except InvalidInput as error:
            failures.append(error.args[0])
    hint = (
        "If it takes one column of text, name that in {text}. "
        if width is None and _has_a_vectorizer(model)
        else ""
    )
    raise InvalidInput(
        f"{failures[-1 if hint else 0]} It was given the columns {listed(scorer.call.names, 20)}.",
        advice=f"{hint}Leave a column out with {{ignore}}. A file that it needs must be loaded as it is imported.",
    )


def _read_as_it_answers(
    scorer: Python, X: Floats, saved: Saved, labels: Sequence[Label], floor: float
) -> Python:
    """The scorer with its classes, and with only those methods that it needs. `labels` are the table's."""
    model, methods = saved.model, scorer.call.methods
    *_, last = outputs = scorer.outputs(X)
    values = np.array(last["values"], object).reshape(len(X), -1)
    is_numeric = all(type(value) in (int, float) for value in values.flat)
    gives = [
        {"predict_proba": "probabilities", "decision_function": "margins"}.get(name, "labels")
        for name in methods
    ]
    if len(methods) == 1 and is_numeric and (values.shape[1] > 1 or any(value % 1 for value in values.flat)):
        gives = ["probabilities"]
    classes = np.array(getattr(model, "classes_", ())).tolist()
    if not classes and saved.decoder is not None:
        classes = list(range(len(saved.decoder.classes_)))
    if not classes and gives[0] != "labels":
        is_numbered = all(isinstance(label_key(label), float) for label in labels)
        named = outputs[0]["names"] if len(outputs[0]["names"] or ()) > 1 else None
        classes = named or sorted(labels, key=lambda label: label_key(label) if is_numbered else str(label))  # type: ignore[arg-type,return-value]
    if not classes:
        answered = {label_key(value): value for value in values.flat}
        of_table = {label_key(label): label for label in labels}
        # Where the table spells the classes otherwise, reading it asks what its labels mean.
        both = answered | of_table if answered.keys() & of_table.keys() else answered
        # A caller compares the answer with what the function gave, so numbers must not become the table's text.
        are_whole = is_numeric and all(isinstance(key, float) and key.is_integer() for key in both)
        spelt = [answered.get(key, key) for key in both] if are_whole else both.values()
        classes = sorted(spelt, key=lambda label: natural_order(str(label)))
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise Unsupported(f"Expected a model of 2 to {MAX_CLASSES} classes, but it shows {listed(classes)}.")
    scorer = replace(scorer, call=replace(scorer.call, gives=gives, classes=classes, floor=floor))  # type: ignore[arg-type]
    if gives == ["margins", "labels"] and not takes(
        scorer.scores, X
    ):  # as a support vector machine's for each pair
        return replace(scorer, call=replace(scorer.call, methods=["predict"], gives=["labels"]))
    scores = scorer.scores(X)
    if len(methods) == 2 and not _decides(model) and (scores[:, :-1].argmax(axis=1) == scores[:, -1]).all():
        # Asking for the label as well would double the time.
        return replace(scorer, call=replace(scorer.call, methods=methods[:1], gives=scorer.call.gives[:1]))
    return scorer


def _decides(model: Any) -> bool:
    return any(
        type(part).__name__ in DECIDERS or is_own(str(getattr(part.predict, "__module__", "")))
        for part in [model, *parts_of(model)]
        if hasattr(part, "predict")
    )


def _without_ids(scorer: Python, X: Floats) -> Python:
    """The scorer without those columns that are called ids and make no difference, so that a row need not have them."""
    for at, name in enumerate(scorer.call.names):
        call = scorer.call
        if (names_an_id(name) or names_an_index(name)) and sum(
            place is not None for place in call.features
        ) > 1:
            features = [None if other == at else place for other, place in enumerate(call.features)]
            trial = replace(scorer, call=replace(call, features=features))
            if takes(trial.scores, X) and np.array_equal(trial.scores(X), scorer.scores(X)):
                scorer = trial
    return scorer
