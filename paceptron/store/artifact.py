"""One version of a model as plain data: `manifest.json`, `weights.npz` and any files of its scorer.

All of it is checked before use. `estimator.joblib` is a pickle for the user, and is never opened here.
Nor is a Python model's `model.pickle`: reading a version runs none of its code.
"""

import hashlib
import io
import json
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from paceptron.errors import StoreError, UnknownModel
from paceptron.model import Model
from paceptron.model.answers import Envelope
from paceptron.model.decision import Rule
from paceptron.model.fitted import FittedRows
from paceptron.model.reference import Reference
from paceptron.model.report import Report, from_json
from paceptron.model.schema import Schema
from paceptron.scorers import Scorer
from paceptron.scorers.graph import Graph
from paceptron.scorers.hosted import Hosted
from paceptron.scorers.perceptron import Encoder, Halfspace, Perceptron
from paceptron.scorers.python import Call, Python
from paceptron.store.old_formats import from_format_1, from_format_2, with_class_bounds

T = TypeVar("T")
Arrays = dict[str, Any]

FORMAT = 3
MANIFEST, WEIGHTS, ESTIMATOR = "manifest.json", "weights.npz", "estimator.joblib"
GRAPH, BACKGROUND = "graph.onnx", "graph.background"
PICKLE, CALL = "model.pickle", "call.json"
SECTIONS = ("schema", "report")  # of the manifest, each with a checksum as the files have
PARTS: dict[str, Any] = {
    "encoder": Encoder,
    "rule": Rule,
    "envelope": Envelope,
    "fitted": FittedRows,
    "reference": Reference,
}


def arrays_of(part: str, holder: Any) -> Arrays:
    return {f"{part}.{field.name}": getattr(holder, field.name) for field in fields(holder)}


def restored(part: str, kind: type[T], arrays: Arrays) -> T:
    """A part of a model, rebuilt from its stored arrays. A field that is not stored takes its default."""
    prefix = f"{part}."
    return kind(
        **{name.removeprefix(prefix): array for name, array in arrays.items() if name.startswith(prefix)}
    )


@dataclass(frozen=True)
class StoredScorer:
    kind: str
    arrays: Arrays  # these join the model's arrays in `weights.npz`
    files: dict[str, bytes] = field(default_factory=dict)  # these are stored beside `weights.npz`


def pack_scorer(scorer: Scorer) -> StoredScorer:
    if isinstance(scorer, Perceptron):
        return StoredScorer("perceptron", arrays_of("halfspace", scorer.halfspace))
    if isinstance(scorer, Graph):
        return StoredScorer("graph", {BACKGROUND: scorer.background}, {GRAPH: scorer.onnx})
    if isinstance(scorer, Python):
        arrays = {"python.background": scorer.background, "python.canary": scorer.canary}
        needs = {"call": asdict(scorer.call), "python": scorer.python, "requirements": scorer.requirements}
        return StoredScorer(
            "python", arrays, {PICKLE: scorer.hosted.pickled, CALL: json.dumps(needs).encode()}
        )
    raise TypeError(f"{type(scorer).__name__} cannot be stored")


def unpack_scorer(stored: StoredScorer, schema: Schema, encoder: Encoder) -> Scorer:
    if stored.kind == "perceptron":
        return Perceptron(encoder, restored("halfspace", Halfspace, stored.arrays))
    if stored.kind == "graph":
        return Graph(stored.files[GRAPH], stored.arrays[BACKGROUND])
    if stored.kind == "python":
        needs, arrays = json.loads(stored.files[CALL]), stored.arrays
        hosted, call = Hosted(stored.files[PICKLE]), Call(**needs["call"])
        background, canary = arrays["python.background"], arrays["python.canary"]
        return Python(hosted, call, background, needs["python"], needs["requirements"], canary)
    raise ValueError("its scorer is of an unknown kind")


def _digest(content: object) -> str:
    raw = content if isinstance(content, bytes) else json.dumps(content, sort_keys=True).encode()
    return hashlib.sha256(raw).hexdigest()


