"""Which layers belong together?"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ..._data.conversion import to_tensor
from ..._data.pairs import LayerPairs
from ..._data.tensor import Tensor
from ..._data.unobserved import Missing
from ..._engine import checked_n_communities
from ..._utils.checks import one_of, whole_number
from ..._utils.display import HasTable, Table, counted, in_words, printable
from ..._utils.memory import require_memory
from ..._utils.seeds import Seed, root_seed
from ...exceptions import InputError
from ...graph import MultilayerGraph, Network, rereadable
from ...similarity.measures import SIMILARITY_METHODS
from .by_patterns import by_patterns
from .by_similarity import by_similarity
from .by_ties import by_ties
from .dendrograms import cut, with_loners
from .merging import Design, merged_network
from .stability import LEAST_STABILITY, stability

_ALIKE_IN = {"ties": "the ties that they share", "nntuck": "how they link communities"}


@dataclass(frozen=True, eq=False, repr=False)
class LayerGroups(HasTable):
    """The result of `group_layers`. Printing it gives a sentence and the groups.

    Attributes
    ----------
    groups : list of lists
        The names of each group's layers. The group with the most edges comes first.
    layers : tuple
        The names of the leaves of `linkage`, and of the rows of `distances`.
    linkage : (L - 1, 4) array
        The dendrogram, as `scipy.cluster.hierarchy` takes it.
    distances : (L, L) array
        NaN for a layer that the method cannot place, which then stands alone: one with too few
        edges or, by "ties", one that shares no more with any other than their degrees explain.
    quality : (L,) array
        That of the cuts into 1, 2, ... groups: q for "von_neumann", or else the mean silhouette.
    stability : float
        How well the groups come back on samples of nodes, as a mean adjusted Rand index: 1 is
        always, and 0 is no better than chance. Groups are clear from 0.8. If a gradual change
        across the layers fits better in over four samples of five, it is the share of the rest.
    method : str
    left_out : tuple
        The layers without any edge, such as days without contacts. They are in no group, and not
        among `layers`.
    """

    groups: list[list[Hashable]]
    layers: tuple[Hashable, ...]
    linkage: np.ndarray
    distances: np.ndarray
    quality: np.ndarray
    stability: float
    method: str
    left_out: tuple[Hashable, ...]
    _tensor: Tensor  # with the layers that are left out
    _design: Design
    _is_asked_for: bool  # the caller chose the number of groups

    @property
    def is_clear(self) -> bool:
        """Whether some layers are grouped, and resampling does not undo it."""
        return len(self.groups) < len(self.layers) and self.stability >= LEAST_STABILITY

    @property
    def summary(self) -> str:
        """The finding, in a few sentences."""
        if not self.left_out:
            return self._finding
        names = printable(in_words(self.left_out))
        return f"{self._finding} Left out for having no edges: {names}."

    @property
    def _finding(self) -> str:
        if len(self.groups) == len(self.layers) and not self._is_asked_for:
            return "No grouping is clear, so each layer stands alone."
        verb = "were cut into" if self._is_asked_for else "form"
        basis = _ALIKE_IN.get(self.method, f"their {self.method} similarity")
        finding = f"The layers {verb} {counted(len(self.groups), 'group')}, by {basis}"
        n_alone = sum(len(names) == 1 for names in self.groups)
        if n_alone:
            finding += f", and in {n_alone:,} of them a layer is alone"
        finding += f" (stability {self.stability:.2f})."
        if self.stability < LEAST_STABILITY:
            rivals = "Other groups, or a gradual change across the layers, fit about as well."
            return f"No grouping is clear. {finding} {rivals}"
        return finding

    @property
    def table(self) -> Table:
        """A row for each layer, group by group, with the layer that is nearest to it."""
        others = np.where(
            np.eye(len(self.layers)), np.inf, np.nan_to_num(self.distances, nan=np.inf)
        )
        position = {name: r for r, name in enumerate(self.layers)}
        in_tensor = {name: k for k, name in enumerate(self._tensor.layers)}
        rows = []
        for number, names in enumerate(self.groups, 1):
            for r in map(position.__getitem__, names):
                nearest = int(others[r].argmin())
                is_near = others[r, nearest] < np.inf
                near = (
                    (self.layers[nearest], float(others[r, nearest])) if is_near else (None, None)
                )
                n_edges = LayerPairs(self._tensor, in_tensor[self.layers[r]]).n_edges
                rows.append((self.layers[r], number, n_edges, *near))
        return Table(("layer", "group", "edges", "nearest", "distance"), rows, self.summary, 1)

    def merged(self) -> MultilayerGraph:
        """Return a layer for each group, named "a + b", whose ``"weight"`` sums their counts.

        The network keeps its nodes, its sides, and the attributes on which a group's layers agree.
        A pair is unobserved in a group if it is so in any of its layers. A group has the time of
        its earliest layer, unless groups overlap in time. Self-loops are left out, as everywhere.
        A layer that is in no group stays as it is.

        Returns
        -------
        MultilayerGraph

        See Also
        --------
        MultilayerGraph.aggregate : All layers as one graph.

        Examples
        --------
        >>> M = {"a": nx.path_graph(4), "b": nx.cycle_graph(4)}
        >>> nxm.group_layers(M, 1).merged().layers["a + b"].edges[0, 1]
        {'weight': 2.0}
        """
        groups = [*self.groups, *([name] for name in self.left_out)]
        return merged_network(self._tensor, self._design, groups)

    def __repr__(self) -> str:
        layers = counted(len(self.layers), "layer")
        groups = counted(len(self.groups), "group")
        return f"<LayerGroups: {layers} in {groups}, by {self.method}>"

    def __str__(self) -> str:
        return str(Table(("group", "layers"), list(enumerate(self.groups, 1)), self.summary))


def group_layers(
    M: Network,
    n_groups: int | None = None,
    *,
    method: str = "ties",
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
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives the pooled answer, as a `StudyGroups`.
    n_groups : int, optional
        By default the best cut of the dendrogram. It may be one group, or one for each layer.
        Layers without edges are left out, and count as no group.
    method : str
        "ties" groups layers that share their ties, in either direction and whatever their sizes.
        "nntuck" groups those that link the same communities, even if they share no tie.
        "von_neumann" is the structural reducibility of De Domenico, Nicosia, Arenas and Latora.
        Any other method of `layer_similarity` gives the distances 1 - similarity.
    n_communities : int, optional
        For "nntuck": by default 12, or one for each six nodes if that is fewer.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. Layers are compared on the pairs that all
        of them observe.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1. "ties" only asks
        whether a weight is above 0.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable. "ties" needs none.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    LayerGroups

    See Also
    --------
    shared_ties : Tests each two layers.
    layers_to_keep : Chooses a few layers that have most of the ties.

    References
    ----------
    De Domenico, Nicosia, Arenas and Latora, "Structural reducibility of multilayer networks", Nat.
    Commun. 6, 6864 (2015).

    Examples
    --------
    >>> M = nxm.planted_multilayer_graph(90, 4, 3, model="dependent", seed=1)
    >>> sorted(nxm.group_layers(M).groups)
    [[0, 2], [1, 3]]
    """
    one_of("method", method, ("ties", *SIMILARITY_METHODS))
    if n_communities is not None and method != "nntuck":
        raise InputError('n_communities applies only with method="nntuck"')
    M = rereadable(M)
    missing = list(missing) if isinstance(missing, Iterator) else missing
    whole = to_tensor(M, weight, missing)
    root = root_seed(seed)
    if n_groups is not None and whole_number("n_groups", n_groups) > whole.n_layers:
        raise InputError(f"n_groups={n_groups} is more than the number of layers, {whole.n_layers}")
    is_left_out = is_empty_beside_others(whole.layer_sizes())
    tensor = whole.select(np.flatnonzero(~is_left_out))
    L = tensor.n_layers
    n_groups = n_groups and min(n_groups, L)
    require_memory(512 * L * L, f"Grouping {L:,} layers", "Select fewer layers.")
    tensor.require_joint_edges()

    if method == "ties":
        # Whoever names a number of groups wants all layers placed, also the unrelated ones.
        clustering = by_ties(tensor, n_groups is None, n_jobs, progress)
    elif method == "nntuck":
        K = None if n_communities is None else checked_n_communities(n_communities, tensor)
        clustering = by_patterns(tensor, K, root, n_jobs, progress)
    else:
        clustering = by_similarity(tensor, method, root, n_jobs)

    # Add the layers that stand alone.
    distances = np.where(np.eye(L), 0, np.nan)
    quality = np.zeros(L)
    if clustering is None:
        tree = with_loners(np.zeros((0, 4)), np.zeros(L, bool))
        group = cut(tree, n_groups or L)
    else:
        is_clustered = clustering.is_clustered
        n_alone = int(np.count_nonzero(~is_clustered))
        distances[np.ix_(is_clustered, is_clustered)] = clustering.distances
        quality[n_alone:] = clustering.dendrogram.quality
        tree = with_loners(clustering.dendrogram.tree, is_clustered)
        group = cut(tree, n_groups or clustering.n_groups + n_alone)

    largest_first = np.argsort(-np.bincount(group, tensor.layer_sizes()), kind="stable")
    groups = [list(compress(tensor.layers, group == number)) for number in largest_first]
    return LayerGroups(
        groups=groups,
        layers=tensor.layers,
        linkage=tree,
        distances=distances,
        quality=quality,
        stability=1.0 if clustering is None else stability(clustering, group),
        method=method,
        left_out=tuple(compress(whole.layers, is_left_out)),
        _tensor=whole,
        _design=Design.of(M, missing, whole),
        _is_asked_for=n_groups is not None,
    )


def is_empty_beside_others(sizes: np.ndarray) -> np.ndarray:
    """Mark the layers to leave out. If none has an edge, they all stay, and each stands alone."""
    return (sizes == 0) & sizes.any()
