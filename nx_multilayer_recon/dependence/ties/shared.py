"""Do two layers have the same ties more often than their degrees or communities explain?"""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from ..._data.conversion import to_tensor
from ..._data.tensor import Tensor
from ..._data.unobserved import Missing
from ..._engine import checked_n_communities, louvain_membership, rough_fits
from ..._utils.arrays import divided
from ..._utils.checks import one_of, proportion
from ..._utils.display import HasTable, Table, counted, in_words, printable
from ..._utils.memory import require_memory
from ..._utils.parallel import Workers, run_here
from ..._utils.seeds import Seed, root_seed
from ...exceptions import InputError
from ...graph import Network
from ...similarity.derived import Derived, derived_layers
from ..resampling import holm
from .overlap_test import OverlapTest

_REVERSED_SHARE = 0.1  # of the level: mirrors are rare, and plain to see where they exist
_MOST_COMMUNITIES = 32
_NODES_PER_COMMUNITY = 4
_MOST_ROWS_PRINTED = 20


@dataclass(frozen=True, eq=False, repr=False)
class SharedTies(HasTable):
    """The result of `shared_ties`. Printing it gives a sentence and the closest pairs.

    Attributes
    ----------
    layers : tuple
        The names of the rows and columns.
    observed : (L, L) array
        The number of edges that both layers have. The diagonal has each layer's own.
    expected : (L, L) array
        The number that the degrees, or the communities too, would give. The diagonal is NaN.
    pvalues : (L, L) array
        Adjusted by Holm's method, so that the chance of any false alarm in `table` is about the
        level. The diagonal is 1.
    derived : Table
        The layers that are exactly a "copy", a "mirror" or a "union" of others.
    given : {"degrees", "communities"}
    n_communities : int or None
    alpha : float
    """

    layers: tuple[Hashable, ...]
    derived: Table
    given: str
    n_communities: int | None
    alpha: float
    _observed: np.ndarray  # (2, L, L): as the layers are, and with one reversed
    _expected: np.ndarray
    _pvalues: np.ndarray
    _is_tested: np.ndarray
    _unadjusted: np.ndarray

    @property
    def observed(self) -> np.ndarray:
        return self._observed[0]

    @property
    def expected(self) -> np.ndarray:
        return self._expected[0]

    @property
    def pvalues(self) -> np.ndarray:
        return self._pvalues[0]

    @cached_property
    def table(self) -> Table:
        """A row for each two layers and, if both are directed, one with the second reversed.

        "ratio" is observed over expected. "excess" is how far the overlap goes from what is
        expected (0) to all edges of the smaller layer (1). Significant rows come first, by excess.
        """
        reverse, a, b = ways = self._order
        observed = self._observed[ways]
        expected = self._expected[ways]
        ratio = divided(observed, expected, np.nan)
        names = [[self.layers[k] for k in ends.tolist()] for ends in (a, b)]
        figures = reverse > 0, observed, expected, ratio, self._excess[ways], self._pvalues[ways]
        rows = list(zip(*names, *(values.tolist() for values in figures), strict=True))
        columns = "layer", "other", "reversed", "observed", "expected", "ratio", "excess", "p"
        return Table(columns, rows, self.summary, index=3, has_pvalues=True)

    @property
    def _excess(self) -> np.ndarray:
        sizes = self.observed.diagonal()
        most = np.maximum(np.minimum.outer(sizes, sizes), self._observed)
        return divided(self._observed - self._expected, most - self._expected)

    @property
    def _order(self) -> tuple[np.ndarray, ...]:
        """The direction and the two layers of each row of the table."""
        tested = np.nonzero(self._is_tested)
        keys = (
            -self._observed[tested],
            -self._excess[tested].round(9),
            self._pvalues[tested] > self.alpha,
        )
        return tuple(index[np.lexsort(keys)] for index in tested)

    @property
    def summary(self) -> str:
        """The finding, in a few sentences."""
        n_pairs = len(self.layers) * (len(self.layers) - 1) // 2
        is_significant = (self._pvalues <= self.alpha) & self._is_tested
        n_sharing = np.count_nonzero(is_significant.any(axis=0))
        n_only_reversed = n_sharing - np.count_nonzero(is_significant[0])
        cause = "their degrees"
        if self.n_communities:
            cause += f" and up to {counted(self.n_communities, 'community')}"
        level = f"level {self.alpha:g}" + (", allowing for their number" if n_pairs > 1 else "")
        if not n_sharing:
            finding = f"There is no evidence that any two layers share more ties than {cause}"
        else:
            verb = "shares" if n_sharing == 1 else "share"
            pairs = f"{n_sharing:,} of {counted(n_pairs, 'pair')} of layers"
            finding = f"{pairs} {verb} more ties than {cause}"
        sentences = [f"{finding} explain ({level})."]
        if n_only_reversed:
            sentences.append(f"For {n_only_reversed:,}, that shows only with one layer reversed.")
        for row in self.derived[:_MOST_ROWS_PRINTED]:
            article = "the" if row["is"] == "union" else "a"
            sentences.append(
                f"Layer {row['layer']} is {article} {row['is']} of {in_words(row['of'])}."
            )
        return printable(" ".join(sentences))

    def __repr__(self) -> str:
        return f"<SharedTies: {counted(len(self.layers), 'layer')}, given {self.given}>"

    def __str__(self) -> str:
        n_more = len(self.table) - _MOST_ROWS_PRINTED
        rest = f"\n... and {n_more:,} more in .table" if n_more > 0 else ""
        return f"{self.table[:_MOST_ROWS_PRINTED]}{rest}"


