"""Fuzzes each reader, from a sound file that PyTorch, NumPy or abft wrote.

The run is seeded and short. ABFT_FUZZ_SECONDS gives each reader that long, with a new seed.
"""

import argparse
import io
import os
import pickle
import shutil
import struct
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import tokenizers
import torch
from onnxruntime import quantization
from PIL import Image
from safetensors.torch import save_file

ROOT = Path(__file__).parents[2]
BIN = ROOT / "build/bin"
PIXELS = np.arange(32, dtype=np.uint8).reshape(2, 4, 4)


def abft(*words):
    return subprocess.check_output([BIN / "abft", *words, "--images", "4"])


def write_safetensors(path):
    save_file({"a": torch.ones(2, 3), "b": torch.ones(4).half()}, path, {"format": "pt"})


def write_pt2(path):
    model = torch.nn.Sequential(torch.nn.Conv2d(1, 2, 3), torch.nn.Flatten(), torch.nn.Linear(8, 3)).eval()
    for parameter in model.parameters():
        parameter.data.fill_(0.5)  # With no byte that parts the entries.
    torch.export.save(torch.export.export(model, (torch.ones(2, 1, 4, 4),)), path)
    list_entries(path)


def list_entries(path):
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if "sample_inputs" not in name]
        entries = b"|>".join(name.encode() + b"<|" + archive.read(name) for name in names)
    path.write_bytes(entries)


def write_checkpoint(path):
    weights = {
        "conv1.weight": torch.full((2, 3), 0.5),
        "bias": torch.nn.Parameter(torch.full((3,), 0.5).half()),
    }
    saved = {"args": argparse.Namespace(model="resnet18", gp="max", mean=[0.5]), "model": weights}
    torch.save(saved, path, _use_new_zipfile_serialization=path.suffix == ".pth")
    if path.suffix == ".pth":
        list_entries(path)


def write_onnx(path):
    nn = torch.nn
    parts = nn.Conv2d(1, 2, 3, padding=1), nn.Upsample(scale_factor=2), nn.ReflectionPad2d(1), nn.MaxPool2d(2)
    model = nn.Sequential(*parts, nn.AvgPool2d(2), nn.Flatten(), nn.Linear(8, 3)).eval()
    torch.onnx.export(model, (torch.ones(1, 1, 4, 4),), path, input_names=["x"], dynamo=False)


def write_quantised_onnx(path):
    class Samples(quantization.CalibrationDataReader, list):
        def get_next(self):
            return self.pop() if self else None

        __len__ = list.__len__

    write_onnx(path)
    samples = Samples([{"x": np.ones((1, 1, 4, 4), np.float32)}])
    quantization.quantize_static(path, path, samples, quantization.QuantFormat.QOperator, per_channel=True)


def write_parquet(path):
    Image.fromarray(PIXELS[0]).save(picture := io.BytesIO(), "png")
    cells = (
        [{"bytes": picture.getvalue()}] * 2 if "image" in path.name else (8 * PIXELS).reshape(2, -1).tolist()
    )
    pq.write_table(pa.table({"x": cells, "label": [0, 1]}), path, compression="none", store_schema=False)


def write_image(path):
    Image.fromarray(PIXELS[0]).convert("RGB").save(path)


def write_idx(path):
    path.write_bytes(struct.pack(">4I", 0x803, 2, 4, 4) + PIXELS.tobytes())
    path.with_name("t10k-labels-idx1-ubyte").write_bytes(struct.pack(">2I2B", 0x801, 2, 1, 0))


def write_table(path):
    Image.fromarray(PIXELS[0]).save(path.with_name("a.png"))
    path.write_text('path,label\r\n"a.png",1\na.png,0\n')


def texts(content):
    def write(path):
        path.with_name("vocab.txt").write_text("[UNK]\n[CLS]\n[SEP]\n[PAD]\n[MASK]\na\n##b\n")
        path.write_text(content)

    return write


def write_tokenizer(path):
    path.with_name("text.txt").write_text("ab a<s>b ba\nb a ab\n")
    tokenizer = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0, "b": 1, "ab": 2, "Ġ": 3}, [("a", "b")]))
    tokenizer.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel()
    tokenizer.add_special_tokens(["<s>"])
    tokenizer.save(str(path))


