from paceptron.scorers.perceptron import *  # noqa: F403  # noqa: F403
