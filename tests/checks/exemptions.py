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
        ["answer", "dict", "list", "array", "sparse", "igraph"],
        "NetworkX hands a call to this package only for a MultilayerGraph.",
    ),
    Exemption(
        ["fit_forecast"],
        ["order of layers"],
        "Without times, the order in which the user wrote the layers is their order in time.",
        kinds=UNTIMED,
    ),
]


def is_exempt(name, check, kind, field):
    return any(exemption.covers(name, check, kind, field) for exemption in EXEMPTIONS)
