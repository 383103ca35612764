"""The tutorial's commands run as they are printed, and give what it says."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

from support import abft

ROOT = Path(__file__).resolve().parents[2]


def test_the_tutorial_leads_from_a_model_to_an_export(tmp_path):
    programs = Path(os.environ.get("ABFT", ROOT / "build/bin/abft")).parent
    path = os.pathsep.join([str(programs), str(Path(sys.executable).parent), os.environ["PATH"]])
    printed = ""
    for commands in re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL):
        environment = os.environ | {"REPO": str(ROOT), "PATH": path}
        done = subprocess.run(
            ["sh", "-ec", commands],
            cwd=tmp_path,
            env=environment,
            text=True,
            capture_output=True,
            check=False,
        )
        assert done.returncode == 0, commands + done.stderr
        printed += done.stdout

    pytorchs = re.search(r"PyTorch's accuracy: (\S+)", printed)[1]
    assert re.search(r"^Accuracy +(\S+)", printed, re.MULTILINE)[1] == pytorchs
    assert "is met on the held-out samples" in printed
    tuned = json.loads((tmp_path / "tuned.json").read_text())["export"]["result"]
    again = abft("eval", "--config", tmp_path / "tuned.json")
    assert (again["accuracy"], again["overhead"]) == (tuned["accuracy"], tuned["overhead"])
    with (tmp_path / "tuned.csv").open() as table:
        assert [row["layer"] for row in csv.DictReader(table)] == ["conv1", "conv2", "head"]
