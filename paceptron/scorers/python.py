"""A user's own Python object as a scorer. It is code, so a stored one runs only where that is allowed."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np

from paceptron.arrays import Floats, Indices
from paceptron.errors import InvalidInput, NotLoadable, listed, quoted
from paceptron.scorers import Scorer, Texts
from paceptron.scorers.hosted import SETTING, Hosted, installed_version, is_allowed, python_version
from paceptron.scorers.shapley import Walks

BLOCK_ROWS = 4096
PATIENCE_SECONDS, PATIENCE_FACTOR = 60, 10  # a call may take so long, and so many times its usual time
UNOPENED_MICROSECONDS = 1000.0
SAME_SCORES = 1e-6
SUM_TOLERANCE = 1e-3


@dataclass(frozen=True)
class Call:
    """How the object is asked, and how its answers are read."""

    form: Literal["frame", "array", "records", "texts"]
    names: Sequence[str]  # of the columns that it takes
    kinds: Sequence[str]  # of each: float, int, bool or text
    # For each, its place among the features, or None for an id that it ignores, which gets a constant.
    features: Sequence[int | None]
    categories: Sequence[Sequence[str]]  # of each
    as_category: Sequence[str] = ()  # the names of those that it takes in pandas' dtype `category`
    methods: Sequence[str] = ("__call__",)
    # What each method gives. Labels after probabilities are a decision of its own, such as a tuned threshold's.
    gives: Sequence[Literal["probabilities", "margins", "labels"]] = ()
    classes: Sequence[Any] = ()  # as it spells them
    floor: float = 0.0  # the least probability, so that each has a logarithm


@dataclass(eq=False)
class _Timing:
    """What opening has found out. The copies of a scorer that hold different texts share it."""

    microseconds: float | None = None


@dataclass(frozen=True, eq=False)
class Python:
    hosted: Hosted
    call: Call
    background: Floats  # the rows that an explanation compares with
    python: str = field(default_factory=python_version)
    requirements: dict[str, str] = field(default_factory=dict)
    # The background's scores at import, which show whether other versions of its packages answer alike.
    canary: Floats = field(default_factory=lambda: np.empty(0))
    is_trusted: bool = False  # whether the user has just handed it over, so that it needs no setting
    texts: Texts = field(default_factory=dict)
    timing: _Timing = field(default_factory=_Timing)

    explained_by = "sampled_shapley"

    def cost(self, explain: bool) -> float:
        microseconds = self.timing.microseconds or UNOPENED_MICROSECONDS
        return microseconds * self._walks.stops if explain else microseconds

    def scores(self, X: Floats, Z: Floats | None = None) -> Floats:
        if self.timing.microseconds is None:
            self.open()
        return np.vstack([self._scores(X[at : at + BLOCK_ROWS]) for at in range(0, len(X), BLOCK_ROWS)])

    def contributions(self, X: Floats, classes: Indices) -> tuple[Floats, Floats]:
        return self._walks.contributions(self.scores, X, classes)

    @cached_property
    def _walks(self) -> Walks:
        return Walks(self.background)

    def check(self) -> None:
        """Raise `NotLoadable` unless it may run here, and would answer as it did. It leaves no process behind."""
        if not (self.is_trusted or is_allowed()):
            raise NotLoadable(
                f"It is Python code, which runs only where {SETTING}=true. "
                "Set that only if you trust everyone who can write to the models folder."
            )
        if self.python != python_version():
            raise NotLoadable(
                f"It was imported with Python {self.python}, and this is {python_version()}. "
                f"Run it with {self.python}, or import it again here."
            )
        found = {package: installed_version(package) for package in self.requirements}
        pins = {package: f"{package}=={version}" for package, version in self.requirements.items()}
        if absent := [pins[package] for package, version in found.items() if version is None]:
            raise NotLoadable(f"It needs packages that are not installed. Install {' '.join(absent)}.")
        others = [package for package, version in found.items() if version != self.requirements[package]]
        if others and not self._answers_as_it_did():
            here = ", ".join(f"{package} {found[package]}" for package in others)
            raise NotLoadable(
                f"It cannot be shown to answer as it did, with {here}. "
                f"Install {' '.join(pins[package] for package in others)}, or import it again here."
            )

    def _answers_as_it_did(self) -> bool:
        trial = replace(self, hosted=Hosted(self.hosted.pickled))
        try:
            return bool(len(self.canary)) and np.allclose(
                trial._scores(self.background), self.canary, rtol=0, atol=SAME_SCORES
            )
        except (InvalidInput, NotLoadable):
            return False
        finally:
            trial.hosted.close()

    def open(self) -> None:
        """Start its process, and time it on this machine."""
        self.check()
        seconds = []
        for _ in range(2):  # the first call also loads the model
            start = time.perf_counter()
            with suppress(InvalidInput):
                self.outputs(self.background)
            seconds.append(time.perf_counter() - start)
        self.timing.microseconds = 1e6 * min(seconds) / len(self.background)

    def outputs(self, X: Floats) -> list[dict[str, Any]]:
        """What each method gives for the rows: its `values`, and the `names` of their columns if it has any."""
        columns, texts = self.spelled(X)
        request = {
            name: getattr(self.call, name) for name in ("form", "names", "kinds", "as_category", "methods")
        }
        seconds = PATIENCE_SECONDS + PATIENCE_FACTOR * len(X) * self.cost(False) / 1e6
        return self.hosted.outputs([request, texts], columns, seconds)

    def spelled(self, X: Floats) -> tuple[Floats, dict[str, list[str | None]]]:
        """The model's columns as a matrix, and those that hold text by name."""
        call = self.call
        columns = np.column_stack([np.zeros(len(X)) if at is None else X[:, at] for at in call.features])
        return columns, {
            name: [self._text(entry, known) for entry in entries.tolist()]
            for name, kind, known, entries in zip(
                call.names, call.kinds, call.categories, columns.T, strict=True
            )
            if kind == "text"
        }

    def _text(self, entry: float, known: Sequence[str]) -> str | None:
        if entry != entry:
            return None
        if 0 <= entry < len(known):
            return known[int(entry)]
        if entry not in self.texts:
            raise InvalidInput("Expected text, got an array of numbers. Give lists, dicts or a DataFrame.")
        return self.texts[entry]

    def _scores(self, X: Floats) -> Floats:
        outputs, n_classes = dict(zip(self.call.gives, self.outputs(X), strict=True)), len(self.call.classes)
        decided = self._places(outputs["labels"]["values"]) if "labels" in outputs else None
        if "probabilities" in outputs:
            logits = np.log(np.maximum(self._probabilities(outputs["probabilities"]), self.call.floor))
        elif "margins" in outputs:
            logits = self._numbers(outputs["margins"])
            logits = np.hstack([-logits, logits]) if logits.shape[1] == 1 else logits
        else:
            logits, decided = np.eye(n_classes)[decided], None
        if logits.shape[1] != n_classes:
            raise InvalidInput(
                f"Expected the model to give a number for each of the classes {listed(self.call.classes)}, "
                f"but it gives {logits.shape[1]}."
            )
        logits -= logits.mean(axis=1, keepdims=True)
        return logits if decided is None else np.column_stack([logits, decided])

    def _numbers(self, output: dict[str, Any]) -> Floats:
        with suppress(TypeError, ValueError):
            numbers = np.array(output["values"], float).reshape(len(output["values"]), -1)
            if np.isfinite(numbers).all():
                return numbers
        raise InvalidInput("The model's own code gives no finite number for one of these rows.")

    def _probabilities(self, output: dict[str, Any]) -> Floats:
        p = self._numbers(output)
        if p.shape[1] == 1:
            p = np.hstack([1 - p, p])
        elif output["names"]:
            p = p[:, np.argsort(self._places(output["names"]))]
        if p.min() < -SUM_TOLERANCE or np.abs(p.sum(axis=1) - 1).max() > SUM_TOLERANCE:
            raise InvalidInput("The model's own code gives probabilities that are not shares of 1.")
        return p

    @cached_property
    def _place_of(self) -> dict[object, int]:
        classes = list(enumerate(self.call.classes))
        return {label_key(label): at for at, label in classes} | {label: at for at, label in classes}

    def _places(self, labels: Sequence[Any]) -> Indices:
        places = []
        for given in labels:
            label = given[0] if isinstance(given, list) and len(given) == 1 else given  # as CatBoost's are
            label = str(label) if isinstance(label, list | dict) else label
            if (place := self._place_of.get(label, self._place_of.get(label_key(label)))) is None:
                raise InvalidInput(
                    f"The model's own code answers {quoted(label)}, which is not one of its classes."
                )
            places.append(place)
        return np.array(places, np.intp)


def label_key(label: object) -> object:
    """What the ways to spell a class share: a table has text where code gives a number or a truth value."""
    text = {"true": "1", "false": "0"}.get(str(label).lower(), str(label))
    try:
        return float(text) if text[-1:].isdigit() else text
    except ValueError:
        return text


def with_texts(scorer: Scorer, texts: Texts) -> Scorer:
    """The scorer, knowing the texts that some rows' entries stand for. Only a Python model needs them."""
    if texts and isinstance(scorer, Python):
        return replace(scorer, texts=texts)
    return scorer
