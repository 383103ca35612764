"""Times each reader at a usual size and at ten times that, and ONNX against .pt2: readers.py CIFAR.bin"""

import io
import json
import os
import pickle
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import networks
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import timm
import torch
from PIL import Image

ABFT = os.environ.get("ABFT", Path(__file__).parents[2] / "build/bin/abft")
RECORDS = np.fromfile(sys.argv[1], np.uint8).reshape(-1, 3073)
Words = list[str | Path]


def abft(*words: str | Path) -> dict[str, float]:
    start = time.perf_counter()
    result: dict[str, float] = json.loads(subprocess.check_output([ABFT, *words, "--json"]))
    return result | {"wall": time.perf_counter() - start}


def encoded(row: int, kind: str, side: int = 32) -> bytes:
    picture = Image.fromarray(RECORDS[row, 1:].reshape(3, 32, 32).transpose(1, 2, 0)).resize((side, side))
    picture.save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


def on_data(path: Path) -> Words:
    """Without labels or calibration, the time is the reader's."""
    return [
        "eval",
        "--data",
        path,
        "--model",
        path.parent / "small.pt2",
        "--method",
        "none",
        "--max-error",
        "1%",
    ]


def cifar_pickle(folder: Path, times: int) -> Words:
    rows = np.tile(RECORDS, (times, 1))
    batch = {"batch_label": "", "data": rows[:, 1:].copy(), "labels": rows[:, 0].tolist()}
    (folder / "batch").write_bytes(pickle.dumps(batch, 3))
    return on_data(folder / "batch")


def parquet(folder: Path, times: int) -> Words:
    cells = [{"bytes": encoded(row, "png")} for row in range(100)] * 100 * times
    pq.write_table(pa.table({"image": cells}), folder / "test.parquet", row_group_size=100)
    return on_data(folder / "test.parquet")


def table_of_pixels(folder: Path, times: int) -> Words:
    (folder / "rows.csv").write_text(
        "".join(",".join(map(str, row[1:])) + "\n" for row in RECORDS[:500]) * times
    )
    return on_data(folder / "rows.csv")


def list_of_ids(folder: Path, times: int) -> Words:
    (folder / "val").mkdir(exist_ok=True)
    picture = encoded(0, "jpeg")
    for number in range(5000 * times):
        (folder / f"val/image_{number}.JPEG").write_bytes(picture)
    (folder / "val.txt").write_text("".join(f"image_{number} 1\n" for number in range(5000 * times)))
    return on_data(folder / "val.txt")


def images(kind: str) -> Callable[[Path, int], Words]:
    def write(folder: Path, times: int) -> Words:
        (folder / kind).mkdir(exist_ok=True)
        picture = encoded(0, kind, 256)
        for number in range(100 * times):
            (folder / kind / str(number)).write_bytes(picture)
        return on_data(folder / kind)

    return write


def checkpoint(folder: Path, times: int) -> Words:
    torch.save(
        timm.create_model("resnet18" if times == 1 else "vit_base_patch16_224").state_dict(), folder / "w.pth"
    )
    return ["layers", "--model", folder / "w.pth"]


def onnx(folder: Path, times: int) -> Words:
    model = torch.nn.Sequential(*(torch.nn.Linear(256, 256) for _ in range(200 * times)))
    torch.onnx.export(model, (torch.zeros(1, 256),), folder / "m.onnx", dynamo=False)
    return ["layers", "--model", folder / "m.onnx"]


def onnx_against_pt2(folder: Path, name: str, model: torch.nn.Module, side: int, count: int) -> None:
    example = torch.zeros(2, 3, side, side)
    np.save(folder / "x.npy", np.random.default_rng(0).normal(size=(count, 3, side, side)).astype(np.float32))
    program = torch.export.export(model.eval(), (example,), dynamic_shapes=({0: torch.export.Dim.AUTO},))
    torch.export.save(program, folder / "m.pt2")
    torch.onnx.export(model, (example[:1],), folder / "m.onnx", verbose=False)
    passes = [
        [
            abft("eval", "--model", folder / f"m.{kind}", "--data", folder / "x.npy")["seconds"]
            for kind in ("onnx", "pt2")
        ]
        for _ in range(9)
    ]
    ratios = sorted(one / other for one, other in passes)
    best = min(one for one, _ in passes) / min(other for _, other in passes)
    spread = f"{ratios[0]:.2f} to {ratios[-1]:.2f}, and {best:.2f}× at best"
    print(f"{name}: ONNX takes {statistics.median(ratios):.2f}× the time of .pt2 ({spread})")


def main(folder: Path) -> None:
    small = torch.nn.Sequential(torch.nn.AdaptiveAvgPool2d(1), torch.nn.Flatten(), torch.nn.Linear(3, 2))
    torch.export.save(torch.export.export(small, (torch.zeros(16, 3, 32, 32),)), folder / "small.pt2")
    readers = {
        each.__name__: each
        for each in (cifar_pickle, parquet, table_of_pixels, list_of_ids, checkpoint, onnx)
    }
    for name, write in (
        readers | {kind: images(kind) for kind in ("jpeg", "bmp", "tiff", "webp", "ppm")}
    ).items():
        print(name, *(f"{abft(*write(folder, times))['wall']:.2f} s" for times in (1, 10)), flush=True)
    onnx_against_pt2(folder, "ResNet-20", networks.CifarResNet20(), 32, 3000)
    onnx_against_pt2(folder, "ResNet-18", timm.create_model("resnet18"), 224, 48)
    onnx_against_pt2(folder, "ViT-Ti", timm.create_model("vit_tiny_patch16_224"), 224, 48)


with tempfile.TemporaryDirectory() as scratch:
    main(Path(scratch))
