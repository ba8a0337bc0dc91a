from service.runtime.server import *  # noqa: F403
