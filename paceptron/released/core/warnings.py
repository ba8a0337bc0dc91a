from paceptron.model.warnings import *  # noqa: F403
