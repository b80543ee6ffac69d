"""Which layers belong together?"""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from .._data.conversion import to_tensor
from .._data.layers import array_to_networkx, layer_positions
from .._data.pairs import LayerPairs
from .._data.tensor import Tensor
from .._data.unobserved import Missing
from .._engine import checked_n_communities
from .._utils.arrays import divided
from .._utils.checks import one_of, whole_number
from .._utils.display import HasTable, Table, counted
from .._utils.memory import require_memory
from .._utils.parallel import single_threaded_blas
from .._utils.seeds import Seed, root_seed
from ..exceptions import InputError
from ..graph import MultilayerGraph, Network, node_attributes_of, rereadable
from ..similarity import layer_similarity
from ..similarity.measures import SIMILARITY_METHODS
from ..similarity.von_neumann import entropy, laplacians
from .distances import pattern_distances


@dataclass(frozen=True)
class Cutting:
    n_errors: float = 3.0  # groups that are fewer standard errors apart are the same
    least_silhouette: float = 0.25  # below it, Kaufman and Rousseeuw see no structure


CUTTING = Cutting()


@dataclass(frozen=True, eq=False, repr=False)
class LayerGroups(HasTable):
    """The result of `group_layers`.

    Attributes
    ----------
    groups : list of lists
        The names of each group's layers. The group with the most edges comes first.
    layers : tuple
        The names of the leaves of `linkage`, and of the rows of `distances`.
    linkage : (L - 1, 4) array
        The dendrogram, as `scipy.cluster.hierarchy` takes it.
    distances : (L, L) array
        NaN for a layer with too few edges, which is then far from all.
    quality : (L,) array
        That of the cuts into 1, 2, ... groups: q for "von_neumann", or else the mean silhouette.
    method : str
    """

    groups: list[list[Hashable]]
    layers: tuple[Hashable, ...]
    linkage: np.ndarray
    distances: np.ndarray
    quality: np.ndarray
    method: str
    _tensor: Tensor
    _attributes: Mapping[Hashable, Any]

    @property
    def table(self) -> Table:
        """A row for each layer, group by group, with the layer that is nearest to it."""
        others = np.where(
            np.eye(len(self.layers)), np.inf, np.nan_to_num(self.distances, nan=np.inf)
        )
        position, rows = {name: r for r, name in enumerate(self.layers)}, []
        for number, names in enumerate(self.groups, 1):
            for r in map(position.__getitem__, names):
                nearest = int(others[r].argmin())
                is_near = others[r, nearest] < np.inf
                near = (
                    (self.layers[nearest], float(others[r, nearest])) if is_near else (None, None)
                )
                rows.append((self.layers[r], number, LayerPairs(self._tensor, r).n_edges, *near))
        return Table(("layer", "group", "edges", "nearest", "distance"), rows, index=1)

    def merged(self) -> MultilayerGraph:
        """Return a layer for each group, named "a + b", whose ``"weight"`` sums their counts.

        Self-loops are left out, as everywhere.
        """
        tensor, graphs = self._tensor, {}
        for names in self.groups:
            members = np.isin(np.arange(tensor.n_layers), layer_positions(names, self.layers))
            directed = any(compress(tensor.layer_is_directed, members))
            name = names[0] if len(names) == 1 else " + ".join(map(str, names))
            while name in graphs or (len(names) > 1 and name in self.layers):
                name = f"({name})"
            summed = tensor.weighted_sum(1.0 * members)
            graphs[name] = array_to_networkx(summed, directed, tensor.nodes.labels)
        return MultilayerGraph(graphs, nodes=self._attributes)

    def __repr__(self) -> str:
        layers, groups = counted(len(self.layers), "layer"), counted(len(self.groups), "group")
        return f"<LayerGroups: {layers} in {groups}, by {self.method}>"

    def __str__(self) -> str:
        return str(Table(("group", "layers"), list(enumerate(self.groups, 1))))


