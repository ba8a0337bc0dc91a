"""marshmallow schemas of the replies. They describe them in /openapi.json, and the tests hold the two equal."""

from typing import Any

from marshmallow import Schema, fields


def _about(description: str, **more: Any) -> dict[str, Any]:
    return {"required": True, "metadata": {"description": description, **more}}


def _label(description: str = "A class label.") -> fields.Raw:
    return fields.Raw(**_about(description, type=["string", "integer"]))


def _by_name(description: str, allow_none: bool = False) -> fields.Dict:
    return fields.Dict(fields.String(), fields.Float(allow_none=allow_none), **_about(description))


class Fault(Schema):
    row = fields.Integer(allow_none=True, **_about("Counts data rows from 1."))
    field = fields.String(required=True, allow_none=True)
    message = fields.String(required=True)


class Problem(Schema):
    title = fields.String(required=True)
    status = fields.Integer(required=True)
    detail = fields.String(**_about("What was expected, what came, and what to do."))
    errors = fields.List(fields.Nested(Fault), metadata={"maxItems": 20})


class Caution(Schema):
    code = fields.String(required=True)
    message = fields.String(required=True)


class Explanation(Schema):
    method = fields.String(**_about("How the score was split.", enum=["exact", "integrated_gradients"]))
    scores = _by_name("By class.")
    probabilities = _by_name("By class.")
    base = fields.Float(**_about("With the contributions, adds up to the predicted class's score."))
    contributions = _by_name("By feature.")


class Answer(Schema):
    id = fields.String(metadata={"description": "The row's id, where it had one."})
    prediction = _label()
    confidence = fields.Float(**_about("The calibrated probability of the prediction.", minimum=0, maximum=1))
    prediction_set = fields.List(
        _label(), **_about("The labels that cannot be ruled out. See /model-info's guarantee.")
    )
    warnings = fields.List(fields.Nested(Caution), **_about("Reasons to distrust the answer."))
    explanation = fields.Nested(Explanation)


class Versioned(Schema):
    model = fields.String(required=True)
    version = fields.String(required=True)


class SingleReply(Versioned, Answer):
    grid = fields.List(
        fields.List(fields.Integer()), metadata={"description": "A picture as the model saw it."}
    )
    guaranteed = fields.Boolean(
        metadata={"description": "False for a picture, which is outside the guarantee."}
    )


class BatchReply(Versioned):
    predictions = fields.List(fields.Nested(Answer), required=True)
    ignored_columns = fields.List(
        fields.String(), metadata={"description": "A table's columns that were not used."}
    )
    skipped_lines = fields.List(
        fields.String(),
        metadata={"description": "A table's titles and footnotes, which were not read as rows."},
    )


class Baseline(Schema):
    test_score = fields.Float(required=True)
    training_iterations = fields.Integer(required=True)


class Guarantee(Schema):
    delta = fields.Float(**_about("The chance that any one of these bounds fails."))
    risk_bound = fields.Float(**_about("The true error rate is at most this."))
    epsilon = _by_name("By class: at most this share of its rows get a prediction set without it.")
    requested_epsilon = fields.Float(required=True)
    unsupported = fields.Dict(
        **_about("The classes with too few rows for requested_epsilon, and the rows needed.")
    )
    assumptions = fields.List(fields.String(), required=True)


class ModelInfo(Schema):
    name = fields.String(required=True)
    version = fields.String(required=True)
    description = fields.String(required=True)
    notice = fields.String(allow_none=True, **_about("What the model must not be used for."))
    algorithm = fields.String(**_about("The kind of perceptron.", enum=["classic", "averaged", "lifted"]))
    recipe = fields.String(required=True)
    trained_at = fields.DateTime(required=True)
    test_score = fields.Float(**_about("Accuracy on the held-out rows."))
    test_errors = fields.Integer(required=True)
    n_test = fields.Integer(required=True)
    n_train = fields.Integer(required=True)
    train_score = fields.Float(**_about("Accuracy on the training rows: 1 minus the empirical risk."))
    training_iterations = fields.Integer(**_about("Passes over the training rows."))
    stopped_by = fields.String(required=True)
    features = fields.List(fields.String(), required=True)
    classes = fields.List(_label(), required=True)
    example = fields.Dict(**_about("A valid request body."))
    schema = fields.List(fields.Dict(), **_about("Each feature's name, type and rule."))
    unused_columns = fields.List(
        fields.String(), **_about("The training file's other columns, which a row may hold.")
    )
    takes_pictures = fields.Boolean(required=True)
    confusion_matrix = fields.List(
        fields.List(fields.Integer()), **_about("Held-out counts, a row to a true class.")
    )
    precision = _by_name("By class, on the held-out rows.", allow_none=True)
    recall = _by_name("By class, on the held-out rows.", allow_none=True)
    calibration_error = fields.Float(
        **_about("The mean gap between confidence and accuracy, on the held-out rows.")
    )
    baseline = fields.Nested(
        Baseline, **_about("scikit-learn's classic Perceptron, on the same split and scaling.")
    )
    guarantee = fields.Nested(Guarantee, required=True)
    theory = fields.Dict(**_about("The convergence theorem and sample complexity, for the training rows."))
    cross_validation = fields.List(
        fields.Dict(), **_about("How each candidate did inside the training rows.")
    )
    notes = fields.List(fields.String(), **_about("What was done to the data, and what is odd about it."))
    seed = fields.Integer(required=True)
    libraries = fields.Dict(required=True)


class AllModels(Schema):
    models = fields.Dict(fields.String(), fields.Nested(ModelInfo), required=True)


class OutputTensor(Schema):
    name = fields.String(required=True)
    datatype = fields.String(required=True)
    shape = fields.List(fields.Integer(), required=True)
    data = fields.List(fields.Raw())
    parameters = fields.Dict()


class InferenceReply(Schema):
    id = fields.String()
    model_name = fields.String(required=True)
    model_version = fields.String(required=True)
    outputs = fields.List(fields.Nested(OutputTensor), required=True)


class InferenceError(Schema):
    error = fields.String(required=True)
