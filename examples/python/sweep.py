"""Compares four methods on the demo network, and draws their curves into sweep.svg."""

import abft_explorer

result = abft_explorer.sweep(
    "demo:cnn",
    "demo",
    ber=[1e-9, 1e-8, 1e-7, 1e-6, 1e-5],
    methods=["none", "accurate", "block-approx", "guarded"],
    samples=500,
)
print(result)
print(result.to_pandas().groupby("method")["accuracy"].min())
result.plot("sweep.svg")
result.save("sweep.json")  # The window lays this over its own curves.
