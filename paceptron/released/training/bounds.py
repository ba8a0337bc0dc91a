from paceptron.guarantees.bounds import *  # noqa: F403
