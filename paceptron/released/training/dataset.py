from paceptron.inputs.dataset import *  # noqa: F403
