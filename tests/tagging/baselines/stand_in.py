"""An OpenAI-compatible server on loopback."""

import contextlib
import http.server
import json
import threading

from tests.conftest import PHRASES

KEY = "sk-not/a-real-key-0123456789"
ANSWERS = {text: label.title() + "." for label, texts in PHRASES.items() for text in texts}
ANSWERS["please help"] = f"I cannot say, {KEY}"


class StandIn(http.server.BaseHTTPRequestHandler):
    """Answers as `ANSWERS` says, once it has worked off the server's list of `faults`."""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.path, self.headers["Authorization"], body))
        fault = self.server.faults.pop(0) if self.server.faults else None
        if fault == "silence":
            self.server.ended.wait(10)
            self.server.gave_up = True
            return
        prompt = body.get("prompt") or body["messages"][0]["content"]
        said = ANSWERS.get(prompt.partition(": ")[2] or prompt)
        said, reason = self.server.edit(said, body)
        answer = {
            "choices": [{"message": {"content": said}, "text": said, "finish_reason": reason}]
        }
        if rejected := [name for name in self.server.rejects if name in body]:
            fault = 400
        self.send_response(fault or 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Retry-After-Ms", "1")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        body = json.dumps({"error": f"Bad {[*rejected, KEY][0]}"} if fault else answer)
        self.wfile.write(body.replace("/", "\\/").encode())

    def log_message(self, *_):
        pass


@contextlib.contextmanager
def serving():
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), StandIn) as server:
        server.requests, server.faults, server.ended = [], [], threading.Event()
        server.gave_up, server.rejects = False, []
        server.edit = lambda said, request: (said, "stop")
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.ended.set()
            server.shutdown()
