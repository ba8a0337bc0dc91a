from paceptron.model.rows import *  # noqa: F403
