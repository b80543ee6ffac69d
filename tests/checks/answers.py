"""Turns any result into plain facts, which do not depend on labels or on any order.

An answer maps a field, such as ``"table.density"`` or ``"top"``, to its facts. Each fact has a
key, made of the nodes and layers that it is about, and a value.
"""

import copy
import dataclasses
import inspect
import math
import pickle
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from itertools import product
from numbers import Real

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.figure import Figure
from scipy import sparse

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor

from .calls import public_methods

_LEAST_SCALE = 1e-6  # a field of smaller numbers may hold nothing but rounding errors


class Answer:
    """All that a result says through its attributes and methods."""

    def __init__(self, case, arguments):
        self.facts = defaultdict(dict)
        self.refusals = {}  # the message, by field
        self.crashes = {}
        self.networks = []  # (field, network) for each that the result gave
        self._case = case
        self._arguments = arguments
        M = arguments.M()
        M = M["north"] if isinstance(M, nxm.Study) else M
        M = M if isinstance(M, nxm.MultilayerGraph) else nxm.MultilayerGraph(M)
        nodes, layers = ([self._plain(x) for x in names] for names in (M.nodes, M.layers))
        self._axes = {len(axis): axis for axis in (nodes, layers, list(product(layers, nodes)))}

    def record(self, field, call):
        """Add what a call gives, or how it fails. Return the result, if there is one."""
        try:
            result = call()
            self._add(result, field, ())
            return result
        except nxm.MultilayerError as error:
            self.refusals[field] = str(pickle.loads(pickle.dumps(error)))
        except Exception as error:
            self.crashes[field] = f"{type(error).__name__}: {error}"

    def ask_methods(self, result):
        """Add what each public method of a result gives."""
        for name, method in public_methods(result).items():
            if name not in ("save", "to_pandas"):  # a check saves, and a table is read directly
                self.record(name, partial(self._ask, result, name, method))

    def _ask(self, result, name, method):
        keywords = self._arguments.fill(method, f"{type(result).__name__}.{name}")
        if inspect.signature(method).return_annotation is not None:
            return method(**keywords)
        changed = copy.deepcopy(result)  # a method that returns nothing works in place
        getattr(changed, name)(**keywords)
        return changed

    def _plain(self, value):
        if isinstance(value, str) and " + " in value:  # a merged layer is named after its parts
            return " + ".join(sorted(self._in_plain_words(value).split(" + ")))
        return self._case.plain[value] if self._is_label(value) else value

    def _in_plain_words(self, text):
        for label, name in self._case.plain.items():
            text = text.replace(str(label), name)
        return text

    def _is_label(self, value):
        try:
            return value in self._case.plain
        except TypeError:
            return False

    def _add(self, value, field, key):
        if isinstance(value, np.generic):
            value = value.item()
        if self._is_label(value):
            self.facts[field][key] = self._plain(value)
        elif isinstance(value, str) and " " in value:
            self.facts[_joined(field, "text")][key] = value
        elif value is None or isinstance(value, Real | str | bytes):
            self.facts[field][key] = value
        elif isinstance(value, nxm.MultilayerGraph):
            self.networks.append((field, value))
            self._add_network(value, field, key)
        elif isinstance(value, nx.Graph):
            self.networks.append((field, value))
            self._add_graph(value, field, key)
        elif isinstance(value, igraph.Graph):
            self._add_igraph(value, field, key)
        elif isinstance(value, Figure):
            self._add_figure(value, field, key)
        elif isinstance(value, pd.DataFrame):
            self._add_rows(list(value.itertuples(index=False)), list(value), field, key)
        elif isinstance(value, np.ndarray) or sparse.issparse(value):
            self._add_array(value.toarray() if sparse.issparse(value) else value, field, key)
        elif isinstance(value, nxm.Table):
            self._add_rows(value.rows, value.columns, field, key)
            self._add(value.caption, field, key)
        elif isinstance(value, Mapping):
            for name, part in value.items():
                if self._is_label(name) or not isinstance(name, str):
                    self._add(part, field, (*key, self._plain(name)))
                else:
                    self._add(part, _joined(field, name), key)
        elif isinstance(value, Iterator | list | tuple | set | frozenset | range):
            self._add_collection(list(value), field, key)
        elif type(value).__module__.startswith(nxm.__name__):
            self._add_result(value, field, key)
        else:
            self.facts[field][key] = repr(value)

    def _add_result(self, result, field, key):
        names = set(vars(result))
        if dataclasses.is_dataclass(result):
            names |= {part.name for part in dataclasses.fields(result)}
        for name, member in inspect.getmembers(type(result)):
            if isinstance(member, property | cached_property):
                names.add(name)
        for name in sorted(names):
            if not name.startswith("_"):
                self._add(getattr(result, name), _joined(field, name), key)
        self.facts[_joined(field, "text")][key] = f"{result!r} {result}"
        if (field or key) and isinstance(result, nxm.LinkModel):  # its methods are not asked
            self._add(result.predict(), _joined(field, "predict"), key)

    def _add_collection(self, items, field, key):
        def is_group(item):
            is_collection = isinstance(item, set | frozenset | list)
            return is_collection and all(map(self._is_label, item))

        if items and all(map(self._is_label, items)):
            self.facts[field][key] = tuple(sorted(map(self._plain, items)))
        elif items and all(map(is_group, items)):  # a partition, whose parts have no order
            for group in items:
                for member in group:
                    self._add_collection(list(group), field, (*key, self._plain(member)))
        elif items and all(isinstance(item, tuple) for item in items):
            self._add_rows(items, [""] * max(map(len, items)), field, key)
        else:
            for position, item in enumerate(items):
                self._add(item, field, (*key, position))

    def _add_rows(self, rows, columns, field, key):
        """A row is known by the labels in it, or else by its text, or else by its position."""
        names = []
        for row in rows:
            labels = tuple(self._plain(cell) for cell in row if self._is_label(cell))
            texts = (self._in_plain_words(cell) for cell in row[:1] if isinstance(cell, str))
            names.append(labels or tuple(texts))
        # A pair is ordered only in a table that lists some pair both ways round.
        unordered = [tuple(sorted(name)) for name in names]
        is_unordered = len(set(unordered)) == len(set(names))
        seen = Counter()
        for given, in_order, row in zip(names, unordered, rows, strict=True):
            name = in_order if is_unordered else given
            header = columns if name == given else _for_the_other(columns)
            seen[name] += 1
            row_key = (*key, *name, seen[name])
            self.facts[_joined(field, "rows")][row_key] = True
            for position, (column, cell) in enumerate(zip(header, row, strict=False)):
                if self._is_label(cell):
                    continue
                if self._is_label(column) or not column:
                    self._add(cell, field, (*row_key, self._plain(column) or position))
                else:
                    self._add(cell, _joined(field, column), row_key)

    def _add_array(self, array, field, key):
        axes = [self._axes.get(length, range(length)) for length in array.shape]
        if not any(length in self._axes for length in array.shape) and array.size > 20:
            # Curves and draws from a distribution have no places that could be matched.
            array = np.quantile(1.0 * array[np.isfinite(array)], [0.25, 0.5, 0.75])
            axes = [range(3)]
        for place, value in zip(product(*axes), array.ravel().tolist(), strict=True):
            self.facts[field][*key, *place] = value

    def _add_graph(self, G, field, key):
        self.facts[_joined(field, "directed")][key] = G.is_directed()
        for node, data in G.nodes(data=True):
            self.facts[_joined(field, "nodes")][*key, self._plain(node)] = True
            for name in data.keys() & self._case.attributes:
                self._add(data[name], _joined(field, name), (*key, self._plain(node)))
        for u, v, data in G.edges(data=True):
            ends = self._plain(u), self._plain(v)
            ends = ends if G.is_directed() else sorted(ends)
            numbers = {"weight": 1} | data
            numbers.pop("_igraph_index", None)
            layer = [self._plain(numbers.pop("layer"))] if "layer" in data else []
            for name, value in numbers.items():
                self._add(value, _joined(field, f"edges.{name}"), (*key, *layer, *ends))

    def _add_igraph(self, graph, field, key):
        has_names = "name" in graph.vs.attributes()
        self._add_graph(graph.to_networkx(vertex_attr_hashable="name" * has_names), field, key)

    def _add_network(self, M, field, key):
        holes = holes_of(M)
        for name, G in M.layers.items():
            observed = nx.restricted_view(G, [], [(u, v) for layer, u, v in holes if layer == name])
            self._add_graph(observed if holes else G, field, (*key, self._plain(name)))
        for layer, u, v in holes:
            place = tuple(map(self._plain, (layer, u, v)))
            self.facts[_joined(field, "unobserved")][*key, *place] = True
        times = M.times or {}
        for rank, layer in enumerate(sorted(times, key=times.get)):
            self.facts[_joined(field, "times")][*key, self._plain(layer)] = rank

    def _add_figure(self, figure, field, key):
        """A plot is known by how many marks it has, and by their places."""
        plt.close(figure)
        for number, ax in enumerate(figure.axes):
            marks = [line.get_xydata() for line in ax.lines]
            marks += [np.ma.filled(image.get_array(), 0) for image in ax.images]
            marks += [np.ma.filled(collection.get_offsets(), 0) for collection in ax.collections]
            self.facts[_joined(field, "marks")][*key, number] = sum(map(np.size, marks))
            total = sum(np.nansum(np.abs(mark)) for mark in marks)
            self.facts[_joined(field, "places.text")][*key, number] = f"{total:.6g}"


