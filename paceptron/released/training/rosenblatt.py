from paceptron.learning.theory import *  # noqa: F403
