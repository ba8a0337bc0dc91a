"""Sending alarms to the webhook. Its URL is a secret, so no log line holds it, or anything that its server said."""

import http.client
import socket
import threading
from contextlib import closing, suppress
from urllib.parse import urlsplit, urlunsplit

from paceptron.monitoring import alarms
from paceptron.monitoring.database import Database
from paceptron.monitoring.drivers import Unavailable
from service.telemetry import log

DEADLINE_SECONDS = 10


def send_due(database: Database, url: str) -> None:
    with suppress(Unavailable):  # The alarms go on waiting, and the watcher reports the trouble.
        while alarm := alarms.claim(database):
            failure = post(url, alarm.message)
            if failure:
                fate = {"tries": alarm.tries, "given_up": alarm.is_too_old}
                log.write("webhook_failed", {"model": alarm.model, "reason": failure, **fate})
            alarms.release(database, alarm, is_done=not failure or alarm.is_too_old)


def post(url: str, message: bytes, seconds: float = DEADLINE_SECONDS) -> str | None:
    """Post the JSON, and return why that failed, if it did. A redirect is a failure, and is not followed."""
    parts = urlsplit(url)
    kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
    with closing(kind(parts.netloc, timeout=seconds)) as connection:
        # A socket's own timeout is on each read, so a server that trickles its reply would never meet it.
        deadline = threading.Timer(seconds, _cut, [connection])
        deadline.daemon = True
        deadline.start()
        try:
            target = urlunsplit(("", "", parts.path or "/", parts.query, ""))
            connection.request("POST", target, message, {"Content-Type": "application/json"})
            with connection.getresponse() as reply:
                return None if 200 <= reply.status < 300 else f"status {reply.status}"
        except (OSError, ValueError, http.client.HTTPException) as error:
            return type(error).__name__
        finally:
            deadline.cancel()


def _cut(connection: http.client.HTTPConnection) -> None:
    with suppress(AttributeError, OSError):
        connection.sock.shutdown(socket.SHUT_RDWR)
