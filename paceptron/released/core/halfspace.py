from paceptron.scorers.encoder import *  # noqa: F403
from paceptron.scorers.halfspace import *  # noqa: F403
