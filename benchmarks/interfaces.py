"""Wall time and peak memory of each command and public function, and the targets for start-up and cores.

Run `python benchmarks/interfaces.py [WORD…]` on a quiet machine. With words, only the parts and rows whose
names contain one of them run. All of it takes about twenty minutes.
"""

import contextlib
import io
import json
import math
import os
import resource
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

SMALL, LARGE = 100, 2000  # the usual study has about 200 samples
PIBP = [sys.executable, "-c", "from pibp.cli import main; main()"]
STRUCTURED = {
    "block_model": ["graph"],
    "graphon": ["graph"],
    "sparse_regression": ["design", "response"],
    "weak_lq_regression": ["design", "response"],
    "aggregation": ["design", "response"],
    "group_sparsity": ["design", "responses"],
    "multi_task": ["predictors", "tasks"],
    "biclustering": ["cells"],
    "dictionary": ["atoms"],
    "binary_factors": ["cells"],
    "wavelets": ["signal"],
}
POSTERIOR = [
    "diagnostics()",
    "factors(0, -1)",
    "similarity()",
    "similarity_sd()",
    "similarity_norm()",
    "squared_error(csv('factors').to_numpy())",
    "truncated_n_factors()",
    "loadings()",
    "save('again.nc', overwrite=True)",
]
# Enumeration is for a few samples, so it has one size.
THEORY = [
    "prior_mass.log_rate(npy('blocks') == 0, pibp.Tree.read('ladder.nwk'), 30)",
    "prior_mass.harmonic({n})",
    "group_mass.certified_log_rate([{n} // 3, 0], [{n}, {n}], 0.4)",
    "group_mass.certified_log_mass([([{n} // 3, 0], 2, 1), ([{n}, 7], 1, 1)], [{n}, {n}], 0.4)",
    "prior_draws.draw_poisson(pibp.Tree.read('ladder.nwk'), 3, 0)",
    "prior_draws.draw_stick_breaking(pibp.Tree.read('ladder.nwk'), 3, 0)",
    "prior_draws.draw_buffet({n}, 3, 0)",
    "factor_model.simulate_data(csv('factors'), 35, rng=0)",
    "factor_model.simulate_gram(csv('factors'), 10**6, rng=0)",
    "factor_model.log_likelihood(csv('factors'), csv('gaps'))",
    "factor_model.similarity(csv('factors'))",
    "factor_model.degrees(csv('factors'))",
    "factor_model.prototypes(csv('factors'), npy('blocks'))",
    "factor_model.decompose(csv('factors'), npy('blocks'))",
    "enumeration.enumerate_classes(pibp.Tree.star(4), 6)",
    "enumeration.binary_factorisations(npy('shared'))",
]
# A row is a command, or a Python expression in which `csv` reads a table and `npy` an array.
ROWS = [
    "pibp fit tall.csv --out out --overwrite",
    "pibp fit gaps.csv --tree balanced.nwk --out out --overwrite",
    "pibp fit wide.csv --out out --overwrite",
    "pibp compare tall.csv --tree balanced.nwk --draws 50",
    "pibp tree groups groups.csv",
    "pibp tree dendrogram tall.csv",
    "pibp tree dendrogram calls.csv --mutations",
    "pibp tree logic factors.csv",
    "pibp mass factors.csv --tree ladder.nwk",
    "pibp bound factors.csv --tree balanced.nwk",
    "pibp simulate --tree ladder.nwk --alpha 3 --out simulated --overwrite",
    "pibp structured sparse-regression design.npy response.npy --out slm --overwrite",
    "pibp structured block-model graph.npy --out slm --overwrite",
    "pibp verify lemma-b.1 --at p={n},rho=0.3,epsilon=0.2",
    "pibp reproduce figure-2 --out figures",
    "pibp.fit(csv('tall'), pibp.Tree.read('ladder.nwk')).best()",
    "pibp.fit(csv('many')).best()",
    "pibp.fit(csv('tall'), method='miller').best()",
    "pibp.fit(pibp.Gram(npy('gram'), 10 * {n})).best()",
    *(f"pibp.load('saved.nc').{member}" for member in POSTERIOR),
    "pibp.load('gaps.nc').imputed()",
    "pibp.compare(csv('gaps'), pibp.Tree.read('ladder.nwk'), draws=50)",
    "pibp.log_prior_mass(csv('factors'), pibp.Tree.read('balanced.nwk'))",
    "pibp.bound(n={n}, k0=12, shared=3, eta=0.4)",
    "pibp.check_claim('theorem-4.2/whole-groups', n={n}, K0=9, Kstar=2, eta=0.4, kappa=1)",
    "pibp.read_matrix('wide.csv')",
    "pibp.read_matrix('gaps.xlsx')",
    "pibp.preprocess(csv('wide'), standardise=True, top=50)",
    "pibp.with_strength(pibp.Tree.read('ladder.nwk'), 0.3).to_newick()",
    "pibp.Tree.from_newick(Path('balanced.nwk').read_text())",
    "pibp.Tree.from_linkage(npy('ladder'))",
    "pibp.Tree.from_groups(npy('blocks'))",
    "pibp.Tree.star({n})",
    "pibp.dendrogram_tree(csv('tall'))",
    "pibp.logic_tree(csv('factors'))",
    *(
        f"pibp.structured.{model}({', '.join(f'npy({name!r})' for name in names)}).mean()"
        for model, names in STRUCTURED.items()
    ),
    "pibp.structured.sample(pibp.sampler.structured.models.binary_factors.FactorModel(npy('cells')))",
    "pibp.structured.draw_laplace(npy('cells'), 0.1, np.random.default_rng(0))",
    "pibp.structured.log_laplace_density(np.ones(90), npy('cells'), 0.1)",
    *(f"theory.{call}" for call in THEORY),
]


