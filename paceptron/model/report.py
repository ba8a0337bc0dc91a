"""What is known of a model. `/model-info`, its OpenAPI schema and the stored report all follow from here.

A field that is added needs a default, which the reports of older versions take.
"""

from dataclasses import MISSING, asdict, dataclass, field, fields, is_dataclass
from datetime import UTC, datetime
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from paceptron.model.schema import Label

T = TypeVar("T")


def about(description: str, default: Any = MISSING, default_factory: Any = MISSING) -> Any:
    """A field with its description for the API's documentation."""
    return field(default=default, default_factory=default_factory, metadata={"description": description})


@dataclass(frozen=True)
class Shortfall:
    held_out_rows: int
    rows_needed: int


@dataclass(frozen=True, kw_only=True)
class RecallPromise:
    label: Label
    at_least: float = about("At least this share of the class's rows are predicted as it.")
    threshold: float = about("The class is predicted whenever its probability reaches this.")
    false_alarms: float | None = about("The share of the other held-out rows that are predicted as it.")


@dataclass(frozen=True)
class Threshold:
    label: Label
    probability: float = about("The class is predicted exactly when its probability is at least this.")


@dataclass(frozen=True, kw_only=True)
class AutomaticPromise:
    max_error: float = about("At most this share of the answers with review false are wrong.")
    confidence: float | None = about("Answers are automatic from this confidence. Null if none is.")
    share: float = about("The share of the held-out rows that are answered automatically.")
    precision: dict[str, float] = about("By class: at least this share of its automatic answers are right.")
    review_precision: dict[str, float] = about("The same, of its answers that are for review.")


@dataclass(frozen=True, kw_only=True)
class Guarantee:
    delta: float = about("The chance that any one of these bounds fails.")
    risk_bound: float = about("The true error rate is at most this.")
    epsilon: dict[str, float] = about(
        "By class: at most this share of its rows get a prediction set without it."
    )
    requested_epsilon: float
    unsupported: dict[str, Shortfall] = about("The classes with too few rows for requested_epsilon.")
    assumptions: list[str]
    caveats: list[str] = about(
        "Signs in the table that the assumptions fail, and the bounds with them.", default_factory=list
    )
    recall: RecallPromise | None = None
    precision: dict[str, float] = about(
        "By class: at least this share of its predictions are right.", default_factory=dict
    )
    recall_bound: dict[str, float] = about(
        "By class: at least this share of its rows are predicted as it.", default_factory=dict
    )
    threshold: Threshold | None = None
    automatic: AutomaticPromise | None = None
    picked: bool = about(
        "Whether the threshold or limit may have been picked on the held-out rows, which the bounds allow for.",
        False,
    )

    @property
    def promised_recall(self) -> tuple[Label, float] | None:
        """The class that was named for a recall or a threshold, and the least recall that is promised for it."""
        if self.threshold:
            return self.threshold.label, self.recall_bound[str(self.threshold.label)]
        return (self.recall.label, self.recall.at_least) if self.recall else None


@dataclass(frozen=True)
class ThresholdLine:
    threshold: float
    flagged: float = about("The share of the held-out rows that are predicted as the class.")
    precision: float | None = about("On the held-out rows.")
    precision_bound: float = about("A lower limit on it.")
    recall: float | None = about("On the held-out rows.")
    recall_bound: float = about("A lower limit on it.")


@dataclass(frozen=True)
class LimitLine:
    max_error: float
    confidence: float | None = about("Answers would be automatic from this confidence. Null if none would.")
    share: float = about("The share of the held-out rows that would be answered automatically.")


@dataclass(frozen=True)
class TradeOffs:
    label: Label = about("The class that the thresholds are for: the one that was named, or else the rarest.")
    thresholds: list[ThresholdLine] = about("Their bounds all hold at once, with probability 1 - delta.")
    limits: list[LimitLine] = about("Their limits all hold at once, with probability 1 - delta.")


@dataclass(frozen=True, kw_only=True)
class Measurements:
    """What the held-out rows show."""

    test_score: float = about("Accuracy on the held-out rows.")
    test_errors: int
    n_test: int
    confusion_matrix: list[list[int]] = about("Held-out counts, a row to a true class.")
    precision: dict[str, float | None] = about("By class, on the held-out rows.")
    recall: dict[str, float | None] = about("By class, on the held-out rows.")
    calibration_error: float = about(
        "The mean difference between confidence and accuracy, on the held-out rows."
    )
    guarantee: Guarantee
    auc: float | None = about("The area under the ROC curve: the mean of each class against the rest.", None)
    balanced_accuracy: float | None = about("The mean of the classes' recalls.", None)
    single_label_share: float | None = about("The share of held-out rows whose set has one label.", None)
    trade_offs: TradeOffs | None = about("What other thresholds and limits would give.", None)


