"""Finds the public functions and methods, and fills in their arguments by name."""

import inspect
import re
from functools import partial

import networkx as nx

import nx_multilayer_recon as nxm

from .cases import LAYERS, NODES

PUBLIC = {name: getattr(nxm, name) for name in nxm.__all__}


def _dispatched(function):
    def on_layer(M, layer):
        return function(M if isinstance(M, nxm.Study) else nxm.MultilayerGraph(M), layer=layer)

    return on_layer


def _as_study(M):
    return M if isinstance(M, nxm.Study) else nxm.Study({"one": M})


FUNCTIONS = {name: value for name, value in PUBLIC.items() if inspect.isfunction(value)}
FUNCTIONS |= {
    "MultilayerGraph": lambda M: nxm.MultilayerGraph(M),
    "Study": lambda M: nxm.Study(_as_study(M)),
    "nx.pagerank": _dispatched(nx.pagerank),
    "nx.degree_centrality": _dispatched(nx.degree_centrality),
}

# Options that choose another algorithm are checked as functions of their own.
for _name, _option, _values in [
    ("layer_similarity", "method", ["simhash", "cosine", "degree", "nntuck", "von_neumann"]),
    ("reconstruct_layer", "prior", ["published"]),
    ("shared_ties", "given", ["communities"]),
]:
    for _value in _values:
        FUNCTIONS[f"{_name}:{_value}"] = partial(FUNCTIONS[_name], **{_option: _value})

CHEAP = {
    "n_init": 2, "n_folds": 2, "n_repeats": 2, "n_permutations": 39,
    "n_resamples": 39, "progress": False,
}  # fmt: skip


class CannotCall(Exception):
    """Nothing here says what to pass for a required parameter."""


def parameters(function):
    return inspect.signature(function).parameters


def returning(class_name, taking):
    """Return the names of the functions that make a result of this class from `taking`."""
    return [
        name
        for name, function in FUNCTIONS.items()
        if re.search(rf"\b{class_name}\b", str(inspect.signature(function).return_annotation))
        and taking in parameters(function)
    ]


def public_methods(result):
    """Return the methods that this package gives a result."""
    return {
        name: getattr(result, name)
        for name, method in inspect.getmembers(type(result), inspect.isfunction)
        if not name.startswith("_") and method.__module__.startswith(nxm.__name__)
    }


