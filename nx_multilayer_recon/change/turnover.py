"""The ties that form, last and dissolve from each time slice to the next."""

from itertools import pairwise

import numpy as np

from .._data.conversion import to_tensor
from .._data.direction import common_direction
from .._data.pairs import LayerPairs
from .._data.unobserved import Missing
from .._utils.display import Table
from ..exceptions import InputError
from ..graph import Network

_COLUMNS = "from", "to", "formed", "kept", "dissolved", "jaccard"


def layer_turnover(M: Network, *, missing: Missing = None) -> Table:
    """Count the ties that are formed, kept and dissolved at each step in time.

    Only pairs that were observed both times count, so someone who skips a wave loses no tie. A node
    that a slice merely lacks has no ties there.

    Parameters
    ----------
    M : multilayer network
        Its layers are the slices. Their order is that of `MultilayerGraph.times`, or else of names
        that tell it, or else the one that you gave.
    missing : Unobserved, optional
        Pairs that nobody looked at: see `unobserved`.

    Returns
    -------
    Table
        A row for each step. "jaccard" is the share of the ties of either slice that both have, or
        None if neither has any.

    Raises
    ------
    InputError
        If there are fewer than two slices, or only rows or a folder's listing put them in order.

    See Also
    --------
    contrast_layers : Which nodes and pairs differ between two groups of layers.
    fit_forecast : The ties of the next slice.

    Examples
    --------
    >>> years = {2023: nx.Graph(["ab", "bc"]), 2024: nx.Graph(["ab", "cd", "ad"])}
    >>> print(nxm.layer_turnover(years))
    from  to    formed  kept  dissolved  jaccard
    2023  2024  2       1     1          0.25
    """
    tensor = to_tensor(M, None, missing)
    slices = [LayerPairs(tensor, layer) for layer in tensor.timeline()]
    if len(slices) < 2:
        raise InputError("turnover needs at least two layers with times")
    common_direction([(pairs.directed, pairs.n_edges) for pairs in slices], "the slices")
    rows = []
    for before, after in pairwise(slices):
        n_before = int(np.count_nonzero(~after.mask.hides(*before.edges)))
        n_after = int(np.count_nonzero(~before.mask.hides(*after.edges)))
        n_kept = int(np.count_nonzero(after.is_edge(*before.edges)))
        n_either = n_before + n_after - n_kept
        names = tensor.layers[before.layer], tensor.layers[after.layer]
        jaccard = n_kept / n_either if n_either else None
        rows.append((*names, n_after - n_kept, n_kept, n_before - n_kept, jaccard))
    return Table(_COLUMNS, rows, index=2)