def shared_ties(
    M: Network,
    *,
    given: str = "degrees",
    n_communities: int | None = None,
    alpha: float = 0.05,
    missing: Missing = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> SharedTies:
    """Test whether each two layers have the same ties more often than chance would give.

    Layers with the same hubs overlap by chance, and so do layers with the same communities. The
    test allows for that, and for large cliques, which overlap in many ties at once. It asks only
    whether a pair is linked, so it takes no weights.

    Parameters
    ----------
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives the pooled answer, as a `StudySharedTies`.
    given : {"degrees", "communities"}
        What chance keeps: each node's degrees in each layer or, besides those, each layer's
        number of edges between every two communities.
    n_communities : int, optional
        The most communities, for ``given="communities"``. By default 32, or one for each four
        linked nodes if that is fewer. Ties that only smaller groups explain count as shared.
    alpha : float
        The level, for the sentence and the order of the table.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. Two layers are compared on the pairs that
        both observe.
    seed : int, Generator or RandomState, optional
        Makes the communities repeatable. The test given degrees involves no chance.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    SharedTies

    See Also
    --------
    layer_similarity : Describes how alike the layers are, without a test.
    regress_layer : Explains one layer by several others at once.
    group_layers : Clusters the layers by the ties that they share.

    References
    ----------
    Park and Newman, "Statistical mechanics of networks", Phys. Rev. E 70, 066117 (2004).

    Examples
    --------
    >>> work, lunch = (nx.gnm_random_graph(50, 120, seed=seed) for seed in (1, 2))
    >>> found = nxm.shared_ties({"work": work, "lunch": lunch, "any": nx.compose(work, lunch)})
    >>> found.pvalues < 0.05
    array([[False, False,  True],
           [False, False,  True],
           [ True,  True, False]])
    >>> list(found.derived)
    [{'layer': 'any', 'is': 'union', 'of': ['work', 'lunch']}]
    """
    one_of("given", given, ("degrees", "communities"))
    alpha = proportion("alpha", alpha)
    if given == "degrees" and n_communities is not None:
        raise InputError('n_communities applies only with given="communities"')
    tensor = to_tensor(M, None, missing).unweighted()
    root = root_seed(seed)
    L = tensor.n_layers
    if L < 2:
        raise InputError("shared ties need at least two layers")
    require_memory(600 * L * L, f"Comparing {L:,} layers", "Select fewer layers.")
    K = None if n_communities is None else checked_n_communities(n_communities, tensor)
    tensor = tensor.without_isolated()

    partitions = [np.zeros((2, tensor.n_nodes), int)]
    if given == "communities":
        K = K or min(_MOST_COMMUNITIES, max(2, tensor.n_nodes // _NODES_PER_COMMUNITY))
    if K and len(tensor.counts):
        finders = [partial(find, tensor, K, root) for find in (_by_nntuck, _by_louvain)]
        partitions = run_here(finders, "communities", n_jobs, progress)
    by_partition = []
    for community in partitions:
        test = OverlapTest.of(tensor, community, n_jobs, progress)
        workers = Workers(test, n_jobs, progress, here=True)
        by_partition.append(np.stack(list(workers.map(_with_later_layers, range(L), "layers")), 2))
    # Each method misses some communities, so the overlap must exceed what either explains.
    first = by_partition[0]
    last = by_partition[-1]
    observed, expected, unadjusted = np.where(first[2] >= last[2], first, last)

    # Reversing a layer makes a difference only if both are directed.
    is_pair = np.triu(np.ones((L, L), bool), 1)
    is_tested = np.array([is_pair, is_pair & np.outer(test.is_directed, test.is_directed)])
    pvalues = adjusted_pvalues(unadjusted, is_tested)
    observed = (observed + observed.mT).round().astype(int)
    expected = expected + expected.mT
    np.fill_diagonal(observed[0], test.shared[0].diagonal() // np.where(test.is_directed, 1, 2))
    np.fill_diagonal(expected[0], np.nan)
    derived = _derived_table(tensor, derived_layers(tensor, test.shared))
    return SharedTies(
        tensor.layers, derived, given, K, alpha, observed, expected, pvalues, is_tested, unadjusted
    )


def _by_nntuck(tensor: Tensor, K: int, seed: int) -> np.ndarray:
    """Return each node's main community as a sender and as a receiver.

    They come from the same edges that are tested. What they overfit makes the test cautious.
    """
    (fit,) = rough_fits(tensor, [min(K, tensor.n_nodes)], seed)
    return np.array([fit.factors.expected_edges(way).argmax(axis=1) for way in ("out", "in")])


def _by_louvain(tensor: Tensor, K: int, seed: int) -> np.ndarray:
    """Return the same for the Louvain communities of the merged layers. The smallest are pooled."""
    community = louvain_membership(tensor.weighted_sum(np.ones(tensor.n_layers)), seed)
    largest_first = np.argsort(-np.bincount(community), kind="stable")
    rank = np.argsort(largest_first)
    return np.tile(np.minimum(rank[community], K - 1), (2, 1))


def _with_later_layers(test: OverlapTest, a: int) -> np.ndarray:
    """Return one row of the observed counts, expected counts and p-values, for both ways."""
    L = len(test.is_directed)
    row = np.zeros((3, 2, L))
    later = np.arange(a + 1, L)
    row[:, 0, later] = test.overlap(a, later)
    if test.is_directed[a]:
        later = later[test.is_directed[later]]
        row[:, 1, later] = test.overlap(a, later, reverse=True)
    return row


def adjusted_pvalues(pvalues: np.ndarray, is_tested: np.ndarray) -> np.ndarray:
    """Apply Holm's method to the plain and the reversed pairs, which divide the level."""
    reversed_share = _REVERSED_SHARE if is_tested[1].any() else 0
    adjusted = np.ones(pvalues.shape)
    for way, share in enumerate([1 - reversed_share, reversed_share]):
        adjusted[way][is_tested[way]] = holm(pvalues[way][is_tested[way]]) / share
    return np.minimum(np.minimum(adjusted, adjusted.mT), 1)


def _derived_table(tensor: Tensor, derived: list[Derived]) -> Table:
    rows = []
    for found in derived:
        names = [
            f"{tensor.layers[layer]} reversed"
            if is_reversed and found.kind == "union"
            else tensor.layers[layer]
            for layer, is_reversed in found.parts
        ]
        rows.append((tensor.layers[found.layer], found.kind, names))
    return Table(("layer", "is", "of"), rows, index=1)
