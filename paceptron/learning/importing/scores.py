"""From whatever a classifier puts out to scores: a logit for each class, and its own decision if it has one."""

import numpy as np

from paceptron.arrays import Floats
from paceptron.errors import Unsupported
from paceptron.learning.graphs.builder import DOUBLE, INT64
from paceptron.learning.importing.draft import Draft
from paceptron.scorers.graph import BLOCK_ROWS, INPUT, open_session

# The least probability, since a forest or 32 bits may give exactly 0, which has no logarithm. The first is for
# fitting a temperature, which a few very low logits would sway, and the second for serving them as they are.
PROBABILITY_FLOOR, OWN_PROBABILITY_FLOOR = 1e-6, 1e-12
# Margins whose best class is the label less often than this are not those of the classes in order.
LEAST_AGREEMENT = 0.7
LEAD = 1e-6  # by which the label's margin is put ahead of any that was higher


def scoring_graph(draft: Draft, X: Floats, floor: float = PROBABILITY_FLOOR) -> bytes:
    """The finished graph, whose output is that of a `Scorer`. `X` shows which convention the model follows."""
    graph, label, decision = draft.graph, draft.outputs.label, None
    scores = draft.outputs.scores and _logits(draft, draft.outputs.scores, X, floor)
    if label and gives_probabilities(draft, X):
        decision = graph.op("ArgMax", graph.cast(_is_label(draft, label, X), DOUBLE), axis=1)
    elif label:
        scores = _led_by_label(draft, _is_label(draft, label, X), scores, X)
    if not scores:
        raise Unsupported(
            f"Expected a label, or a score for each of the model's {len(draft.classes)} classes."
        )
    # Taking the mean away changes no probability, and lets an explanation show evidence against other classes.
    scores = graph.op("Sub", scores, graph.op("ReduceMean", scores, [1]))
    if decision:
        scores = graph.side_by_side([scores, graph.cast(decision, DOUBLE)])
    return draft.finish(graph.op("Add", scores, draft.spoiler) if draft.spoiler else scores)


def gives_probabilities(draft: Draft, X: Floats) -> bool:
    """Whether the model's scores are a probability for each class, or for the second of two."""
    if not draft.outputs.scores:
        return False
    sample = _finite_sample(draft, _flat(draft, draft.outputs.scores), X)
    if sample.shape[1] == 1:
        return len(draft.classes) == 2 and _are_shares(sample)
    is_whole = np.allclose(sample.sum(axis=1), 1, atol=1e-3)
    return sample.shape[1] == len(draft.classes) and _are_shares(sample) and is_whole


def _flat(draft: Draft, output: str) -> str:
    return draft.graph.op("Flatten", draft.graph.cast(output, DOUBLE))


def _are_shares(sample: Floats) -> bool:
    return bool(np.all(np.abs(sample - 0.5) < 0.5001))


def _finite_sample(draft: Draft, tensor: str, X: Floats) -> Floats:
    sample = _sample(draft, tensor, X)
    finite: Floats = sample[np.isfinite(sample).all(axis=1)]
    return finite


def _sample(draft: Draft, tensor: str, X: Floats) -> Floats:
    try:
        values: Floats = open_session(draft.finish(tensor)).run(None, {INPUT: X[:BLOCK_ROWS]})[0]
    except Exception as error:  # ONNX Runtime's errors share no base class
        raise Unsupported(f"The graph cannot run on these rows: {str(error).strip()[:300]}") from error
    return values


def _logits(draft: Draft, output: str, X: Floats, floor: float) -> str | None:
    """Logits from probabilities or margins, of each class or of the second of two. None for any other output."""
    graph, n_classes, scores = draft.graph, len(draft.classes), _flat(draft, output)
    sample = _finite_sample(draft, scores, X)
    are_probabilities = _are_shares(sample)
    if sample.shape[1] == 1 and n_classes == 2:
        scores = graph.affine(scores, [[-1.0, 1.0]], [float(are_probabilities), 0.0])
    elif sample.shape[1] != n_classes:
        return None
    if not are_probabilities:
        return scores
    return graph.op("Log", graph.op("Where", graph.op("Less", scores, floor), floor, scores))


def _is_label(draft: Draft, label: str, X: Floats) -> str:
    """For each row and class, whether that is the model's label."""
    graph = draft.graph
    if isinstance(draft.classes[0], str):
        classes = np.array(draft.labels, object)
    else:
        label, classes = graph.cast(label, INT64), np.array(draft.classes, np.int64)
    is_label = graph.op("Equal", graph.op("Reshape", label, [-1, 1]), classes)
    if not _sample(draft, is_label, X).any():
        raise Unsupported("The graph's labels are none of the classes that it lists.")
    return is_label


def _led_by_label(draft: Draft, is_label: str, scores: str | None, X: Floats) -> str:
    """Margins that put the label first. An SVM's label comes from votes, and may not have the best margin."""
    graph = draft.graph
    if scores:
        sample, labels = _sample(draft, scores, X), _sample(draft, is_label, X).argmax(axis=1)
        if np.mean(sample.argmax(axis=1) == labels) < LEAST_AGREEMENT:
            # The scores of a two-class SVM come with the opposite sign.
            is_upside_down = np.mean(sample.argmin(axis=1) == labels) > LEAST_AGREEMENT
            scores = graph.op("Neg", scores) if is_upside_down else None
    if not scores:
        return graph.cast(is_label, DOUBLE)
    return graph.op("Where", is_label, graph.op("Add", graph.op("ReduceMax", scores, [1]), LEAD), scores)
