"""Downloads from a stand-in for the hub on this machine, which fails as the real one does."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import pytest
from support import ROOT, abft, refusal

DEMO = ROOT / "resources/demo/cnn"
COMMIT = "c" * 40
WEIGHTS = (DEMO / "model.safetensors").read_bytes()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def answer(self, status, headers=(), length=0):
        self.send_response(status)
        for name, value in {"Content-Length": length, **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()

    def do_HEAD(self):
        hub = self.server
        revision, name = self.path.split("/resolve/")[1].split("/")
        hub.asked.append((self.command, revision, name, self.headers["Range"]))
        if self.headers["Authorization"] not in hub.tokens:
            return self.answer(401)
        if name not in hub.files:
            return self.answer(404, {"X-Repo-Commit": COMMIT})
        content = hub.files[name]
        headers = {"X-Repo-Commit": COMMIT, "ETag": f'"{hashlib.sha256(content).hexdigest()}"'}
        mishap = (
            hub.mishaps.pop(0) if hub.mishaps and self.command == "GET" and name != "config.json" else None
        )
        if isinstance(mishap, int):
            return self.answer(mishap)
        start = int(self.headers["Range"][6:-1]) if self.headers["Range"] and mishap != "whole" else 0
        if start:
            headers["Content-Range"] = f"bytes {start}-{len(content) - 1}/{len(content)}"
        self.answer(206 if start else 200, headers, len(content) - start)
        if self.command == "GET":
            rest = bytes(len(content) - start) if mishap == "garble" else content[start:]
            self.wfile.write(rest[:1000] if mishap == "break" else rest)
        return None

    def do_GET(self):
        self.do_HEAD()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.files = {"config.json": (DEMO / "config.json").read_bytes(), "model.safetensors": WEIGHTS}
    server.asked, server.mishaps, server.tokens = [], [], [None]
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    for name in ("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HF_HUB_OFFLINE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("HF_HOME", "~/x")
    yield server
    server.shutdown()


def ranges_asked(hub):
    return [part for command, _, name, part in hub.asked if (command, name) == ("GET", "model.safetensors")]


def test_a_download_goes_on_where_it_broke(hub):
    hub.mishaps = [503, "break", "break", 400]
    assert "the hub answers 400" in refusal("layers", "--model", "hf:some/model")
    abft("layers", "--model", "hf:some/model")
    assert ranges_asked(hub) == [None, None, "bytes=1000-", "bytes=2000-", "bytes=2000-"]


@pytest.mark.parametrize("mishaps", [["break", "whole"], ["break", "garble"]])
def test_a_part_that_does_not_fit_is_fetched_anew(mishaps, hub):
    hub.mishaps = mishaps
    assert abft("layers", "--model", "hf:some/model")["sha256"] == hashlib.sha256(WEIGHTS).hexdigest()


def test_the_config_is_refused_before_any_weights_arrive(hub):
    hub.files["config.json"] = json.dumps({"model_type": "swin"}).encode()
    message = refusal("layers", "--model", "hf:some/model")
    assert "swin" in message and "TOKEN" not in message
    assert not any("safetensors" in name for _, _, name, _ in hub.asked)


def test_tokens(hub, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "expired")
    abft("layers", "--model", "hf:public/model")
    hub.tokens = ["Bearer valid"]
    assert "HF_TOKEN" in refusal("layers", "--model", "hf:private/model")
    monkeypatch.setenv("HF_TOKEN", "valid")
    abft("layers", "--model", "hf:private/model")


def test_a_pull_request_in_shards_lands_where_python_looks(hub, tmp_path):
    index = json.dumps({"weight_map": {"all": "part-1.safetensors"}}).encode()
    hub.files |= {
        "part-1.safetensors": hub.files.pop("model.safetensors"),
        "model.safetensors.index.json": index,
    }
    abft("layers", "--model", "hf:some/model@refs/pr/1")
    assert {revision for _, revision, _, _ in hub.asked} == {"refs%2Fpr%2F1"}
    assert huggingface_hub.try_to_load_from_cache(
        "some/model", "part-1.safetensors", tmp_path / "x/hub", "refs/pr/1"
    )
    hub.asked.clear()
    abft("layers", "--model", "hf:some/model@refs/pr/1")
    assert not hub.asked
