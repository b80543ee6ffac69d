"""Layers whose ties come in clumps or drift, for `shared_ties` and `group_layers`.

Each function draws an (L, N, N) array, without the package. Where there are true groups, layer l
is in group ``l % n_groups``.
"""

import numpy as np


def _simple(A: np.ndarray, directed: bool = False) -> np.ndarray:
    A = A * ~np.eye(A.shape[-1], dtype=bool)
    return 1.0 * (A if directed else np.triu(A) + np.triu(A).mT)


def _rates(rng: np.random.Generator, n: int, degree: float, spread: float) -> np.ndarray:
    activity = rng.lognormal(0, spread, n)
    return np.outer(activity, activity) * degree * n / activity.sum() ** 2


def teams(
    rng: np.random.Generator,
    n_teams: int = 150,
    *,
    n: int = 150,
    n_layers: int = 6,
    chance: float = 0.3,  # that a layer tags a team of its own group; a seventh of it for others
    n_tags: int | None = None,  # or each team has just so many layers; 1 makes them unrelated
    n_groups: int = 1,
    size: int | None = None,  # by default min(1 + zipf(2.2), largest)
    largest: int = 20,
    spread: float = 0,  # of the log of how many teams a node joins, which makes hubs
    seen: float = 1,  # the share of its teams' ties that a layer has
    two_mode: bool = False,  # a team links its members among the even nodes to those among the odd
    directed: bool = False,  # or only from the even to the odd
) -> np.ndarray:
    """Draw teams whose members are all linked, and let each layer tag some."""
    activity = rng.lognormal(0, spread, n)
    A = np.zeros((n_layers, n, n), bool)
    for _ in range(n_teams):
        n_members = size or min(1 + rng.zipf(2.2), largest)
        members = rng.choice(n, n_members, replace=False, p=activity / activity.sum())
        is_own = np.arange(n_layers) % n_groups == rng.integers(n_groups)
        layers = np.flatnonzero(rng.random(n_layers) < np.where(is_own, chance, chance / 7))
        if n_tags:
            layers = rng.choice(n_layers, n_tags, replace=False)
        A[np.ix_(layers, members, members)] = True
    is_odd = np.arange(n) % 2
    if two_mode:
        A &= is_odd[:, None] < is_odd if directed else is_odd[:, None] != is_odd
    return _simple(A & (rng.random(A.shape) < seen), directed)


def cliques(
    rng: np.random.Generator,
    n_cliques: int = 2,
    *,
    n: int = 100,
    n_layers: int = 6,
    share: float = 1,  # of the nodes that are in any clique
    seen: float = 1,
    two_mode: bool = False,
) -> np.ndarray:
    """Draw unrelated layers, each of which deals the nodes into its own cliques."""
    clique = rng.integers(n_cliques, size=(n_layers, n, 1))
    is_member = rng.random(clique.shape) < share
    A = (clique == clique.mT) & is_member & is_member.mT & (rng.random((n_layers, n, n)) < seen)
    if two_mode:
        A &= np.arange(n)[:, None] % 2 != np.arange(n) % 2
    return _simple(A)


def drifting(
    rng: np.random.Generator,
    turnover: float | tuple[float, ...] = 0.15,  # the share of pairs that is redrawn in a step
    *,
    n: int = 150,
    n_layers: int = 8,
    degree: float = 10,
    growth: float = 1,  # from the first layer to the last
    lasting: float = 0,  # the share of pairs that are never redrawn
    seen: float = 1,
    directed: bool = False,
) -> np.ndarray:
    """Draw a network that changes step by step, as a connectome does with age."""
    rates = _rates(rng, n, degree, 0.5)
    luck = rng.random((n, n))
    may_change = rng.random((n, n)) >= lasting
    layers = []
    for step, scale in np.broadcast(turnover, np.geomspace(1 / growth, 1, n_layers)):
        luck = np.where(may_change & (rng.random((n, n)) < step), rng.random((n, n)), luck)
        layers.append((luck < scale * rates) & (rng.random((n, n)) < seen))
    return _simple(np.array(layers), directed)


def sampled(
    rng: np.random.Generator, n_groups: int = 1, *, n: int = 150, common: float = 0
) -> np.ndarray:
    """Draw six unequal samples of graphs that have the same hubs, and `common` of their luck."""
    rates = _rates(rng, n, 8, 1)
    luck = np.where(rng.random((n, n)) < common, rng.random((n, n)), rng.random((n_groups, n, n)))
    layers = np.arange(6)
    share = np.array([0.6, 0.4, 0.25])[layers // n_groups % 3, None, None]
    return _simple((luck[layers % n_groups] < rates) & (rng.random((6, n, n)) < share))


def with_holes(A: np.ndarray, rng: np.random.Generator) -> np.ma.MaskedArray:
    """Hide a twentieth of each layer's nodes, and a fiftieth of its other pairs."""
    is_absent = rng.random((*A.shape[:2], 1)) < 0.05
    is_hidden = _simple(rng.random(A.shape) < 0.02) > 0
    return np.ma.masked_array(A, is_absent | is_absent.mT | is_hidden)


def with_random_ties(A: np.ndarray, rng: np.random.Generator, density: float = 0.03) -> np.ndarray:
    return np.maximum(A, _simple(rng.random(A.shape) < density))
