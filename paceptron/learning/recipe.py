"""A way to fit a perceptron: a few candidate pipelines, for cross-validation to choose between."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.cluster import KMeans
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Perceptron, SGDClassifier

from paceptron.arrays import Floats, Indices

# Takes real training rows and a generator. Gives extra rows, their labels, and for each the index of the
# real row that it is a copy of (-1 if none), so that a copy stays in its original's fold.
Augment = Callable[[Floats, Indices, np.random.Generator], tuple[Floats, Indices, Indices]]


@dataclass(frozen=True)
class Lift:
    """A Nystroem approximation of the RBF kernel (Williams and Seeger, 2001).

    Its centres are training rows, or the means of clusters of them.
    """

    centres: int
    gamma: float
    clustered: bool = False

    def fitted(self, Z: Floats, seed: int) -> Nystroem:
        count = min(self.centres, len(Z))
        if self.clustered:
            Z = KMeans(count, init="random", n_init=1, max_iter=8, random_state=seed).fit(Z).cluster_centers_
        lift = Nystroem(gamma=self.gamma, n_components=count, random_state=seed).fit(Z)
        # Any matrix near this one serves as well, and a rounded one makes the stored pipeline a third the size.
        lift.normalization_ = np.round(lift.normalization_ * 2**16) / 2**16
        return lift


@dataclass(frozen=True)
class Candidate:
    """An averaged perceptron (Freund and Schapire, 1999) with margin: it updates whenever the margin is below 1."""

    step: float
    passes: int
    lift: Lift | None = None
    relaxed: bool = False  # the relaxation rule: an update is in proportion to the shortfall, up to a limit

    def classifier(self, seed: int) -> SGDClassifier:
        return SGDClassifier(
            loss="modified_huber" if self.relaxed else "hinge",
            penalty=None,
            learning_rate="constant",
            eta0=self.step,
            average=True,
            max_iter=self.passes,
            tol=None,
            random_state=seed,
        )

    def __str__(self) -> str:
        lift = f", on an RBF lift with gamma {self.lift.gamma:.3g}" if self.lift else ""
        return f"averaged perceptron with margin and {'relaxed ' * self.relaxed}step {self.step:.3g}{lift}"


@dataclass(frozen=True)
class Classic:
    """scikit-learn's `Perceptron` at its defaults."""

    lift: None = None

    def classifier(self, seed: int) -> Perceptron:
        return Perceptron(random_state=seed)

    def __str__(self) -> str:
        return "classic perceptron"


@dataclass(frozen=True)
class Recipe:
    candidates: Sequence[Candidate | Classic]
    folds: int = 5
    augment: Augment | None = None
    repeats: int = 1  # of the whole cross-validation, each with the rows dealt anew


CLASSIC = Recipe([Classic()])


def table_recipe(Z: Floats, n_classes: int, beside_trees: bool = False) -> Recipe:
    """Plain and lifted candidates for any table, given its scaled training rows.

    Beside the stacked ensemble a lift seldom wins, so only one is tried, and only where that is quick.
    """
    passes = int(np.clip(100_000 // len(Z), 10, 50))
    spread = max(float(Z.var(axis=0).sum()), 1.0)
    # With fixed steps, a class that nowhere outnumbers all the rest learns only to say no.
    relaxed = n_classes > 2
    plain = [Candidate(step / spread, passes, None, relaxed) for step in (0.03, 0.3, 3)]
    if beside_trees:
        lifted = [Candidate(step, passes, Lift(512, 1 / spread), relaxed) for step in (0.03, 0.3)]
        return Recipe(plain + lifted if len(Z) <= 1000 else plain, folds=4)
    lifts = [Lift(768, width / spread) for width in (0.3, 1, 3)]
    lifted = [Candidate(step, passes, lift, relaxed) for lift in lifts for step in (0.003, 0.03, 0.3, 3)]
    return Recipe(plain + lifted, folds=5 if len(Z) < 5000 else 3, repeats=3 if len(Z) < 400 else 1)
