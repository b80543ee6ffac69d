"""Pajek's .net and .paj with several relations, and Infomap's multilayer files, which are alike."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from typing import Any, NamedTuple

from ...graph import MultilayerGraph
from ..builder import NetworkBuilder, require_modest_claim
from ..edge_rows import Attributes, LayerRows, add_rows
from ..files import Line, TextFile
from ..node_tables import use_id_tables
from ..rows import SPACES, Row, Rows, split_rows
from ..values import Weights, is_plain_int
from .matrix import add_entries, settle_direction

_HEADING = re.compile(r"\*(\w+)\s*(?::\s*(\d+)|(\d+)\s*:)?(.*)")
_NAME = re.compile(r'"[^"]|[^\W\d]')
_COLUMNS = {
    "intra": ("layer", "source", "target", "weight"),
    "multilayer": ("layer", "source", "other layer", "target", "weight"),
    "multiplex": ("layer", "source", "other layer", "target", "weight"),
}
_LINKS = "arcs", "edges", "arcslist", "edgeslist"
_OF_NODES = "partition", "vector", "cluster", "permutation"  # each has its own *Vertices


class _Section(NamedTuple):
    line: int
    kind: str
    relation: str | None  # its number, or else its name
    rest: str  # the relation's name, or the number of vertices
    rows: list[Row]


def read_pajek(
    file: TextFile,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    drop_interlayer: bool = False,
    unknown: Any = (),
) -> MultilayerGraph:
    builder = NetworkBuilder(
        directed, nodetype, ".", drop_interlayer=drop_interlayer, unknown=unknown
    )
    builder.reads(file, "pajek")
    builder.weighs_one = True
    sections = _sections(file)
    n_entries = sum(len(fields) for section in sections for _, fields in section.rows)
    nodes: dict[str, Attributes] = {}
    undirected_links = []
    previous = ""
    for section in sections:
        kind = section.kind
        if kind in ("vertices", "nodes") and previous not in _OF_NODES:
            if nodes:
                raise file.error(
                    section.line,
                    "the file holds several networks; save each by itself, and read the folder",
                )
            nodes = _vertices(file, section, n_entries)
        elif kind in _COLUMNS:
            _add_infomap_links(builder, file, section)
        elif kind == "matrix":
            _add_matrix(builder, file, section, nodes)
        elif kind in _LINKS:
            for link in _links(builder, file, section):
                if kind.startswith("arcs"):
                    _add_link(builder, file, *link).directed = True
                else:
                    undirected_links.append(link)
        elif kind == "inter":
            file.n_rows += len(section.rows)
            file.skipped["between layers"] += len(section.rows)
        elif kind in _OF_NODES:
            file.notes.append(f"left out *{kind.title()} {section.rest}".strip())
        elif kind not in ("vertices", "network"):
            raise file.error(section.line, f"the section *{kind} is not one that we read")
        previous = kind
    _add_undirected_links(builder, file, undirected_links)
    if not builder.layers:
        raise file.error(None, "the file has no *Arcs, *Edges, *Matrix, *Intra or *Multilayer")
    _name_relations(builder, sections)
    use_id_tables(builder, nodes)
    if not any(section.kind in _COLUMNS for section in sections):  # vertices are in every relation
        require_modest_claim(file, len(nodes), len(builder.layers), n_entries)
        for layer in builder.layers.values():
            layer.add_nodes(*builder.nodes)
    return builder.build()


def add_wrapped_matrix(
    builder: NetworkBuilder, layer: LayerRows, rows: dict[str, list[str]], texts: Iterator[Line]
) -> None:
    """Add the entries, each with its line, of the `rows` and their columns. Rows may wrap."""

    def entries() -> Iterator[tuple[int, str, Iterator[tuple[str, str]]]]:
        for u, columns in rows.items():
            cells = [next(texts) for _ in columns]
            if cells:
                yield cells[0][0], u, zip(columns, (text for _, text in cells), strict=True)

    layer.add_nodes(*rows)
    add_entries(layer, entries(), Weights(layer.origin, "."), builder.no_answer)


def _sections(file: TextFile) -> list[_Section]:
    sections: list[_Section] = []
    for number, line in file.lines():
        if heading := _HEADING.match(line.strip()):
            kind, after_colon, before_colon, rest = heading.groups()
            kind, rest = kind.casefold(), rest.strip()
            relation = after_colon or before_colon
            if not relation and kind in (*_LINKS, "matrix") and _NAME.match(rest):
                relation = rest  # it has a name but no number
            sections.append(_Section(number, kind, relation, rest, []))
        elif line.lstrip().startswith(("#", "%")):
            file.comments.add(number)
        elif not sections:
            raise file.error(number, "expected a section such as *Vertices")
        else:
            sections[-1].rows.extend(split_rows(file, [(number, line)], SPACES))
    return sections


def _vertices(file: TextFile, section: _Section, n_entries: int) -> dict[str, Attributes]:
    """``*Vertices n n1`` makes the first n1 of the n vertices one side of a two-mode network."""
    counts = re.split("[%#]", section.rest)[0].split()[:2] or ["0"]
    if not all(is_plain_int(count) and 0 <= int(count) <= int(counts[0]) for count in counts):
        raise file.error(section.line, "expected the number of vertices, and perhaps of one side")
    N, *first_side = map(int, counts)
    require_modest_claim(file, N, 1, n_entries)
    nodes: dict[str, Attributes] = {}
    for number, (key, *rest) in section.rows:
        if key in nodes or not is_plain_int(key):
            raise file.error(number, f"the id {key[:40]!r} is no number, or is listed twice")
        nodes[key] = {"label": rest[0] if rest else key}
    if any(len(fields) > 2 for _, fields in section.rows):
        file.notes.append("left out what follows the vertices' labels, such as coordinates")
    if len(nodes) < N:  # Pajek counts from 1, and lets vertices go unlisted
        nodes = {str(i): {"label": str(i)} for i in range(1, N + 1)} | nodes
    nodes = dict(sorted(nodes.items(), key=lambda item: int(item[0])))
    if first_side and 0 < first_side[0] < N:
        for position, attributes in enumerate(nodes.values()):
            attributes["bipartite"] = int(position >= first_side[0])
    return nodes


def _add_infomap_links(builder: NetworkBuilder, file: TextFile, section: _Section) -> None:
    names = _COLUMNS[section.kind]
    body = (
        (line, [*fields, ""] if len(fields) == len(names) - 1 else fields)
        for line, fields in section.rows
    )
    columns = {role: at for at, role in enumerate(names)}
    add_rows(builder, file, Rows(list(names), 0, [], [], body), columns)


def _add_matrix(
    builder: NetworkBuilder, file: TextFile, section: _Section, nodes: dict[str, Attributes]
) -> None:
    """The matrix of a two-mode network has a row for one side and a column for the other."""
    texts = [(number, text) for number, fields in section.rows for text in fields]
    second_side = [key for key, attributes in nodes.items() if attributes.get("bipartite")]
    is_two_mode = bool(second_side) and len(texts) != len(nodes) ** 2
    columns = second_side if is_two_mode else list(nodes)
    rows = list(nodes)[: len(nodes) - len(second_side)] if is_two_mode else columns
    if len(texts) != len(rows) * len(columns) or not texts:
        raise file.error(
            texts[-1][0] if texts else section.line,
            f"a matrix of {len(nodes):,} nodes needs {len(rows) * len(columns):,} entries, but "
            f"there are {len(texts):,}",
        )
    layer = builder.layer(section.relation or "1", file)
    has_arcs = layer.directed
    add_wrapped_matrix(builder, layer, dict.fromkeys(rows, columns), iter(texts))
    if is_two_mode:
        layer.directed = bool(has_arcs)
        layer.is_matrix = False
    elif not has_arcs:
        settle_direction(layer)


def _links(
    builder: NetworkBuilder, file: TextFile, section: _Section
) -> Iterator[tuple[str, int, str, str, Any]]:
    """Yield each link's relation, line, ends and weight: a number, None, or text for no answer."""
    weights = Weights(file, ".")
    if section.relation:
        builder.layer(section.relation, file)
    for line, fields in section.rows:
        file.n_rows += 1
        relation = section.relation or "1"
        if fields[0].endswith(":"):  # a single link may name its relation too
            relation = fields[0].removesuffix(":")
            fields = fields[1:]
        builder.layer(relation, file)
        if section.kind.endswith("list"):
            yield from ((relation, line, fields[0], v, None) for v in fields[1:])
            continue
        if len(fields) < 2:
            raise file.error(line, "expected 'from to [weight]'")
        text = fields[2] if len(fields) > 2 else ""
        if text == "NA" or text in builder.no_answer:
            yield relation, line, fields[0], fields[1], text
        elif not text or text.isalpha():  # a drawing's keyword, such as "c Red"
            yield relation, line, fields[0], fields[1], None
        else:
            yield relation, line, fields[0], fields[1], weights.read(line, text)


