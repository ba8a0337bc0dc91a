"""One version of a model as plain data: `manifest.json` and `weights.npz`, checked before use."""

import hashlib
import io
import json
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

import numpy as np

from paceptron.errors import StoreError
from paceptron.model import Model
from paceptron.model.decision import Calibration
from paceptron.model.schema import Schema
from paceptron.model.warnings import Envelope
from paceptron.scorers.halfspace import Encoder, Halfspace

FORMAT = 1
MANIFEST, WEIGHTS, ESTIMATOR = "manifest.json", "weights.npz", "estimator.joblib"
PARTS: dict[str, Any] = {
    "encoder": Encoder,
    "halfspace": Halfspace,
    "calibration": Calibration,
    "envelope": Envelope,
}


def _digest(content: object) -> str:
    raw = content if isinstance(content, bytes) else json.dumps(content, sort_keys=True).encode()
    return hashlib.sha256(raw).hexdigest()


def pack(model: Model, estimator: bytes) -> tuple[str, dict[str, bytes]]:
    """A model's version, and its files by name. The version hashes all that shapes an answer or a promise."""
    arrays = {
        f"{part}.{name}": array for part in PARTS for name, array in asdict(getattr(model, part)).items()
    }
    weights = io.BytesIO()
    np.savez(weights, allow_pickle=False, **arrays)
    schema = asdict(model.schema)
    checked = {WEIGHTS: weights.getvalue(), ESTIMATOR: estimator, "schema": schema, "report": model.report}
    numbers = [_digest(np.asarray(array).tobytes()) for array in arrays.values()]
    version = _digest([numbers, schema, model.report["guarantee"]])[:12]
    manifest = {
        "format": FORMAT,
        "version": version,
        "checksums": {name: _digest(content) for name, content in checked.items()},
        "report": model.report,
        "schema": schema,
    }
    text = json.dumps(manifest, indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    return version, {MANIFEST: text.encode(), WEIGHTS: weights.getvalue(), ESTIMATOR: estimator}


def read(folder: Path, with_estimator: bool = False) -> Model:
    """Load the version in `<store>/<name>/<version>`. The pickle is at most checksummed, never opened."""
    name = folder.parent.name
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        if manifest["format"] > FORMAT:
            raise StoreError(
                f"The model in {folder} has format {manifest['format']}, and this release reads up to "
                f"{FORMAT}. Upgrade Paceptron, or train it again with `paceptron train {name}`."
            )
        weights = (folder / WEIGHTS).read_bytes()
        checked = {WEIGHTS: weights, "schema": manifest["schema"], "report": manifest["report"]}
        if with_estimator:
            checked[ESTIMATOR] = (folder / ESTIMATOR).read_bytes()
        for part, content in checked.items():
            if _digest(content) != manifest["checksums"][part]:
                raise ValueError(f"{part} does not match its checksum")
        if manifest["version"] != folder.name:
            raise ValueError(f"its manifest is that of version {manifest['version']}")
        with np.load(io.BytesIO(weights), allow_pickle=False) as arrays:
            parts = {
                part: kind(*(arrays[f"{part}.{field.name}"] for field in fields(kind)))
                for part, kind in PARTS.items()
            }
        return Model(
            name, folder.name, Schema.from_json(manifest["schema"]), report=manifest["report"], **parts
        )
    except OSError as error:
        cause = f"{Path(error.filename or folder).name}: {error.strerror}"
    except (json.JSONDecodeError, UnicodeDecodeError, KeyError, TypeError):
        cause = f"{MANIFEST} is not a whole manifest"
    except ValueError as error:
        cause = str(error)
    raise StoreError(
        f"The model in {folder} is damaged ({cause}). Train it again with `paceptron train {name}`, "
        f"or go back with `paceptron models use {name} VERSION`."
    )
