"""Small networks whose true model is known, with the awkward features of real ones.

These are drawn densely and without the package, so that they test it from outside.
"""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import networkx as nx
import numpy as np

from .networks import network


@dataclass(frozen=True)
class Case:
    """A recipe for networks. Layer l follows pattern ``l % n_patterns``."""

    n: int = 60
    n_layers: int = 4
    true_k: int = 3
    fitted_k: int | None = 3
    degree: float = 8
    directed: bool = True
    edges: str = "0/1"  # or "Poisson" or "overdispersed"
    reciprocal: float = 0  # the chance that the two directions of a pair share their luck
    copied: tuple[float, ...] = ()  # per layer: the chance that a pair shares the common luck
    closed: float = 0  # the share of edges that close a triangle of their own layer
    fixed_closure: bool = False  # each layer closes as many triangles, whatever its density
    cliques: int = 0  # edges come in cliques of this many nodes, like the authors of a paper
    choices: bool = False  # every node names the same number of others, as in a survey
    contrast: float = 1  # how far the patterns differ
    mixed: bool = False  # the later layers are mixtures of the patterns
    cancelling: bool = False  # two patterns whose sum has no communities
    null_patterns: int = 2  # C of the dependent null that is drawn and tested

    def draw(self, n_patterns: int, rng: np.random.Generator, unequal: bool = False) -> np.ndarray:
        """Draw an (L, N, N) array. With `unequal`, the layers' densities differ threefold."""
        rates = self._rates(n_patterns, unequal, rng) * (1 - self.closed)
        if self.edges == "overdispersed":
            rates = rates * 3 * rng.gamma(0.4, 1 / 0.4, rates.shape)
        counts = rng.poisson(rates) if self.edges != "0/1" else self._luck(rng) < rates
        if self.cliques or self.choices:
            draw = self._cliques if self.cliques else self._choices
            counts = np.array([draw(layer, rng) for layer in rates])
        counts = counts * ~np.eye(self.n, dtype=bool)
        if not self.directed:
            counts = np.triu(counts) + np.triu(counts).transpose(0, 2, 1)
        if self.closed:
            counts = np.array([self._close_triangles(layer, rng) for layer in counts])
        return counts.astype(float)

    def _rates(self, n_patterns: int, unequal: bool, rng: np.random.Generator) -> np.ndarray:
        k = self.true_k
        within = np.eye(k) + 0.1
        patterns = [np.roll(np.eye(k), c, axis=0) + 0.1 for c in range(n_patterns)]
        if self.cancelling:
            patterns = [np.eye(k) * (k - 1) + 0.1, 1 - np.eye(k) + 0.1]
        cores = np.array([within + self.contrast * (pattern - within) for pattern in patterns])
        if not self.directed:
            cores = cores + cores.transpose(0, 2, 1)
        community, activity = np.arange(self.n) % k, rng.lognormal(0, 0.4, self.n)
        rates = cores[:, community][:, :, community] * np.outer(activity, activity)
        rates *= self.degree * self.n / rates.sum(axis=(1, 2), keepdims=True)
        mixtures = np.eye(len(rates))[np.arange(self.n_layers) % len(rates)]
        if self.mixed:
            mixtures[len(rates) :] = rng.dirichlet(np.ones(len(rates)), self.n_layers - len(rates))
        if unequal:
            mixtures *= rng.permutation(np.geomspace(0.5, 1.5, self.n_layers))[:, None]
        return np.einsum("lc,cij->lij", mixtures, rates)

    def _luck(self, rng: np.random.Generator) -> np.ndarray:
        """Draw uniform numbers. Sharing them ties entries together and keeps each one's rate."""
        luck = rng.random((self.n_layers, self.n, self.n))
        common = rng.random((self.n, self.n))
        for layer, chance in zip(luck, self.copied, strict=False):
            np.copyto(layer, common, where=rng.random(common.shape) < chance)
        mirrored = np.triu(rng.random(luck.shape) < self.reciprocal)
        return np.where(mirrored, luck.transpose(0, 2, 1), luck)

    def _cliques(self, rates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw an edge, add further neighbours of its two ends, and link them all."""
        layer, size = np.zeros_like(rates), self.cliques
        n_cliques = rng.poisson(rates.sum() / (size * (size - 1)))
        for edge in rng.choice(rates.size, n_cliques, p=rates.ravel() / rates.sum()):
            ends = np.divmod(edge, self.n)
            near = rates[ends, :].sum(axis=0)
            members = [*ends, *rng.choice(self.n, size - 2, p=near / near.sum())]
            layer[np.ix_(members, members)] = 1
        return layer

    def _choices(self, rates: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        waits = rng.exponential(1 / rates) + np.diag(np.full(self.n, np.inf))
        return waits.argsort(axis=1).argsort(axis=1) < round(rates.sum() / self.n)

    def _close_triangles(self, layer: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Link the ends of open two-step paths, each chosen alike."""
        layer = layer.astype(float)
        paths = layer @ layer * (layer == 0) * ~np.eye(self.n, dtype=bool)
        n_added = layer.sum() * self.closed / (1 - self.closed)
        if self.fixed_closure:
            n_added = self.n * self.degree * self.closed
        added = rng.random(paths.shape) < paths * n_added / paths.sum()
        return layer + (added if self.directed else np.triu(added) + np.triu(added).T)


@dataclass(frozen=True)
class Teams:
    """Layers of teams whose members are all linked. Most teams are small, and a few are large."""

    n: int = 150
    n_layers: int = 3
    n_teams: int = 50
    exponent: float = 2.2  # of Zipf's law for the sizes
    largest: int = 20
    true_k: int = 1
    spread: float = 0  # of the nodes' log activities, which makes hubs
    loose: float = 0  # the mean degree from further edges, which are drawn one by one
    seen: float = 1  # the share of the edges that is recorded
    null_patterns: int = 1
    fitted_k: int | None = None

    def draw(self, n_patterns: int, rng: np.random.Generator, unequal: bool = False) -> np.ndarray:
        """In pattern c, a team draws on one community and on the one that lies c further."""
        activity = rng.lognormal(0, self.spread, self.n)
        community = np.arange(self.n) % self.true_k
        layers = rng.random((self.n_layers, self.n, self.n)) < self.loose / self.n
        for number, layer in enumerate(layers):
            for size in np.minimum(1 + rng.zipf(self.exponent, self.n_teams), self.largest):
                home = rng.integers(self.true_k)
                partner = (home + number % n_patterns) % self.true_k
                chance = activity * (0.05 + (community == home) + (community == partner))
                team = rng.choice(self.n, size, replace=False, p=chance / chance.sum())
                layer[np.ix_(team, team)] = True
        upper = np.triu(layers & (rng.random(layers.shape) < self.seen), 1)
        return (upper | upper.mT).astype(float)


@dataclass(frozen=True)
class Sampled:
    """Two independent samples of edges from each of two real layers, or four from the first."""

    network: str
    layers: tuple[Hashable, Hashable]  # a number is a layer's rank by size
    n_edges: int
    fitted_k: int | None = None
    null_patterns: int = 2

    def draw(self, n_patterns: int, rng: np.random.Generator, unequal: bool = False) -> list:
        M = network(self.network)
        by_size = sorted(M.layers, key=M.number_of_edges, reverse=True)
        names = [by_size[k] if isinstance(k, int) else k for k in self.layers]
        sizes = self.n_edges * (
            rng.permutation(np.geomspace(0.5, 1.5, 4)) if unequal else np.ones(4)
        )
        return [
            edge_sample(M.layers[names[layer % n_patterns]], int(size), rng)
            for layer, size in enumerate(sizes)
        ]


@dataclass(frozen=True)
class Dealt:
    """The maximal cliques of a real layer, dealt at random into several layers."""

    network: str
    layer: Hashable
    n_layers: int = 3
    fitted_k: int | None = None
    null_patterns: int = 1

    def draw(self, n_patterns: int, rng: np.random.Generator, unequal: bool = False) -> list:
        layers = [nx.Graph() for _ in range(self.n_layers)]
        cliques = nx.find_cliques(network(self.network).layers[self.layer])
        for clique in sorted(map(sorted, cliques)):
            layers[rng.integers(self.n_layers)].add_edges_from(combinations(clique, 2))
        return layers


@dataclass(frozen=True)
class TwoMode:
    """A recipe for layers between two kinds of node, whose ties are drawn apart."""

    sizes: tuple[int, int] = (40, 40)
    n_edges: int = 240
    spread: float = 0  # of the nodes' log activities, which makes hubs
    directed: bool = False
    absent: float = 0  # the share of the nodes that each layer lacks

    def draw(
        self, rng: np.random.Generator, declared: bool, same_hubs: bool = True, copied: float = 0
    ) -> list[nx.Graph]:
        """Draw two layers. At a share `copied` of the pairs, they have the same luck."""
        n, m = self.sizes
        activity = rng.lognormal(0, self.spread, (2, n + m))
        luck = rng.random((2, n, m))
        luck[1] = np.where(rng.random((n, m)) < copied, luck[0], luck[1])
        layers = []
        for layer in range(2):
            own = activity[0 if same_hubs else layer]
            rates = np.outer(own[:n], own[n:])
            rates *= self.n_edges / rates.sum()
            rows, columns = np.nonzero(luck[layer] < 1 - np.exp(-rates))
            G = nx.DiGraph() if self.directed else nx.Graph()
            G.add_edges_from(zip(rows.tolist(), (n + columns).tolist(), strict=True))
            if declared:
                G.add_nodes_from(range(n), bipartite=0)
                G.add_nodes_from(range(n, n + m), bipartite=1)
            G.remove_nodes_from(np.flatnonzero(rng.random(n + m) < self.absent).tolist())
            layers.append(G)
        return layers


TWO_MODE_CASES = {
    "even": TwoMode(),
    "hubs": TwoMode((60, 60), 500, spread=1),
    "unequal sides": TwoMode((150, 12), 400, spread=0.5),
    "directed": TwoMode((50, 30), 300, spread=0.5, directed=True),
    "absent nodes": TwoMode((60, 50), 500, spread=0.5, absent=0.25),
    "sparse": TwoMode((300, 200), 600, spread=0.7),
    "small": TwoMode((12, 10), 45),
}


def edge_sample(G: nx.Graph, n_edges: int, rng: np.random.Generator) -> nx.Graph:
    edges = list(G.edges)
    return type(G)([edges[i] for i in rng.permutation(len(edges))[:n_edges]])


def paper_network(rng: np.random.Generator) -> np.ndarray:
    """Draw the synthetic network of Aguiar, Taylor and Ugander, which has two patterns."""
    cores = np.array([[[0.2, 0.01], [0.3, 0.1]]] * 2 + [[[0.01, 0.2], [0.1, 0]]] * 2)
    group = np.arange(200) // 100
    return np.minimum(rng.poisson(cores[:, group][:, :, group]), 1)


NULL_CASES = {
    "Poisson, dense": Case(edges="Poisson", degree=15),
    "Poisson, sparse": Case(edges="Poisson", degree=2),
    "0/1, dense": Case(degree=15),
    "0/1, sparse": Case(degree=2),
    "undirected": Case(directed=False, degree=5),
    "reciprocal": Case(reciprocal=0.8, degree=5),
    "copied by two layers": Case(copied=(1, 0, 0.8, 0), degree=5),
    "K too large": Case(true_k=2, fitted_k=6, degree=5),
    "K too large, sparse": Case(true_k=2, fitted_k=6, degree=2.5),
    "K too small": Case(true_k=5, fitted_k=2),
    "K from the data": Case(fitted_k=None, directed=False, degree=5),
    "twenty nodes, twelve layers": Case(n=20, n_layers=12, degree=3),
    "one pattern, unequal densities": Case(null_patterns=1, degree=5),
    "mixed patterns": Case(mixed=True, n_layers=5, degree=6),
    "overdispersed weights": Case(edges="overdispersed", degree=5),
    "triadic closure": Case(closed=0.3, directed=False),
    "triadic closure, sparse": Case(closed=0.4, directed=False, degree=4, n=120),
    "triadic closure, K from the data": Case(closed=0.3, directed=False, fitted_k=None),
    "closure of a fixed number": Case(
        closed=0.3, fixed_closure=True, directed=False, fitted_k=None
    ),
    "cliques": Case(cliques=4, directed=False, fitted_k=None, n=120),
    "cliques, one pattern": Case(cliques=5, directed=False, fitted_k=None, null_patterns=1),
    "teams": Teams(),
    "teams with hubs": Teams(spread=0.7, n_teams=100, n_layers=4),
    "teams among single edges": Teams(loose=4),
    "teams, a fifth of whose edges is missing": Teams(seen=0.8),
    "teams, two patterns": Teams(true_k=3, n_teams=150, n_layers=4, null_patterns=2),
    "fixed choices": Case(choices=True, degree=4, fitted_k=None),
    "twenty observers of one network": Case(
        n=20, n_layers=20, degree=2.5, copied=(0.6,) * 20, fitted_k=None
    ),
    "thirty layers": Case(n=40, n_layers=30, degree=3, fitted_k=None),
    "two malaria layers, sampled twice": Sampled("malaria", ("HVR_5", "HVR_6"), 600),
    "two airlines, sampled twice": Sampled("airlines", (0, 1), 150),
    "two FAO products, sampled twice": Sampled("FAO", ("Soybeans", "Wine"), 600),
}

# No choice of method was made on these.
HELD_OUT_NULLS = {
    "small teams, a third of whose edges is missing": Teams(
        n=200, n_layers=4, n_teams=80, exponent=2.0, largest=12, seen=2 / 3
    ),
    "larger teams, six layers": Teams(n=300, n_layers=6, n_teams=40, exponent=1.7, largest=40),
    "two layers of teams": Teams(n=80, n_layers=2, n_teams=60, exponent=2.5, spread=0.5),
    "teams with hubs and single edges, two patterns": Teams(
        n=200, n_layers=5, n_teams=120, true_k=4, spread=0.8, loose=1, null_patterns=2
    ),
    "cliques of eight": Case(cliques=8, directed=False, n=150, degree=10, fitted_k=None),
}

# name -> (recipe, the true number of patterns). The null that is tested has one pattern fewer.
POWER_CASES = {
    "two patterns, N=90": (Case(n=90, degree=6, contrast=0.6), 2),
    "two patterns, undirected, N=90": (Case(n=90, degree=6, contrast=0.6, directed=False), 2),
    "patterns that cancel, N=90": (Case(n=90, degree=6, true_k=2, fitted_k=2, cancelling=True), 2),
    "three patterns, N=90": (Case(n=90, degree=6), 3),
    "two patterns, faint, N=60": (Case(degree=5, contrast=0.3), 2),
    "malaria 5 and 6, 150 edges each": (Sampled("malaria", ("HVR_5", "HVR_6"), 150), 2),
    "malaria 7 and 9, 300 edges each": (Sampled("malaria", ("HVR_7", "HVR_9"), 300), 2),
    "two patterns, sparse, N=40": (Case(n=40, degree=2), 2),
    "three patterns, sparse, N=60": (Case(degree=2.5), 3),
    "three patterns, sparse, K from the data": (Case(degree=2.5, fitted_k=None), 3),
    "cliques of four, N=90": (
        Case(n=90, n_layers=3, degree=6, cliques=4, directed=False, contrast=0.6),
        2,
    ),
    "teams, N=150": (Teams(true_k=3, n_teams=150, n_layers=4), 2),
}


def interchangeable(kind: str, rng: np.random.Generator, unequal: bool) -> tuple[Any, Any]:
    """Draw layers from one law, and a value for missing=. With `unequal`, densities differ."""
    size = {"n": int(rng.integers(20, 70)), "n_layers": int(rng.integers(2, 7))}
    # Thin enough that no chance is cut off at 1, which would break the proportion.
    case = Case(**size, degree=rng.uniform(1, size["n"] / 15), directed=bool(rng.integers(2)))
    if kind == "samples of a real layer":
        name, layer = [("malaria", "HVR_5"), ("AUCS", "lunch"), ("FAO", "Wine")][rng.integers(3)]
        return Sampled(name, (layer, layer), 100 if name == "AUCS" else 300).draw(
            1, rng, unequal
        ), None
    options = {
        "counts": {"edges": "Poisson", "degree": 4 * case.degree},
        "reciprocal": {"reciprocal": 0.9, "directed": True},
        "large": {"n": 300, "degree": 8},
    }
    A = replace(case, **options.get(kind, {})).draw(1, rng, unequal)
    if kind == "heavy-tailed":
        weights = rng.lognormal(0, 3, A.shape)
        A = A * (weights if case.directed else weights + weights.mT)
    if kind != "masked":
        return A, None
    hidden = (rng.random((*A.shape[:2], 1)) < rng.uniform(0, 0.4, (len(A), 1, 1))) | (
        rng.random(A.shape) < 0.05
    )
    return A, hidden


INTERCHANGEABLE = (
    "0/1", "counts", "heavy-tailed", "reciprocal", "masked", "samples of a real layer", "large",
)  # fmt: skip
