import hashlib
import http.server
import json
import shutil
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

import huggingface_hub
import jax
import numpy as np
import pytest
import safetensors.numpy
from huggingface_hub import constants

from deontic_jax import load, load_tokenizer
from deontic_jax.errors import InputError
from deontic_jax.pretrained.hub import ModelFiles
from tests.reference import stored

COMMIT, OLDER = "a" * 40, "b" * 40
VOCABULARY = {
    "vocab.txt": b"[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nbe\nBe\n",
    "tokenizer_config.json": b'{"do_lower_case": false}',
}
OTHER_FORMATS = dict.fromkeys(
    ["pytorch_model.bin", "tf_model.h5", "flax_model.msgpack", "onnx/model.onnx"], b"weights"
)


def sha256(body):
    return hashlib.sha256(body).hexdigest()


def git_id(body):
    return hashlib.sha1(b"blob %d\0%b" % (len(body), body)).hexdigest()


def whole_bert():
    names = "config.json", "model.safetensors"
    return {name: (stored.FOLDER / "bert" / name).read_bytes() for name in names}


def sharded_bert():
    weights = stored.tensors("bert")
    shard_of = {name: f"part-{i % 2}.safetensors" for i, name in enumerate(weights)}
    shards = {
        shard: safetensors.numpy.save({k: v for k, v in weights.items() if shard_of[k] == shard})
        for shard in set(shard_of.values())
    }
    index = {"model.safetensors.index.json": json.dumps({"weight_map": shard_of}).encode()}
    return shards | index | {"config.json": whole_bert()["config.json"]}


def assert_loads_bert(name):
    jax.tree.map(np.testing.assert_array_equal, load(name)[1], load(stored.FOLDER / "bert")[1])


def assert_keeps_case(name):
    assert load_tokenizer(name).encode(["Be"])[0].ids == [2, 6, 3]


class Hub(http.server.BaseHTTPRequestHandler):
    """Serves the server's `commits` as owner/tiny, unless it has a `failure` to answer with."""

    def do_HEAD(self):
        self.server.requests.append(self.path)
        self.server.agents.add(self.headers["User-Agent"])
        status, headers, body = self.answer()
        self.send_response(status)
        for header in (*headers.items(), ("Content-Length", str(len(body)))):
            self.send_header(*header)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.server.alter(self.do_HEAD()))

    def answer(self):
        hub = self.server
        kind, revision, *name = urlsplit(self.path).path.partition("/tiny/")[2].split("/")
        commit, name = hub.refs.get(unquote(revision), revision), "/".join(name)
        if hub.failure or name in hub.failing:
            return hub.failure or 503, {}, b""
        if (files := hub.commits.get(commit)) is None:
            return 404, {"X-Error-Code": "RevisionNotFound"}, b""
        if kind == "revision":
            return 200, {}, json.dumps({"id": "owner/tiny", "sha": commit}).encode()
        if kind == "tree":
            tree = [
                {"type": "file", "path": path, "size": len(body), "oid": git_id(body)}
                for path, body in files.items()
            ]
            return 200, {}, json.dumps(tree).encode()
        if name not in files:
            return 404, {"X-Repo-Commit": commit, "X-Error-Code": "EntryNotFound"}, b""
        return 200, {"X-Repo-Commit": commit, "ETag": hub.tag(files[name])}, files[name]

    def log_message(self, *args):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.commits, server.refs = {COMMIT: whole_bert()}, {"main": COMMIT}
        server.requests, server.failure, server.failing = [], None, ()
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


@pytest.fixture(params=["offline mode", "no connection"])
def disconnect(request, hub, monkeypatch):
    def disconnect():
        monkeypatch.setattr("time.sleep", lambda seconds: pytest.fail("It waited to try again."))
        if request.param == "offline mode":
            monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
        else:
            hub.shutdown()
            hub.server_close()

    return disconnect


def hf_download(hub, *, listed=True, **options):
    """Fills the cache as `hf download` does. Its older releases kept no list of a model's files."""
    client = huggingface_hub.HfApi(endpoint=constants.ENDPOINT)
    folder = Path(client.snapshot_download("owner/tiny", **options))
    if not listed:
        cache = shutil.copytree(folder.parents[1], folder.parents[2] / "old" / folder.parts[-3])
        shutil.rmtree(cache / "trees")
        constants.HF_HUB_CACHE = str(cache.parent)  # The client remembers the lists by path.
    hub.requests.clear()


def cached_files(tmp_path):
    return {path.name for path in tmp_path.glob("*/snapshots/*/*")}


@pytest.mark.parametrize("listed", [True, False])
def test_a_sharded_model_in_the_cache_loads_with_no_network(hub, disconnect, listed, caplog):
    hub.commits[COMMIT] = sharded_bert()
    hf_download(hub, listed=listed)
    disconnect()
    assert_loads_bert("owner/tiny")
    assert "as it stands" not in caplog.text


@pytest.mark.parametrize("listed", [True, False])
def test_a_vocabulary_in_the_cache_loads_with_no_network(hub, disconnect, listed, caplog):
    hub.commits[COMMIT] |= VOCABULARY
    hf_download(hub, listed=listed)
    disconnect()
    assert_keeps_case("owner/tiny")
    assert caplog.text.count("as it stands") == (0 if listed else 1)