def measure_here(row: str) -> None:
    """Print the seconds of a first call, which includes imports, and of a second, and the peak megabytes."""
    seconds = []
    for _ in range(2):
        began = time.perf_counter()
        import pibp

        if row.startswith("pibp "):
            from pibp.cli import app

            with contextlib.redirect_stdout(io.StringIO()):
                app(row.split()[1:], standalone_mode=False)
        else:
            import numpy as np

            if row.startswith("theory."):
                import_module("pibp." + row.partition("(")[0].rpartition(".")[0])
            names = {"pibp": pibp, "theory": import_module("pibp.theory"), "np": np, "Path": Path}
            names |= {"csv": lambda f: pibp.read_matrix(f"{f}.csv"), "npy": lambda f: np.load(f"{f}.npy")}
            eval(row, names)
        seconds.append(time.perf_counter() - began)
    print(json.dumps([*seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024]))


def wall(command: list[str], folder: Path, repeats: int = 1, status: int = 0, **environment: str) -> float:
    seconds = []
    for _ in range(repeats):
        began = time.perf_counter()
        done = subprocess.run(
            command, cwd=folder, capture_output=True, text=True, env=os.environ | environment
        )
        seconds.append(time.perf_counter() - began)
        if done.returncode != status:
            raise RuntimeError(done.stderr)
    return min(seconds)


def table(folders: dict[int, Path], rows: list[str]) -> None:
    print(f"| call | first, s | again, s | MB | at size {LARGE}: first, s | again, s | MB | growth |")
    print("| --- " * 8 + "|")
    for row in rows:
        measured = []
        for n, folder in folders.items():
            command = [sys.executable, __file__, "--here", row.format(n=n)]
            measured += json.loads(subprocess.check_output(command, cwd=folder, stderr=subprocess.DEVNULL))
        growth = math.log(measured[4] / measured[1]) / math.log(LARGE / SMALL)
        cells = [f"{value:.0f}" if value >= 10 else f"{value:.2g}" for value in measured]
        shown = row.split(" --out")[0].replace("{n}", "N")
        print(f"| `{shown}` | {' | '.join(cells)} | {growth:.1f} |", flush=True)


