"""Fitting the weight model, on the link learner's features and folds."""

from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from .._data.conversion import to_tensor
from .._data.nodes import Link
from .._data.pairs import LayerPairs
from .._data.query import EdgeBunch
from .._data.tensor import Tensor
from .._data.two_mode import with_sides
from .._data.unobserved import Missing
from .._utils.arrays import divided, entries_at
from .._utils.parallel import check_n_jobs, single_threaded_blas
from .._utils.seeds import Seed, child_seeds, root_seed
from ..exceptions import InputError
from ..graph import Network
from ..link_prediction.features import Features, LayerContext, NetworkView, Recipe
from ..link_prediction.features.weights import OTHER_LAYERS, OtherLayers
from ..link_prediction.gaps import FEWEST_EDGES, n_folds
from ..link_prediction.gaps.one_layer import deletion_rounds
from ..link_prediction.gaps.rounds import all_tables, folds_of
from .conformal import Errors
from .model import WeightModel, on_log_scale, with_prediction, without_unknown
from .regressor import fit_regressor

_RECIPE = Recipe(("weights", "common neighbours", "short walk in the layer", "attributes"))
_OF_MEDIAN = {"n_trees": 100, "learning_rate": 0.09, "ridge": 20.0}
_OF_SPREAD = {"n_trees": 15, "depth": 3, "learning_rate": 0.15, "ridge": 30.0}
_DECIMALS = 6  # of a logarithm, so that a change of unit cannot move one across a threshold


def fit_weight_model(
    M: Network,
    layer: Hashable,
    *,
    weight: Hashable = "weight",
    missing: Missing = None,
    between: Any = None,
    attributes: Iterable[Hashable] | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> WeightModel:
    """Learn how large a layer's links are: the weight of a pair if it is linked, with an interval.

    It hides parts of the layer in turn, and regresses their log weights on the weights of their
    nodes, of the reverse edge, of common neighbours, and of the same pair in other layers.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layer : name
        The layer whose weights are in question. At least ten of its edges must have one.
    weight : str
        The edge attribute that holds weights. Edges may lack it, in any layer, and each layer may
        have a unit of its own.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`.
    between : two collections of nodes, optional
        The sides of a two-mode layer. By default those of the node attribute "bipartite".
    attributes : iterable of names, optional
        Node attributes to learn from: numbers or categories, with None or NaN for a blank.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    WeightModel

    Examples
    --------
    >>> sizes = range(1, 21)
    >>> G = nx.DiGraph((u, v, {"weight": u * v}) for u in sizes for v in sizes if u != v)
    >>> del G[6][10]["weight"]
    >>> model = nxm.fit_weight_model([G], 0, seed=0)
    >>> [(u, v, round(weight, -1)) for u, v, weight in model.predict()]
    [(6, 10, 60.0)]
    """
    check_n_jobs(n_jobs)
    if weight is None:
        raise InputError("a weight model needs the name of the edge attribute that holds weights")
    tensor = with_sides(
        to_tensor(M, weight, missing, attributes, layer=layer, may_lack=True), layer, between
    )
    position = tensor.layer_position(layer)
    tensor, log_units = _in_common_units(tensor)
    pairs = LayerPairs(without_unknown(tensor, position), position)
    if pairs.n_edges < FEWEST_EDGES:
        raise InputError(
            f"layer {layer!r} has {pairs.n_edges} edge(s) with a {weight!r}, but a model needs "
            f"{FEWEST_EDGES} to learn from"
        )
    fold_seed, median_seed, spread_seed = child_seeds(root_seed(seed), 3)

    # Out-of-fold features: each edge gets those of the network without its own fold.
    shared = {OTHER_LAYERS: OtherLayers(tensor, position, _RECIPE.constants.effect_ridge)}
    rounds = deletion_rounds(pairs, _RECIPE, n_folds(pairs), fold_seed)
    rounds = [each._replace(shared=shared) for each in rounds]
    edges = np.hstack([fold.edges for fold in folds_of(rounds)])
    features = Features(
        LayerContext(NetworkView(pairs.tensor, fold_seed, shared=shared), position, _RECIPE)
    )
    columns = on_log_scale(
        features, np.hstack(all_tables([pairs.tensor], rounds, n_jobs, progress))
    )
    truth = np.log(entries_at(pairs.tensor.matrix(position), *edges)).round(_DECIMALS)

    # The median, and then the size of its errors, which is larger where less is known.
    with single_threaded_blas():
        median, predicted = fit_regressor(
            columns, truth, median_seed, n_jobs, progress, **_OF_MEDIAN
        )
        sizes = np.abs(truth - predicted)
        log_sizes = np.log(sizes + 0.3 * sizes.mean() + 1e-9)
        spread, log_spread = fit_regressor(
            with_prediction(columns, predicted),
            log_sizes,
            spread_seed,
            n_jobs,
            progress,
            **_OF_SPREAD,
        )
    context = replace(features.context, recipe=replace(_RECIPE, names=features.names))
    errors = Errors(truth, predicted, np.exp(log_spread))
    return WeightModel(
        tensor, context, float(log_units[position]), median, spread, edges, errors, features
    )


def predict_weights(
    M: Network,
    ebunch: EdgeBunch = None,
    *,
    layer: Hashable,
    weight: Hashable = "weight",
    missing: Missing = None,
    between: Any = None,
    attributes: Iterable[Hashable] | None = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> Iterator[Link]:
    """Give node pairs the median weight that they would have if linked.

    This is ``fit_weight_model(M, layer, ...).predict(ebunch)``.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    ebunch : iterable of node pairs, optional
        The pairs, which keep their order, orientation and repeats. By default the edges of `layer`
        that lack a weight.
    layer : name
        The layer whose weights are in question.
    weight : str
        The edge attribute that holds weights. Edges may lack it.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`.
    between : two collections of nodes, optional
        The sides of a two-mode layer. By default those of the node attribute "bipartite".
    attributes : iterable of names, optional
        Node attributes to learn from: numbers or categories, with None or NaN for a blank.
    seed : int, Generator or RandomState, optional
        Makes the result repeatable.
    n_jobs : int, optional
        The number of threads, or -1 for all cores. It never changes the result.
    progress : bool, optional
        Whether to show a bar. By default a terminal or notebook gets one for long phases.

    Returns
    -------
    iterator of (u, v, weight)

    Examples
    --------
    >>> G = nx.les_miserables_graph()
    >>> weights = nxm.predict_weights([G], [("Valjean", "Cosette")], layer=0, seed=0)
    >>> [(u, v, weight > 5) for u, v, weight in weights]
    [('Valjean', 'Cosette', True)]
    """
    model = fit_weight_model(
        M, layer, weight=weight, missing=missing, between=between, attributes=attributes,
        seed=seed, n_jobs=n_jobs, progress=progress,
    )  # fmt: skip
    return model.predict(ebunch)


def _in_common_units(tensor: Tensor) -> tuple[Tensor, np.ndarray]:
    """Divide each layer's weights by their geometric mean. Also return the logarithms of those."""
    is_known = np.isfinite(tensor.counts)
    logs = np.log(tensor.counts)
    n_known = np.bincount(tensor.layer, is_known, tensor.n_layers)
    log_units = divided(
        np.bincount(tensor.layer[is_known], logs[is_known], tensor.n_layers), n_known
    )
    relative = (logs - log_units[tensor.layer]).round(_DECIMALS)
    return replace(tensor, counts=np.exp(relative)), log_units