def group_layers(
    M: Network,
    n_groups: int | None = None,
    *,
    method: str = "nntuck",
    n_communities: int | None = None,
    missing: Missing = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LayerGroups:
    """Cluster the layers, and choose the number of groups.

    Layers in one group are more like each other than like the rest. They may still differ:
    `compare_layers` tells.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    n_groups : int, optional
        By default the best cut of the dendrogram. It may be one group, or one for each layer.
    method : str
        "nntuck" compares how the layers link the communities of an independent fit, whatever
        their densities. "von_neumann" is the structural reducibility of De Domenico, Nicosia,
        Arenas and Latora (Nat. Commun. 6:6864, 2015). Any other method of `layer_similarity`
        gives the distances 1 - similarity.
    n_communities : int, optional
        For "nntuck": by default 12, or one for each six nodes if that is fewer.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. Layers are compared on the pairs that all
        of them observe.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    LayerGroups

    References
    ----------
    De Domenico, Nicosia, Arenas and Latora, "Structural reducibility of multilayer networks", Nat.
    Commun. 6, 6864 (2015).

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
    >>> sorted(nxm.group_layers(M, seed=0).groups)
    [[0, 2], [1, 3]]
    """
    from scipy.cluster.hierarchy import linkage

    one_of("method", method, SIMILARITY_METHODS)
    M = rereadable(M)
    tensor, root = to_tensor(M, weight, missing), root_seed(seed)
    L = tensor.n_layers
    if n_groups is not None and whole_number("n_groups", n_groups) > L:
        raise InputError(f"n_groups={n_groups} is more than the number of layers, {L}")
    require_memory(128 * L * L, f"Grouping {L:,} layers", "Select fewer layers.")
    tensor.require_joint_edges()
    errors = np.zeros((L, L))
    if method == "nntuck":
        K = None if n_communities is None else checked_n_communities(n_communities, tensor)
        distances, errors = pattern_distances(tensor, K, root, n_jobs, progress)
    else:
        similarity = layer_similarity(tensor, method=method, seed=root, n_jobs=n_jobs).matrix
        distances = np.maximum(1 - (similarity + similarity.T) / 2, 0)
    is_defined = np.isfinite(np.where(np.eye(L), np.nan, distances)).any(axis=1)
    # An undefined layer is so far from all that it joins last, even by Ward's method.
    filled = np.nan_to_num(distances, nan=np.nanmax(distances, initial=0))
    filled = np.where(np.outer(is_defined, is_defined), filled, L * (filled.max() or 1)) * (
        1 - np.eye(L)
    )
    # Ward's method needs lengths. 1 less a cosine is the square of one, and the rest are alike.
    lengths = filled if method == "von_neumann" else np.sqrt(filled)
    tree = linkage(lengths[np.triu_indices(L, 1)], "ward") if L > 1 else np.zeros((0, 4))

    if method == "von_neumann":
        with single_threaded_blas():
            quality = _distinguishability(tensor.jointly_observed(), tree)
        best = int(np.argmax(quality.round(12))) + 1
    else:
        quality, best = _best_cut(filled, errors, tree, np.asarray(is_defined))
    sizes = tensor.layer_sizes()
    members = sorted(_cut(tree, n_groups or best), key=lambda group: -sizes[group].sum())
    groups = [[tensor.layers[r] for r in sorted(group)] for group in members]
    return LayerGroups(
        groups, tensor.layers, tree, distances, quality, method, tensor, node_attributes_of(M)
    )


def _cut(tree: np.ndarray, n_groups: int) -> list[list[int]]:
    L = len(tree) + 1
    members = {leaf: [leaf] for leaf in range(L)}
    for number, (a, b) in enumerate(tree[: L - n_groups, :2].astype(int), L):
        members[number] = members.pop(a) + members.pop(b)
    return list(members.values())


def _best_cut(
    distances: np.ndarray, errors: np.ndarray, tree: np.ndarray, is_defined: np.ndarray
) -> tuple[np.ndarray, int]:
    """Return each cut's quality, and the best number of groups. Undefined layers stand alone."""
    n, n_alone = int(is_defined.sum()), int((~is_defined).sum())
    if n < 2:
        return np.zeros(len(distances)), len(distances)
    among = np.ix_(is_defined, is_defined)
    # The first merges are those of the defined layers, under other numbers.
    number = np.append(np.cumsum(is_defined) - 1, n + np.arange(len(tree)))
    own_tree = number[tree[: n - 1, :2].astype(int)]
    clear = _beyond_chance(distances[among], errors[among], own_tree)
    quality = _silhouettes(clear, own_tree)
    best = n if clear.any() and quality.max() < CUTTING.least_silhouette else quality.argmax() + 1
    return np.append(np.zeros(n_alone), quality), int(best) + n_alone


def _beyond_chance(distances: np.ndarray, errors: np.ndarray, tree: np.ndarray) -> np.ndarray:
    """Return the distances with 0 inside each branch that chance alone could have spread."""
    clear, same = distances.copy(), {leaf: [leaf] for leaf in range(len(distances))}
    for number, (a, b) in enumerate(tree[:, :2].astype(int), len(distances)):
        if a in same and b in same:
            between = np.ix_(same[a], same[b])
            error = errors[between].mean() * (len(same[a]) ** -0.5 + len(same[b]) ** -0.5) / 2
            if distances[between].mean() <= CUTTING.n_errors * error + 1e-9:
                clear[between] = clear.T[between] = 0
                same[number] = same[a] + same[b]
    return clear


def _silhouettes(distances: np.ndarray, tree: np.ndarray) -> np.ndarray:
    """Return the mean silhouette of the cuts into 1, 2, ... groups."""
    L, layers = len(distances), np.arange(len(distances))
    group, sizes, sums = layers.copy(), np.ones(L), distances.copy()  # by layer and group
    between = np.where(np.eye(L), np.inf, distances)  # the mean distance to each other group
    nearest, column, quality = between.argmin(axis=1), layers.tolist(), np.zeros(L)
    for n_groups, (a, b) in zip(range(L - 1, 1, -1), tree[:-1, :2].astype(int), strict=True):
        kept, gone = column[a], column[b]
        column.append(kept)
        group[group == gone] = kept
        sums[:, kept] += sums[:, gone]
        sizes[kept] += sizes[gone]
        between[:, kept] = np.where(group == kept, np.inf, sums[:, kept] / sizes[kept])
        between[:, gone] = np.inf
        stale = (nearest == kept) | (nearest == gone)  # a mean of two is no nearer than both
        nearest[stale] = between[stale].argmin(axis=1)
        within, outside = divided(sums[layers, group], sizes[group] - 1), between[layers, nearest]
        widths = divided(outside - within, np.maximum(outside, within)) * (sizes[group] > 1)
        quality[n_groups - 1] = widths.mean()
    return quality


def _distinguishability(tensor: Tensor, tree: np.ndarray) -> np.ndarray:
    """Return q for each cut: 1 - the mean entropy of the merged layers / that of the sum of all."""
    merged = dict(enumerate(laplacians(tensor)))
    entropies = {number: entropy(laplacian) for number, laplacian in merged.items()}
    means = [np.mean(list(entropies.values()))]
    for number, (a, b) in enumerate(tree[:, :2].astype(int), len(merged)):
        merged[number] = merged.pop(a) + merged.pop(b)
        del entropies[a], entropies[b]
        entropies[number] = entropy(merged[number])
        means.append(np.mean(list(entropies.values())))
    return 1 - divided(np.array(means[::-1]), np.array(means[-1]), 1.0)
