"""Every way in and out: files, other libraries, and generated networks."""

from .convert import (
    from_arrays,
    from_igraph,
    from_networkx,
    from_pandas_edgelist,
)
from .export import (
    to_igraph,
    to_networkx,
    to_numpy_array,
    to_pandas_edgelist,
    to_scipy_sparse_arrays,
)
from .formats.comune import read_comune
from .formats.edgelist import read_edgelist, write_edgelist, write_links
from .formats.mpx import read_mpx, write_mpx
from .formats.multitensor import read_multitensor
from .formats.muxviz import read_muxviz
from .generators import planted_matrices, planted_multilayer_graph
from .layer_files import read_layer_files
from .loading import read_network
from .studies import read_study

__all__ = [
    "from_arrays",
    "from_igraph",
    "from_networkx",
    "from_pandas_edgelist",
    "planted_matrices",
    "planted_multilayer_graph",
    "read_comune",
    "read_edgelist",
    "read_layer_files",
    "read_mpx",
    "read_multitensor",
    "read_muxviz",
    "read_network",
    "read_study",
    "to_igraph",
    "to_networkx",
    "to_numpy_array",
    "to_pandas_edgelist",
    "to_scipy_sparse_arrays",
    "write_edgelist",
    "write_links",
    "write_mpx",
]