def sample(name):
    return lambda path: shutil.copy(ROOT / "tests/unit" / name, path)


READERS = [
    ("model", "model.safetensors", write_safetensors),
    ("model", "model.pt2", write_pt2),
    ("model", "model.pth", write_checkpoint),
    ("model", "model.th", write_checkpoint),
    ("model", "model.onnx", write_onnx),
    ("model", "int8.onnx", write_quantised_onnx),
    ("index", "model.index.json", lambda path: path.write_text('{"weight_map": {"a": "1.safetensors"}}')),
    ("pickle", "batch", lambda path: path.write_bytes(pickle.dumps({"data": PIXELS, "labels": [0, 1]}, 2))),
    ("parquet", "images.parquet", write_parquet),
    ("parquet", "rows.parquet", write_parquet),
    ("table", "rows.csv", lambda path: path.write_text("id;a;b;label\n1;0,5;2;cat\n2;3;4;dog\n")),
    *(("image", f"image.{kind}", write_image) for kind in ("bmp", "tiff", "webp", "ppm")),
    ("text", "texts.csv", texts('text,label\n"a, ab",1\nab a,0\n')),
    ("text", "texts.jsonl", texts('{"text": "a ab a", "label": 1}\n{"text": "ab", "label": 0}\n')),
    ("tokenizer", "tokenizer.json", write_tokenizer),
    (
        "card",
        "config.json",
        texts('{"model_type": "qwen2", "rope_scaling": {"type": "linear", "factor": 2}}'),
    ),
    ("idx", "t10k-images-idx3-ubyte", write_idx),
    ("cifar", "test_batch.bin", lambda path: path.write_bytes(bytes(2 * 3073))),
    ("npy", "images.npy", lambda path: np.save(path, PIXELS)),
    ("npz", "images.npz", lambda path: np.savez(path, x=PIXELS, y=np.arange(2))),
    ("table", "labels.csv", write_table),
    ("config", "export.json", lambda path: abft("eval", "--method", "guarded", "--export", path)),
    ("study", "tune.study", sample("version-1.study")),
    ("study", "explore.study", sample("explore-version-1.study")),
    (
        "config",
        "chip.json",
        lambda path: abft("eval", "--format=int8", "--array=8x8", "--broken-pe=1,2", "--export", path),
    ),
    ("voltages", "volts.csv", lambda path: path.write_text("Supply (mV);BER\n900;0\n750;1,5e-8\n")),
    ("energies", "energy.csv", lambda path: path.write_text("format,add,multiply\nint8,0.01,0.1\n")),
    ("shard", "shard.json", lambda path: path.write_bytes(abft("eval", "--shard", "0/1"))),
]


@pytest.mark.parametrize(("reader", "name", "write"), READERS, ids=[row[1] for row in READERS])
def test_no_input_breaks_the_reader(reader, name, write, tmp_path):
    path, corpus = tmp_path / name, tmp_path / "corpus"
    write(path)
    corpus.mkdir()
    shutil.copy(path, corpus)
    fuzzer = [BIN / "fuzz_readers", "-timeout=10", "-rss_limit_mb=3000", "-malloc_limit_mb=1024"]
    environment = os.environ | {
        "ABFT_READER": reader,
        "ABFT_INPUT": str(path),
        "ASAN_OPTIONS": "detect_leaks=0",
    }

    def fuzz(*words, **more):
        command = [*fuzzer, f"-artifact_prefix={tmp_path}/", *words]
        outcome = subprocess.run(command, env=environment | more, capture_output=True, check=False)
        log = outcome.stderr.decode(errors="replace")
        assert outcome.returncode == 0, log[-6000:]
        return log

    fuzz(corpus / name, ABFT_IS_SOUND="1")
    seconds = os.environ.get("ABFT_FUZZ_SECONDS")
    length = [f"-max_total_time={seconds}"] if seconds else ["-seed=1", "-runs=3000", "-max_total_time=5"]
    print(name, fuzz(corpus, *length).splitlines()[-1])
