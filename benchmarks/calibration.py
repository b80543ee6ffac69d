"""How often each dependence test rejects a true null, and how often a false one."""

import zlib
from collections import Counter
from collections.abc import Sequence

import numpy as np
from joblib import Parallel, delayed

import nx_multilayer_recon as nxm

from .networks import READERS
from .null_networks import NULL_CASES, POWER_CASES, Case, paper_network
from .report import header, parser, row

METHODS = ("crossfit", "chi2", "split")
LEVEL, TOLERATED = 0.05, 0.08


def pvalue(A: np.ndarray, case: Case, C: int | None, method: str, seed: int) -> float:
    null = "redundant" if C is None else "dependent"
    test = nxm.layer_dependence_test(
        A, case.fitted_k, null=null, n_layer_groups=C, method=method, seed=seed
    )
    return test.pvalue


def rejections(
    case: Case, n_patterns: int, C: int | None, runs: range, methods: Sequence[str], n_jobs: int = 1
) -> np.ndarray:
    """Return each method's share of rejections of the null with C patterns, or the redundant."""

    def run(number: int) -> list[float]:
        rng = np.random.default_rng([zlib.crc32(repr(case).encode()), n_patterns, C or 0, number])
        A = case.draw(n_patterns, rng, unequal=C is not None)
        return [pvalue(A, case, C, method, number) for method in methods]

    return np.mean(np.array(Parallel(n_jobs)(map(delayed(run), runs))) <= LEVEL, axis=0)


def level(n_runs: int, n_jobs: int) -> None:
    columns = [f"{null}: {method}" for null in ("Redundant", "Dependent") for method in METHODS]
    header(f"True nulls rejected at level {LEVEL}, of {n_runs} runs", "Case", *columns)
    for name, case in NULL_CASES.items():
        cells = []
        for C in (None, case.null_patterns):
            shares = rejections(case, C or 1, C, range(n_runs), METHODS, n_jobs)
            cells += [f"{share:.1%}" for share in shares]
            if shares[0] > TOLERATED:
                fresh = range(n_runs, n_runs + 1000)
                (again,) = rejections(case, C or 1, C, fresh, METHODS[:1], n_jobs)
                cells[-3] += f", then {again:.1%} of 1,000"
        row(name, *cells)


def power(n_runs: int, n_jobs: int) -> None:
    header(
        f"False nulls rejected at level {LEVEL}, of {n_runs // 2} runs", "Case", "Null", *METHODS
    )
    for name, (case, n_patterns) in POWER_CASES.items():
        C = n_patterns - 1 if n_patterns > 2 else None
        shares = rejections(case, n_patterns, C, range(n_runs // 2), METHODS, n_jobs)
        row(name, f"C={C}" if C else "redundant", *(f"{share:.0%}" for share in shares))


def paper(n_runs: int, n_jobs: int) -> None:
    header("The paper's synthetic network", "K", "Draws", 'Verdict "dependent, C=2"')
    draws = [paper_network(np.random.default_rng(number)) for number in range(n_runs // 5)]
    for K in (2, None):
        verdicts = [nxm.layer_dependence(A, K, seed=i, n_jobs=n_jobs) for i, A in enumerate(draws)]
        row(K or "chosen", len(draws), sum(verdict.n_layer_groups == 2 for verdict in verdicts))


def real(n_runs: int, n_jobs: int) -> None:
    header("Verdicts on real networks", "Network", "K", "Least number of patterns (seeds)")
    for name, K, n_seeds in (("Krackhardt", 3, 20), ("gossip", 4, 10), ("malaria", 8, 3)):
        M = READERS[name]()
        verdicts = [nxm.layer_dependence(M, K, seed=s, n_jobs=n_jobs) for s in range(n_seeds)]
        found = Counter(verdict.n_layer_groups or verdict.model for verdict in verdicts)
        row(name, K, ", ".join(f"{patterns} ({count})" for patterns, count in found.most_common()))


PARTS = {"level": level, "power": power, "paper": paper, "real": real}

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--runs", type=int, default=200)
    options.add_argument("--jobs", type=int, default=-1)
    arguments = options.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.runs, arguments.jobs)
