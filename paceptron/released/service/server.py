from service.server import *  # noqa: F403
