from paceptron.model.answers import *  # noqa: F403
