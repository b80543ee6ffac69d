"""Which layers and attributes predict a layer, each given the others?"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass

import numpy as np

from ..._data.conversion import to_tensor
from ..._data.layers import layer_positions
from ..._data.mask import Mask
from ..._data.nodes import MISSING_MARKS, codes
from ..._data.tensor import Tensor
from ..._data.two_mode import on_possible_pairs
from ..._data.unobserved import Missing
from ..._utils.checks import one_of, proportion, whole_number
from ..._utils.display import HasTable, Table, counted, in_words, printable, unused_name
from ..._utils.memory import require_memory
from ..._utils.parallel import Workers, check_n_jobs, stop_if_cancelled
from ..._utils.seeds import Seed, child_seeds, root_seed
from ...exceptions import InputError
from ...graph import Network
from .dyads import Dyads
from .partialling import LeastSquares
from .sandwich import standard_errors
from .sides import layers_elsewhere

_PERMUTATIONS_PER_TASK = 50
_TIE = 1e-9
_LEAST_ERROR = 1e-8  # of a coefficient between variables of the length 1


@dataclass(frozen=True, eq=False, repr=False)
class LayerRegression(HasTable):
    """The result of `regress_layer`. Printing it gives its table.

    Attributes
    ----------
    layer : hashable
    coefficients : dict
        By term: "intercept", each layer of `on`, "NAME reversed" and "same NAME". Without weights,
        a coefficient is how much likelier a tie is where the term holds, given the other terms.
    pvalues : dict
        Two-sided, for each term by itself. They are not adjusted for their number.
    intervals : dict
        Each coefficient's (low, high), at the level 1 - `alpha`. It is empty for "qap".
    r_squared : float
    n_pairs : int
        The pairs that entered. They are ordered unless all layers of the model are undirected.
    method : str
    n_permutations : int
        0 for "robust".
    alpha : float
    left_out : tuple
        The layers that the default of `on` passed over, since they link other kinds of node.
    """

    layer: Hashable
    coefficients: dict[Hashable, float]
    pvalues: dict[Hashable, float]
    intervals: dict[Hashable, tuple[float, float]]
    r_squared: float
    n_pairs: int
    method: str
    n_permutations: int
    alpha: float
    left_out: tuple[Hashable, ...]
    _is_two_mode: bool

    @property
    def table(self) -> Table:
        """A row for each term."""
        rows = [
            (term, self.coefficients[term], p, p <= self.alpha, *self.intervals.get(term, ()))
            for term, p in self.pvalues.items()
        ]
        pairs = counted(self.n_pairs, "pair") + (" between the sides" if self._is_two_mode else "")
        caption = f"Layer {self.layer} on {pairs}: R-squared {self.r_squared:.3f}. "
        if self.method == "qap":
            caption += (
                f"Each p is from {counted(self.n_permutations, 'permutation')} of the nodes, and "
                "is too small if this layer and the term both follow another term."
            )
        else:
            caption += "Each p and interval allows for dependence between pairs that share a node."
        caption += " The same hubs count as a relation."
        if self.left_out:
            caption += f" Left out for linking other kinds of node: {in_words(self.left_out)}."
        columns = (
            "term",
            "coefficient",
            "p",
            "significant",
            *(("low", "high") if self.intervals else ()),
        )
        return Table(columns, rows, printable(caption), index=1)

    def __repr__(self) -> str:
        terms = counted(len(self.coefficients), "term")
        return f"<LayerRegression: {self.layer!r} on {terms}, R-squared {self.r_squared:.3f}>"

    def __str__(self) -> str:
        return str(self.table)


def regress_layer(
    M: Network,
    layer: Hashable,
    on: Iterable[Hashable] | None = None,
    *,
    reverse: Iterable[Hashable] = (),
    same: Iterable[Hashable] = (),
    method: str = "robust",
    n_permutations: int = 999,
    alpha: float = 0.05,
    missing: Missing = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LayerRegression:
    """Regress one layer on others, and on node attributes, over all pairs of nodes.

    The coefficients are those of least squares. Pairs that share a node are not independent, and
    the p-values and intervals allow for that. If a layer of the model is two-mode, only the pairs
    between its sides enter, and for "robust" only the nodes that have an edge in `layer`.

    Parameters
    ----------
    M : multilayer network or Study
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
        A `Study` gives the pooled answer, as a `StudyRegression`.
    layer : hashable
        The layer to explain.
    on : iterable of layer names, optional
        The layers that explain it. By default all others, apart from those that link other kinds
        of node, as drugs and diseases are beside drugs and targets.
    reverse : iterable of layer names
        Directed layers that enter with their edges reversed. `layer` itself gives reciprocity.
    same : iterable of str
        Node attributes, as they hold in `layer`. Each adds a term that is 1 if both nodes have the
        same value. Nodes without a value are left out of the regression.
    method : {"robust", "qap"}
        "robust" uses the dyadic cluster-robust variance. "qap" is MRQAP with double
        semi-partialling, as in R's sna. It assumes that the residuals of the layer and of a term
        are not large on the same pairs, which fails if both follow another term.
    n_permutations : int
        For "qap", whose p-value is at least ``1 / (n_permutations + 1)``.
    alpha : float
        The level for the table's column "significant". The intervals have the level 1 - alpha.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. A pair enters if all terms observe it.
    weight : str, optional
        The edge attribute that holds weights. By default each edge counts 1.
    seed : int, Generator or RandomState, optional
        Makes the p-values of "qap" repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    LayerRegression

    Raises
    ------
    InputError
        If a term is constant or follows from the others, so that it has no coefficient.

    References
    ----------
    Aronow, Samii and Assenova, "Cluster-robust variance estimation for dyadic data", Polit. Anal.
    23, 564 (2015).

    Dekker, Krackhardt and Snijders, "Sensitivity of MRQAP tests to collinearity and
    autocorrelation conditions", Psychometrika 72, 563 (2007).

    Examples
    --------
    >>> work, lunch = (nx.gnm_random_graph(40, 100, seed=seed) for seed in (1, 2))
    >>> advice = nx.Graph(list(work.edges)[::2])
    >>> M = {"advice": advice, "work": work, "lunch": lunch}
    >>> found = nxm.regress_layer(M, "advice")
    >>> round(found.coefficients["work"], 2), found.pvalues["work"] < 0.001
    (0.5, True)
    """
    one_of("method", method, ("robust", "qap"))
    check_n_jobs(n_jobs)
    root = root_seed(seed)
    alpha = proportion("alpha", alpha)
    n_permutations = whole_number("n_permutations", n_permutations)
    tensor = to_tensor(M, weight, missing, attributes=same, layer=layer)
    response = tensor.layer_position(layer)
    elsewhere = layers_elsewhere(tensor, response)
    terms = _layer_terms(tensor, response, on, reverse, elsewhere)
    names = _term_names(tensor, terms)
    request = f"A regression on {len(names):,} terms"
    require_memory(160 * len(names) ** 2, request, "Name fewer layers in on=.")
    variables = [(response, False), *terms]
    is_two_mode = any(tensor.layers[k] in tensor.sides for k, _ in variables)
    dyads = _dyads(on_possible_pairs(tensor), variables, is_two_mode, method)

    # The variables are the response, the layers, the intercept and the attributes.
    order = [1 + len(terms), *range(1, 1 + len(terms)), *range(2 + len(terms), 1 + len(names))]
    fit = LeastSquares.of(dyads, np.array([0, *order]), names, tensor.layers[response])
    is_directed = any(tensor.layer_is_directed[k] for k, _ in variables)
    intervals = {}
    if method == "robust":
        pvalues, reach = _robust_tests(fit, is_directed, alpha)
        lows, highs = (fit.coefficients - reach).tolist(), (fit.coefficients + reach).tolist()
        intervals = dict(zip(names, zip(lows, highs, strict=True), strict=True))
    else:
        observed = fit.statistics_of_data()
        if (response, True) in terms:
            # Each pair meets its reverse twice in the data, but two other pairs in a permutation.
            observed[1 + terms.index((response, True))] /= np.sqrt(2)
        pvalues = _permutation_tests(fit, observed, n_permutations, root, n_jobs, progress)

    return LayerRegression(
        layer=tensor.layers[response],
        coefficients=dict(zip(names, fit.coefficients.tolist(), strict=True)),
        pvalues=dict(zip(names, pvalues.tolist(), strict=True)),
        intervals=intervals,
        r_squared=fit.r_squared,
        n_pairs=round(fit.norms[1] ** 2) // (1 if is_directed else 2),
        method=method,
        n_permutations=n_permutations if method == "qap" else 0,
        alpha=alpha,
        left_out=tuple(tensor.layers[layer] for layer in elsewhere if on is None),
        _is_two_mode=is_two_mode,
    )


def _layer_terms(
    tensor: Tensor,
    response: int,
    on: Iterable[Hashable] | None,
    reverse: Iterable[Hashable],
    elsewhere: list[int],
) -> list[tuple[int, bool]]:
    """Return the position of each explaining layer, and whether it is reversed."""
    if on is None:
        forwards = [
            layer for layer in range(tensor.n_layers) if layer not in (response, *elsewhere)
        ]
    else:
        forwards = layer_positions(on, tensor.layers)
    if response in forwards:
        raise InputError(f"layer {tensor.layers[response]!r} cannot explain itself")
    for layer in forwards:
        if layer in elsewhere:
            raise InputError(
                f"layers {tensor.layers[response]!r} and {tensor.layers[layer]!r} link different "
                "kinds of node, or run opposite ways, so neither explains the other pair by pair"
            )
    backwards = layer_positions(reverse, tensor.layers)
    for layer in backwards:
        if not tensor.layer_is_directed[layer]:
            raise InputError(f"layer {tensor.layers[layer]!r} is undirected, so it has no reverse")
    if not (forwards or backwards or tensor.nodes.attributes):
        if elsewhere and on is None:
            raise InputError(
                f"there is nothing to regress on: no other layer links the same kinds of node as "
                f"{tensor.layers[response]!r}. If one does so the other way, name it in reverse="
            )
        raise InputError("there is nothing to regress on: name a layer in on=, or use same=")
    return [(layer, False) for layer in forwards] + [(layer, True) for layer in backwards]


def _term_names(tensor: Tensor, terms: list[tuple[int, bool]]) -> list[Hashable]:
    """A layer keeps its own name. The other terms give way to it."""
    names = [tensor.layers[layer] for layer, is_reversed in terms if not is_reversed]
    made_up = [f"{tensor.layers[layer]} reversed" for layer, is_reversed in terms if is_reversed]
    made_up += [f"same {attribute}" for attribute in tensor.nodes.attributes]
    for name in made_up:
        names.append(unused_name(name, names))
    return [unused_name("intercept", names), *names]


def _dyads(tensor: Tensor, layers: list[tuple[int, bool]], is_two_mode: bool, method: str) -> Dyads:
    """Gather the variables, on the pairs that all of them observe."""
    N = tensor.n_nodes
    if N < 3:
        raise InputError("a regression over pairs needs at least three nodes")
    masks = []
    matrices = []
    for layer, is_reversed in layers:
        matrices.append(tensor.matrix(layer).T if is_reversed else tensor.matrix(layer))
        masks.append(tensor.masks[layer].transposed() if is_reversed else tensor.masks[layer])
    node_codes = [np.zeros(N, int)]  # the intercept: all nodes are the same
    for values in tensor.nodes.attributes.values():
        blank = np.flatnonzero([value is None or value in MISSING_MARKS for value in values])
        masks.append(Mask.of_nodes(N, blank, "touching"))
        node_codes.append(codes(values))
    distinct_masks = list({id(mask): mask for mask in masks}.values())
    mask = Mask.union(distinct_masks)
    is_linked = np.zeros(N, bool)
    if is_two_mode:
        if not mask.observed_share:
            raise InputError(
                "no pair is observed in all terms and can have an edge in each of their two-mode "
                "layers; name fewer layers in on="
            )
        # A node that the response lacks is listed only because another layer has it, which is no
        # relation between them (Berkson's paradox). So such nodes are relabelled among
        # themselves, or left out where nothing is relabelled.
        is_linked = matrices[0].sum(axis=0) + matrices[0].sum(axis=1) > 0
        if method == "robust" and is_linked.any():
            mask = Mask.union([mask, Mask.of_nodes(N, np.flatnonzero(~is_linked), "touching")])
    return Dyads.of(matrices, np.array(node_codes), mask, is_linked)


def _robust_tests(
    fit: LeastSquares, is_directed: bool, alpha: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the p-values of Student's t, and half the width of each interval."""
    from scipy.special import stdtr, stdtrit

    errors, n_free = standard_errors(fit, is_directed)
    # An exact fit leaves only rounding in the errors, and in the coefficients that should be 0.
    errors = np.maximum(errors, _LEAST_ERROR * fit.norms[0] / fit.norms[1:])
    t = np.abs(fit.coefficients) / errors
    return 2 * stdtr(n_free, -t), errors * stdtrit(n_free, 1 - alpha / 2)


def _permutation_tests(
    fit: LeastSquares,
    observed: np.ndarray,
    n_permutations: int,
    seed: int,
    n_jobs: int | None,
    progress: bool | None,
) -> np.ndarray:
    first_of_task = range(0, n_permutations, _PERMUTATIONS_PER_TASK)
    sizes = [min(_PERMUTATIONS_PER_TASK, n_permutations - first) for first in first_of_task]
    tasks = list(zip(child_seeds(seed, len(sizes)), sizes, strict=True))
    permuted = Workers(fit, n_jobs, progress).map(_permuted_statistics, tasks, "permutations")
    n_as_large = np.sum([(batch >= observed - _TIE).sum(axis=0) for batch in permuted], axis=0)
    return (1 + n_as_large) / (1 + n_permutations)


def _permuted_statistics(fit: LeastSquares, task: tuple[int, int]) -> np.ndarray:
    seed, n_permutations = task
    rng = np.random.default_rng(seed)
    found = []
    for _ in range(n_permutations):
        stop_if_cancelled()
        found.append(fit.statistics(fit.dyads.relabelling(rng)))
    return np.array(found)
