"""What is the network that several reports describe, and who sees it best?"""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import networkx as nx
import numpy as np

from .._data.conversion import to_tensor
from .._data.layers import empty_graph, layer_positions
from .._data.mask import Mask
from .._data.nodes import Link
from .._data.query import EdgeBunch
from .._data.tensor import Tensor
from .._data.unobserved import Missing
from .._utils.arrays import distinct, logistic
from .._utils.checks import proportion
from .._utils.display import HasTable, Table, counted, in_words, p_text, printable
from .._utils.parallel import single_threaded_blas
from .._utils.seeds import Seed, root_seed
from ..exceptions import InputError
from ..graph import Network, node_attributes_of, rereadable
from .latent_class import Rates
from .reliability import Reliability, reliability_of
from .scope import ANYONE, UNCLEAR, egos, within_own_ties, within_sides
from .tally import Tally, mask_groups, reports_at

_VOTE = 0.2, 0.7, 0.05  # a density, a hit rate and a false alarm rate that put votes in order
_OWN_TIES_ONLY = "each layer reports only one node's own ties, and so no pair has three reports"
_ASSUMPTION = "the layers err independently and every tie is equally easy to see"
_UNKNOWN_RATES = (None, 0.0, 1.0) * 2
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
        the other pairs ("false alarm rate"), with intervals. If the model cannot be fitted, the
        rates are None and the intervals run from 0 to 1.
    is_identified : bool
        Whether the data tell the rates. If not, the probabilities only put the pairs in order, any
        estimates rest on an assumption that failed or was not borne out, and the intervals are
        bounds that do without it.
    n_ties : float or None
        The expected number of true ties among the pairs that any layer observes. Nodes without any
        reported tie are left out.
    pvalue : float or None
        Of the test that the layers err independently and every tie is equally easy to see. It
        takes four reports of a pair.
    independence : float
        What a report is worth in the probabilities: 1, or less if the layers err alike.
    at_chance : tuple
        The layers that report ties no more often than other pairs, as far as the data show. They
        may be noise, or report another relation. It is empty if the rates are None.
    """

    reliability: Table
    is_identified: bool
    n_ties: float | None
    pvalue: float | None
    independence: float
    at_chance: tuple[Hashable, ...]
    _tensor: Tensor
    _attributes: dict[Hashable, dict[Any, Any]]
    _impossible: Mask
    _rates: Rates
    _prior_log_odds: float

    @property
    def table(self) -> Table:
        """The same as `reliability`."""
        return self.reliability

    def predict(self, ebunch: EdgeBunch = None) -> Iterator[Link]:
        """Yield (u, v, probability of a tie), by default for the pairs that any layer reports.

        Parameters
        ----------
        ebunch : iterable of node pairs, optional
            The pairs to score.

        Returns
        -------
        iterator of (u, v, probability)
        """
        tensor = self._tensor
        if ebunch is None:
            u, v = np.divmod(
                distinct(tensor.pair_keys(tensor.source, tensor.target)), tensor.n_nodes
            )
        else:
            u, v = tensor.nodes.pair_positions(ebunch, "ebunch")
        return tensor.nodes.links(u, v, self._probabilities(u, v))

    def to_graph(self, threshold: float = 0.5) -> nx.Graph:
        """Return all nodes, and the reported ties that are likely enough.

        Parameters
        ----------
        threshold : float
            The least probability of a tie that is kept.

        Returns
        -------
        networkx.Graph or networkx.DiGraph
            Each edge has its ``"probability"``.
        """
        threshold = proportion("threshold", threshold, allow_one=True)
        G = empty_graph(self._tensor.directed)
        G.add_nodes_from(self._tensor.nodes.labels)
        G.add_nodes_from(self._attributes.items())
        G.add_weighted_edges_from(
            (link for link in self.predict() if link[2] >= threshold), "probability"
        )
        return G

    def __repr__(self) -> str:
        ties = "rates not identified"
        if self.n_ties is not None:
            ties = f"about {counted(round(self.n_ties), 'tie')}"
            if not self.is_identified:
                ties += ", by an assumption that is in doubt"
        return f"<Consensus of {counted(self._tensor.n_layers, 'layer')}: {ties}>"

    def __str__(self) -> str:
        return str(self.reliability)

    def _probabilities(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        if_yes, if_no = self._rates.evidence()
        evidence = reports_at(self._tensor, u, v) @ (if_yes - if_no)
        masks, group = mask_groups(self._tensor.masks)
        for mask, if_all_no in zip(masks, np.bincount(group, if_no), strict=True):
            evidence += if_all_no * ~mask.hides(u, v)
        is_possible = (u != v) & ~self._impossible.hides(u, v)
        return logistic(self._prior_log_odds + self.independence * evidence) * is_possible


def consensus(
    M: Network,
    layers: Iterable[Hashable] | None = None,
    *,
    level: float = 0.95,
    assume_independent: bool = False,
    missing: Missing = None,
    seed: Seed = None,
) -> Consensus:
    """Estimate the one network that several layers report, and how reliable each report is.

    Each layer is an observer, a screen or a question. It misses some true ties and adds some false
    ones, at rates of its own. For two questions that ask one tie from its two ends, turn one round
    first, with `MultilayerGraph.reverse`.

    The model assumes that the layers err independently, and that every tie is equally easy to see.
    Otherwise it finds too few ties, or too many. Four reports of a pair let it test that. If the
    test fails, or cannot rule out many hidden ties, the result says that the data cannot tell.

    A layer whose ties all meet at one node, beyond chance, is that node's report of its own ties,
    and says nothing about other pairs. Nodes without any reported tie do not change the answer.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layers : iterable of names, optional
        The layers that report the relation. By default all. The rates need three or more.
    level : float
        That of the intervals.
    assume_independent : bool
        Take the assumption on trust unless the test refutes it, as for screens whose design
        vouches for it. Three reports then give intervals, and more give narrower ones.
    missing : Unobserved, optional
        Pairs that a layer did not look at, and so says nothing about: see `unobserved`.
    seed : int, Generator or RandomState, optional
        The fit involves no chance, so every seed gives the same result.

    Returns
    -------
    Consensus

    Raises
    ------
    TooLargeError
        If the layers leave out pairs in so many ways that counting them would not fit in memory.

    See Also
    --------
    MultilayerGraph.aggregate : The plain count of the reports of each pair.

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
    level = proportion("level", level)
    root_seed(seed)
    M = rereadable(M)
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
    tensor, impossible = within_sides(tensor)
    ego = egos(tensor)
    n_self_reports = int(np.count_nonzero(ego != ANYONE))
    if n_self_reports:
        tensor = within_own_ties(tensor, ego)

    known = ego[ego != UNCLEAR]
    with single_threaded_blas():
        if ANYONE not in known and len(set(known)) == len(known):
            fit = _vote(tensor.n_layers)
        else:
            # Nodes that nobody mentions are no test of an observer. With them, the two classes
            # would become the pairs that are ever mentioned and the rest, not ties and non-ties.
            fit = reliability_of(Tally.of(tensor.without_isolated()), level, assume_independent)

    n_reports = tensor.layer_sizes()
    rows = [
        (tensor.layers[k], int(n_reports[k]), *_figures(fit, k))
        for k in np.searchsorted(np.sort(asked), asked)
    ]
    caption = _sentences(fit, level, assume_independent)
    at_chance = tuple(tensor.layers[k] for k in fit.at_chance)
    if at_chance:
        caption += (
            f" For {printable(in_words(at_chance))}, the data do not show that the reports are "
            "better than chance."
        )
    if n_self_reports and fit.doubt != _OWN_TIES_ONLY:
        caption += (
            f" In {counted(n_self_reports, 'layer')} all ties meet at one node, so only that "
            "node's pairs count as observed there."
        )
    return Consensus(
        Table(_COLUMNS, rows, caption, index=1),
        not fit.doubt,
        fit.n_ties,
        fit.pvalue,
        fit.independence,
        at_chance,
        tensor,
        node_attributes_of(M),
        impossible,
        fit.rates,
        fit.prior_log_odds,
    )


