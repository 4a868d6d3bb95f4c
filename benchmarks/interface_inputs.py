"""Write the files that benchmarks/interfaces.py times: `python interface_inputs.py N|oversized`."""

import gzip
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd

import pibp
from pibp.theory.factor_model import simulate_data

rng = np.random.default_rng(88)


def table(values: np.ndarray, name: str) -> pd.DataFrame:
    frame = pd.DataFrame(values).add_prefix("s", axis=0).add_prefix("v", axis=1).rename_axis("sample")
    frame.to_csv(f"{name}.csv", float_format="%.6g")
    return frame


def factor_data(n: int, p: int, K: int) -> np.ndarray:
    return simulate_data(rng.random((n, K)) < min(0.25, 4 / K), p, 1.0, 0.6, rng)


def write_tree(labels: list[str], name: str) -> None:
    n = len(labels)
    pairs = [(n + i - 1 if i else 0, i + 1) if name == "ladder" else (2 * i, 2 * i + 1) for i in range(n - 1)]
    linkage = np.column_stack([pairs, np.sort(rng.random(n - 1)), np.full(n - 1, 2)])
    np.save(f"{name}.npy", linkage)
    with open(f"{name}.nwk", "w") as file:
        file.write(pibp.Tree.from_linkage(linkage, labels).to_newick())


def write_all(n: int) -> None:
    Z = table(1 * (rng.random((n, 7)) < 0.25), "factors")
    tall = table(simulate_data(Z, 35, 1.0, 0.6, rng), "tall").to_numpy()
    gaps = table(np.where(rng.random(tall.shape) < 0.1, np.nan, tall), "gaps")
    wide = table(factor_data(45, 10 * n, 5), "wide")
    table(factor_data(300, 120, round(n**0.5)), "many")
    for name in ("ladder", "balanced"):
        write_tree(list(Z.index), name)
    blocks = rng.integers(6, size=n)
    edges = np.triu(rng.random((n, n)) < np.where(blocks[:, None] == blocks, 0.35, 0.08), 1)
    np.save("graph.npy", edges | edges.T)
    design = rng.normal(size=(150, n))
    np.save("design.npy", design)
    np.save("response.npy", design[:, :6].sum(axis=1) + rng.normal(size=150))
    np.save("responses.npy", design[:, :6] @ rng.normal(size=(6, 8)) + rng.normal(size=(150, 8)))
    np.save("predictors.npy", design[:, :12])
    np.save("tasks.npy", design[:, :12] @ rng.normal(size=(12, 6))[:, blocks] + rng.normal(size=(150, n)))
    np.save(
        "cells.npy", rng.normal(size=(6, 4))[blocks][:, rng.integers(4, size=90)] + rng.normal(size=(n, 90))
    )
    np.save(
        "atoms.npy", rng.normal(0, 2, (25, 6))[:, blocks] * rng.choice([-1, 1], n) + rng.normal(size=(25, n))
    )
    np.save("signal.npy", 5 * np.sign(np.sin(np.linspace(0, 20, 20 * n))) + rng.normal(size=20 * n))
    np.save("gram.npy", wide @ wide.T)
    np.save("shared.npy", Z.iloc[:6] @ Z.iloc[:6].T)
    np.save("blocks.npy", blocks)
    pd.Series(blocks, Z.index, name="group").to_csv("groups.csv")
    calls = {"sample": np.repeat(Z.index, 20), "gene": [f"g{k}" for k in rng.integers(300, size=20 * n)]}
    pd.DataFrame(calls).to_csv("calls.csv", index=False)
    gaps.to_excel("gaps.xlsx")
    pibp.fit(tall, chains=2).save("saved.nc")
    pibp.fit(gaps, chains=2, draws=100).save("gaps.nc")


def write_oversized() -> None:
    """Sparse or compressed, so that they take little disk and time."""
    with open("3-GiB.csv", "wb") as file:
        file.truncate(3 << 30)
    Path("3-GiB.csv.gz").write_bytes(gzip.compress((b"1.2345678," * 1000 + b"1\n") * 100) * 3300)
    Path("300-million-cells.csv.gz").write_bytes(gzip.compress((b"1," * 999 + b"1\n") * 1000) * 300)
    Path("11-million-lines.csv").write_bytes(b"1\n" * 11_000_000)
    Path("40-MB-line.csv").write_bytes(b"1," * 20_000_000)
    np.lib.format.open_memmap("300-million-cells.npy", "w+", np.int8, (300_000, 1000))
    np.save("2-million-rows.npy", rng.normal(size=(2_000_000, 1)))
    with zipfile.ZipFile("600-MiB.xlsx", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr("xl/worksheets/sheet1.xml", bytes(600 << 20))
    Path("million-deep.nwk").write_text("(" * 10**6 + "a" + ",b)" * 10**6 + ";")


if __name__ == "__main__":
    if sys.argv[1] == "oversized":
        write_oversized()
    else:
        write_all(int(sys.argv[1]))
