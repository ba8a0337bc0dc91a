from paceptron.learning.table import *  # noqa: F403
