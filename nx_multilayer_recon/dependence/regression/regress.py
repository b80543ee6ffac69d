"""Which layers and attributes predict a layer, each given the others?"""

from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np

from ..._data.conversion import to_tensor
from ..._data.two_mode import on_possible_pairs
from ..._data.unobserved import Missing
from ..._utils.checks import one_of, one_or_many, proportion, whole_number
from ..._utils.memory import require_memory
from ..._utils.parallel import check_n_jobs
from ..._utils.seeds import Seed, root_seed
from ...exceptions import InputError
from ...graph import Network
from .design import Design
from .dyads import NodeClasses
from .families import FAMILIES
from .fitting import Fit, LeastSquares
from .qap import permutation_pvalues, qap_model
from .result import LayerRegression
from .robust import robust_tests
from .terms import design_of, layer_terms, layers_elsewhere, without_nodes


def regress_layer(
    M: Network,
    layer: Hashable,
    on: Iterable[Hashable] | None = None,
    *,
    reverse: Iterable[Hashable] = (),
    same: Iterable[Hashable] = (),
    difference: Iterable[Hashable] = (),
    sender: Iterable[Hashable] = (),
    receiver: Iterable[Hashable] = (),
    covariates: Mapping[Hashable, Any] | None = None,
    family: str = "linear",
    method: str = "robust",
    level: float = 0.95,
    n_permutations: int = 999,
    alpha: float = 0.05,
    missing: Missing = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> LayerRegression:
    """Regress one layer on others, and on node attributes, over all pairs of nodes.

    The coefficients are those of a generalised linear model. Pairs that share a node are not
    independent, and the p-values and intervals allow for that. If a layer of the model is two-mode,
    only the pairs between its sides enter, and for "robust" only the nodes with an edge in `layer`.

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
        same value. A pair that lacks a value of any term is left out of the regression.
    difference : iterable of str
        Node attributes with numbers. Each adds the absolute difference between the two nodes.
    sender, receiver : iterable of str
        Node attributes with numbers. Each adds the value of the pair's source, or of its target.
        They need a directed layer.
    covariates : dict, optional
        From a name to values of the pairs, which may be negative, or NaN where unknown: an N x N
        array in the order of the network's nodes, a DataFrame labelled by node, or a graph. An edge
        has its attribute `weight` or else "weight", or 1 if it has none, and other pairs have 0.
        For a Study, a value may be a dict with one of these for each network.
    family : {"linear", "logit", "poisson"}
        Least squares; the log odds of an edge; or the logarithm of the mean weight, which need not
        be a whole number or follow Poisson's distribution.
    method : {"robust", "qap"}
        "robust" tests each coefficient by empirical likelihood, with the dyadic cluster-robust
        variance. "qap" is MRQAP with double semi-partialling, as in R's sna. It assumes that the
        residuals of the layer and of a term are not large on the same pairs, which fails if both
        follow another term.
    level : float
        The coverage of the intervals.
    n_permutations : int
        For "qap", whose p-value is at least ``1 / (n_permutations + 1)``.
    alpha : float
        The level for the table's column "significant".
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
        If a term is constant or follows from the others, so that it has no coefficient. If a
        coefficient of "logit" or "poisson" is infinite (separation). If `same` names a measurement:
        fractions, or more than ten whole numbers that do not count up from 0 or 1.
    TooLargeError
        If the nodes times their distinct attributes exceed a billion, or if "qap" would have to
        visit all pairs of more than 5,000 nodes.

    See Also
    --------
    shared_ties : Whether two layers overlap more than their degrees explain.
    fit_link_model : Predicts a layer's missing edges, where the aim is not to explain it.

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
    one_of("family", family, FAMILIES)
    one_of("method", method, ("robust", "qap"))
    check_n_jobs(n_jobs)
    root = root_seed(seed)
    alpha = proportion("alpha", alpha)
    level = proportion("level", level)
    n_permutations = whole_number("n_permutations", n_permutations)
    covariates = {} if covariates is None else covariates
    if not isinstance(covariates, Mapping):
        raise InputError('covariates must be a dict with a name for each, as in {"distance": D}')
    forms = {"same": same, "difference": difference, "sender": sender, "receiver": receiver}
    attributes = {form: [] if x is None else one_or_many(x) for form, x in forms.items()}

    # The design.
    named = [name for names in attributes.values() for name in names]
    tensor = to_tensor(M, weight, missing, attributes=named, layer=layer)
    response = tensor.layer_position(layer)
    elsewhere = layers_elsewhere(tensor, response)
    terms = layer_terms(tensor, response, on, reverse, elsewhere, bool(named or covariates))
    n_terms = 1 + len(terms) + len(named) + len(covariates)
    request = f"A regression on {n_terms:,} terms"
    require_memory(160 * n_terms**2, request, "Name fewer layers in on=.")
    layers = [(response, False), *terms]
    design = design_of(on_possible_pairs(tensor), layers, attributes, covariates, weight)
    if family == "logit":
        _require_no_weights(design)

    # A node that a two-mode response lacks is listed only because another layer has it, which is
    # no relation between them (Berkson's paradox). So such nodes are relabelled among themselves,
    # or left out where nothing is relabelled.
    is_two_mode = any(tensor.layers[k] in tensor.sides for k, _ in layers)
    is_linked = _linked_nodes(design) if is_two_mode else np.zeros(design.n_nodes, bool)

    names = design.names[1:]
    intervals = {}
    fit: Fit | LeastSquares
    if method == "robust":
        if is_linked.any():
            design = without_nodes(design, np.flatnonzero(~is_linked))
        fit = Fit.of(design, FAMILIES[family])
        n_pairs = fit.n_pairs
        pvalues, bounds = robust_tests(fit, level)
        intervals = dict(zip(names, map(tuple, bounds.tolist()), strict=True))
    else:
        classes = NodeClasses.of(design.mask, is_linked)
        model = qap_model(design, FAMILIES[family], classes)
        fit, n_pairs, observed = model.fit, model.n_pairs, model.observed()
        if (response, True) in terms:
            # Each pair meets its reverse twice in the data, but two other pairs in a permutation.
            observed[1 + terms.index((response, True))] /= np.sqrt(2)
        pvalues = permutation_pvalues(
            model, classes, observed, n_permutations, root, n_jobs, progress
        )

    return LayerRegression(
        layer=tensor.layers[response],
        coefficients=dict(zip(names, fit.coefficients.tolist(), strict=True)),
        pvalues=dict(zip(names, pvalues.tolist(), strict=True)),
        intervals=intervals,
        r_squared=fit.r_squared,
        n_pairs=n_pairs,
        family=family,
        method=method,
        n_permutations=n_permutations if method == "qap" else 0,
        alpha=alpha,
        level=level,
        left_out=tuple(tensor.layers[layer] for layer in elsewhere if on is None),
        _is_two_mode=is_two_mode,
        _biases=fit.biases() if isinstance(fit, Fit) and family != "linear" else np.zeros(n_terms),
    )


def _require_no_weights(design: Design) -> None:
    name, _, matrix = design.variables[0]
    if (matrix.data != 1).any():
        raise InputError(
            f'family="logit" explains whether there is an edge, but layer {name!r} has weights or '
            'parallel edges; give each of its edges the weight 1, or pass family="poisson"'
        )


def _linked_nodes(design: Design) -> np.ndarray:
    """Tell which nodes have an edge in the response of a two-mode model."""
    if not design.mask.observed_share:
        raise InputError(
            "no pair is observed in all terms and can have an edge in each of their two-mode "
            "layers; name fewer layers in on=, and only attributes that both sides have"
        )
    matrix = design.variables[0].values
    return matrix.sum(axis=0) + matrix.sum(axis=1) > 0
