"""Every way in and out: files, other libraries, and generated networks."""

from .comune import read_comune
from .convert import (
    from_arrays,
    from_igraph,
    from_networkx,
    from_pandas_edgelist,
    to_igraph,
    to_networkx,
    to_numpy_array,
    to_pandas_edgelist,
    to_scipy_sparse_arrays,
)
from .edgelist import read_edgelist
from .edgelist_writer import write_edgelist, write_links
from .generators import planted_matrices, planted_multilayer_graph
from .layer_files import read_layer_files
from .loading import read_network
from .mpx import read_mpx
from .mpx_writer import write_mpx
from .multitensor import read_multitensor
from .muxviz import read_muxviz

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
    "to_igraph",
    "to_networkx",
    "to_numpy_array",
    "to_pandas_edgelist",
    "to_scipy_sparse_arrays",
    "write_edgelist",
    "write_links",
    "write_mpx",
]
