"""Files in and out. Every reader turns rows into a network through one `NetworkBuilder`."""

from .comune import read_comune
from .edgelist import read_edgelist
from .edgelist_writer import write_edgelist, write_links
from .layer_files import read_layer_files
from .mpx import read_mpx
from .mpx_writer import write_mpx
from .multitensor import read_multitensor
from .muxviz import read_muxviz

__all__ = [
    "read_comune",
    "read_edgelist",
    "read_layer_files",
    "read_mpx",
    "read_multitensor",
    "read_muxviz",
    "write_edgelist",
    "write_links",
    "write_mpx",
]
