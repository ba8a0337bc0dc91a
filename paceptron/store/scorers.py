"""Each kind of scorer as plain data."""

from dataclasses import dataclass, field

from paceptron.model.schema import Schema
from paceptron.scorers import Scorer
from paceptron.scorers.encoder import Encoder
from paceptron.scorers.graph import Graph
from paceptron.scorers.halfspace import Halfspace
from paceptron.scorers.perceptron import Perceptron
from paceptron.store.parts import Arrays, arrays_of, restored

GRAPH, BACKGROUND = "graph.onnx", "graph.background"


@dataclass(frozen=True)
class StoredScorer:
    kind: str
    arrays: Arrays  # which join the model's in `weights.npz`
    files: dict[str, bytes] = field(default_factory=dict)  # which lie beside it


def pack_scorer(scorer: Scorer) -> StoredScorer:
    if isinstance(scorer, Perceptron):
        return StoredScorer("perceptron", arrays_of("halfspace", scorer.halfspace))
    if isinstance(scorer, Graph):
        return StoredScorer("graph", {BACKGROUND: scorer.background}, {GRAPH: scorer.onnx})
    raise TypeError(f"{type(scorer).__name__} cannot be stored")


def unpack_scorer(stored: StoredScorer, schema: Schema, encoder: Encoder) -> Scorer:
    if stored.kind == "perceptron":
        return Perceptron(encoder, restored("halfspace", Halfspace, stored.arrays))
    if stored.kind == "graph":
        return Graph(stored.files[GRAPH], stored.arrays[BACKGROUND])
    raise ValueError("its scorer is of an unknown kind")