def start_up(folders: dict[int, Path]) -> None:
    folder = folders[SMALL]
    imports = wall([sys.executable, "-c", "import numba, scipy.stats, pandas, matplotlib.pyplot"], folder, 5)
    fit = ["fit", "tall.csv", "--top", "20", "--out", "out", "--overwrite"]
    print(f"the four imports: {imports:.2f} s")
    for name, arguments in (("--help", ["--help"]), ("fit on 100 × 20", fit)):
        seconds = wall([*PIBP, *arguments], folder, 3)
        print(f"pibp {name}: {seconds:.2f} s, {seconds / imports:.2f} times that")


def compilation(folders: dict[int, Path]) -> None:
    command = [*PIBP, "fit", "gaps.csv", "--out", "out", "--overwrite"]
    with TemporaryDirectory() as cache:
        first, second = (wall(command, folders[SMALL], NUMBA_CACHE_DIR=cache) for _ in range(2))
    print(f"pibp fit with an empty cache: {first:.0f} s, and then {second:.1f} s")


def cores(folders: dict[int, Path]) -> None:
    script = (
        "import pibp, time; X = pibp.read_matrix('tall.csv'); pibp.fit(X, draws=1)\n"
        "for jobs in 1, 2, 1, 2:\n"
        "    t = time.perf_counter(); pibp.fit(X, jobs=jobs, draws=2000); print(time.perf_counter() - t)"
    )
    seconds = list(
        map(float, subprocess.check_output([sys.executable, "-c", script], cwd=folders[LARGE]).split())
    )
    print(f"chains: two cores are {min(seconds[::2]) / min(seconds[1::2]):.2f} times one")
    script = (
        "from pathlib import Path; from pibp.experiments.runner import Runner\n"
        "from pibp.experiments.simulation_tables.study import run_table\n"
        "run_table(Runner(Path('jobs-{0}'), jobs={0}), 2, 0.25, full=True, replicates=3)"
    )
    one, two = (wall([sys.executable, "-c", script.format(jobs)], folders[SMALL]) for jobs in (1, 2))
    print(f"162 replicates of Table 2, with start-up: {one:.0f} s and {two:.0f} s, {one / two:.2f} times")


def refusals(folders: dict[int, Path]) -> None:
    """Input past the limits, with the address space capped at 4 GB."""
    folder = folders[SMALL]
    with (folder / "huge.csv").open("wb") as file:
        file.truncate(3 * 2**30)
    (folder / "deep.nwk").write_text("(" * 10**6 + "a" + ",b)" * 10**6 + ";")
    capped = [
        *PIBP[:2],
        f"import resource; resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32)); {PIBP[2]}",
    ]
    for command in (
        "fit huge.csv --out refused",
        "fit tall.csv --tree deep.nwk --out refused",
        "fit tall.csv --draws 1000000000 --out refused",
        "mass factors.csv --digits 1000000",
        "simulate --n 1000000 --p 1000000 --out refused",
        "structured block-model huge.csv --out refused",
    ):
        print(f"pibp {command}: refused in {wall([*capped, *command.split()], folder, status=2):.1f} s")


def main(words: list[str]) -> None:
    def wanted(name: str) -> bool:
        return not words or any(word in name for word in words)

    with TemporaryDirectory() as scratch:
        folders = {n: Path(scratch) / str(n) for n in (SMALL, LARGE)}
        for n, folder in folders.items():
            folder.mkdir()
            wall(
                [sys.executable, str(Path(__file__).resolve().with_name("interface_inputs.py")), ".", str(n)],
                folder,
            )
        for part in (start_up, compilation, cores, refusals):
            if wanted(part.__name__):
                part(folders)
        if rows := list(filter(wanted, ROWS)):
            table(folders, rows)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--here"]:
        measure_here(sys.argv[2])
    else:
        main(sys.argv[1:])
