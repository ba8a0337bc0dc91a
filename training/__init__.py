"""The two shipped models, and the paper's experiments."""

from pathlib import Path

import paceptron

__path__.append(str(Path(paceptron.__file__).parent / "released" / "training"))
