import http.server
import json
import os
import threading

import pytest

from deontic_jax.data.corpora import sources


@pytest.fixture(autouse=True)
def only_loopback(monkeypatch):
    """No test reaches a publisher, even where DEONTIC_DATA lacks a corpus."""
    download = sources.download

    def guarded(url, *args):
        if not url.startswith("http://127.0.0.1:"):
            pytest.fail(f"This test would download {url}")
        download(url, *args)

    monkeypatch.setattr(sources, "download", guarded)


@pytest.fixture
def real_data(monkeypatch, tmp_path):
    """The user's own DEONTIC_DATA, with an empty cache."""
    if not os.environ.get("DEONTIC_DATA"):
        pytest.skip("DEONTIC_DATA is not set")
    monkeypatch.setenv("DEONTIC_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def put(monkeypatch, tmp_path):
    """Writes text, or a list as JSON Lines, into an otherwise empty DEONTIC_DATA."""
    root = tmp_path / "data"
    root.mkdir()
    monkeypatch.setenv("DEONTIC_DATA", str(root))
    monkeypatch.setenv("DEONTIC_CACHE", str(tmp_path / "cache"))

    def write(name, content):
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else "\n".join(map(json.dumps, content))
        path.write_text(text, encoding="utf-8")
        return path

    return write


@pytest.fixture
def publisher(monkeypatch, tmp_path):
    """A loopback server for `files`. It promises `withheld` more bytes than it sends."""
    monkeypatch.delenv("DEONTIC_DATA", raising=False)
    monkeypatch.setenv("DEONTIC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests.append(self.path)
            body = server.files.get(self.path)
            if body is None:
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Length", str(len(body) + server.withheld))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *args):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests, server.withheld = {}, [], 0
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
