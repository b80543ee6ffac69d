"""Every exemption from the common checks, with its reason. One that is not needed fails."""

from fnmatch import fnmatchcase
from typing import NamedTuple

from .cases import KINDS, UNTIMED


class Exemption(NamedTuple):
    """Each part lists names. A field may have wildcards, and "*" is the whole answer."""

    functions: list
    checks: list
    reason: str
    fields: tuple = ("*",)
    kinds: tuple = KINDS

    def covers(self, name, check, kind, field):
        is_case = name in self.functions and check in self.checks and kind in self.kinds
        return is_case and any(fnmatchcase(field, pattern) for pattern in self.fields)


EXEMPTIONS = [
    Exemption(
        ["load_link_model", "load_weight_model"],
        ["answer"],
        "They take no network. The check of saved results calls them.",
    ),
    Exemption(
        ["read_comune", "read_layer_files", "read_multitensor", "read_muxviz"],
        ["answer"],
        "No writer makes their files. tests/readwrite reads one network from every format.",
    ),
    Exemption(
        ["nx.pagerank", "nx.degree_centrality"],
        ["answer"],
        "NetworkX hands a call to this package only for a MultilayerGraph.",
        kinds=("study",),
    ),
    Exemption(
        ["fit_forecast", "layer_turnover"],
        ["order of layers"],
        "Without times, the order in which the user wrote the layers is their order in time.",
        kinds=UNTIMED,
    ),
    Exemption(
        ["fit_nntuck"],
        ["order of layers"],
        "Each layer of an independent model has its own pattern, which is numbered as it is.",
        fields=("layer_shares.pattern *",),
    ),
    Exemption(
        ["fit_nntuck"],
        ["design"],
        "A sample is drawn for every pair, and a fit keeps no attributes but the sides.",
        fields=("sample",),
        kinds=("holes", "attributes", "waves"),
    ),
    Exemption(
        ["from_arrays"],
        ["design"],
        "Plain matrices hold nothing but edges.",
    ),
    Exemption(
        ["to_pandas_edgelist", "from_pandas_edgelist"],
        ["design"],
        "The frame of a network without times, sides or holes has only its edges.",
        kinds=("attributes",),
    ),
    Exemption(
        ["to_pandas_edgelist", "from_pandas_edgelist"],
        ["undeclared sides"],
        "Without declared sides the frame has only the edges, and so no isolated node.",
        fields=("nodes",),
    ),
    Exemption(
        ["simhash", "simhash_similarity"],
        ["inside holes", "several at once"],
        "They take single graphs, which have no holes.",
    ),
    Exemption(
        ["write_edgelist", "write_mpx", "read_edgelist", "read_mpx", "read_network", "read_study"],
        ["labels"],
        "A file holds only labels that are ints or strings, and the writers refuse others.",
        fields=("",),
    ),
    Exemption(
        ["reconstruct_layer:published"],
        ["labels", "labels and order", "unit of weight"],
        "The paper's prior weighs layers by a hash of the labels, and takes weights for counts.",
    ),
    Exemption(
        ["MultilayerGraph"],
        ["undeclared sides"],
        "Sides that were only recognised are not written into the user's attributes.",
        fields=("node_attributes.bipartite",),
    ),
    Exemption(
        ["group_layers"],
        ["order of layers"],
        "SciPy's linkage numbers layers by position. The quality has an entry per cut, not layer.",
        fields=("*linkage", "*quality"),
    ),
    Exemption(
        ["fit_weight_model", "predict_weights", "reconstruct_flows"],
        ["array", "sparse"],
        "An array's entries are weights, also where a graph has none.",
        kinds=("undirected", "directed"),
    ),
    Exemption(
        ["fit_nntuck", "cross_validate_nntuck", "select_nntuck"],
        ["unit of weight"],
        "A Poisson likelihood takes weights for counts.",
        fields=("*log_likelihood",),
    ),
    Exemption(
        ["layer_dependence", "layer_dependence_test"],
        ["unit of weight"],
        "Their fits are those of fit_nntuck.",
        fields=("*_fit.log_likelihood",),
    ),
]


def is_exempt(name, check, kind, field):
    return any(exemption.covers(name, check, kind, field) for exemption in EXEMPTIONS)
