"""A chat endpoint on loopback that gives scripted replies."""

import base64
import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from covey.core.goals import decode_jpeg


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
        request = json.loads(body or "{}")
        self.server.requests.append(request)
        self.server.headers.append(self.headers)
        self.server.paths.append(self.path)
        reply = self.server.reply_to(request)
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
        server.reply_to = lambda _: (server.replies or [raw(400, b"script ended")]).pop(0)
        server.requests, server.headers, server.paths = [], [], []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def scripted_vlm(respond):
    """`respond(text, pictures)` gives each reply, as for `scripted_llm`. Pictures are arrays."""

    def reply_to(request):
        content = request["messages"][-1]["content"]
        if isinstance(content, str):
            return respond(content, [])
        *pictures, text = content
        jpegs = (base64.b64decode(each["image_url"]["url"].partition(",")[2]) for each in pictures)
        return respond(text["text"], [decode_jpeg(jpeg) for jpeg in jpegs])

    with scripted_llm() as server:
        server.reply_to = reply_to
        yield server


def hang(handler):
    """A reply that never comes. It ends when the client gives up."""
    handler.rfile.read(1)
