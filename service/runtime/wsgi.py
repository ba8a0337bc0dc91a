"""Calling a WSGI app for an ASGI request whose body is in hand."""

import io
import sys
from collections import deque
from dataclasses import dataclass, field
from typing import Any
from wsgiref.types import WSGIApplication, WSGIEnvironment


@dataclass(eq=False)
class Reply:
    status: int = 500
    headers: list[tuple[bytes, bytes]] = field(default_factory=list)
    parts: deque[bytes] = field(default_factory=deque)

    def start(self, status: str, headers: list[tuple[str, str]], exc_info: Any = None) -> Any:
        self.status = int(status[:3])
        self.headers = [(name.encode("latin-1"), value.encode("latin-1")) for name, value in headers]
        return self.parts.append


def environ_of(scope: dict[str, Any]) -> WSGIEnvironment:
    environ = {
        "REQUEST_METHOD": scope["method"],
        "SCRIPT_NAME": "",
        "PATH_INFO": scope["path"].encode(errors="replace").decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "SERVER_PROTOCOL": "HTTP/" + scope["http_version"],
        "wsgi.version": (1, 0),
        "wsgi.url_scheme": scope["scheme"],
        "wsgi.errors": sys.stderr,
        "wsgi.multithread": True,
        "wsgi.multiprocess": True,
        "wsgi.run_once": False,
    }
    for name, value in scope["headers"]:
        if b"_" in name:  # Content_Length would pass for Content-Length
            continue
        key = name.decode("latin-1").upper().replace("-", "_")
        if key not in ("CONTENT_TYPE", "CONTENT_LENGTH"):
            key = "HTTP_" + key
        text = value.decode("latin-1")
        environ[key] = f"{environ[key]},{text}" if key in environ else text
    return environ


def call(app: WSGIApplication, environ: WSGIEnvironment, body: bytes) -> Reply:
    reply = Reply()
    with io.BytesIO(body) as stream:  # closing it lets go of the body, whatever still holds the request
        environ["wsgi.input"] = stream
        result = app(environ, reply.start)
        try:
            reply.parts.extend(result)
        finally:
            if hasattr(result, "close"):
                result.close()
    return reply
