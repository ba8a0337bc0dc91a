"""A webhook's receiver, on loopback."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def receiving(*replies):
    """Gives its URL, and the path and body of each call. It answers with these statuses, and then with 204.

    For None, it trickles a reply that never ends.
    """
    calls, replies = [], list(replies)

    class Hook(BaseHTTPRequestHandler):
        def do_POST(self):
            calls.append((self.path, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
            if status := replies.pop(0) if replies else 204:
                self.send_response_only(status)
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                return
            with suppress(OSError):
                for _ in range(600):
                    self.wfile.write(b"H")
                    time.sleep(0.05)

    with ThreadingHTTPServer(("127.0.0.1", 0), Hook) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/hook/secret?token=hush", calls
        finally:
            server.shutdown()
