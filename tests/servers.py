"""A loopback HTTP server whose replies a test decides."""

import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@contextmanager
def serving(reply):
    """`reply` takes a request's fields, and returns a status, a body and optionally headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            address = urlsplit(self.path)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            fields = dict(parse_qsl(f"{address.query}&{body}")) | {"path": address.path, "url": self.path, "body": body}
            fields["headers"] = dict(self.headers)
            requests.append(fields | {"time": time.time()})
            status, text, *headers = reply(fields)
            with suppress(OSError):  # the client may have given up
                self.send_response(status)
                for name, value in {"Content-Type": "text/html; charset=utf-8", **dict(*headers)}.items():
                    self.send_header(name, value)
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(text if isinstance(text, bytes) else text.encode())

        do_POST = do_HEAD = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        server.url, server.requests = f"http://127.0.0.1:{server.server_port}/", requests
        try:
            yield server
        finally:
            server.shutdown()


def page(text):
    return 200, f'<html><div class="result-container">{text}</div></html>'


def backwards(fields):
    """Google's page, for a language that is English backwards."""
    return page(fields["q"][::-1])