def _add_link(
    builder: NetworkBuilder, file: TextFile, relation: str, line: int, u: str, v: str, weight: Any
) -> LayerRows:
    layer = builder.layer(relation, file)
    if cause := add_pair(layer, line, u, v, weight):
        file.skipped[cause] += 1
    return layer


def add_pair(layer: LayerRows, line: int, u: str, v: str, weight: Any) -> str | None:
    """Add a pair, whose weight may be None or the text for no answer. Return why it is no edge."""
    if isinstance(weight, str):
        layer.add_unknown_pair(u, v)
        return "without an answer"
    is_edge = layer.add_edge(line, u, v, {} if weight is None else {"weight": weight})
    return None if is_edge else "of weight 0"


def _add_undirected_links(
    builder: NetworkBuilder, file: TextFile, links: list[tuple[str, int, str, str, Any]]
) -> None:
    """In a relation that has arcs or a matrix too, an edge runs both ways."""
    for relation, line, u, v, weight in links:
        layer = _add_link(builder, file, relation, line, u, v, weight)
        layer.directed = bool(layer.directed)
        if (layer.directed or layer.is_matrix) and u != v:
            add_pair(layer, line, v, u, weight)


def _name_relations(builder: NetworkBuilder, sections: list[_Section]) -> None:
    """A name is the rest of its line. Relations differ by number, even if their names do not."""
    names = {
        section.relation: quoted[1]
        if (quoted := re.match('"([^"]*)"', section.rest))
        else section.rest
        for section in sections
        if section.relation and section.rest.strip('" ')
    }
    n_uses = Counter(names.get(relation, relation) for relation in builder.layers)
    for relation, name in names.items():
        builder.layer_names[relation] = name if n_uses[name] == 1 else f"{name} ({relation})"