def test_a_cache_that_may_lack_the_tokenizers_settings_is_not_used(hub, disconnect):
    hub.commits[COMMIT] |= VOCABULARY
    hf_download(hub, listed=False, ignore_patterns="tokenizer_config.json")
    disconnect()
    with pytest.raises(InputError, match="Cannot download tokenizer_config.json"):
        assert_keeps_case("owner/tiny")


def test_a_cache_that_is_known_to_lack_the_tokenizers_settings_is_not_used(hub, disconnect):
    hub.commits[COMMIT] |= VOCABULARY
    hf_download(hub, ignore_patterns="tokenizer_config.json")
    disconnect()
    with pytest.raises(InputError, match="Cannot download tokenizer_config.json .* out of reach"):
        load_tokenizer("owner/tiny")


def test_a_download_that_broke_off_leaves_no_vocabulary_without_its_settings(hub):
    hub.commits[COMMIT] |= VOCABULARY
    hub.failing = ["tokenizer_config.json"]
    for _ in range(2):
        with pytest.raises(InputError, match="out of reach"):
            load_tokenizer("owner/tiny")
    hub.failing = ()
    assert_keeps_case("owner/tiny")


def test_what_was_never_downloaded_is_blamed_on_the_network(hub, disconnect):
    ModelFiles("owner/tiny")
    disconnect()
    for use in (load, load_tokenizer):
        with pytest.raises(InputError, match="out of reach"):
            use("owner/tiny")


def test_only_what_is_used_is_downloaded(hub, tmp_path):
    hub.commits[COMMIT] |= VOCABULARY | OTHER_FORMATS
    assert_keeps_case("owner/tiny")
    assert cached_files(tmp_path) == {"config.json", *VOCABULARY}
    assert_loads_bert("owner/tiny")
    assert cached_files(tmp_path) == {"config.json", *VOCABULARY, "model.safetensors"}


def test_safetensors_on_the_hub_are_preferred_to_a_pickle_in_the_cache(hub):
    hub.commits[COMMIT] |= OTHER_FORMATS
    hf_download(hub, listed=False, ignore_patterns="*.safetensors")
    assert_loads_bert("owner/tiny")


def test_all_files_come_from_one_commit_though_the_branch_moves(hub):
    ModelFiles("owner/tiny")
    hub.commits["c" * 40] = whole_bert() | {"model.safetensors": b"newer"}
    hub.refs["main"] = "c" * 40
    assert_loads_bert("owner/tiny")


@pytest.mark.parametrize("revision", ["v1.0", "refs/pr/1", OLDER])
def test_a_name_pins_a_revision_and_then_needs_no_request(hub, revision):
    hub.commits = {COMMIT: {"config.json": b"{}"}, OLDER: sharded_bert() | VOCABULARY}
    hub.refs |= {"v1.0": OLDER, "refs/pr/1": OLDER}
    for _ in range(2):
        hub.requests.clear()
        assert_loads_bert(f"owner/tiny@{revision}")
        assert_keeps_case(f"owner/tiny@{revision}")
    assert not hub.requests
    assert ModelFiles("owner/tiny").config == {}


def test_commands_take_a_revision_and_a_dry_run_fetches_no_weights(
    hub, tiny_nli, configured, deontic, tmp_path
):
    hub.commits[OLDER] = {path.name: path.read_bytes() for path in tiny_nli.iterdir()}
    name, pairs = f"owner/tiny@{OLDER}", configured("entailment").data.train
    flags = f"--config.model.pretrained={name}", f"--config.data.train={pairs}"
    assert deontic("train", "--config=entailment", *flags, "--dry-run")[0] == 0
    assert cached_files(tmp_path) == {"config.json", "tokenizer.json"}
    judged = deontic("judge", pairs, "--model", name)[:2]
    assert judged == (0, deontic("judge", pairs, "--model", tiny_nli)[1])


def test_a_commit_that_hf_download_fetched_needs_no_request(hub):
    hub.commits[OLDER] = sharded_bert() | VOCABULARY
    hf_download(hub, revision=OLDER)
    assert_loads_bert(f"owner/tiny@{OLDER}")
    assert_keeps_case(f"owner/tiny@{OLDER}")
    assert not hub.requests


def test_a_revision_that_does_not_exist_is_never_taken_for_main(hub):
    ModelFiles("owner/tiny")
    with pytest.raises(InputError, match="owner/tiny has no revision 'v9'"):
        ModelFiles("owner/tiny@v9")
    hub.requests.clear()
    for name in ("owner/tiny@", "owner/tiny@../refs/main", "owner/tiny@/main", "owner/tiny@a@b"):
        with pytest.raises(InputError, match="Unknown model"):
            ModelFiles(name)
    assert not hub.requests


def test_a_folders_name_may_hold_an_at_sign(hub, tmp_path, monkeypatch):
    shutil.copytree(stored.FOLDER / "bert", tmp_path / "owner/tiny@v1")
    monkeypatch.chdir(tmp_path)
    assert_loads_bert("owner/tiny@v1")
    assert not hub.requests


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


def test_a_download_asks_for_the_file_and_reports_nothing(hub):
    ModelFiles("owner/tiny")
    assert set(hub.requests) == {"/owner/tiny/resolve/main/config.json"}
    # With telemetry, the client would add what else is installed, such as PyTorch.
    told = {part.split("/")[0].strip() for agent in hub.agents for part in agent.split(";")}
    assert told == {"unknown", "hf_hub", "python"}
    assert not constants.HF_HUB_DISABLE_TELEMETRY  # The caller's own use is as they set it.
