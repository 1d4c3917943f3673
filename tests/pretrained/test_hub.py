import hashlib
import http.server
import threading

import pytest
from huggingface_hub import constants

from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles
from tests.reference import stored


def sha256(body):
    return hashlib.sha256(body).hexdigest()


def git_id(body):
    return hashlib.sha1(b"blob %d\0%b" % (len(body), body)).hexdigest()


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves the tiny BERT as owner/tiny, unless the server has a `failure` to answer with."""

    def do_HEAD(self):
        self.server.requests.append(self.path)
        self.server.agents.add(self.headers["User-Agent"])
        path = stored.FOLDER / "bert" / self.path.rpartition("/")[2]
        body = path.read_bytes() if path.is_file() else b""
        self.send_response(self.server.failure or (200 if body else 404))
        if not self.server.failure:
            self.send_header("X-Repo-Commit", "a" * 40)
            self.send_header("ETag", self.server.tag(body))
            if not body:
                self.send_header("X-Error-Code", "EntryNotFound")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.server.alter(self.do_HEAD()))

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.requests, server.failure = [], None
        server.agents, server.tag, server.alter = set(), sha256, bytes
        url = f"http://127.0.0.1:{server.server_port}"
        # The client reads HF_ENDPOINT and its like once, when it is imported.
        template = url + "/{repo_id}/resolve/{revision}/{filename}"
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_second_use_needs_no_network_even_for_absent_files(hub):
    for _ in range(2):
        hub.requests.clear()
        files = ModelFiles("owner/tiny")
        assert files.config == stored.config("bert")
        assert files.find("model.safetensors").is_file()
        assert files.find("tokenizer.json") is None
    assert not hub.requests


@pytest.mark.parametrize(
    "status, message",
    [(401, "Unknown model"), (403, "Unknown model"), (404, "Unknown model"), (503, "out of reach")],
)
def test_a_refusal_is_explained_after_one_request(hub, status, message):
    hub.failure = status
    with pytest.raises(InputError, match=message):
        ModelFiles("owner/tiny")
    assert len(hub.requests) == 1


def test_a_mirrors_bare_404_means_that_a_known_model_lacks_the_file(hub):
    files, hub.failure = ModelFiles("owner/tiny"), 404
    assert files.find("merges.txt") is None


def test_an_absent_network_is_reported_without_retries(hub, monkeypatch, capfd):
    hub.shutdown()
    hub.server_close()
    monkeypatch.setattr("time.sleep", lambda seconds: pytest.fail("It waited to try again."))
    with pytest.raises(InputError, match="out of reach.*give its folder"):
        ModelFiles("owner/tiny")
    assert not capfd.readouterr().err


def test_offline_mode_makes_no_request(hub, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(InputError, match="HF_HUB_OFFLINE"):
        ModelFiles("owner/tiny")
    assert not hub.requests


def test_names_that_are_no_model(hub, tmp_path):
    with pytest.raises(InputError, match="Unknown model 'runs/a/b'"):
        ModelFiles("runs/a/b")
    with pytest.raises(InputError, match="is not a folder"):
        ModelFiles(tmp_path / "absent")
    with pytest.raises(InputError, match="has no config.json"):
        ModelFiles(tmp_path)
    (tmp_path / "config.json").write_text("{")
    with pytest.raises(InputError, match="Cannot read .*config.json"):
        ModelFiles(tmp_path)
    assert not hub.requests


@pytest.mark.parametrize("tag", [sha256, git_id])
def test_a_file_that_was_altered_on_the_way_is_not_kept(hub, tag):
    hub.tag, hub.alter = tag, bytes.upper
    with pytest.raises(InputError, match="config.json of owner/tiny .* another checksum"):
        ModelFiles("owner/tiny")
    hub.alter = bytes
    assert ModelFiles("owner/tiny").config == stored.config("bert")


def test_a_tag_that_leads_out_of_the_cache_is_refused(hub, tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "cache"))
    hub.tag = lambda body: "../../../marker"
    with pytest.raises(InputError):
        ModelFiles("owner/tiny")
    assert not list(tmp_path.glob("marker*"))


def test_a_download_asks_for_the_file_and_reports_nothing(hub, monkeypatch):
    monkeypatch.setattr("huggingface_hub.utils._headers.is_torch_available", lambda: True)
    ModelFiles("owner/tiny")
    assert set(hub.requests) == {"/owner/tiny/resolve/main/config.json"}
    assert not any("torch" in agent for agent in hub.agents)
    assert not constants.HF_HUB_DISABLE_TELEMETRY  # The caller's own use is as they set it.
