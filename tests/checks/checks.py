"""The checks. Each takes a function's name and a kind, and returns what is wrong, by field."""

import pickle
import re
import struct
import tempfile
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from itertools import combinations, product
from pathlib import Path

import networkx as nx
from matplotlib.figure import Figure

import nx_multilayer_recon as nxm

from .answers import Answer, gaps, holes_of, scale_of
from .calls import FUNCTIONS, PUBLIC, Arguments, parameters, returning
from .cases import KINDS, LAYERS, NODES, SECRET, SIDE, SILENT, TIMED, UNTIMED, WITH_WEIGHTS, Case

_MOST_SEEDS = 8
_ROUNDING = 1e-6
_CONVERGED = 2e-3  # fits from two starts stop about this close to one optimum

# What a refusal may say, and the kinds of network of which that is true.
TRUE_REFUSALS = {
    r"one network, not a Study": ["study"],
    r"no node has the attribute": [kind for kind in KINDS if not Case(kind).attributes],
    r"no edge has the (weight )?attribute": set(KINDS) - set(WITH_WEIGHTS),
    r"unobserved|nobody looked": ["holes"],
    r"result for a Study": set(KINDS) - {"study"},
    r"two-mode": ["two-mode"],
    r"all be directed, or all undirected": ["mixed"],
    r"\btimes\b": KINDS,
    r"differs between the layers": ["waves"],
}


