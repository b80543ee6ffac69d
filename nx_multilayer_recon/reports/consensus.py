"""What is the network that several reports describe, and who sees it best?"""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, replace

import networkx as nx
import numpy as np

from .._data.conversion import to_tensor
from .._data.layers import empty_graph, layer_positions
from .._data.mask import Mask, per_layer
from .._data.nodes import Link
from .._data.query import EdgeBunch, in_chunks
from .._data.tensor import Tensor
from .._data.two_mode import impossible_pairs
from .._data.unobserved import Missing
from .._utils.arrays import distinct, logistic
from .._utils.checks import proportion
from .._utils.display import HasTable, Table, counted
from .._utils.parallel import single_threaded_blas
from .._utils.seeds import Seed, root_seed
from ..exceptions import InputError
from ..graph import Network
from .latent_class import Rates, fit_rates, reports_agree, standard_errors, tempered
from .tally import Tally, reports_at

_FEWEST_REPORTS = 3  # of one pair: two give three figures for five unknowns
_WIDEST = 0.5  # of the interval of a hit rate that still says something
_COLUMNS = (
    "layer", "reports", "hit rate", "hit low", "hit high",
    "false alarm rate", "false alarm low", "false alarm high",
)  # fmt: skip


@dataclass(frozen=True, eq=False, repr=False)
class Consensus(HasTable):
    """The result of `consensus`. Printing it gives a few sentences and `reliability`.

    Attributes
    ----------
    reliability : Table
        For each layer: the share of the true ties that it reports ("hit rate"), and the share of
        the other pairs ("false alarm rate"), with intervals. If the data cannot tell them, the
        rates are None and the intervals run from 0 to 1.
    is_identified : bool
        Whether the data tell the rates. If not, the probabilities only put the pairs in order.
    n_ties : float or None
        The expected number of true ties among the pairs that any layer observes.
    independence : float
        What a report is worth: 1 if layers err independently, and less if they err alike.
    """

    reliability: Table
    is_identified: bool
    n_ties: float | None
    independence: float
    _tensor: Tensor
    _impossible: Mask
    _rates: Rates
    _prior_log_odds: float

    @property
    def table(self) -> Table:
        """The same as `reliability`."""
        return self.reliability

    def predict(self, ebunch: EdgeBunch = None) -> Iterator[Link]:
        """Yield (u, v, probability of a tie), by default for the pairs that any layer reports."""
        tensor = self._tensor
        if ebunch is None:
            u, v = np.divmod(
                distinct(tensor.pair_keys(tensor.source, tensor.target)), tensor.n_nodes
            )
        else:
            u, v = tensor.nodes.pair_positions(ebunch, "ebunch")
        parts = [self._probabilities(*ends) for ends in in_chunks(u, v, 1 << 14)]
        return tensor.nodes.links(u, v, np.concatenate([np.zeros(0), *parts]))

    def to_graph(self, threshold: float = 0.5) -> nx.Graph:
        """Return all nodes, and the reported ties with a ``"probability"`` of `threshold` up."""
        threshold = proportion("threshold", threshold, allow_one=True)
        G = empty_graph(self._tensor.directed)
        G.add_nodes_from(self._tensor.nodes.labels)
        G.add_weighted_edges_from(
            (link for link in self.predict() if link[2] >= threshold), "probability"
        )
        return G

    def __repr__(self) -> str:
        ties = (
            "rates not identified"
            if self.n_ties is None
            else f"about {counted(round(self.n_ties), 'tie')}"
        )
        return f"<Consensus of {counted(self._tensor.n_layers, 'layer')}: {ties}>"

    def __str__(self) -> str:
        return str(self.reliability)

    def _probabilities(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        evidence = self._rates.evidence(*reports_at(self._tensor, u, v)).sum(axis=1)
        is_possible = (u != v) & ~self._impossible.hides(u, v)
        return logistic(self._prior_log_odds + self.independence * evidence) * is_possible


def consensus(
    M: Network,
    layers: Iterable[Hashable] | None = None,
    *,
    level: float = 0.95,
    missing: Missing = None,
    seed: Seed = None,
) -> Consensus:
    """Estimate the one network that several layers report, and how reliable each report is.

    Each layer is an observer, a screen or a question. It misses some true ties and adds some false
    ones, at rates of its own. For two questions that ask one tie from its two ends, turn one round
    first, with `MultilayerGraph.reverse`.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layers : iterable of names, optional
        The layers that report the relation. By default all. The rates need three or more.
    level : float
        That of the intervals.
    missing : Unobserved, optional
        Pairs that a layer did not look at, and so says nothing about: see `unobserved`.
    seed : int, Generator or RandomState, optional
        The fit involves no chance, so every seed gives the same result.

    Returns
    -------
    Consensus

    References
    ----------
    Newman, "Network structure from rich but noisy data", Nat. Phys. 14, 542 (2018).

    Examples
    --------
    >>> truth = list(nx.gnm_random_graph(40, 120, seed=0).edges)
    >>> reports = [
    ...     nx.Graph(truth[:k] + truth[k + 20 :] + [(k // 20, 50)]) for k in range(0, 120, 20)
    ... ]
    >>> found = nxm.consensus(reports)
    >>> found.to_graph().number_of_edges(), round(found.reliability[0]["hit rate"], 2)
    (120, 0.83)
    """
    from scipy.special import logit, ndtri

    level = proportion("level", level)
    root_seed(seed)
    tensor = to_tensor(M, None, missing).unweighted()
    asked = (
        list(range(tensor.n_layers))
        if layers is None
        else list(dict.fromkeys(layer_positions(layers, tensor.layers)))
    )
    if len(asked) < 2:
        raise InputError("a consensus needs at least two layers")
    tensor = tensor.select(np.sort(asked))
    if not len(tensor.counts):
        raise InputError("no layer reports any tie")
    is_two_mode = all(name in tensor.sides for name in tensor.layers)
    impossible = impossible_pairs(tensor, 0) if is_two_mode else Mask.empty(tensor.n_nodes)
    tensor = replace(
        tensor, masks=per_layer(lambda mask: Mask.union([mask, impossible]), tensor.masks)
    )

    with single_threaded_blas():
        tally = Tally.of(tensor)
        rates = fit_rates(tally)
        independence, prior_log_odds = tempered(tally, rates)
        errors = standard_errors(tally, rates)[1:].reshape(2, -1) / independence**0.5
    estimates = np.array([rates.hits, rates.false_alarms])
    margin = ndtri((1 + level) / 2) * errors
    low = logistic(logit(estimates) - margin)
    high = logistic(logit(estimates) + margin)

    doubt = _doubt(tally, rates, (high - low)[0])
    n_ties = None if doubt else float(rates.density * tally.n_pairs.sum())
    n_reports = tally.n_pairs @ tally.says_yes
    is_seen = tally.n_pairs @ (tally.says_yes + tally.says_no) > 0
    rows = []
    for k in np.searchsorted(np.sort(asked), asked):
        figures = np.array([estimates[:, k], low[:, k], high[:, k]]).T.ravel().tolist()
        rows.append(
            (
                tensor.layers[k],
                round(n_reports[k]),
                *(figures if is_seen[k] and not doubt else [None, 0.0, 1.0] * 2),
            )
        )
    reliability = Table(_COLUMNS, rows, _sentences(doubt, n_ties, independence, level), index=1)
    return Consensus(
        reliability, not doubt, n_ties, independence, tensor, impossible, rates, prior_log_odds
    )


def _doubt(tally: Tally, rates: Rates, widths: np.ndarray) -> str:
    """Return why the rates are not identified, if they are not."""
    is_reported = tally.says_yes.any(axis=1)
    if (tally.says_yes + tally.says_no)[is_reported].sum(axis=1).max() < _FEWEST_REPORTS:
        return "no pair has three reports"
    if not reports_agree(tally, rates):
        return "the layers agree no more than chance would have them"
    if np.median(widths) > _WIDEST:
        return "the layers agree on too few ties"
    return ""


def _sentences(doubt: str, n_ties: float | None, independence: float, level: float) -> str:
    if n_ties is None:
        return (
            f"The rates are not identified, since {doubt}: few ties that are well reported would "
            "look the same as many that are poorly reported. The probabilities put the pairs in "
            "order, but their size rests on one of many equally good fits."
        )
    sentence = (
        f"If the layers report one relation, it has about {counted(round(n_ties), 'tie')}. The "
        f"intervals are at {level:.0%}."
    )
    if independence < 1:
        sentence += (
            f" The layers err alike, so a report counts as {independence:.2g} of an "
            "independent one."
        )
    return sentence
