"""Hostile files and names, judged by Python's own readers, a C compiler and a JSON Schema validator."""

import csv
import gzip
import http.server
import io
import json
import resource
import shlex
import struct
import subprocess
import threading
import zipfile
import zlib

import jsonschema
import numpy as np
import pytest
import torch
from support import ABFT, ROOT, abft, refusal, run

SCHEMA = jsonschema.Draft202012Validator(json.loads((ROOT / "resources/config.schema.json").read_text()))
NAMES = ["=1+2", "<b>x&amp;", "a\"b'c,*/??/\\", "$(слой) 层"]


def npy_header(shape):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "|u1", "fortran_order": False, "shape": shape})
    return header.getvalue()


def zip_bomb(path):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", npy_header((200_000, 28, 28)) + bytes(200_000 * 784))


def giant_png(path):
    header = b"IHDR" + struct.pack(">2I5B", 60_000, 60_000, 8, 2, 0, 0, 0)
    chunks = (
        struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in (header, b"IDATxx")
    )
    path.with_name("a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))
    path.write_text("path,label\na.png,0\n")


def huge_header(path):
    path.with_name("config.json").write_bytes((ROOT / "resources/demo/cnn/config.json").read_bytes())
    path.write_bytes(struct.pack("<Q", 2**62) + b"{}")


@pytest.mark.parametrize(
    ("option", "name", "write"),
    [
        ("--data", "bomb.npz", zip_bomb),
        (
            "--data",
            "images-idx3-ubyte.gz",
            lambda p: p.write_bytes(
                gzip.compress(struct.pack(">4I", 0x803, 400_000, 28, 28) + bytes(400_000 * 784))
            ),
        ),
        ("--data", "claims.npy", lambda p: p.write_bytes(npy_header((2**40, 2**20, 2**20)))),
        ("--data", "giant.csv", giant_png),
        ("--model", "model.safetensors", huge_header),
        ("--model", "bomb.pt2", zip_bomb),
    ],
)
def test_oversized_files_are_refused_under_a_cap(option, name, write, tmp_path):
    write(tmp_path / name)

    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (10, 10))
        resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))

    others = ["--data", "demo"] if option == "--model" else []
    command = [ABFT, "eval", "--threads", "1", option, tmp_path / name, *others]
    outcome = subprocess.run(command, capture_output=True, text=True, preexec_fn=cap, check=False)
    assert outcome.returncode == 2, outcome.stderr
    assert str(tmp_path) in outcome.stderr
    assert "memory" not in outcome.stderr


def test_a_dropped_download_never_passes_for_a_whole_one(tmp_path, monkeypatch):
    class Dropping(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200)
            for name, value in {
                "Content-Length": "1000",
                "X-Repo-Commit": "a" * 40,
                "ETag": "b" * 40,
            }.items():
                self.send_header(name, value)
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(b"{")

    with http.server.HTTPServer(("127.0.0.1", 0), Dropping) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        assert "cannot be downloaded" in refusal("layers", "--model", "hf:some/model")
        server.shutdown()
    assert {path.suffix for path in tmp_path.rglob("*") if path.is_file()} == {".lock", ".incomplete"}


def test_odd_layer_names_stay_text(tmp_path):
    model = torch.nn.Sequential(torch.nn.Flatten())
    for name in NAMES:
        model.add_module(name, torch.nn.Linear(16, 16))
    folder = tmp_path / "мои файлы"
    folder.mkdir()
    torch.export.save(torch.export.export(model.eval(), (torch.ones(2, 1, 4, 4),)), folder / "model.pt2")
    np.save(folder / "images.npy", np.random.default_rng(0).random((8, 1, 4, 4), np.float32))
    source = ["--model", folder / "model.pt2", "--data", folder / "images.npy"]
    result = abft("eval", *source, "--layer", f"{NAMES[2]}:ber=1e-3", "--export", folder / "e.json")
    assert [layer["name"] for layer in result["layers"]] == NAMES
    SCHEMA.validate(json.loads((folder / "e.json").read_text()))
    for name in ("e.csv", "e.h"):
        assert run("export", folder / "e.json", "--out", folder / name).returncode == 0

    with (folder / "e.csv").open(encoding="utf-8-sig") as table:
        assert [row["layer"] for row in csv.DictReader(table)] == ["'" + NAMES[0], *NAMES[1:]]
    (folder / "main.c").write_text(
        '#include <stdio.h>\n#include "e.h"\n'
        "int main(void) { for (int i = 0; i < ABFT_LAYER_COUNT; ++i) puts(abft_layers[i].layer); }\n"
    )
    subprocess.run(shlex.split("cc -std=c99 -Wall -Wextra -pedantic -Werror main.c"), cwd=folder, check=True)
    assert subprocess.check_output([folder / "a.out"], text=True).splitlines() == NAMES


def test_the_schema_and_the_reader_agree(tmp_path):
    SCHEMA.validate(json.loads((ROOT / "tests/unit/export-version-1.json").read_text()))
    config = tmp_path / "config.json"
    fields = SCHEMA.schema["$defs"]["settings"]["properties"]

    config.write_text('{"defaults": {"other": 1}}')
    assert refusal("eval", "--config", config).split("Use ")[1] == ", ".join(sorted(fields)) + ".\n"
    for field in (name for name, rule in fields.items() if "enum" in rule):
        listed = refusal("eval", f"--{field}", "other").split("Give ")[1].strip(".\n")
        assert listed.replace(" or", ",").split(", ") == fields[field]["enum"]

    good = {
        "ber": 1e-8,
        "t1": "0.5sigma",
        "t2": 12.5,
        "block": 0,
        "range": 0.6,
        "fault": "burst-32",
        "bits": "sign+0-7",
        "format": "q4.12",
    }
    bad = {
        "ber": 0.02,
        "t1": "-1sigma",
        "t2": -1,
        "block": 1.5,
        "range": 0,
        "fault": "burst-33",
        "bits": "some",
        "format": "q0.8",
    }
    for settings in [good, *({key: value} for key, value in bad.items())]:
        config.write_text(json.dumps({"$schema": "config.schema.json", "layers": {"conv1": settings}}))
        accepted = run("eval", "--images", 2, "--config", config).returncode == 0
        assert accepted == SCHEMA.is_valid(json.loads(config.read_text())) == (len(settings) > 1), settings
