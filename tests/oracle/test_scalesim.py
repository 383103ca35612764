"""Compares each layer's cycles with SCALE-Sim's, which runs in an environment of its own for its NumPy."""

import csv
import os
import subprocess

import pytest
from support import abft

CONFIG = """
[general]
run_name = run
[run_presets]
InterfaceBandwidth = CALC
UseRamulatorTrace = False
[architecture_presets]
ArrayHeight = {rows}
ArrayWidth = {columns}
Dataflow = {dataflow}
IfmapSramSzkB = 1024
FilterSramSzkB = 1024
OfmapSramSzkB = 1024
IfmapOffset = 0
FilterOffset = 10000000
OfmapOffset = 20000000
ReadRequestBuffer = 32
WriteRequestBuffer = 32
[layout]
IfmapCustomLayout = False
FilterCustomLayout = False
IfmapSRAMBankBandwidth = 10
IfmapSRAMBankNum = 10
IfmapSRAMBankPort = 2
FilterSRAMBankBandwidth = 10
FilterSRAMBankNum = 10
FilterSRAMBankPort = 2
[sparsity]
SparsitySupport = false
"""


def simulated_cycles(folder, layers, **array):
    (folder / "array.cfg").write_text(CONFIG.format(**array))
    # SCALE-Sim's M counts the pixels and its N the filters, which are our N and M.
    rows = [f"{layer['name']},{layer['n']},{layer['m']},{layer['k']}," for layer in layers]
    (folder / "gemms.csv").write_text("\n".join(["Layer,M,N,K,", *rows]))
    (folder / "layout.csv").write_text("Layer,\n")
    words = "-m scalesim.scale -c array.cfg -t gemms.csv -l layout.csv -i gemm -s N -p out"
    subprocess.run([os.environ["ABFT_SCALESIM_PYTHON"], *words.split()], cwd=folder, check=True)
    with (folder / "out/run/COMPUTE_REPORT.csv").open() as report:
        found = list(csv.DictReader(report, skipinitialspace=True))
    return [int(row["Total Cycles"]) - int(row["Stall Cycles"]) for row in found]


@pytest.mark.skipif("ABFT_SCALESIM_PYTHON" not in os.environ, reason="./run test installs SCALE-Sim")
@pytest.mark.parametrize(("dataflow", "rows", "columns"), [("ws", 32, 12), ("os", 20, 16), ("is", 24, 40)])
def test_cycles_are_scalesims(tmp_path, dataflow, rows, columns):
    layers = abft("layers", "--array", f"{rows}x{columns}", "--dataflow", dataflow)["layers"]
    some = [layers[0], layers[-2], layers[-1]]
    expected = simulated_cycles(tmp_path, some, rows=rows, columns=columns, dataflow=dataflow)
    assert [layer["cycles"] for layer in some] == expected
