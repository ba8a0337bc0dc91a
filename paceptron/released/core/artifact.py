from paceptron.store.artifact import *  # noqa: F403