@dataclass(frozen=True)
class Baseline:
    test_score: float
    training_iterations: int


@dataclass(frozen=True)
class Trial:
    recipe: str
    accuracy: float
    brier_score: float


@dataclass(frozen=True)
class Conversion:
    rows: int = about("The rows on which both were asked.")
    different_predictions: int = about("The rows that they answer differently.")
    largest_probability_difference: float | None = about("Before calibration, if the estimator gives any.")


@dataclass(frozen=True, kw_only=True)
class Method:
    """How the scorer was made. What does not apply to it is None."""

    algorithm: str = about("The kind of scorer.")
    recipe: str = about("The same, in words.")
    n_train: int | None = None
    train_score: float | None = about("Accuracy on the training rows: 1 minus the empirical risk.", None)
    training_iterations: int | None = about("Passes over the training rows.", None)
    stopped_by: str | None = None
    cross_validation: list[Trial] | None = about("How each candidate did inside the training rows.", None)
    conversion: Conversion | None = about("How far an imported model's graph is from its estimator.", None)
    python: str | None = about("The version of Python that a Python model needs.", None)
    requirements: dict[str, str] | None = about("The packages that a Python model was imported with.", None)
    suspicions: list[str] = about(
        "Signs that an imported model lacks one of its parts.", default_factory=list
    )


@dataclass(frozen=True, kw_only=True)
class Report(Method, Measurements, dict[str, Any]):
    """Its attributes are typed. It is also a dictionary that holds a copy of them as plain JSON data."""

    description: str
    notice: str | None = about("What the model must not be used for.")
    trained_at: str = about("A date and time, by ISO 8601.")
    baseline: Baseline | None = about(
        "scikit-learn's classic Perceptron, on the same split and scaling.", None
    )
    theory: dict[str, Any] | None = about(
        "The convergence theorem and sample complexity of the training rows.", None
    )
    notes: list[str] = about("What was done to the data, and what is odd about it.")
    warnings: list[str] = about("The notes that need attention.", default_factory=list)
    target: str | None = about("The column that is predicted.", None)
    group: str | None = about("The column that said whose row it is, if rows came in groups.", None)
    time: str | None = about("The column that said when a row arose, if the latest were held out.", None)
    example: dict[str, Any] = about("A valid request body.")
    seed: int
    libraries: dict[str, str]

    def __post_init__(self) -> None:
        self.update(asdict(self))

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Fill the dictionary too, since a pickle from release 1.1 holds only the attributes."""
        vars(self).update(state)
        self.__post_init__()

    def __or__(self, changes: dict[str, Any]) -> dict[str, Any]:  # type: ignore[override]
        """A report that a model can hold, if the changes fit its fields, and otherwise a plain dictionary."""
        merged = {**self, **changes}
        try:
            return from_json(type(self), merged)
        except (AttributeError, KeyError, TypeError):
            return merged


@dataclass(frozen=True, kw_only=True)
class Info(Report):
    """The report, with which model it is of and what that takes."""

    name: str
    version: str
    features: list[str]
    classes: list[Label]
    schema: list[dict[str, Any]] = about("Each feature's name, type and rule.")
    unused_columns: list[str] = about("The training file's other columns, which a row may hold.")
    takes_pictures: bool
    shipped: bool = about("Whether it is an example that comes with Paceptron, and not a model of your own.")
    runtime: str = about("What scores its rows: numpy, graph or python.", "numpy")


def now() -> str:
    """The present, as `trained_at` has it."""
    return datetime.now(UTC).isoformat(timespec="seconds")


def from_json(kind: type[T], stored: dict[str, Any]) -> T:
    """The inverse of `dataclasses.asdict`, for the classes here."""
    types = {member.name: member.type for member in fields(kind)}  # type: ignore[arg-type]
    return kind(**{name: _restored(types[name], value) for name, value in stored.items()})


def _restored(annotation: Any, value: Any) -> Any:
    if value is None:
        return None
    if isinstance(annotation, UnionType):
        return _restored(get_args(annotation)[0], value)
    if isinstance(annotation, type) and is_dataclass(annotation):
        return from_json(annotation, value)
    if get_origin(annotation) is list:
        return [_restored(get_args(annotation)[0], item) for item in value]
    if get_origin(annotation) is dict:
        return {key: _restored(get_args(annotation)[1], item) for key, item in value.items()}
    return value
