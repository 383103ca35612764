"""Times `inject` against the same loop without it, and `sweep` against the command line. They take turns.

python_package.py [MODEL DATA] sweeps that model, or else the demo.
"""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import timm
import torch
import transformers

import abft_explorer

ROUNDS = 7
TEXT = "The river rises in the hills north of the town, and in 1887 a flood took the old bridge. "


def seconds_of(step: Callable[[], object]) -> float:
    start = time.perf_counter()
    step()
    return time.perf_counter() - start


def report(title: str, baseline: Callable[[], float], ours: Callable[[], float]) -> None:
    pairs = [(baseline(), ours()) for _ in range(ROUNDS + 1)][1:]
    ratios = [second / first for first, second in pairs]
    print(
        f"{title}: {statistics.median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f}) "
        f"of {statistics.median(first for first, _ in pairs):.2f} s",
        flush=True,
    )


def time_injection(title: str, model: Any, calibration: Any, loop: Callable[[], object], ber: float) -> None:
    for method in ("block-approx", "guarded"):
        injection = abft_explorer.inject(model, calibration, ber=ber, method=method)

        def injected(injection: abft_explorer.Injection = injection) -> float:
            with injection:
                return seconds_of(loop)

        report(f"{title}, {method} at {ber}", partial(seconds_of, loop), injected)


def time_models() -> None:
    resnet = timm.create_model("resnet50.a1_in1k", pretrained=True).eval()
    images = torch.nn.functional.interpolate(torch.randn(8, 3, 28, 28), size=224, mode="bicubic")
    time_injection("ResNet-50, a batch of 8", resnet, images, lambda: resnet(images), 1e-8)
    time_injection(
        "ResNet-50, image by image", resnet, images, lambda: list(map(resnet, images.chunk(8))), 1e-8
    )

    gpt2 = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    tokens = tokenizer(TEXT * 16, return_tensors="pt").input_ids[:, :256]
    generate = partial(gpt2.generate, tokens[:, :16], min_new_tokens=32, max_new_tokens=32, pad_token_id=0)
    time_injection("GPT-2, a window of 256", gpt2, tokens, lambda: gpt2(tokens), 1e-9)
    time_injection("GPT-2, generating 32 tokens", gpt2, tokens, generate, 1e-9)


def time_other_models() -> None:
    images = torch.nn.functional.interpolate(torch.randn(2, 3, 28, 28), size=224, mode="bicubic")
    mobilenet = timm.create_model("mobilenetv3_large_100").eval()
    time_injection("MobileNetV3, a batch of 2", mobilenet, images, lambda: mobilenet(images), 1e-8)
    dino = transformers.AutoModel.from_pretrained("facebook/dinov2-small")
    time_injection("DINOv2-small, a batch of 2", dino, images, lambda: dino(images), 1e-9)

    t5 = transformers.AutoModelForSeq2SeqLM.from_pretrained("google-t5/t5-small")
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-t5/t5-small")
    tokens = tokenizer(TEXT, return_tensors="pt").input_ids
    generate = partial(t5.generate, tokens, min_new_tokens=16, max_new_tokens=16)
    both_sides = {"input_ids": tokens, "decoder_input_ids": tokens}
    time_injection("T5-small, generating 16 tokens", t5, both_sides, generate, 1e-9)

    whisper = transformers.AutoModelForSpeechSeq2Seq.from_pretrained("openai/whisper-tiny")
    sound = {"input_features": 0.3 * torch.randn(1, 80, 3000), "decoder_input_ids": tokens}
    time_injection("Whisper-tiny, 30 s of noise", whisper, sound, lambda: whisper(**sound), 1e-9)


def time_sweep(model: str = "demo:cnn", data: str = "demo") -> None:
    program = Path(abft_explorer.__file__).parent / "bin/abft"
    words = [program, "sweep", "--model", model, "--data", data, "--samples", "1000"]
    command_line = partial(subprocess.run, words, check=True, capture_output=True)
    report(
        f"sweep of {model}",
        partial(seconds_of, command_line),
        partial(seconds_of, partial(abft_explorer.sweep, model, data, samples=1000)),
    )


if __name__ == "__main__":
    with torch.no_grad():
        time_models()
        time_other_models()
    time_sweep(*sys.argv[1:])
