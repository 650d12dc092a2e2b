"""A scripted stand-in for a server with OpenAI's chat API."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def completion(text, finish_reason="stop", **more):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return 200, {"choices": [choice], **more}, {}


@contextmanager
def scripted_model(script, tls=None):
    """`script(number, prompt)` gives the status, the body and the headers of each answer."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            requests.append(SimpleNamespace(path=self.path, headers=self.headers, body=body))
            status, answer, headers = script(len(requests), body["messages"][-1]["content"])
            data = json.dumps(answer).encode()
            with suppress(OSError):  # The client may have given up.
                self.send_response(status)
                for name, value in {"Content-Length": len(data), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            url = f"http{'s' if tls else ''}://127.0.0.1:{server.server_port}/v1"
            yield SimpleNamespace(url=url, requests=requests)
        finally:
            server.shutdown()