class Arguments:
    """The arguments for one case. A method here gives the required parameter of its name."""

    def __init__(self, case, folder):
        self._case = case
        self._folder = folder
        self._network = case.network(folder)
        self._called = ""

    def fill(self, function, name):
        """Return the keywords with which to call a function."""
        keywords = {}
        self._called = name
        optional = self._optional()
        for key, parameter in parameters(function).items():
            if parameter.kind in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL):
                continue
            self._called = name  # which the result for an earlier argument may have changed
            if parameter.default is parameter.empty:
                keywords[key] = self._required(parameter)
            elif key in optional:
                keywords[key] = optional[key]
            elif key == "n_communities" and parameter.kind != parameter.KEYWORD_ONLY:
                keywords[key] = 2
            elif key == "alpha" and parameter.default == 0.05:
                keywords[key] = 0.2  # which takes fewer permutations
            elif key == "n" and parameter.default in (5, 10):
                keywords[key] = 10_000  # a whole ranking, since a cut may fall within a tie
        return keywords

    def _optional(self):
        case = self._case
        options = CHEAP | {"seed": case.seed, "n_jobs": case.n_jobs}
        if case.kind in ("weighted", "holes"):
            options |= {"weight": "weight", "coupling": case.weight_unit}
        if case.attributes:
            options |= {"attributes": case.attributes, "same": case.attributes[:1]}
        if self._called.startswith("write_"):
            options.pop("attributes", None)
        if self._called == "from_arrays":
            options["nodes"] = nxm.MultilayerGraph(self._network).nodes
        if case.kind == "holes" and case.container == "dict":
            options["missing"] = case.holes
        return options

    def _required(self, parameter):
        if hasattr(self, parameter.name):
            return getattr(self, parameter.name)()
        # A plot takes a result: that of the first function to return the class that it names.
        for word in re.findall(r"\w+", str(parameter.annotation)):
            if word in PUBLIC and (makers := returning(word, taking="M")):
                return self._result_of(makers[0])
        if parameter.name == "result":
            is_forest = self._called == "draw_forest"
            return self._result_of("shared_ties" if is_forest else "evaluate_link_prediction")
        raise CannotCall(f"give Arguments in {__name__} a method named {parameter.name!r}")

    def _result_of(self, name):
        return FUNCTIONS[name](**self.fill(FUNCTIONS[name], name))

    def _labelled(self, names):
        return [self._case.label[name] for name in names]

    def _layer_graph(self, layer):
        M = self._network
        M = M["north"] if isinstance(M, nxm.Study) else M
        M = M if isinstance(M, nxm.MultilayerGraph) else nxm.MultilayerGraph(M)
        return M.layers[self._case.label[layer]]

    # The network, in the form that a function takes

    def M(self):
        return self._network

    def other(self):
        if self._called.startswith("Fingerprint"):
            return nxm.simhash(self.H(), seed=self._case.seed)
        return self._network

    def G(self):
        if self._called == "from_networkx":
            return nxm.to_networkx(self._network)
        if self._called.endswith("add_layer"):
            return nx.Graph([self._labelled(NODES[1:15:13])])
        return self._layer_graph(LAYERS[0])

    def H(self):
        return self._layer_graph(LAYERS[1])

    def frame(self):
        return nxm.to_pandas_edgelist(self._network)

    def arrays(self):
        return nxm.to_scipy_sparse_arrays(self._network)

    def graphs(self):
        return nxm.to_igraph(self._network)

    def path(self):
        """Return where to write or, for a reader, the file of the writer of the same name."""
        path = self._folder / ("network.mpx" if "mpx" in self._called else "network.csv")
        if self._called.startswith(("read_", "load_")):
            writer = self._called.replace("network", "edgelist").replace("read_", "write_")
            if not writer.startswith("write_") or writer not in PUBLIC:
                raise CannotCall(f"nothing writes what {self._called} reads")
            PUBLIC[writer](self._network, path)
        return path

    def paths(self):
        if self._called != "read_study":
            return self.path()
        study = _as_study(self._network)
        paths = {name: self._folder / f"{name}.csv" for name in study}
        for name, path in paths.items():
            nxm.write_edgelist(study[name], path)
        return paths

    # Its parts

    def layer(self):
        return self._case.label[LAYERS[0]]

    name = layer

    def layers(self):
        return self._labelled(LAYERS[:3])

    names = layers

    def rounds(self):
        model = self._result_of("fit_link_model")
        links = model.top(6)
        return [(model, links[:2], links[2:])]

    def first(self):
        return self._labelled(LAYERS[:2])

    def second(self):
        return self._labelled(LAYERS[2:])

    def nodes(self):
        return self._labelled(NODES[1:20])

    def u(self):
        return self._case.label[NODES[0]]

    def v(self):
        return self._case.label[NODES[15]]

    def links(self):
        pairs = [self._labelled([NODES[0], v]) for v in NODES[13:]]
        is_of_many = self._called.startswith("LinkModels")
        return [(*pair, self.layer(), 0.3) if is_of_many else (*pair, 0.3) for pair in pairs]

    def communities(self):
        return [set(self._labelled(NODES[::2])), set(self._labelled(NODES[1::2]))]

    def attribute(self):
        return (self._case.attributes or ["club"])[0]

    def out_totals(self):
        """Two-mode layers need sides with equal totals."""
        totals = [200] * 13 + [260] * 10
        unit = self._case.weight_unit
        return {node: n * unit for node, n in zip(self._labelled(NODES), totals, strict=True)}

    in_totals = out_totals

    def predictor(self):
        return nxm.layer_overlap_index

    def n(self):
        return 17

    def n_layers(self):
        return 3

    def n_communities(self):
        return 2
