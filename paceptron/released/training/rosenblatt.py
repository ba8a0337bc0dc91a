from paceptron.learning.rosenblatt import *  # noqa: F403
