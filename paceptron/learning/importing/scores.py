"""From whatever a classifier puts out to scores: a logit for each class, with its prediction on top."""

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import Unsupported
from paceptron.learning.graphs.builder import DOUBLE, INT64
from paceptron.learning.importing.draft import Draft
from paceptron.scorers.graph import BLOCK_ROWS, INPUT, open_session

# Added to a probability before its logarithm, since a forest or 32 bits may give exactly 0.
PROBABILITY_FLOOR = 1e-6
# Scores whose best class is the label less often than this are not those of the classes in order.
LEAST_AGREEMENT = 0.7
LEAD = 1e-6  # by which the label's score is put ahead of any that was higher


def scoring_graph(draft: Draft, X: Floats) -> bytes:
    """The finished graph, whose output is a logit for each class. `X` shows which convention the model follows."""
    scores = draft.outputs.scores and _logits(draft, draft.outputs.scores, X)
    if draft.outputs.label:
        scores = _led_by_label(draft, draft.outputs.label, scores, X)
    if not scores:
        raise Unsupported(
            f"Expected a label, or a score for each of the model's {len(draft.classes)} classes."
        )
    # Taking the mean away changes no probability, and lets an explanation show evidence against other classes.
    scores = draft.graph.op("Sub", scores, draft.graph.op("ReduceMean", scores, [1]))
    return draft.finish(draft.graph.op("Add", scores, draft.spoiler) if draft.spoiler else scores)


def _sample(draft: Draft, tensor: str, X: Floats) -> Floats:
    try:
        values: Floats = open_session(draft.finish(tensor)).run(None, {INPUT: X[:BLOCK_ROWS]})[0]
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise Unsupported(f"The graph cannot run on these rows: {str(error).strip()[:300]}") from error
    return values


def _logits(draft: Draft, output: str, X: Floats) -> str | None:
    """Logits from probabilities or margins, of each class or of the second of two. None for any other output."""
    graph, n_classes = draft.graph, len(draft.classes)
    scores = graph.op("Flatten", graph.cast(output, DOUBLE))
    sample = _sample(draft, scores, X)
    sample = sample[np.isfinite(sample).all(axis=1)]
    are_probabilities = bool(np.all(np.abs(sample - 0.5) < 0.5001))
    if sample.shape[1] == 1 and n_classes == 2:
        scores = graph.affine(scores, [[-1.0, 1.0]], [float(are_probabilities), 0.0])
    elif sample.shape[1] != n_classes:
        return None
    if not are_probabilities:
        return scores
    return graph.op("Log", graph.op("Add", graph.op("Abs", scores), PROBABILITY_FLOOR))


def _led_by_label(draft: Draft, label: str, scores: str | None, X: Floats) -> str:
    """Scores that put the label first. An SVM's label comes from votes, and may not have the best score."""
    graph = draft.graph
    if isinstance(draft.classes[0], str):
        classes = np.array(draft.labels, object)
    else:
        label, classes = graph.cast(label, INT64), np.array(draft.classes, np.int64)
    is_label = graph.op("Equal", graph.op("Reshape", label, [-1, 1]), classes)
    labelled = _sample(draft, is_label, X)
    if not labelled.any():
        raise Unsupported("The graph's labels are none of the classes that it lists.")
    if scores:
        sample, labels = _sample(draft, scores, X), labelled.argmax(axis=1)
        if np.mean(sample.argmax(axis=1) == labels) < LEAST_AGREEMENT:
            # The scores of a two-class SVM come with the opposite sign.
            is_upside_down = np.mean(sample.argmin(axis=1) == labels) > LEAST_AGREEMENT
            scores = graph.op("Neg", scores) if is_upside_down else None
    if not scores:
        return graph.cast(is_label, DOUBLE)
    return graph.op("Where", is_label, graph.op("Add", graph.op("ReduceMax", scores, [1]), LEAD), scores)
