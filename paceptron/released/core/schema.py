from paceptron.model.schema import *  # noqa: F403
