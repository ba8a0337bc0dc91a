from paceptron.learning.trainer import *  # noqa: F403
