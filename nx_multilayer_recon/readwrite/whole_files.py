"""The reader of each format that holds a whole network in one file."""

from collections.abc import Callable
from functools import partial

from ..graph import MultilayerGraph
from .formats.arrays import read_mat, read_npy
from .formats.comune import read_comune
from .formats.dl import read_dl
from .formats.edgelist import read_edgelist
from .formats.excel import read_excel
from .formats.extended import read_extended
from .formats.graphs import GRAPH_FORMATS, read_graph_layers
from .formats.mpx import read_mpx
from .formats.multitensor import read_multitensor
from .formats.muxviz import read_muxviz
from .formats.pajek import read_pajek
from .formats.sif import read_sif

READERS: dict[str, Callable[..., MultilayerGraph]] = {
    "edgelist": read_edgelist,
    "excel": read_excel,
    "extended": read_extended,
    "comune": read_comune,
    "mpx": read_mpx,
    "muxviz": read_muxviz,
    "multitensor": read_multitensor,
    "pajek": read_pajek,
    "infomap": read_pajek,
    "dl": read_dl,
    "sif": read_sif,
    "npy": read_npy,
    "mat": read_mat,
    **{kind: partial(read_graph_layers, kind=kind) for kind in GRAPH_FORMATS},
}
