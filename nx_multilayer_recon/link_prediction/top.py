"""The likeliest missing links of a layer, without listing all pairs."""

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice

import numpy as np
from scipy import sparse

from .._data.nodes import Link
from .._data.pairs import LayerPairs, Pairs
from .._utils.checks import whole_number
from .._utils.memory import require_memory
from .._utils.paths import walks
from .._utils.seeds import Seed, root_seed
from ..graph import Network
from .adapter import Predictor, Subject, scores_of
from .stack import predict_links
from .views import LayerViews, walk_steps

_MOST_PAIRS_TO_SCAN = 500_000
_LEAST_CANDIDATES, _CANDIDATES_PER_LINK = 40_000, 10
_BYTES_PER_LINK = 5000


def top_links(
    M: Network,
    n: int = 10,
    *,
    layer: Hashable,
    predictor: Predictor = predict_links,
    nodes: Iterable[Hashable] | None = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> list[Link]:
    """Return the `n` likeliest missing links of a layer, best first, as (u, v, score).

    Up to 500,000 pairs, all are scored. Past that, only candidates are: the strongest pairs by
    their edges in other layers, by paths of two and three steps, and by degree.

    Parameters
    ----------
    M : multilayer network
    n : int
    layer : name
    predictor : function
        Any of this package or of `nx.link_prediction`. Set its options with `functools.partial`.
    nodes : iterable, optional
        List only links that have an end among these nodes.
    weight, seed, n_jobs, progress
        Passed to the predictor if it takes them.

    Examples
    --------
    >>> M = {"seen": nx.path_graph(4), "other": nx.cycle_graph(4)}
    >>> nxm.top_links(M, 1, layer="seen", predictor=nxm.layer_overlap_index)
    [(0, 3, 0.75)]
    """
    subject = Subject.of(M, weight)
    tensor, position = subject.tensor, subject.tensor.layer_position(layer)
    pairs = LayerPairs(tensor.unweighted(), position)
    n = min(whole_number("n", n, least=0), pairs.n_pairs)
    require_memory(n * _BYTES_PER_LINK, f"Ranking {n:,} links", "Lower n.")
    ends = np.arange(tensor.n_nodes) if nodes is None else tensor.nodes.select(nodes)
    root = root_seed(seed)
    source, target = _candidates(pairs, ends, n, root)
    options = {"weight": weight, "seed": root, "n_jobs": n_jobs, "progress": progress}
    given = {key: value for key, value in options.items() if value is not None}
    scores = scores_of(predictor, subject, position, (source, target), given)
    best = np.argsort(-scores, kind="stable")[:n]
    return list(tensor.nodes.links(source[best], target[best], scores[best]))


def _candidates(pairs: LayerPairs, ends: np.ndarray, n: int, seed: int) -> Pairs:
    """Return non-edges that have an end in `ends`, in node order."""
    tensor, N = pairs.tensor, pairs.tensor.n_nodes

    def as_non_edges(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        u, v = pairs.distinct(np.append(u, v), np.append(v, u))
        return tensor.pair_keys(u, v)[~pairs.is_edge(u, v)]

    n_pairs = min(pairs.n_pairs, len(ends) * N * (1 + pairs.directed))
    if n_pairs <= max(_MOST_PAIRS_TO_SCAN, _CANDIDATES_PER_LINK * n):
        keys = as_non_edges(np.repeat(ends, N), np.tile(np.arange(N), len(ends)))
    else:
        views = LayerViews.of(tensor, pairs.layer)
        most = max(_LEAST_CANDIDATES, _CANDIDATES_PER_LINK * n, pairs.n_edges // 2)
        keys = as_non_edges(*np.hstack(list(_strongest_pairs(views, ends, most))))
        if len(keys) < n:  # nearly every node is isolated, so any pair will do
            rng = np.random.default_rng(seed)
            keys = np.union1d(keys, as_non_edges(rng.choice(ends, 4 * n), rng.choice(N, 4 * n)))
    return np.divmod(keys, max(N, 1))


def _strongest_pairs(views: LayerViews, ends: np.ndarray, most: int) -> Iterator[np.ndarray]:
    """Yield, for each of several cheap rules, the ends of its `most` strongest pairs."""
    known = (views.adjacency * views.adjacency.T).sign()  # there is nothing left to find
    for graph, n_steps in ((views.blend(), 1), (views.blend(), 2), (views.own, 2), (views.own, 3)):
        best = np.zeros((3, 0))
        for rows, blocks in walks(walk_steps(graph, n_steps), ends):
            block = sparse.csr_array(next(islice(blocks, n_steps - 1, None)))
            found = sparse.coo_array(block - block * known[rows])
            is_pair = rows[found.row] != found.col
            best = np.hstack([best, np.array([rows[found.row], found.col, found.data])[:, is_pair]])
            if best.shape[1] > most:
                best = best[:, np.argpartition(-best[2], most)[:most]]
        yield best[:2].astype(int)
    strength = views.blend(0.1).sum(axis=1)
    hubs = np.argsort(-strength, kind="stable")
    own_hubs = hubs[np.isin(hubs, ends)][:most]
    # The node of rank r meets the first 1 / r of a list, so the largest products are there.
    n_partners = np.minimum(most // 8 // np.arange(1, len(own_hubs) + 1), len(hubs))
    yield np.array(
        [np.repeat(own_hubs, n_partners), np.concatenate([hubs[:k] for k in n_partners])]
    )
