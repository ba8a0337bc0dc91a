"""Run in a container: a replica that is alive, and has no room for any request."""

from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Full(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(503)
        self.send_header("Retry-After", "7")
        self.end_headers()


if __name__ == "__main__":
    ThreadingHTTPServer(("", 8000), Full).serve_forever()
