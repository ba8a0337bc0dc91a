"""API keys."""

import hashlib
import hmac
from wsgiref.types import WSGIEnvironment

from service.settings import Settings


def _digest(key: str) -> bytes:
    return hashlib.sha256(key.encode()).digest()  # of one length, so that a key's length does not show either


def offered(environ: WSGIEnvironment) -> list[str]:
    scheme, _, token = environ.get("HTTP_AUTHORIZATION", "").partition(" ")
    keys = environ.get("HTTP_X_API_KEY", ""), token.strip() if scheme.lower() == "bearer" else ""
    return [key for key in keys if key]


def _is_feedback(environ: WSGIEnvironment) -> bool:
    path: str = environ["PATH_INFO"]
    return path.lstrip("/").startswith(("feedback/", "predictions/"))  # the router passes over extra slashes


class Keys:
    """Judges a request by its head alone, so that the server can ask before it reads the body."""

    def __init__(self, settings: Settings) -> None:
        self._general = [_digest(key) for key in settings.api_keys]
        self._feedback = [_digest(key) for key in settings.feedback_keys]

    def for_feedback(self, environ: WSGIEnvironment) -> bool:
        return bool(self._feedback) and _is_feedback(environ)

    def admit(self, environ: WSGIEnvironment) -> bool:
        accepted = self._feedback if self.for_feedback(environ) else self._general
        if not accepted:
            return True
        return any(hmac.compare_digest(_digest(key), d) for key in offered(environ) for d in accepted)
