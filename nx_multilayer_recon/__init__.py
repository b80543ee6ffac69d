"""Multilayer networks for NetworkX: similar layers, missing links and layer dependence.

Wherever a function takes a multilayer network ``M``, that is a `MultilayerGraph`; a list or dict of
NetworkX graphs, igraph graphs or SciPy sparse arrays; or an (L, N, N) NumPy array.
"""

from . import datasets
from ._display import Table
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
from .dependence import DependenceTest, DependenceVerdict, layer_dependence, layer_dependence_test
from .drawing import (
    draw_cores,
    draw_layer_membership,
    draw_layers,
    draw_model_selection,
    draw_null_distribution,
    draw_roc,
    draw_similarity,
)
from .evaluation import Comparison, Evaluation, evaluate_link_prediction
from .exceptions import (
    ConvergenceWarning,
    DownloadError,
    FileFormatError,
    InputError,
    LayerNotFound,
    MultilayerError,
    SpellingWarning,
    TooLargeError,
)
from .generators import planted_matrices, planted_multilayer_graph
from .graph import MultilayerGraph
from .link_prediction import (
    LinkScores,
    layer_overlap_index,
    multiplex_adamic_adar_index,
    predict_links,
    top_links,
)
from .loading import read_network
from .nntuck import NNTuckFit, fit_nntuck, nntuck_link_prediction
from .readwrite import (
    read_comune,
    read_edgelist,
    read_layer_files,
    read_mpx,
    read_multitensor,
    read_muxviz,
    write_edgelist,
    write_links,
    write_mpx,
)
from .reconstruction import LayerReconstruction, map_link_prediction, reconstruct_layer
from .selection import CrossValidation, ModelSelection, cross_validate_nntuck, select_nntuck
from .similarity import Fingerprint, LayerSimilarity, layer_similarity, simhash, simhash_similarity

__version__ = "0.1.0"

__all__ = [
    "Comparison",
    "ConvergenceWarning",
    "CrossValidation",
    "DependenceTest",
    "DependenceVerdict",
    "DownloadError",
    "Evaluation",
    "FileFormatError",
    "Fingerprint",
    "InputError",
    "LayerNotFound",
    "LayerReconstruction",
    "LayerSimilarity",
    "LinkScores",
    "ModelSelection",
    "MultilayerError",
    "MultilayerGraph",
    "NNTuckFit",
    "SpellingWarning",
    "Table",
    "TooLargeError",
    "cross_validate_nntuck",
    "datasets",
    "draw_cores",
    "draw_layer_membership",
    "draw_layers",
    "draw_model_selection",
    "draw_null_distribution",
    "draw_roc",
    "draw_similarity",
    "evaluate_link_prediction",
    "fit_nntuck",
    "from_arrays",
    "from_igraph",
    "from_networkx",
    "from_pandas_edgelist",
    "layer_dependence",
    "layer_dependence_test",
    "layer_overlap_index",
    "layer_similarity",
    "map_link_prediction",
    "multiplex_adamic_adar_index",
    "nntuck_link_prediction",
    "planted_matrices",
    "planted_multilayer_graph",
    "predict_links",
    "read_comune",
    "read_edgelist",
    "read_layer_files",
    "read_mpx",
    "read_multitensor",
    "read_muxviz",
    "read_network",
    "reconstruct_layer",
    "select_nntuck",
    "simhash",
    "simhash_similarity",
    "to_igraph",
    "to_networkx",
    "to_numpy_array",
    "to_pandas_edgelist",
    "to_scipy_sparse_arrays",
    "top_links",
    "write_edgelist",
    "write_links",
    "write_mpx",
]
