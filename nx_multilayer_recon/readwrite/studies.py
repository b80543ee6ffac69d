"""Reading many networks at once."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import networkx as nx

from .._data.layers import empty_graph
from .._data.unobserved import Unobserved
from .._utils.checks import listing
from .._utils.memory import require_memory
from ..exceptions import InputError, Remedy
from ..graph import MultilayerGraph
from ..study import Study
from .calls import reader
from .columns import Column, find_column, is_position, plain
from .containers import HeldTable, one_table, opened
from .detection import READERS, accepted_by
from .files import TextFile, composed, is_data_file, matching_paths, plain_name
from .labels import labels_of
from .loading import read_network
from .node_tables import with_node_table
from .order import Listing, as_listed, in_order, is_listing
from .questions import likely_header
from .rows import Form, Row, Rows, read_rows
from .slices import Every, Slicing
from .tables import TableOptions, read_table, under_header

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Mapping[Any, Any]

_BYTES_PER_NODE = 300


@reader
def read_study(
    paths: Paths,
    *,
    network: Column = None,
    nodes: Paths | None = None,
    time: Column = None,
    every: Every = None,
    two_mode: bool | None = None,
    **options: Any,
) -> Study:
    r"""Read many networks with the same layers, such as the villages or schools of one survey.

    Parameters
    ----------
    paths : folder, pattern such as ``"vil*_edges.csv"``, list of paths, or dict by name
        A file or a folder for each network, which is named after it. Or, with `network`, one table.
    network : str or int, optional
        The column of that table that says which network a row belongs to. The table tells of
        every layer in every network, so a layer without a row is empty there.
    nodes : pattern, list of paths or dict by name, optional
        A table of nodes for each network. The files are matched by the part of their names that
        varies, so ``vil3_meta.csv`` goes with ``vil3_edges.csv``. With `network`, it is one table
        that has that column too, and may have networks without any edge.
    time, every : optional
        The column of times and the length of a slice, as in `read_network`. One table with a
        column of layers gives a network for each slice, oldest first. With `network`, or a file
        for each network, the slices are the layers.
    two_mode : bool, optional
        Whether sources and targets are two kinds of node. By default the tables tell.
    **options
        For `read_network`, such as `reporter` and `respondents`. They apply to every network.

    Returns
    -------
    Study

    See Also
    --------
    read_network : Reads one network.
    Study : What holds them, and which functions take it.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ties.csv")
    ...     _ = path.write_text("school,from,to,type\nA,1,2,work\nA,2,3,lunch\nB,1,2,work")
    ...     nxm.read_study(path, network="school")
    <Study: 2 networks, 2 layers, 5 nodes, 3 edges>
    """
    is_listed = network is not None or is_listing(paths)
    if not isinstance(paths, str | os.PathLike | Mapping):
        paths = Listing(paths) if is_listed else list(paths)
    slicing = Slicing.of(time, every)
    if network is not None:
        read = partial(_split_table, paths, network, nodes, time=slicing)
    elif slicing and _is_one_log(paths, options.get("layer")):
        slicing.keeps_layers = True
        options |= {"nodes": nodes, "time": slicing, "two_mode": two_mode}
        return Study(_by_slice(read_network(paths, **options)))
    else:
        read = partial(_file_for_each, paths, nodes, time=time, every=every)
    networks = read(two_mode=two_mode, **options)

    # A small network may not show the two kinds of node that the others do.
    are_two_mode = {_has_sides(M) for M in networks.values() if any(M.layers.values())}
    if two_mode is None and len(are_two_mode) > 1:
        with suppress(InputError):
            networks = read(two_mode=True, **options)
    study = Study(networks)
    study._is_ordered = not is_listed
    return study


def _is_one_log(paths: Any, layer: Column) -> bool:
    if isinstance(paths, Mapping):
        return False
    return not (layer is None or layer is False) or len(_named(paths)) == 1


def _has_sides(network: MultilayerGraph) -> bool:
    return any("bipartite" in G.nodes[u] for G in network.layers.values() for u in islice(G, 1))


def _file_for_each(paths: Any, nodes: Any, **options: Any) -> dict[Hashable, MultilayerGraph]:
    node_files = {} if nodes is None else _named(nodes)
    taken = {Path(path).resolve() for path in node_files.values()}
    edge_files = _named(paths, without=taken)
    if nodes is not None:
        if not isinstance(nodes, Mapping):
            node_files = _matched(node_files, list(edge_files))
        _require_node_tables(edge_files, node_files)
    return {
        name: read_network(file, nodes=node_files.get(name), **options)
        for name, file in edge_files.items()
    }


def _require_node_tables(networks: Iterable[Hashable], tables: Mapping[Hashable, Any]) -> None:
    if lacking := [name for name in networks if name not in tables]:
        raise InputError(Remedy(nodes=...), f" has no table for the network(s) {listing(lacking)}")


def _split_table(
    path: Any, column: Column, nodes: Any, *, time: Slicing | None, **options: Any
) -> dict[Hashable, MultilayerGraph]:
    """Read the networks of one table. Each gets every layer, which may be empty."""
    if time and options.get("layer") is not None and options["layer"] is not False:
        raise InputError(
            "a study has networks and layers, but these options name three things. Leave out "
            "one of ",
            Remedy(network=...),
            ", ",
            Remedy(layer=...),
            " and ",
            Remedy(time=...),
        )
    of_tables = [options.pop(name, None) for name in ("node_key", "respondents") if nodes]
    are_triples = options.pop("format", None) == "triples"
    for keyword in options.keys() - accepted_by(READERS["edgelist"]):
        raise InputError(Remedy({keyword: ...}), " does not apply to a table that is split")
    if are_triples:
        options.setdefault("directed", True)
    # One slicing serves all networks, and so gets to know every slice.
    given = TableOptions(network=column, time=time, are_triples=are_triples, **options)
    file = _one_file(path, given.encoding)
    is_layer = given.layer is False and not given.names_layers
    rows, _ = under_header(file, given, is_layer)
    sample = [fields for _, fields in rows.sample]
    is_bare = not rows.header_line and not isinstance(file, HeldTable)
    if is_bare and sample[1:] and likely_header(sample)[0] == sample[0]:  # or it would be a network
        by_position: dict[Any, Any] = dict(enumerate(sample[0]))
        headings = {
            role: by_position.get(at, at) for role, at in given.columns.items() if is_position(at)
        }
        cause = "is this a header? If so, pass ", Remedy(headings), "; if not, move it further down"
        raise file.error(rows.sample[0][0], *cause)
    heading, parts = _parts(file, rows, column, keeps_column=True)
    tables: dict[Hashable, Any] = {}
    if nodes is not None:
        written = {str(name): name for name in parts}  # one table's names may all be numbers
        file = _one_file(nodes, given.encoding)
        form = Form(bool, lambda names: 2 * (plain(heading) in map(plain, names)))
        _, found = _parts(file, read_rows(file, form), str(heading), keeps_column=False)
        tables = {written.get(str(name), name): table for name, table in found.items()}
        _require_node_tables(parts, tables)
    networks = {name: read_table(part, given) for name, part in parts.items()}

    layers = {name: G for M in networks.values() for name, G in M.layers.items()}
    times = dict(time.layout().values()) if time else None
    completed = {}
    for name in parts | tables:
        M = networks.get(name) or MultilayerGraph()
        graphs = {
            layer: M.layers[layer] if layer in M.layers else _empty_like(layers, layer)
            for layer in times or layers
        }
        M = M._like(graphs, M._declared)
        if times:
            M.times = times
        elif options.get("layers") is None:
            as_listed(M, (part.columns.get("layer", "") for part in parts.values()))
        completed[name] = with_node_table(M, tables[name], *of_tables) if tables else M
    return completed


def _empty_like(layers: Mapping[Hashable, nx.Graph], name: Hashable) -> nx.Graph:
    usual = layers[name] if name in layers else next(iter(layers.values()))
    G = empty_graph(usual.is_directed())
    G.graph.update(usual.graph)
    return G


def _by_slice(whole: MultilayerGraph) -> dict[Hashable, MultilayerGraph]:
    """Split a network whose layers are named (slice, relation). Each part has all the nodes."""
    layers: dict[Hashable, dict[Hashable, nx.Graph]] = {}
    named: Mapping[Any, nx.Graph] = whole.layers
    for (name, relation), G in named.items():
        layers.setdefault(name, {})[relation] = G
    nodes = whole.node_attributes()
    require_memory(
        _BYTES_PER_NODE * len(layers) * len(nodes),
        f"A study of {len(layers):,} slices with {len(nodes):,} nodes each",
        "Make the slices longer with ",
        Remedy(every=...),
    )
    holes: dict[Hashable, list[Any]] = {name: [] for name in layers}
    for statement in whole.unobserved._statements:
        for name, relation in statement.layers or named:
            holes[name].append(statement._replace(layers=[relation]))
    networks = {name: MultilayerGraph(own, nodes=nodes) for name, own in layers.items()}
    for name, M in networks.items():
        M._unobserved = Unobserved(tuple(holes[name]))
        M._is_ordered = False
        M.source = whole.source
    return networks


def _named(paths: Any, without: Iterable[Path] = ()) -> dict[Hashable, Any]:
    """Name each file or folder after itself or, if all have one name, after its own folder."""
    if isinstance(paths, Mapping):
        return dict(paths)
    is_listed = is_listing(paths)
    given = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    if len(given) == 1 and Path(given[0]).is_dir():
        found = [path for path in Path(given[0]).iterdir() if is_data_file(path.name)]
    else:
        found = [
            Path(name)
            for path in given
            for name in ([path] if Path(path).is_dir() else matching_paths(path))
        ]
    found = [path for path in found if path.resolve() not in without]
    if not found:
        raise InputError("there are no files to read")
    names = [
        composed(plain_name(path).stem if path.suffix and not path.is_dir() else path.name)
        for path in found
    ]
    if len(set(names)) < len(names):
        names = [path.parent.name for path in found]
    if len(set(names)) < len(names):
        raise InputError("some files would be networks of one name; pass a dict of name to path")
    return in_order(dict(zip(names, found, strict=True)), is_listed)


def _matched(node_files: Mapping[Hashable, Any], networks: list[Hashable]) -> dict[Hashable, Any]:
    def varying_parts(names: list[Any]) -> list[str]:
        """Cut off the words that all names begin and end with. A number stays whole."""
        words = [re.findall(r"\d+|[^\W\d_]+", str(name)) for name in names]
        n_first = len(os.path.commonprefix(words))  # noqa: RUF071 - these are lists of words
        n_last = len(os.path.commonprefix([own[n_first:][::-1] for own in words]))  # noqa: RUF071
        return [" ".join(own[n_first : len(own) - n_last]) for own in words]

    if node_files.keys() >= set(networks):
        return dict(node_files)
    by_part = dict(zip(varying_parts(list(node_files)), node_files.values(), strict=True))
    return {
        name: by_part[part]
        for name, part in zip(networks, varying_parts(networks), strict=True)
        if part in by_part
    }


def _one_file(path: Any, encoding: str) -> TextFile:
    paths = [path] if isinstance(path, str | os.PathLike) else list(path)
    if len(paths) != 1:
        raise InputError(Remedy(network=...), f" splits one table, not {len(paths)}")
    return one_table(opened(paths[0], encoding))


def _parts(
    file: TextFile, rows: Rows, column: Column, keeps_column: bool
) -> tuple[Any, dict[Hashable, HeldTable]]:
    """Split one table by a column, and return its heading too. Each part keeps its line numbers."""
    at = find_column(rows.header, column, file)
    heading = rows.header[at]

    def cells(fields: list[str]) -> list[str]:
        return fields if keeps_column else fields[:at] + fields[at + 1 :]

    parts: dict[str, list[Row]] = {}
    for line, fields in rows.body:
        if len(fields) < len(rows.header) or not fields[at]:
            raise file.error(line, f"the row is too short, or has no {heading!r}")
        if fields[: len(rows.header)] != rows.header:
            parts.setdefault(fields[at], []).append((line, cells(fields)))
    names = labels_of(
        parts, "layer", lambda _, *cause: file.error(None, "among the networks: ", *cause)
    )
    found = {}
    for text, own in parts.items():
        if names[text] in found:
            raise file.error(None, f"the network {text!r} is written in two ways")
        found[names[text]] = part = HeldTable(file, cells(rows.header), own.copy)
        part.name = f"{file.name}, {heading} {text}"
    return heading, found
