"""Many networks, and many reports: the coverage of pooled intervals, `consensus`, and speed."""

import string
import time
from collections.abc import Callable
from functools import partial
from itertools import product

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

from .networks import VILLAGES, network, village_survey
from .report import duration, header, parser, row


def school(n_nodes: int, seed: int) -> dict[str, nx.Graph]:
    """Layer "lunch" copies a share of "work" that varies between schools. "sport" is unrelated."""
    rng = np.random.default_rng(seed)
    n_edges = int(n_nodes * rng.uniform(1.5, 3))
    work, lunch, sport = (
        nx.gnm_random_graph(n_nodes, n, int(rng.integers(2**31)))
        for n in (n_edges, n_edges // 3, n_edges)
    )
    share = rng.beta(5, 3)
    lunch.add_edges_from(edge for edge in work.edges if rng.random() < share)
    return {"work": work, "lunch": lunch, "sport": sport}


def _intervals(study: nxm.Study) -> dict[str, tuple[float, float, float]]:
    def of(table: object, estimate: str, **keys: object) -> tuple[float, float, float]:
        found = next(own for own in table if keys.items() <= own.items())
        return found[estimate], found["low"], found["high"]

    pair = {"layer": "work", "other": "lunch"}
    regression = nxm.regress_layer(study, "lunch")
    return {
        "mean degree": of(nxm.describe_layers(study), "mean degree", layer="lunch"),
        "Jaccard": of(nxm.layer_similarity(study, method="jaccard").table, "similarity", **pair),
        "shared ties": of(nxm.shared_ties(study, seed=0).table, "ratio", **pair),
        "regression": of(regression.table, "coefficient", term="work"),
    }


def coverage(n_runs: int = 200) -> None:
    """Draw studies from a population of schools, whose own figures are the truth."""
    rng = np.random.default_rng(0)
    sizes = np.clip(rng.lognormal(np.log(50), 0.5, 1500), 20, 250).astype(int)
    population = [nxm.MultilayerGraph(school(int(n), seed)) for seed, n in enumerate(sizes)]
    truth = {name: found[0] for name, found in _intervals(nxm.Study(population)).items()}
    header(f"95% intervals that cover, of {n_runs} studies", "Networks", *truth)
    for size in (10, 50):
        runs = [
            _intervals(nxm.Study([population[k] for k in rng.integers(len(sizes), size=size)]))
            for _ in range(n_runs)
        ]
        shares = [
            np.mean([run[name][1] <= value <= run[name][2] for run in runs])
            for name, value in truth.items()
        ]
        row(size, *(f"{share:.1%}" for share in shares))


def ties_in_some(n_runs: int = 200) -> None:
    """Layer "b" copies half of "a" in a share of the networks, and is unrelated in the rest."""
    rng = np.random.default_rng(1)

    def drawn(is_sharing: bool) -> nxm.MultilayerGraph:
        n_nodes = int(rng.integers(30, 90))
        a, b = (nx.gnm_random_graph(n_nodes, 2 * n_nodes, int(rng.integers(2**31))) for _ in "ab")
        if is_sharing:
            b.add_edges_from(edge for edge in a.edges if rng.random() < 0.5)
        return nxm.MultilayerGraph({"a": a, "b": b})

    populations = {is_sharing: [drawn(is_sharing) for _ in range(600)] for is_sharing in (0, 1)}
    columns = "p below .05", "Interval above 1", "One without the other", '"p any" below .05'
    header(f"Shared ties, in {n_runs} studies", "Networks", "Of which share", *columns)
    for size, n_sharing in (5, 0), (20, 0), (5, 1), (20, 4), (3, 3), (5, 5):
        outcomes = []
        for _ in range(n_runs):
            chosen = rng.choice(600, size, replace=False)
            study = nxm.Study([populations[k < n_sharing][at] for k, at in enumerate(chosen)])
            (found,) = nxm.shared_ties(study).table
            is_significant, is_above = found["p"] <= 0.05, found["low"] > 1
            outcomes.append(
                [is_significant, is_above, is_significant != is_above, found["p any"] <= 0.05]
            )
        row(size, n_sharing, *(f"{share:.1%}" for share in np.mean(outcomes, axis=0)))


def reports_of(
    truth: np.ndarray, hits: np.ndarray, false_alarms: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    chances = np.where(truth, hits[:, None, None], false_alarms[:, None, None])
    return 1.0 * (rng.random(chances.shape) < chances) * ~np.eye(len(truth), dtype=bool)


def _f1(found: np.ndarray, truth: np.ndarray) -> float:
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())


def planted(n_runs: int = 20) -> None:
    columns = "Error of a hit rate", "Within .05", "Answers", "Covered", "F1", "Vote", "Won, lost"
    header(f"Reports with planted rates, {n_runs} runs", "Truth", "Reports", *columns)
    for name, n_reports in product(("malaria", "FAO", "gossip"), (4, 8)):
        A = np.ma.filled(nxm.to_numpy_array(network(name).select(list(network(name).layers)[:1])))
        truth = A[0] > 0
        errors, answers, covered, ours, votes = [], [], [], [], []
        for rng in np.random.default_rng(0).spawn(n_runs):
            hits = rng.uniform(0.3, 0.95, n_reports)
            false_alarms = truth.mean() * np.exp(rng.uniform(np.log(0.02), 0, n_reports))
            reports = reports_of(truth, hits, false_alarms, rng)
            found = nxm.consensus(reports)
            answers.append(found.is_identified)
            for own, hit in zip(found.reliability, hits, strict=True):
                errors.append(abs((own["hit rate"] or 0) - hit))
                if found.is_identified:
                    covered.append(own["hit low"] <= hit <= own["hit high"])
            ties = nx.to_numpy_array(found.to_graph(), range(len(truth))) > 0
            ours.append(_f1(ties, truth))
            votes.append(max(_f1(reports.sum(axis=0) > k, truth) for k in range(n_reports)))
        row(
            f"{name}, {truth.sum():,} arcs",
            n_reports,
            f"{np.mean(errors):.3f}",
            f"{np.mean(np.array(errors) <= 0.05):.0%}",
            f"{np.mean(answers):.0%}",
            f"{np.mean(covered):.0%}",
            f"{np.mean(ours):.3f}",
            f"{np.mean(votes):.3f}",
            f"{np.greater(ours, votes).sum()}, {np.less(ours, votes).sum()}",
        )


def chances_of(
    kind: str, truth: np.ndarray, n_reports: int, rng: np.random.Generator
) -> np.ndarray:
    """Return reports x nodes x nodes: the chance of a report, under one way to break the model."""
    from scipy.special import expit, logit

    hits = rng.uniform(0.4, 0.9, (n_reports, 1, 1))
    false_alarms = truth.mean() * np.exp(rng.uniform(np.log(0.03), np.log(0.5), hits.shape))
    if kind.startswith("visibility, sd"):
        hits = expit(logit(hits) + float(kind.split()[-1]) * rng.normal(size=truth.shape))
    elif kind == "visibility, beta":
        hits = hits * rng.beta(2, 2, truth.shape)
    elif kind == "tempting pairs":
        false_alarms = expit(logit(false_alarms) + rng.normal(size=truth.shape))
    elif kind == "strong and weak ties":
        hits = hits * rng.choice([1, 0.35], truth.shape)
    elif kind == "quiet people":
        presence = rng.uniform(0.4, 1, len(truth))
        hits = hits * np.outer(presence, presence)
    elif kind == "contacts that are counted":
        hits = 1 - (1 - hits) ** rng.exponential(size=truth.shape)
    elif kind == "friends of friends":
        is_near = 1.0 * truth @ truth > 0
        false_alarms = false_alarms * np.where(is_near, 3, 0.3)
    return np.where(truth, hits, false_alarms) * ~np.eye(len(truth), dtype=bool)


KINDS_OF_ERROR = (
    "independent", "visibility, sd 0.5", "visibility, sd 1", "visibility, sd 2",
    "visibility, beta", "tempting pairs",
)  # fmt: skip
KINDS_KEPT_ASIDE = (
    "strong and weak ties", "quiet people", "contacts that are counted", "friends of friends",
    "one copies another",
)  # fmt: skip


def assumption(kinds: tuple[str, ...] = KINDS_OF_ERROR, n_runs: int = 200) -> None:
    """A run counts by the share of its hit rates that are covered, or fully if it cannot tell."""
    columns = "Answers", "Hit rates covered", "False alarm rates", "Ties found", "Covers or says so"
    header(f"Errors of each kind, {n_runs} runs", "Kind", "Reports", *columns, "Bounds cover")
    for kind, n_reports in product(kinds, (3, 4, 6, 12)):
        runs = []
        for rng in np.random.default_rng([n_reports, *kind.encode()]).spawn(n_runs):
            n_nodes = int(rng.integers(50, 150))
            is_pair = ~np.eye(n_nodes, dtype=bool)
            truth = (rng.random(is_pair.shape) < 0.06) & is_pair
            chances = chances_of(kind, truth, n_reports, rng)
            reports = rng.random(chances.shape) < chances
            if kind == "one copies another":
                is_copied = rng.random(truth.shape) < 0.4
                reports[1, is_copied] = reports[0, is_copied]
                chances[1] = 0.4 * chances[0] + 0.6 * chances[1]
            found = nxm.consensus(1.0 * reports)
            figures = np.array([own[2:] for own in found.reliability.rows], float)
            true_rates = np.array([chances[:, at].mean(axis=1) for at in (truth, ~truth & is_pair)])
            covers = (true_rates >= figures[:, 1::3].T) & (true_rates <= figures[:, 2::3].T)
            found_share = (found.n_ties or np.nan) / truth.sum()
            runs.append([found.is_identified, *covers.mean(axis=1), found_share])
        outcomes = np.array(runs)
        answers = outcomes[:, 0] > 0
        covered = outcomes[:, 1:3].mean(axis=1)
        shares = [outcomes[answers, column] for column in (1, 2, 3)]
        shares = [answers, *shares, np.where(answers, outcomes[:, 1], 1), covered[~answers]]
        row(kind, n_reports, *(f"{own.mean():.0%}" if len(own) else "" for own in shares))


def observers() -> None:
    """Predict each observer from the others. Both rules get the same two numbers fitted to them."""
    from scipy.optimize import minimize

    M = network("Krackhardt")
    is_pair = ~np.eye(len(M.nodes), dtype=bool)
    reports = np.asarray(nxm.to_numpy_array(M) > 0)[:, is_pair]
    pairs = [(u, v) for u in M.nodes for v in M.nodes if u != v]

    def log_loss(p: np.ndarray, says: np.ndarray) -> float:
        return -np.log(np.clip(np.where(says, p, 1 - p), 1e-3, 1)).mean()

    def with_own_rates(p: np.ndarray, says: np.ndarray) -> float:
        def loss(rates: np.ndarray) -> float:
            return log_loss(rates[0] * p + rates[1] * (1 - p), says)

        return minimize(loss, [0.6, 0.1], bounds=[(0, 1)] * 2).fun

    losses = []
    for k, says in enumerate(reports):
        found = nxm.consensus(M, [name for j, name in enumerate(M.layers) if j != k])
        p = np.array([link[2] for link in found.predict(pairs)])
        hit = np.mean([own["hit rate"] for own in found.reliability])
        false_alarm = np.mean([own["false alarm rate"] for own in found.reliability])
        share = np.delete(reports, k, axis=0).mean(axis=0)
        smoothed = (share * (len(reports) - 1) + 0.5) / len(reports)
        losses.append(
            [
                log_loss(hit * p + false_alarm * (1 - p), says),
                log_loss(share, says),
                log_loss(smoothed, says),
                with_own_rates(p, says),
                with_own_rates(share, says),
            ]
        )
    columns = "Consensus", "Share of votes", "Smoothed share"
    header("Log loss on a left-out observer", *columns, "Consensus, own rates", "Share, own rates")
    row(*(f"{loss:.4f}" for loss in np.mean(losses, axis=0)))


def speed() -> None:
    villages = [village_survey(n) for n in VILLAGES]
    header("Keep, groups and shared ties", "Networks", "Time")
    for copies in (0, 1, 10):  # the first loads the kernels
        study = nxm.Study(villages * copies or villages[:2])
        began = time.perf_counter()
        for question in (nxm.layers_to_keep, nxm.group_layers, nxm.shared_ties):
            question(study, seed=0)
        if copies:
            row(len(study), duration(time.perf_counter() - began))


def unlike_networks(n_networks: int) -> list[dict[str, nx.Graph]]:
    """Each network has five layers, under random names that no other has."""
    rng = np.random.default_rng(0)
    letters = list(string.ascii_lowercase)
    return [
        {"".join(rng.choice(letters, 12)): nx.gnm_random_graph(30, 60, seed) for seed in range(5)}
        for _ in range(n_networks)
    ]


def many_reports(n_layers: int, n_nodes: int, hit_rate: float) -> list[nx.Graph]:
    """Each report has a share of the true ties, and a third as many random ones."""
    rng = np.random.default_rng(0)
    truth = np.array(nx.gnm_random_graph(n_nodes, 3 * n_nodes, seed=0).edges)
    reports = []
    for _ in range(n_layers):
        seen = truth[rng.random(len(truth)) < hit_rate]
        invented = rng.integers(n_nodes, size=(len(seen) // 3, 2))
        reports.append(nx.Graph(np.vstack([seen, invented]).tolist()))
    return reports


def self_reports(n_nodes: int) -> dict[int, nx.Graph]:
    """Everyone lists four in five of their own ties."""
    rng = np.random.default_rng(0)
    truth = nx.gnm_random_graph(n_nodes, 4 * n_nodes, seed=0)
    return {
        ego: nx.Graph([(ego, alter) for alter in truth[ego] if rng.random() < 0.8]) for ego in truth
    }


def growth() -> None:
    def cpu_seconds(work: Callable[[], object]) -> float:
        times = []
        for _ in range(3):
            began = time.process_time()
            work()
            times.append(time.process_time() - began)
        return min(times)

    jobs = {
        "Study of unlike layer names, 20 networks": (nxm.Study, unlike_networks, 20),
        "consensus, 100 full reports of 50 nodes": (
            nxm.consensus, partial(many_reports, n_nodes=50, hit_rate=0.7), 100
        ),
        "consensus, 100 thin reports of 300 nodes": (
            nxm.consensus, partial(many_reports, n_nodes=300, hit_rate=0.03), 100
        ),
        "consensus, 100 unrelated layers of 100 nodes": (
            nxm.consensus, lambda n: [nx.gnm_random_graph(100, 200, k) for k in range(n)], 100
        ),
        "consensus, 100 self-reports": (nxm.consensus, self_reports, 100),
    }  # fmt: skip
    header("Ten times the input", "Job", "CPU time", "Of ten times as many", "Ratio")
    for name, (function, make, size) in jobs.items():
        small, large = (cpu_seconds(partial(function, make(n))) for n in (size, 10 * size))
        row(name, duration(small), duration(large), f"{large / small:.1f}")


PARTS = {
    "coverage": coverage,
    "ties": ties_in_some,
    "planted": planted,
    "assumption": assumption,
    "aside": partial(assumption, KINDS_KEPT_ASIDE),
    "observers": observers,
    "speed": speed,
    "growth": growth,
}

if __name__ == "__main__":
    for part in parser(__doc__, PARTS).parse_args().parts:
        PARTS[part]()
