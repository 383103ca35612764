"""Compares `abft tune` in 100 evaluations with Optuna's samplers in 200, on the demo with 500 images.

All search the same steps of T1, T2 and block for each layer, on the same images, and each one's n-th
trial meets the same faults. The score is the lowest overhead of any trial whose drop is at most one point.
OMP_NUM_THREADS=1 makes GPSampler much quicker.
"""

import argparse
import json
import math
import statistics
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import optuna

PROGRAMS = Path(__file__).parents[2] / "build/bin"
MAX_DROP = 0.01
OUR_TRIALS = 98  # The tuner's probes run about as many images as two trials.
PEER_TRIALS = 200
SEEDS = (1, 2, 3)
Trial = dict[str, float]


def excess(trial: Trial) -> float:
    return round(trial["drop"] - MAX_DROP, 9)


def ours(ber: str, seed: int) -> list[Trial]:
    with tempfile.TemporaryDirectory() as folder:
        words = f"tune --json --ber {ber} --seed {seed} --max-drop {MAX_DROP} --budget {OUR_TRIALS}".split()
        words += ["--method", "block-approx"]
        output = subprocess.check_output([PROGRAMS / "abft", *words, "--out", f"{folder}/tuned.json"])
    return [one for one in json.loads(output)["trials"] if one["stage"] == "search" and not one["cut_short"]]


def peer(sampler: type, ber: str, seed: int) -> list[Trial]:
    trials: list[Trial] = []
    command = [str(PROGRAMS / "tuning_objective"), ber, str(seed)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as engine:
        assert engine.stdin and engine.stdout
        space = json.loads(engine.stdout.readline())
        study = optuna.create_study(sampler=sampler(seed=seed))
        for _ in range(PEER_TRIALS):
            trial = study.ask()
            steps = [
                [
                    trial.suggest_int(f"{layer}.{axis}", 0, size - 1)
                    for axis, size in enumerate(space["steps"])
                ]
                for layer in range(space["layers"])
            ]
            print(json.dumps(steps), file=engine.stdin, flush=True)
            trials.append(json.loads(engine.stdout.readline()))
            trial.set_constraint("drop", excess(trials[-1]))
            study.tell(trial, trials[-1]["overhead"])
    return trials


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ber")
    ber = parser.parse_args().ber
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    samplers = (optuna.samplers.RandomSampler, optuna.samplers.TPESampler, optuna.samplers.GPSampler)
    searches = {"abft tune": partial(ours)} | {one.__name__: partial(peer, one) for one in samplers}
    for name, search in searches.items():
        scores = [
            min((trial["overhead"] for trial in search(ber, seed) if excess(trial) <= 0), default=math.inf)
            for seed in SEEDS
        ]
        each = ", ".join(f"{score:.3%}" for score in scores)
        print(f"{name}: median {statistics.median(scores):.3%} ({each})", flush=True)


if __name__ == "__main__":
    main()
