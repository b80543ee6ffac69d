"""Pajek's .net and .paj with several relations, and Infomap's multilayer files, which are alike."""

import re
from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import NamedTuple

from ...graph import MultilayerGraph
from ..builder import Attributes, LayerRows, NetworkBuilder
from ..edge_rows import add_rows
from ..files import File, Line, TextFile
from ..node_tables import use_id_tables
from ..rows import SPACES, Row, Rows, split_rows
from ..values import Weights, is_plain_int
from .matrix import add_entries

MOST_NODES = 10_000_000  # that a header may claim
_HEADING = re.compile(r'\*(\w+)\s*(?::\s*(\d+)\s*(?:"([^"]*)"|(\S+))?)?(.*)')
_COLUMNS = {
    "intra": ("layer", "source", "target", "weight"),
    "multilayer": ("layer", "source", "other layer", "target", "weight"),
    "multiplex": ("layer", "source", "other layer", "target", "weight"),
}
_OF_NODES = "partition", "vector", "cluster", "permutation"  # each has its own *Vertices


class _Section(NamedTuple):
    line: int
    kind: str
    relation: str
    name: str | None
    rest: str
    rows: list[Row]


def read_pajek(
    path: File,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
    drop_interlayer: bool = False,
) -> MultilayerGraph:
    file = TextFile(path, encoding)
    builder = NetworkBuilder(directed, nodetype, ".", drop_interlayer=drop_interlayer)
    nodes: dict[str, Attributes] = {}
    ways: dict[str, set[str]] = {}
    sections, previous = _sections(file), ""
    for section in sections:
        if section.kind in ("arcs", "edges", "arcslist", "edgeslist"):
            for relation, _, _ in _links(file, section):
                ways.setdefault(relation, set()).add(section.kind[0])
    for section in sections:
        kind, is_skipped, previous = section.kind, previous in _OF_NODES, section.kind
        if kind in ("vertices", "nodes") and not is_skipped:
            if nodes:
                raise file.error(
                    section.line,
                    "the file holds several networks; save each by itself, and read the folder",
                )
            nodes = _vertices(file, section)
        elif kind in _COLUMNS:
            names = _COLUMNS[kind]
            body = (
                (n, fields + [""] * (len(fields) == len(names) - 1)) for n, fields in section.rows
            )
            add_rows(
                builder,
                file,
                Rows(list(names), 0, [], [], body),
                {role: i for i, role in enumerate(names)},
            )
        elif kind == "matrix":
            texts = [(number, text) for number, fields in section.rows for text in fields]
            add_wrapped_matrix(file, builder.layer(section.relation, file), list(nodes), texts)
        elif kind in ("arcs", "edges", "arcslist", "edgeslist"):
            _add_links(builder, file, section, ways)
        elif kind not in ("vertices", "network", "inter", *_OF_NODES):
            raise file.error(section.line, f"the section *{kind} is not one that we read")
        if section.name:
            builder.layer_names[section.relation] = section.name
    if not builder.layers:
        raise file.error(None, "the file has no *Arcs, *Edges, *Matrix, *Intra or *Multilayer")
    use_id_tables(builder, nodes)
    return builder.build()


def add_wrapped_matrix(
    file: TextFile, layer: LayerRows, labels: list[str], texts: list[Line]
) -> None:
    """Add N x N entries, each with its line, whose rows may wrap over lines."""
    N = len(labels)
    if len(texts) != N * N or not N:
        raise file.error(
            texts[-1][0] if texts else None,
            f"a matrix of {N:,} nodes needs {N * N:,} entries, but there are {len(texts):,}",
        )
    rows = (
        (texts[i * N][0], u, [text for _, text in texts[i * N : (i + 1) * N]])
        for i, u in enumerate(labels)
    )
    add_entries(layer, labels, rows, Weights(file, "."))


def _sections(file: TextFile) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in file.lines():
        if heading := _HEADING.match(line.strip()):
            kind, relation, quoted, bare, rest = heading.groups()
            sections.append(
                _Section(number, kind.casefold(), relation or "1", quoted or bare, rest, [])
            )
        elif not line.lstrip().startswith(("#", "%")):
            if not sections:
                raise file.error(number, "expected a section such as *Vertices")
            sections[-1].rows.extend(split_rows(file, [(number, line)], SPACES))
    return sections


def _vertices(file: TextFile, section: _Section) -> dict[str, Attributes]:
    count = next(iter(section.rest.split()), "0")
    if not is_plain_int(count) or not 0 <= int(count) <= MOST_NODES:
        raise file.error(section.line, f"expected a number of vertices of at most {MOST_NODES:,}")
    nodes: dict[str, Attributes] = {}
    for number, (key, *rest) in section.rows:
        if key in nodes or not is_plain_int(key):
            raise file.error(number, f"the id {key[:40]!r} is no number, or is listed twice")
        nodes[key] = {"label": rest[0] if rest else key}
    if len(nodes) < int(count):  # Pajek counts from 1, and lets vertices go unlisted
        nodes = {str(i): {"label": str(i)} for i in range(1, int(count) + 1)} | nodes
    return dict(sorted(nodes.items(), key=lambda item: int(item[0])))


def _links(file: TextFile, section: _Section) -> Iterator[tuple[str, int, list[str]]]:
    """Yield each link's relation, its line, and its ends with any weight."""
    for number, fields in section.rows:
        has_relation = fields[0].endswith(":")
        relation, fields = (
            (fields[0][:-1], fields[1:]) if has_relation else (section.relation, fields)
        )
        if section.kind.endswith("list"):
            yield from ((relation, number, [fields[0], v]) for v in fields[1:])
        elif len(fields) < 2:
            raise file.error(number, "expected 'from to [weight]'")
        else:
            yield relation, number, fields[:3]


def _add_links(
    builder: NetworkBuilder, file: TextFile, section: _Section, ways: Mapping[str, set[str]]
) -> None:
    """In a relation that has arcs too, an edge runs both ways."""
    weights = Weights(file, ".")
    if section.name:
        builder.layer(section.relation, file)
    for relation, number, (u, v, *rest) in _links(file, section):
        layer = builder.layer(relation, file)
        layer.directed = "a" in ways[relation]
        # What follows the ends may also be a drawing's keyword, such as "c Red".
        attributes = (
            {"weight": weights.read(number, rest[0])} if rest and not rest[0].isalpha() else {}
        )
        layer.add_edge(number, u, v, attributes)
        if layer.directed and section.kind[0] == "e" and u != v:
            layer.add_edge(number, v, u, dict(attributes))
