from paceptron.model.decision import *  # noqa: F403
from paceptron.model.decision import Rule as Calibration  # noqa: F401
