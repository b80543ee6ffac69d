"""Whether two groups of layers differ, and in which nodes and pairs."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._data.conversion import to_tensor
from .._data.unobserved import Missing
from .._utils.arrays import divided, numbered
from .._utils.checks import one_of, proportion, whole_number
from .._utils.display import ShownAsTable, Table, counted, p_text, percent
from .._utils.memory import require_memory
from .._utils.parallel import single_threaded_blas
from .._utils.seeds import Seed, steady_seed
from ..exceptions import InputError
from ..graph import Network
from .correlations import observed, shuffled, values_of
from .shuffles import Discoveries, StepDown, lowered, n_groupings, shuffled_signs, standardised

_RATES = {"family": "family-wise error rate", "fdr": "false discovery rate"}


@dataclass(frozen=True, eq=False, repr=False)
class LayerContrast(ShownAsTable):
    """The result of `contrast_layers`.

    Attributes
    ----------
    pvalue : float or None
        Of the null that the two groups do not differ at all. It is None if there are too few layers
        to reach `alpha`. The tables then rank all that differ at all, and have no p-values.
    nodes : Table
        The nodes whose ties differ, the clearest first: their mean degree or strength in each
        group, and as "effect" the share of their ties or weight that the two means do not have in
        common. A node that has changed its partners is listed even if its degree is the same.
    pairs : Table
        The pairs that differ, the clearest first: the share of each group's layers that link them,
        or their mean weight. "effect" is the correlation with the group, from -1 if the pair is
        only in the first to 1 if only in the second.
    alpha : float
    summary : str
    """

    pvalue: float | None
    nodes: Table
    pairs: Table
    alpha: float
    summary: str

    def __str__(self) -> str:
        return self.summary

    def __repr__(self) -> str:
        return f"<LayerContrast: {self.summary}>"

    def _summary(self) -> Table:
        return Table(self.nodes.columns, self.nodes.rows, self.summary, 1, has_pvalues=True)


def contrast_layers(
    M: Network,
    first: Iterable[Hashable],
    second: Iterable[Hashable],
    *,
    paired: bool = False,
    alpha: float = 0.05,
    control: str = "family",
    n_permutations: int = 999,
    weight: Hashable = None,
    missing: Missing = None,
    seed: Seed = None,
) -> LayerContrast:
    """Test whether two groups of layers differ, and find the nodes and pairs in which they do.

    It shuffles whole layers between the groups. That is exact however a layer's ties clump, but it
    takes the layers for independent, as different subjects are and successive waves are not.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    first, second : lists of layer names
        The groups, such as patients and controls.
    paired : bool
        Whether each layer of `first` goes with the one at its place in `second`, as one subject
        before and after. Only those two are then swapped.
    alpha : float
        The level. It holds for the nodes and for the pairs, each as a family.
    control : {"family", "fdr"}
        What `alpha` bounds: the chance of any false find, or the expected share of false ones.
    n_permutations : int
        The number of shuffles. If there are no more groupings than that, all are used.
    weight : str, optional
        The edge attribute that holds weights, in one unit for all layers. By default each edge
        counts 1.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. A pair is judged by the layers that saw it.
    seed : int, Generator or RandomState, optional
        For the shuffles. By default 0, so that calls agree.

    Returns
    -------
    LayerContrast

    See Also
    --------
    draw_contrast : The nodes and pairs that differ, as a picture.
    compare_layers : Whether single layers differ.
    layer_turnover : What changed from each slice to the next.

    References
    ----------
    Westfall and Young, "Resampling-based multiple testing", Wiley (1993).

    Examples
    --------
    >>> M = [nx.path_graph(4)] * 5 + [nx.cycle_graph(4)] * 5
    >>> found = nxm.contrast_layers(M, range(5), range(5, 10))
    >>> round(found.pvalue, 3), list(found.pairs.column("effect"))
    (0.008, [(0, 3)])
    """
    alpha = proportion("alpha", alpha)
    one_of("control", control, _RATES)
    n_permutations = whole_number("n_permutations", n_permutations)
    values = values_of(to_tensor(M, weight, missing), first, second, paired)
    sizes = values.n_first, len(values.layers) - values.n_first
    can_test = n_groupings(*sizes, paired) * alpha >= 1
    if can_test and (n_permutations + 1) * alpha < 1:
        raise InputError(f"{n_permutations} permutations cannot reach alpha={alpha:g}; raise them")
    nodes, node_of_end = numbered(values.ends.ravel())
    n_shuffles = min(n_permutations, n_groupings(*sizes, paired))
    require_memory(
        (24 * len(nodes) + 16 * len(values.layers)) * n_shuffles,
        f"{n_shuffles:,} shuffles of {len(nodes):,} nodes",
        "Lower n_permutations.",
    )
    signs = shuffled_signs(*sizes, paired, n_permutations, np.random.default_rng(steady_seed(seed)))

    with single_threaded_blas():
        means, effects = observed(values, signs[:, 0])
        gaps = np.abs(means[1] - means[0])
        order = np.lexsort((gaps, np.abs(effects)))
        by_node, of_pairs, pair_pvalues = shuffled(
            values, signs, order, effects, node_of_end.reshape(2, -1), control
        )
    degrees = np.array([np.bincount(node_of_end, np.tile(x, 2)) for x in (*means, gaps)])
    node_order = np.lexsort((degrees[2], by_node[:, 0]))
    adjustment = Discoveries(by_node[node_order, 0]) if control == "fdr" else StepDown(len(signs.T))
    adjustment.add(by_node[node_order])

    # The groups may differ a little everywhere, or at one node, or in one pair.
    overall = standardised(np.array([*of_pairs, by_node.max(axis=0)])).max(axis=0)
    pvalue = float(np.mean(overall >= lowered(overall[0]))) if can_test else None

    def listed(
        order: np.ndarray, pvalues: np.ndarray, differs: np.ndarray
    ) -> tuple[Any, list[Any]]:
        if not can_test:
            ranked = order[differs[order]][::-1]
            return ranked, [None] * len(ranked)
        is_found = pvalues <= alpha
        return order[is_found][::-1], pvalues[is_found][::-1].tolist()

    shown, pvalues = listed(node_order, adjustment.pvalues(), degrees[2] > 0)
    labels = [values.tensor.nodes.labels[node] for node in nodes[shown].tolist()]
    figures = np.vstack([degrees[:2], divided(degrees[2], degrees[0] + degrees[1])])[:, shown]
    rows = list(zip(labels, *figures.tolist(), pvalues, strict=True))
    node_table = Table(("node", "first", "second", "effect", "p"), rows, index=1, has_pvalues=True)

    shown, pvalues = listed(order, pair_pvalues, gaps > 0)
    ends = values.tensor.nodes.labelled(*values.ends[:, shown])
    figures = np.vstack([means, effects])[:, shown]
    rows = [(*pair, *rest) for pair, *rest in zip(ends, *figures.tolist(), pvalues, strict=True)]
    columns = "source", "target", "first", "second", "effect", "p"
    pair_table = Table(columns, rows, index=2, has_pvalues=True)
    summary = _sentences(pvalue, len(node_table), len(pair_table), alpha, control, sizes, paired)
    return LayerContrast(pvalue, node_table, pair_table, alpha, summary)


def _sentences(
    pvalue: float | None,
    n_nodes: int,
    n_pairs: int,
    alpha: float,
    control: str,
    sizes: tuple[int, int],
    paired: bool,
) -> str:
    if pvalue is None:
        return (
            f"With {sizes[0]} and {counted(sizes[1], 'layer')}, no shuffle test can reach the "
            f"level {alpha:g}. The nodes and pairs are only ranked, and may differ by chance."
        )
    verdict = (
        "The groups differ" if pvalue <= alpha else "No evidence that the groups differ overall"
    )
    units = "pairs of layers" if paired else "layers"
    return (
        f"{verdict} ({p_text(pvalue)}). Differences show in {counted(n_nodes, 'node')} and "
        f"{counted(n_pairs, 'pair')}, each at a {_RATES[control]} of {percent(alpha)}. This takes "
        f"the {units} for independent of each other."
    )
