"""What a user asks to be promised."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from paceptron.defaults import DEFAULT_DELTA, DEFAULT_EPSILON
from paceptron.errors import SettingError, listed, quoted
from paceptron.model.report import Guarantee
from paceptron.model.schema import Label, Schema
from paceptron.readers.labels import parse_meanings

# A number by class: {"fraud": 0.9}, or as on the command line, "fraud=0.9".
ByClass = Mapping[Label, float] | Sequence[str] | str | None
RecallOption = ByClass
MORE_ROWS = "rows"  # in place of an option, for what only more held-out rows would renew


@dataclass(frozen=True)
class Recall:
    index: int  # into the classes
    share: float


@dataclass(frozen=True)
class Cutoff:
    """A threshold of the user's on one class's probability."""

    index: int
    probability: float


@dataclass(frozen=True)
class Promises:
    epsilon: float = DEFAULT_EPSILON
    delta: float = DEFAULT_DELTA
    recall: Recall | None = None
    threshold: Cutoff | None = None
    max_error: float | None = None

    def __post_init__(self) -> None:
        check_probability("epsilon", self.epsilon)
        check_probability("delta", self.delta)
        if self.max_error is not None:
            check_probability("max_error", self.max_error)
        if self.recall and self.threshold:
            raise SettingError(
                "A promised recall sets a threshold of its own.",
                advice="Give {threshold} or {recall}, not both.",
            )

    @classmethod
    def asked(
        cls,
        schema: Schema,
        *,
        epsilon: float = DEFAULT_EPSILON,
        delta: float = DEFAULT_DELTA,
        recall: ByClass = None,
        threshold: ByClass = None,
        max_error: float | None = None,
    ) -> "Promises":
        """The promises that a user asks for by these keywords, which are also flags."""
        cutoff = _of_one_class("threshold", "P", threshold, schema)
        return cls(epsilon, delta, parse_recall(recall, schema), cutoff and Cutoff(*cutoff), max_error)


def check_probability(option: str, value: object) -> None:
    if isinstance(value, np.floating) and not isinstance(value, float):
        raise SettingError(f"Expected a Python float, got {value.dtype}.", advice=f"Correct {{{option}}}.")
    if not isinstance(value, float) or not 1e-9 <= value < 1:
        raise SettingError(
            f"Expected a share above 0 and below 1, got {quoted(value)}.", advice=f"Correct {{{option}}}."
        )


def parse_recall(option: ByClass, schema: Schema) -> Recall | None:
    asked = _of_one_class("recall", "R", option, schema)
    return asked and Recall(*asked)


def _of_one_class(name: str, letter: str, option: ByClass, schema: Schema) -> tuple[int, float] | None:
    if not (pairs := numbers_by_class(name, letter, "a share such as 0.9", option, schema)):
        return None
    asked, *others = pairs
    if others:
        raise SettingError(
            "Only one class can be favoured, since two may claim one row.", advice=f"Give {{{name}}} once."
        )
    check_probability(name, asked[1])
    return asked


def numbers_by_class(
    name: str, letter: str, kind: str, option: ByClass, schema: Schema
) -> list[tuple[int, float]]:
    """The option `name`, as the places of classes with their numbers. `letter` and `kind` describe such a number."""
    if option is None or (isinstance(option, str) and not option):
        return []
    if isinstance(option, Mapping):
        option = [f"{label}={number}" for label, number in option.items()]
    pairs = []
    for asked in [option] if isinstance(option, str) or not isinstance(option, Sequence) else option:
        label, _, number = str(asked).rpartition("=")
        try:
            (index,) = parse_meanings([f"class={label}"], schema).values()
            pairs.append((index, float(number)))
        except (SettingError, ValueError):
            raise SettingError(
                f"Expected CLASS={letter}, where CLASS is one of {listed(schema.classes, 20)} and {letter} is "
                f"{kind}, got {quoted(asked)}.",
                advice=f"Correct {{{name}}}.",
            ) from None
    return pairs


def dropped(old: Guarantee, new: Guarantee) -> dict[str, str]:
    """What the old version had and the new one lacks or weakens, in words, by the option that would renew it."""
    lost = {}
    if (was := old.recall) and not (
        new.recall and str(new.recall.label) == str(was.label) and new.recall.at_least >= was.at_least
    ):
        lost["recall"] = f"a recall of {was.at_least:g} for {quoted(was.label)}"
    if (limit := old.automatic) and not (new.automatic and new.automatic.max_error <= limit.max_error):
        lost["max_error"] = f"a limit of {limit.max_error:g} on automatic errors"
    elif limit and limit.share and new.automatic and not new.automatic.share:
        lost[MORE_ROWS] = f"automatic answers, for {limit.share:.1%} of its held-out rows"
    if new.delta > old.delta and (old.promised_recall or old.automatic):
        kind = "recall" if old.promised_recall else "limit"
        lost["delta"] = f"its {kind} with probability {1 - old.delta:.10g}"
    if (cutoff := old.threshold) and cutoff != new.threshold:
        lost["threshold"] = f"a threshold of {cutoff.probability:g} for {quoted(cutoff.label)}"
    return lost


def remedy(option: str) -> str:
    return "More held-out rows may renew that." if option == MORE_ROWS else f"`{option}` would renew that."
