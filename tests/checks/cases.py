"""A tiny network of each kind, and the ways to hand the same network to a function."""

import datetime
import pickle
import random
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import combinations, permutations

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

# No other axis of a result has these lengths, so an array's shape tells what it is indexed by.
NODES = tuple(f"n{number:02}" for number in range(23))
LAYERS = ("work", "lunch", "advice", "sport")
YEARS = dict(zip(LAYERS, (2001, 2002, 2004, 2007), strict=True))
SIDE = {node: int(number >= 13) for number, node in enumerate(NODES)}
SILENT = dict(zip(LAYERS, (NODES[3:5], NODES[3:4], NODES[3:6], NODES[3:5]), strict=True))
SECRET = 7654.321  # a weight inside the holes

KINDS = (
    "undirected", "directed", "mixed", "weighted", "two-mode", "holes", "timed", "attributes",
    "waves", "study",
)  # fmt: skip
TIMED = ("timed", "waves")  # waves have an attribute that changes
WITH_WEIGHTS = KINDS[2:]  # most functions use them only if told to
UNTIMED = tuple(kind for kind in KINDS if kind not in TIMED)


@dataclass(frozen=True)
class Case:
    """One kind of network, and everything about a call that should not matter to its answer."""

    kind: str
    labels: str = "text"  # or "odd", or "numbers"
    shuffled: str = ""  # "nodes", "rows" or "layers"
    container: str = "MultilayerGraph"
    weight_unit: float = 1
    time_unit: str = "years"
    fills_holes: bool = False
    declares_sides: bool = True
    network_through: str = ""  # "pickle" or "file"
    result_through: str = ""
    seed: int | None = 0
    n_jobs: int = 1
    repeat: int = 0

    @cached_property
    def label(self):
        """What the nodes and layers are called here."""
        if self.labels == "numbers":
            return {name: number for names in (NODES, LAYERS) for number, name in enumerate(names)}
        if self.labels == "text":
            return {name: name for name in NODES + LAYERS}
        # These cannot be sorted together, and each type sorts against the order of the network.
        odd = {}
        for number, node in enumerate(NODES):
            odd[node] = (90_000 - number, f"é {99 - number}", ("x", -number))[number % 3]
        return odd | dict(zip(LAYERS, ("zzz", ("y", "y"), "xx yy", "$w$"), strict=True))

    @cached_property
    def times(self):
        if self.kind not in TIMED:
            return None
        days = {layer: 365 * (year - 1970) for layer, year in YEARS.items()}
        if self.time_unit == "seconds":
            return {layer: 86_400 * n for layer, n in days.items()}
        if self.time_unit == "dates":
            first = datetime.date(1970, 1, 1)
            return {layer: first + datetime.timedelta(n) for layer, n in days.items()}
        return YEARS

    @cached_property
    def plain(self):
        """Translate labels back. Small numbers cannot be told from counts, so they stay."""
        if self.labels == "numbers":
            return {}
        return {label: name for name, label in self.label.items()}

    @property
    def attributes(self):
        return {"attributes": ["club", "age"], "waves": ["mood"]}.get(self.kind, [])

    @property
    def holes(self):
        holes = nxm.unobserved()
        for layer, nodes in SILENT.items() if self.kind == "holes" else ():
            holes |= nxm.unobserved(sources=map(self.label.get, nodes), layers=[self.label[layer]])
        return holes

    def network(self, folder):
        """Build the network afresh. `folder` takes any files."""
        if self.kind == "study":
            M = nxm.Study({name: self._one_network(name) for name in ("north", "south", "east")})
        else:
            M = self._one_network("only")
        if self.network_through == "pickle":
            return pickle.loads(pickle.dumps(M))
        if self.network_through == "file":
            nxm.write_mpx(M, folder / "saved.mpx")
            return nxm.read_network(folder / "saved.mpx")
        return M

    def _one_network(self, name):
        layers = {self.label[layer]: self._graph(layer, name) for layer in self._order("layers")}
        if self.container == "MultilayerGraph":
            M = nxm.MultilayerGraph(layers, unobserved=self.holes)
            if self.times:
                M.times = {self.label[layer]: time for layer, time in self.times.items()}
            return M
        if self.container == "dict":
            return layers
        if self.container == "list":
            return list(layers.values())
        if self.container == "igraph":
            import igraph

            return [igraph.Graph.from_networkx(G) for G in layers.values()]
        if self.container == "sparse":
            return [nx.to_scipy_sparse_array(G) for G in layers.values()]
        array = np.array([nx.to_numpy_array(G) for G in layers.values()])
        if self.kind != "holes":
            return array
        is_silent = np.array([[node in SILENT[layer] for node in NODES] for layer in LAYERS])
        return np.ma.masked_array(array, np.repeat(is_silent[:, :, None], len(NODES), axis=2))

    def _order(self, what):
        names = {"nodes": NODES, "layers": LAYERS}[what]
        if self.shuffled != what:
            return names
        return names[1::2] + names[::2][::-1]  # the first becomes the last

    def _graph(self, layer, network):
        is_directed = self.kind in ("directed", "holes", "weighted")
        is_directed |= self.kind == "mixed" and layer in LAYERS[::2]
        G = nx.DiGraph() if is_directed else nx.Graph()
        for node in self._order("nodes"):
            G.add_node(self.label[node], **self._attributes_of(node, layer))

        edges = list(_planted_edges(layer, is_directed, network))
        if self.kind == "two-mode":
            edges.append((NODES[0], NODES[-1], 1))  # without a tie, only a mark could tell its side
            edges = [(u, v, weight) for u, v, weight in edges if SIDE[u] != SIDE[v]]
        if self.kind == "holes":
            edges = [(u, v, weight) for u, v, weight in edges if u not in SILENT[layer]]
        if self.fills_holes:
            values = zip(NODES[10:], (SECRET, SECRET, np.nan, -np.inf), strict=False)
            edges += [(u, v, value) for v, value in values for u in SILENT[layer]]
        if self.shuffled == "rows":
            random.Random(0).shuffle(edges)
            edges = edges if is_directed else [(v, u, weight) for u, v, weight in edges]
        for u, v, weight in edges:
            data = {"weight": weight * self.weight_unit} if self.kind in WITH_WEIGHTS else {}
            G.add_edge(self.label[u], self.label[v], **data)
        return G

    def _attributes_of(self, node, layer):
        number = NODES.index(node)
        if self.kind == "two-mode" and self.declares_sides:
            return {"bipartite": SIDE[node]}
        if self.kind == "attributes":
            return {"club": ("red", "blue")[number % 2 or number % 5 == 0], "age": 20.5 + number}
        if self.kind == "waves":
            return {"mood": ("glad", "sad")[number // (1 + LAYERS.index(layer)) % 2]}
        return {}


@cache
def _planted_edges(layer, is_directed, network):
    """Draw two communities. Layers share ties, two by two, and the last node has none."""
    position = LAYERS.index(layer)
    shared = random.Random(f"{network} {position // 2}")
    own = random.Random(f"{network} {layer}")
    edges = []
    for u, v in (permutations if is_directed else combinations)(range(len(NODES) - 1), 2):
        chance = (0.65 if u % 2 == v % 2 else 0.12) * (1 - 0.1 * position)
        draws = shared.random(), own.random()
        weight = 1 + u % 3 + own.randrange(6)
        if draws[own.random() < 0.25] < chance:
            edges.append((NODES[u], NODES[v], weight))
    return edges