@cache
def answer(name, case):
    """Call a function on a case, ask its result everything, and see that the input is unchanged."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        arguments = Arguments(case, Path(folder))
        before = _contents(arguments.M())
        found = Answer(case, arguments)
        result = found.record("", partial(_call, name, case, arguments, Path(folder)))
        # The methods of networks are checked once, under the name of their class.
        if not isinstance(result, nxm.MultilayerGraph | nxm.Study | nxm.Table) or name[0].isupper():
            found.ask_methods(result)
        if _contents(arguments.M()) != before:
            found.crashes["input"] = "the user's network was changed"
    return found


def _call(name, case, arguments, folder):
    keywords = arguments.fill(FUNCTIONS[name], name)
    result = FUNCTIONS[name](**keywords)
    if name == "write_links":
        return len(keywords["path"].read_text(encoding="utf-8").splitlines())
    if name == "to_pandas_edgelist":
        return nxm.from_pandas_edgelist(result)
    if result is None:  # a writer is judged by what can be read back
        return (nxm.read_study if case.kind == "study" else nxm.read_network)(keywords["path"])
    is_stored = not isinstance(result, Iterator | Figure)
    if case.fills_holes and is_stored and not isinstance(result, nxm.MultilayerGraph | nxm.Study):
        stored = pickle.dumps(result)
        for layout in ("<d", ">d"):  # as NumPy and as Python store a float
            assert struct.pack(layout, SECRET) not in stored, "it holds a value from a hole"
    if case.result_through == "pickle" and is_stored:
        return pickle.loads(pickle.dumps(result))
    if case.result_through == "file" and hasattr(result, "save"):
        result.save(folder / "result")
        (loader,) = returning(type(result).__name__, taking="path")
        return PUBLIC[loader](folder / "result")
    return result


def _contents(M):
    if isinstance(M, nxm.MultilayerGraph):
        return _contents(dict(M.layers)), M.nodes, repr(M.unobserved), repr(M.times)
    if isinstance(M, nxm.Study | dict):
        return [(name, _contents(part)) for name, part in M.items()]
    if isinstance(M, list):
        return list(map(_contents, M))
    if isinstance(M, nx.Graph):
        return repr((M.graph, list(M.nodes(data=True)), list(M.edges(data=True))))
    return pickle.dumps(M.toarray() if hasattr(M, "toarray") else M)


def answers_or_refuses(name, kind):
    """A function gives an answer, or refuses with a message that is true of this network."""
    found = answer(name, Case(kind))
    faults = dict(found.crashes)
    for where, message in found.refusals.items():
        if not any(re.search(claim, message) and kind in of for claim, of in TRUE_REFUSALS.items()):
            faults[where] = f"refused with: {message}"
    return faults


def keeps_the_design(name, kind):
    """A network that is made from another has its times, holes, sides and attributes."""
    case = Case(kind)
    if "M" not in parameters(FUNCTIONS[name]) and not name.startswith(("read_", "from_")):
        return {}
    wanted = {"bipartite"} if kind == "two-mode" else set(case.attributes)
    faults = {}
    for where, network in answer(name, case).networks:
        is_graph = isinstance(network, nx.Graph)
        if is_graph and kind == "waves":  # one graph cannot hold a value for each wave
            continue
        graphs = [network] if is_graph else list(network.layers.values())
        kept = set(graphs[0].nodes[NODES[1]])
        if not is_graph:
            kept |= set(network.node_attributes()[NODES[1]])
        if wanted - kept:
            faults[where] = f"loses the attributes {sorted(wanted - kept)}"
        if is_graph:
            continue
        old = [layer for layer in network.layers if layer in LAYERS]
        if case.times and any((network.times or {}).get(x) != case.times[x] for x in old):
            faults[where] = f"has the times {network.times}"
        if kind == "holes":
            # A merged layer is unobserved where all of its parts are. A hole may be reversed.
            holes = {(layer, *sorted(pair)) for layer, *pair in holes_of(network)}
            silent = {layer: SILENT[layer] for layer in old} or dict.fromkeys(
                network.layers, NODES[3:4]
            )
            if any((layer, NODES[1], u) not in holes for layer in silent for u in silent[layer]):
                faults[where] = "loses unobserved pairs"
    return faults


def keeps_to_the_sides(name, kind):
    """No pair within a side is linked, or gets a score above 0."""
    faults = {}
    for where, facts in answer(name, Case(kind)).facts.items():
        for key, value in facts.items():
            ends = [part for part in key if part in NODES]
            is_within = len(ends) == 2 and SIDE[ends[0]] == SIDE[ends[1]]
            if is_within and not isinstance(value, bool | str) and (value or 0) > 0:
                faults[where] = f"has {value:.3g} for {ends}, which are on one side"
    return faults


@dataclass(frozen=True)
class Same:
    """The check that a change to a case leaves the answer as it was.

    Most changes must leave every number and word. A `loose` one may reword the text, take
    other steps to a fit, and move a random answer as far as another seed does.
    """

    change: dict
    kinds: tuple = KINDS
    loose: bool = False
    both: dict = field(default_factory=dict)  # what the two cases have in common
    needs: str = ""  # a parameter of the function
    promise: str = ""  # words of its docstring

    def applies(self, name):
        function = FUNCTIONS[name]
        words = " ".join((getattr(function, "func", function).__doc__ or "").split())
        return self.promise in words and (not self.needs or self.needs in parameters(function))

    def __call__(self, name, kind):
        cases = Case(kind, **self.both), Case(kind, **self.both | self.change)
        first = answer(name, cases[0])
        if first.crashes.get(""):  # the first check reports it
            return {}
        try:
            second = answer(name, cases[1])
        except nxm.MultilayerError:
            if cases[1].network_through != "file":
                raise
            return {}  # the writer refused, which its own checks judge
        faults = {x: second.crashes[x] for x in second.crashes.keys() - first.crashes.keys()}
        for where in first.refusals.keys() ^ second.refusals.keys():
            faults[where] = f"only one refuses: {(first.refusals | second.refusals)[where]}"
        if faults:
            return faults
        for where in first.facts | second.facts:
            if self.loose and where.split(".")[-1] in ("text", "n_iter"):
                continue
            old, new = first.facts.get(where, {}), second.facts.get(where, {})
            found = {} if old == new else self._gaps(old, new, scale_of(old))
            is_random = self.loose and _is_random(name)
            if max(found.values(), default=0) <= (_CONVERGED if is_random else _ROUNDING):
                continue
            if not (is_random and self._is_as_between_seeds(name, cases, where)):
                key = max(found, key=found.get)
                faults[where] = f"{key}: {old.get(key)!r:.150} became {new.get(key)!r:.150}"
        return faults

    def _gaps(self, old, new, scale):
        """A number that is in the unit of the weights changes with it."""
        found = gaps(old, new, scale)
        if unit := self.change.get("weight_unit"):
            converted = {key: x / unit if isinstance(x, float) else x for key, x in new.items()}
            in_old_unit = gaps(old, converted, scale)
            return {key: min(found[key], in_old_unit[key]) for key in found}
        return found

    def _is_as_between_seeds(self, name, cases, where):
        """Add seeds until the two cases come within twice the widest gap between seeds."""
        old, new = ([answer(name, case).facts.get(where, {})] for case in cases)
        scale = scale_of(old[0])
        for seed in range(1, _MOST_SEEDS):
            for case, runs in zip(cases, (old, new), strict=True):
                runs.append(answer(name, replace(case, seed=seed)).facts.get(where, {}))
                same_case = [*combinations(old, 2), *combinations(new, 2)]
                within = max(_mean(gaps(*two, scale)) for two in same_case)
                across = min(_mean(self._gaps(*two, scale)) for two in product(old, new))
                if across <= 2 * within:
                    return True
            if seed >= 3 and not within:  # this field is not random
                break
        return False


def _mean(gaps):
    return sum(gaps.values()) / max(len(gaps), 1)


def _is_random(name):
    return "seed" in parameters(FUNCTIONS[name]) or name.startswith("draw_")


def _container(container, *kinds, loose=False):
    return Same({"container": container}, kinds, loose, both={"labels": "numbers"}, needs="M")


_PLAIN = "undirected", "directed", "weighted"
_ONE_NETWORK = tuple(kind for kind in KINDS if kind != "study")

CHECKS = {
    "answer": answers_or_refuses,
    "design": keeps_the_design,
    "sides": keeps_to_the_sides,
    "labels": Same({"labels": "odd"}, loose=True),
    "order of nodes": Same({"shuffled": "nodes"}, loose=True),
    "order of rows": Same({"shuffled": "rows"}),
    "order of layers": Same({"shuffled": "layers"}, loose=True),
    "dict": Same({"container": "dict"}, tuple(set(UNTIMED) - {"holes"}), needs="M"),
    "missing=": Same({"container": "dict"}, ("holes",), needs="missing"),
    "list": _container("list", *_PLAIN, "mixed", "two-mode", "attributes"),
    "array": _container("array", *_PLAIN),
    "masked array": _container("array", "holes", loose=True),
    "sparse": _container("sparse", *_PLAIN),
    "igraph": _container("igraph", *_PLAIN, "mixed", "two-mode", "attributes"),
    "unit of weight": Same({"weight_unit": 2**-10}, ("weighted",), loose=True),
    "seconds": Same({"time_unit": "seconds"}, TIMED, loose=True),
    "dates": Same({"time_unit": "dates"}, TIMED, loose=True),
    "inside holes": Same({"fills_holes": True}, ("holes",)),
    "undeclared sides": Same({"declares_sides": False}, ("two-mode",)),
    "second call": Same({"repeat": 1}),
    "no seed": Same({"seed": None}, promise="No seed means 0"),
    "n_jobs": Same({"n_jobs": 2}, needs="n_jobs"),
    "pickled network": Same({"network_through": "pickle"}),
    "pickled result": Same({"result_through": "pickle"}),
    "saved network": Same({"network_through": "file"}, _ONE_NETWORK, loose=True),
    "saved result": Same({"result_through": "file"}),
}

# Several changes in one call, which save time in the default run.
AT_ONCE = {
    "several at once": (
        "order of rows", "inside holes", "second call", "n_jobs", "pickled network",
        "pickled result",
    ),
    "labels and order": ("labels", "order of nodes"),
}  # fmt: skip
for _name, _parts in AT_ONCE.items():
    _changes = {key: x for part in _parts for key, x in CHECKS[part].change.items()}
    _kinds = set(KINDS).intersection(*(CHECKS[part].kinds for part in _parts))
    CHECKS[_name] = Same(_changes, tuple(_kinds), loose=CHECKS[_parts[0]].loose)


def kinds_for(check, name):
    """Return the kinds on which a check can be run for a function."""
    run = CHECKS[check]
    if isinstance(run, Same):
        return [kind for kind in KINDS if kind in run.kinds and run.applies(name)]
    return ["two-mode"] if check == "sides" else list(KINDS)
