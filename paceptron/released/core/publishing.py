from paceptron.store.publishing import *  # noqa: F403