def pack(model: Model, estimator: bytes | None) -> tuple[str, dict[str, bytes]]:
    """A model's version, and its files by name. The version hashes all that shapes an answer or a promise."""
    scorer = pack_scorer(model.scorer)
    arrays = dict(scorer.arrays)
    for part in PARTS:
        if (holder := getattr(model, part)) is not None:
            arrays |= arrays_of(part, holder)
    weights = io.BytesIO()
    np.savez(weights, allow_pickle=False, **arrays)
    files = {WEIGHTS: weights.getvalue(), **scorer.files}
    if estimator is not None:
        files[ESTIMATOR] = estimator

    sections = {"report": asdict(model.report), "schema": asdict(model.schema)}
    contents = [np.asarray(array).tobytes() for array in arrays.values()] + list(scorer.files.values())
    identity = [list(map(_digest, contents)), sections["schema"], sections["report"]["guarantee"]]
    version = _digest(identity)[:12]
    checksums = {name: _digest(content) for name, content in (files | sections).items()}
    manifest = {
        "format": FORMAT,
        "version": version,
        "scorer": scorer.kind,
        "checksums": checksums,
        **sections,
    }
    text = json.dumps(manifest, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    return version, {MANIFEST: text.encode(), **files}


def _checked_files(folder: Path, manifest: dict[str, Any], with_estimator: bool) -> dict[str, bytes]:
    names = set(manifest["checksums"]) - set(SECTIONS)
    if not with_estimator:
        names.discard(ESTIMATOR)
    files = {name: (folder / Path(name).name).read_bytes() for name in sorted(names)}
    for part, content in (files | {section: manifest[section] for section in SECTIONS}).items():
        if _digest(content) != manifest["checksums"][part]:
            raise ValueError(f"{part} does not match its checksum")
    if manifest["version"] != folder.name:
        raise ValueError(f"its manifest is that of version {manifest['version']}")
    return files


def _unpack(name: str, manifest: dict[str, Any], files: dict[str, bytes]) -> Model:
    with np.load(io.BytesIO(files[WEIGHTS]), allow_pickle=False) as stored:
        arrays = dict(stored)
    if manifest["format"] == 1:
        manifest, arrays = from_format_1(manifest, arrays)
    schema = Schema.from_json(manifest["schema"])
    stored_parts = {name.partition(".")[0] for name in arrays}
    parts = {part: restored(part, kind, arrays) for part, kind in PARTS.items() if part in stored_parts}
    scorer = unpack_scorer(StoredScorer(manifest["scorer"], arrays, files), schema, parts["encoder"])
    report = from_json(Report, manifest["report"])
    model = Model(name, manifest["version"], schema, scorer=scorer, report=report, **parts)
    if manifest["format"] == 2:
        model = from_format_2(model)
    return model if report.guarantee.precision else with_class_bounds(model)


def estimator_in(folder: Path) -> bytes | None:
    """The bytes of a version's pickle, to carry over to another with the same scorer."""
    read(folder, with_estimator=True)
    return (folder / ESTIMATOR).read_bytes() if (folder / ESTIMATOR).exists() else None


def read(folder: Path, with_estimator: bool = False) -> Model:
    """Load the version in `<store>/<name>/<version>`."""
    name = folder.parent.name
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise StoreError(
                f"The model in {folder} has format {manifest['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade Paceptron, or train it again with `paceptron train {name}`."
            )
        return _unpack(name, manifest, _checked_files(folder, manifest, with_estimator))
    except OSError as error:
        if not folder.exists():
            raise UnknownModel(f"{name} has no version {folder.name}: it has just been deleted.") from None
        cause = f"{Path(error.filename or folder).name}: {error.strerror}"
    except (json.JSONDecodeError, UnicodeDecodeError, RecursionError, KeyError, TypeError):
        cause = f"{MANIFEST} is not a whole manifest"
    except ValueError as error:
        cause = str(error)
    raise StoreError(
        f"The model in {folder} is damaged ({cause}). Train it again with `paceptron train {name}`, "
        f"or go back with `paceptron models use {name} VERSION`."
    )