def _vote(n_layers: int) -> Reliability:
    """Count the votes of a pair's two ends, since nothing tells which of them errs.

    All get the same rates, under which a tie that one end names is a little more likely than not.
    """
    density, hit_rate, false_alarm_rate = _VOTE
    rates = Rates(density, np.full(n_layers, hit_rate), np.full(n_layers, false_alarm_rate))
    return Reliability(rates, rates.prior_log_odds, _OWN_TIES_ONLY)


def _figures(fit: Reliability, layer: int) -> Sequence[float | None]:
    if fit.figures is None or np.isnan(fit.figures[layer, 0]):
        return _UNKNOWN_RATES
    return fit.figures[layer].tolist()


def _sentences(fit: Reliability, level: float, assume_independent: bool) -> str:
    if fit.n_ties is None:
        return (
            f"The rates are not identified, since {fit.doubt}: few ties that are well reported "
            "would look the same as many that are poorly reported. The probabilities put the pairs "
            "in order, but the data do not settle their size."
        )
    ties = counted(round(fit.n_ties), "tie")
    intervals = f"The {100 * level:g}% intervals"
    if fit.doubt:
        sentences = [
            f"The data cannot tell the true rates or the number of ties, since {fit.doubt}.",
            f"The estimates, with about {ties}, assume that {_ASSUMPTION}.",
            f"{intervals} assume only that each layer is better than chance.",
        ]
    else:
        sentences = [
            f"If the layers report one relation, it has about {ties}.",
            f"This assumes that {_ASSUMPTION}.",
            f"{intervals} assume so too."
            if assume_independent
            else f"{intervals} allow for ties that differ in that, as far as the reports show.",
        ]
    if fit.pvalue is None:
        sentences.append("The model was not tested.")
    else:
        sentences.append(f"The test of the model gives {p_text(fit.pvalue)}.")
    if fit.independence < 1:
        sentences.append(
            f"In the probabilities, a report counts as {fit.independence:.2g} of an "
            "independent one."
        )
    return " ".join(sentences)
