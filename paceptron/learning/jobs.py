"""Training as a whole job: from a table to a live version."""

from collections.abc import Sequence

from paceptron.inputs.dataset import Dataset
from paceptron.inputs.labelled import Data
from paceptron.learning import trainer
from paceptron.learning.fitting import Progress
from paceptron.learning.recipe import Recipe
from paceptron.learning.table import load_table
from paceptron.learning.trainer import Options
from paceptron.model import Model
from paceptron.store import Folder, Store, check_name, publishing


def train(
    name: str,
    data: Data,
    target: str | int,
    *,
    models: Folder | None = None,
    ignore: Sequence[str] = (),
    categorical: Sequence[str] = (),
    seed: int = 0,
    algorithm: str = "auto",
    epsilon: float = 0.05,
    delta: float = 0.05,
    progress: Progress = lambda _: None,
) -> Model:
    """Train on a file or a DataFrame whose labels are in `target`, and make the result live."""
    check_name(name)
    options = Options.checked(seed, algorithm, epsilon, delta)
    return train_on(name, load_table(data, str(target), ignore, categorical), None, options, models, progress)


def train_on(
    name: str,
    data: Dataset,
    recipe: Recipe | None,
    options: Options,
    models: Folder | None,
    progress: Progress,
) -> Model:
    store = Store.for_writing(models)
    with publishing.staging(store):
        pass  # A folder that cannot be written should fail now, not after the training.
    trained = trainer.with_theory(trainer.train(name, data, recipe, options, progress), data, options)
    return store.load(name, publishing.publish(store, trained.model, trained.pickled()))
