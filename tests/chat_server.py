"""A chat endpoint on loopback that gives scripted replies."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def raw(status, body, headers=None, reason=None):
    """A reply that is not the model's text. `body` is bytes, or else is sent as JSON."""
    content = body if isinstance(body, bytes) else json.dumps(body).encode()

    def send(handler):
        handler.send_response(status, reason)
        for name, value in {"Content-Length": len(content), **(headers or {})}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(content)

    return send


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(json.loads(body or "{}"))
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        reply = self.server.replies.pop(0) if self.server.replies else raw(400, b"script ended")
        if isinstance(reply, str):
            reply = raw(200, {"choices": [{"message": {"role": "assistant", "content": reply}}]})
        with suppress(ConnectionError):
            reply(self)

    def do_GET(self):
        self.do_POST()

    def log_message(self, *_):
        pass


@contextmanager
def scripted_llm(*replies):
    """Each reply is the model's text, or a function of the handler, such as `raw` makes.

    The server has `url`, and the `requests` (JSON), `headers` and `paths` that it was sent.
    """
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        server.replies = list(replies)
        server.requests, server.headers, server.paths = [], [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
