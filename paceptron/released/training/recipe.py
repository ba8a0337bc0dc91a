from paceptron.learning.recipe import *  # noqa: F403
