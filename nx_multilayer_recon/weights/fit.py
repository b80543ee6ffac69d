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
from ..link_prediction.features import Features
from ..link_prediction.gaps import FEWEST_EDGES
from ..link_prediction.gaps.gap import all_tables, folds_of
from .examples import earlier_slices, hidden_edges
from .model import WeightModel, on_log_scale, without_unknown
from .predictor import fit_predictor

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
    nodes, of the reverse edge, of common neighbours, and of the same pair in other layers. If
    another layer's weights come close to this one's, it starts from those and learns the change.

    An empty layer that is the latest in time is forecast: each pair starts from its last weight,
    and the change is learned from how the earlier slices followed each other.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    layer : name
        The layer whose weights are in question. At least ten of its edges must have one, unless
        it is forecast. That takes two earlier slices, in one unit. A layer that `M.times` leaves
        out, such as one of distances, is a covariate.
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

    Raises
    ------
    InputError
        If the layer has too few weights and is not the latest in time, or if only rows or a
        folder's listing put the layers in order.

    See Also
    --------
    fit_forecast : Which pairs the next slice will link.
    reconstruct_flows : A layer's weights from its nodes' totals.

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
    times = _times_of_forecast(tensor, position, weight)
    tensor, log_units = _in_common_units(tensor, list(times))
    fold_seed, *seeds = child_seeds(root_seed(seed), 3)
    if times:
        tensor = _like_the_latest_slice(tensor, position, list(times))
        known = without_unknown(tensor, position)
        context, rounds = earlier_slices(known, position, times, fold_seed)
    else:
        known = without_unknown(tensor, position)
        context, rounds = hidden_edges(LayerPairs(known, position), fold_seed)

    # Each example's features come from a network that lacks its weight.
    folds = folds_of(rounds)
    features = Features(context)
    columns = on_log_scale(features, np.hstack(all_tables([known], rounds, n_jobs, progress)))
    edges = np.hstack([fold.edges for fold in folds])
    slices = None
    steps: np.ndarray | float = 1.0
    if times:
        sizes = [fold.edges.shape[1] for fold in folds]
        slices = np.repeat(range(len(folds)), sizes)
        steps = np.repeat([fold.recipe.times[0] for fold in folds], sizes) / context.recipe.times[0]
        weights = np.hstack([entries_at(known.matrix(fold.group), *fold.edges) for fold in folds])
        edges = folds[0].edges
    else:
        weights = entries_at(known.matrix(position), *edges)

    with single_threaded_blas():
        predictor, errors = fit_predictor(
            columns, np.log(weights).round(_DECIMALS), seeds, n_jobs, progress,
            has_start=bool(context.recipe.closest), slices=slices, steps=steps,
        )  # fmt: skip
    context = replace(context, recipe=replace(context.recipe, names=features.names))
    log_unit = float(log_units[position])
    return WeightModel(tensor, context, log_unit, predictor, edges, errors, features)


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
        that lack a weight or, if it is empty, those of the latest slice.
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

    See Also
    --------
    fit_weight_model : Keeps the model, for intervals and reasons.
    predict_links : Whether a pair is linked at all.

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


def _times_of_forecast(tensor: Tensor, layer: int, weight: Hashable) -> dict[int, float]:
    """Return the timeline if the layer must be forecast, and nothing if it has enough weights."""
    n_known = LayerPairs(without_unknown(tensor, layer), layer).n_edges
    if n_known >= FEWEST_EDGES:
        return {}
    # Edges without weights may as well be another kind of relation, unless times say otherwise.
    if not n_known and (tensor.times or not tensor.layer_sizes()[layer]):
        times = tensor.timeline()
        if list(times)[-1:] == [layer]:
            return times
    raise InputError(
        f"layer {tensor.layers[layer]!r} has {n_known} edge(s) with a {weight!r}, but a model "
        f"needs {FEWEST_EDGES} to learn from. A layer without any is forecast if M.times makes it "
        "the latest"
    )


def _like_the_latest_slice(tensor: Tensor, layer: int, slices: list[int]) -> Tensor:
    """Give an empty layer the direction of the slices before it and, by default, their sides."""
    sizes = tensor.layer_sizes()
    linked = [each for each in slices if sizes[each]]
    if len({tensor.layer_is_directed[each] for each in linked}) > 1:
        raise InputError("the slices must all be directed, or all undirected")
    if not linked:
        return tensor
    directions = list(tensor.layer_is_directed)
    directions[layer] = directions[linked[-1]]
    if any(directions) != tensor.directed:
        tensor = tensor.keep(tensor.source < tensor.target)
    sides = dict(tensor.sides)
    if (latest := tensor.layers[linked[-1]]) in sides:
        sides.setdefault(tensor.layers[layer], sides[latest])
    return replace(tensor, layer_is_directed=tuple(directions), sides=sides)


def _in_common_units(tensor: Tensor, slices: list[int]) -> tuple[Tensor, np.ndarray]:
    """Divide each layer's weights by their geometric mean. Also return the logarithms of those.

    The `slices` of a forecast share one unit, which keeps their growth.
    """
    is_known = np.isfinite(tensor.counts)
    logs = np.log(tensor.counts)
    n_known = np.bincount(tensor.layer, is_known, tensor.n_layers)
    log_units = divided(
        np.bincount(tensor.layer[is_known], logs[is_known], tensor.n_layers), n_known
    )
    if n_known[slices].any():
        log_units[slices] = np.average(log_units[slices], weights=n_known[slices])
    relative = (logs - log_units[tensor.layer]).round(_DECIMALS)
    return replace(tensor, counts=np.exp(relative)), log_units
