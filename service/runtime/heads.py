"""What a request's line and headers must satisfy, beyond what the parser checks."""

from httptools import HttpParserError, HttpRequestParser

Headers = list[tuple[bytes, bytes]]  # with names in lower case

MAX_TARGET_BYTES = 8190
MAX_HEAD_BYTES = 64 * 1024


class BadHead(Exception):
    def __init__(self, status: int, cause: str) -> None:
        self.status, self.cause = status, cause


def head_too_long() -> BadHead:
    return BadHead(431, f"Its headers are over the limit of {MAX_HEAD_BYTES:,} bytes.")


def fault_of(error: HttpParserError) -> BadHead:
    if isinstance(error.__context__, BadHead):  # from one of the parser's callbacks
        return error.__context__
    advice = " Percent-encode spaces and letters outside ASCII." if "url" in str(error) else ""
    return BadHead(400, f"{error}.{advice}")


def check_head(parser: HttpRequestParser, target: bytes, headers: Headers) -> None:
    if len(target) > MAX_TARGET_BYTES:
        raise BadHead(414, f"Its path and query are over the limit of {MAX_TARGET_BYTES:,} bytes.")
    size = hosts = 0
    for name, value in headers:
        size += len(name) + len(value)
        if name == b"host":
            hosts += 1
        elif name == b"transfer-encoding" and value.lower() != b"chunked":
            raise BadHead(400, "Transfer-Encoding can only be chunked. To compress, use Content-Encoding.")
    if size > MAX_HEAD_BYTES:
        raise head_too_long()
    if hosts != 1 and parser.get_http_version() != "1.0":
        raise BadHead(400, f"Expected one Host header, got {hosts}.")
    if parser.get_method() == b"CONNECT":
        raise BadHead(400, "This service is not a proxy.")


def without_upgrade(parser: HttpRequestParser, target: bytes, headers: Headers) -> bytes:
    """The same head with no offer of another protocol."""
    first = b"%s %s HTTP/%s" % (parser.get_method(), target, parser.get_http_version().encode())
    kept = [b"%s: %s" % header for header in headers if header[0] != b"upgrade"]
    return b"\r\n".join([first, *kept, b"", b""])
