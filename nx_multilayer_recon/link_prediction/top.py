"""The likeliest missing links of a layer, by any predictor."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from .._data.nodes import Link
from .._data.query import EdgeBunch
from .._data.unobserved import Missing
from .._utils.seeds import Seed, root_seed
from ..graph import Network
from .adapter import Predictor, Subject, scores_of
from .candidates import Candidates
from .fit import predict_links


def top_links(
    M: Network,
    n: int = 10,
    *,
    layer: Hashable,
    predictor: Predictor = predict_links,
    nodes: Iterable[Hashable] | None = None,
    missing: Missing = None,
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
    n : int
    layer : name
    predictor : function
        Any of this package or of `nx.link_prediction`. Set its options with `functools.partial`.
    nodes : iterable, optional
        List only links that have an end among these nodes.
    missing, absent, between
        As in `fit_link_model`. They decide which pairs are listed, for any predictor.
    attributes, missing_share, weight, seed, n_jobs, progress
        Passed to the predictor if it takes them.

    Returns
    -------
    list of (u, v, score)
        It is shorter than `n` only if there are no more pairs. The default predictor's scores are
        probabilities, which take `missing_share` of the links, by default at most 0.2, as missing.

    Examples
    --------
    >>> M = {"seen": nx.path_graph(4), "other": nx.cycle_graph(4)}
    >>> nxm.top_links(M, 1, layer="seen", predictor=nxm.layer_overlap_index)
    [(0, 3, 0.75)]
    """
    attributes = list(attributes) if isinstance(attributes, Iterator) else attributes
    subject = Subject.of(M, layer, weight, missing, between, attributes)
    options = {
        "attributes": attributes, "missing_share": missing_share, "weight": weight,
        "seed": root_seed(seed), "n_jobs": n_jobs, "progress": progress,
    }  # fmt: skip
    candidates = Candidates.of(subject.tensor, subject.layer, absent)
    return candidates.best(
        n, nodes, lambda *pairs: scores_of(predictor, subject, pairs, options), n_jobs, progress
    )
