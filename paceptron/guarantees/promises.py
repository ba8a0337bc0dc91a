"""What a user asks to be promised."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from paceptron.errors import SettingError, listed, quoted
from paceptron.model.schema import Label, Schema
from paceptron.readers.labels import parse_meanings

DEFAULT_DELTA = 0.05
# {"fraud": 0.9}, or as on the command line, "fraud=0.9".
RecallOption = Mapping[Label, float] | Sequence[str] | str | None


@dataclass(frozen=True)
class Recall:
    index: int  # into the classes
    share: float


@dataclass(frozen=True)
class Promises:
    epsilon: float = 0.05
    delta: float = 0.05
    recall: Recall | None = None

    def __post_init__(self) -> None:
        check_probability("epsilon", self.epsilon)
        check_probability("delta", self.delta)


def check_probability(option: str, value: object) -> None:
    if not isinstance(value, float) or not 1e-9 <= value < 1:
        raise SettingError(
            f"Expected a share above 0 and below 1, got {quoted(value)}.", advice=f"Correct {{{option}}}."
        )


def parse_recall(option: RecallOption, schema: Schema) -> Recall | None:
    if not option:
        return None
    if isinstance(option, Mapping):
        option = [f"{label}={share}" for label, share in option.items()]
    asked, *others = [option] if isinstance(option, str) or not isinstance(option, Sequence) else option
    if others:
        raise SettingError(
            "Only one class can be favoured, since two may claim one row.", advice="Give {recall} once."
        )
    label, _, share = str(asked).rpartition("=")
    try:
        (index,) = parse_meanings([f"class={label}"], schema).values()
        recall = Recall(index, float(share))
    except (SettingError, ValueError):
        raise SettingError(
            f"Expected CLASS=R, where CLASS is one of {listed(schema.classes, 20)} and R is a share such as 0.9, "
            f"got {quoted(asked)}.",
            advice="Correct {recall}.",
        ) from None
    check_probability("recall", recall.share)
    return recall
