"""Quantises trained models with ONNX Runtime, and scores both programs: quantised_onnx.py PHOTOS [COUNT]

PHOTOS is a folder with a labels.csv of paths and ImageNet classes.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
import timm
import torch
import transformers
from onnxruntime import quantization
from PIL import Image

ABFT = os.environ.get("ABFT", Path(__file__).parents[2] / "build/bin/abft")
CALIBRATION_IMAGES = 32


class Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, images: np.ndarray) -> None:
        self.left = iter([{"x": image[None]} for image in images])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.left, None)


def runtime_classes(path: Path, images: np.ndarray, fuses: bool) -> np.ndarray:
    options = onnxruntime.SessionOptions()
    options.add_session_config_entry("session.x64quantprecision", "1")
    if not fuses:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    session = onnxruntime.InferenceSession(path, options)
    return np.array([session.run(None, {"x": image[None]})[0].argmax() for image in images])


def compare(name: str, model: torch.nn.Module, level: list[list[float]], only: list[str] | None) -> None:
    with (Path(sys.argv[1]) / "labels.csv").open() as table:
        rows = list(csv.reader(table))[1:][: int(sys.argv[2]) if len(sys.argv) > 2 else None]
    prepare = timm.data.create_transform(224, mean=level[0], std=level[1])
    images = np.stack([prepare(Image.open(Path(sys.argv[1]) / row[0]).convert("RGB")) for row in rows])
    labels = np.array([int(row[1]) for row in rows])
    with tempfile.TemporaryDirectory() as scratch:
        plain, path, data, logits = (
            Path(scratch) / file for file in ("a.onnx", "b.onnx", "x.npy", "out.npy")
        )
        np.save(data, images)
        torch.onnx.export(
            model.eval(), (torch.zeros(1, 3, 224, 224),), plain, input_names=["x"], dynamo=False
        )
        for form in ("QDQ", "QOperator"):
            quantization.quantize_static(
                plain,
                path,
                Samples(images[:CALIBRATION_IMAGES]),
                quantization.QuantFormat[form],
                op_types_to_quantize=only,
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
            )
            words = "--model", path, "--data", data, "--logits", logits, "--ber", "0", "--json"
            result = json.loads(subprocess.check_output([ABFT, "eval", "--method", "accurate", *words]))
            ours, theirs = np.load(logits).argmax(1), runtime_classes(path, images, fuses=form != "QDQ")
            print(
                f"{name}, {form}: {(ours == labels).sum()} of {len(labels)} right, with {result['alarms']} "
                f"alarms. ONNX Runtime: {(theirs == labels).sum()}. Same answers: {(ours == theirs).sum()}.",
                flush=True,
            )


compare(
    "ResNet-18",
    timm.create_model("resnet18.a1_in1k", pretrained=True),
    [[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]],
    None,
)
# A ViT loses its accuracy where its norms and residual sums are quantised too.
compare(
    "ViT-B",
    transformers.AutoModelForImageClassification.from_pretrained(
        "google/vit-base-patch16-224", attn_implementation="eager"
    ),
    [[0.5] * 3, [0.5] * 3],
    ["Conv", "MatMul", "Gemm"],
)
