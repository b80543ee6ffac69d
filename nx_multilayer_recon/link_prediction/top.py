"""The likeliest missing links of a layer, by any predictor."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from .._data.nodes import Link
from .._data.query import EdgeBunch
from .._data.unobserved import Missing
from .._utils.checks import whole_number
from .._utils.display import RowList
from .._utils.seeds import Seed, root_seed
from ..exceptions import InputError
from ..graph import Network
from .adapter import Predictor, TargetLayer, predictor_name, scorer_of, takes
from .features import NetworkView
from .fit import fit_link_model, predict_links
from .screens import screened_candidates


def top_links(
    M: Network,
    n: int = 10,
    *,
    layer: Hashable,
    predictor: Predictor = predict_links,
    nodes: Iterable[Hashable] | None = None,
    among: Iterable[Hashable] | None = None,
    new: bool = False,
    missing: Missing = None,
    found: EdgeBunch = None,
    absent: EdgeBunch = None,
    between: Any = None,
    attributes: Iterable[Hashable] | None = None,
    missing_share: float | None = None,
    weight: Hashable = None,
    seed: Seed = None,
    n_jobs: int | None = None,
    progress: bool | None = None,
) -> list[Link]:
    """Return the `n` likeliest missing links of a layer, best first.

    With the default predictor this is ``fit_link_model(M, layer, ...).top(n)``. Up to 500,000
    pairs, all are scored. Past that, only candidates are: the strongest pairs by their edges in
    other layers, by paths of two and three steps, and by degree.

    Parameters
    ----------
    M : multilayer network
        A `MultilayerGraph`, a list or dict of graphs or matrices, or an (L, N, N) array.
    n : int
        How many links to return.
    layer : name
        The layer whose links are in question.
    predictor : function
        Any of this package or of `nx.link_prediction`. Set its options with `functools.partial`.
    nodes : iterable, optional
        List only links that have an end among these nodes.
    among : iterable, optional
        List only links that have both ends among these nodes.
    new : bool
        List only pairs that no layer links. The default predictor is then fitted for those.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`. If the layer has any, they are the pairs
        that are listed.
    found, absent : iterable of node pairs, optional
        The pairs that your tests found to be links, and to be none. They are not listed, and the
        default predictor learns from them: see `fit_link_model`.
    between : two collections of nodes, optional
        The sides of a two-mode layer. By default those of the node attribute "bipartite".
    attributes : iterable of names, optional
        Node attributes to learn from. This and the keywords below go to the predictor if it
        takes them.
    missing_share : float, optional
        The share of the layer's true links that is missing. By default 0.2, or
        `LinkModel.missing_share_bound` if that is lower.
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
    list of (u, v, score)
        It is shorter than `n` only if there are no more pairs. The default predictor's scores are
        probabilities. They hold if links are missing at random, in the share `missing_share`.
        A notebook shows the list as a table.

    See Also
    --------
    fit_link_model : Keeps the model, for reasons and expected hits.
    evaluate_link_prediction : How well a predictor does on your network.
    write_links : Saves the list for a spreadsheet.

    Examples
    --------
    >>> M = {"seen": nx.path_graph(4), "other": nx.cycle_graph(4)}
    >>> nxm.top_links(M, 1, layer="seen", predictor=nxm.layer_overlap_index)
    [(0, 3, 0.75)]
    """
    attributes = list(attributes) if isinstance(attributes, Iterator) else attributes
    target = TargetLayer.of(M, layer, weight, missing, between, attributes)
    options: dict[str, Any] = {
        "attributes": attributes, "missing_share": missing_share, "weight": weight,
        "seed": root_seed(seed), "n_jobs": n_jobs, "progress": progress,
    }  # fmt: skip
    if missing_share is not None and not takes(predictor, "missing_share"):
        raise InputError(f"missing_share= does not apply to {predictor_name(predictor)}")
    if predictor is predict_links:
        whole_number("n", n, least=0)  # a slip should not wait for the fit
        model = fit_link_model(target.tensor, layer, found=found, absent=absent, new=new, **options)
        return model.top(n, nodes=nodes, among=among, new=new)
    candidates = screened_candidates(target.tensor, {target.layer: (found, absent)})[target.layer]
    among_nodes = None if among is None else target.tensor.nodes.select(among)
    candidates = candidates.limited(NetworkView(target.tensor, 0), among_nodes, new)
    links = candidates.best(
        n, nodes, lambda *pairs: scorer_of(predictor, target, options)(*pairs), n_jobs, progress
    )
    return RowList(links, ("source", "target", "score"))