def _for_the_other(columns):
    """Swap columns such as "edges" and "other edges", for a pair that is turned round."""
    swapped = {name: f"other {name}" for name in columns if f"other {name}" in columns}
    swapped |= {other: name for name, other in swapped.items()}
    return [swapped.get(name, name) for name in columns]


def _joined(field, name):
    return f"{field}.{name}" if field else str(name)


def holes_of(M):
    """Return the unobserved pairs of a network, as (layer, u, v)."""
    if not M.unobserved:
        return set()
    with warnings.catch_warnings(action="ignore", category=nxm.HiddenTiesWarning):
        tensor = to_tensor(M)
    labels = tensor.nodes.labels
    source, target = np.nonzero(~np.eye(len(labels), dtype=bool))
    return {
        (layer, labels[source[pair]], labels[target[pair]])
        for layer, mask in zip(tensor.layers, tensor.masks, strict=True)
        for pair in np.flatnonzero(mask.hides(source, target))
    }


def scale_of(facts):
    """Return the largest number among some facts."""
    return max([_LEAST_SCALE, *(abs(x) for x in facts.values() if _is_finite(x))])


def gaps(first, second, scale):
    """Return how far two sets of facts are apart at each key. Unlike words are 1 apart."""
    found = {}
    for key in first | second:
        old, new = first.get(key, ...), second.get(key, ...)
        if _is_finite(old) and _is_finite(new):
            found[key] = abs(old - new) / scale
        else:
            found[key] = float(repr(old) != repr(new))
    return found


def _is_finite(value):
    return isinstance(value, int | float) and math.isfinite(value)
