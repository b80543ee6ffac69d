"""Reads multinet's .mpx format."""

from collections import defaultdict
from collections.abc import Callable, Hashable
from typing import Any

from .._utils.checks import suggestion
from ..graph import MultilayerGraph
from .builder import Attributes, NetworkBuilder
from .fields import Row, is_comment, rows, trimmed
from .files import File, TextFile
from .values import Weights, is_number, number

MISSING = "NA"
_SECTIONS = ("VERSION", "TYPE", "LAYERS", "ACTORS", "VERTICES", "EDGES")
_ATTRIBUTE_SECTIONS = ("ACTOR ATTRIBUTES", "VERTEX ATTRIBUTES", "EDGE ATTRIBUTES")
_OTHER_NAMES = {"NODE ATTRIBUTES": "VERTEX ATTRIBUTES", "NODES": "VERTICES"}
_IS_NUMERIC = {"STRING": False, "TIME": False, "NUMERIC": True, "DOUBLE": True, "INTEGER": True}

Declared = list[tuple[str, bool]]  # each attribute's name, and whether it is numeric


def read_mpx(
    path: File,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    encoding: str = "utf-8",
) -> MultilayerGraph:
    """Read a multinet file, with its directions and its actor, vertex and edge attributes.

    `directed` overrules the file's directions. The parameters are as in `read_edgelist`.

    Examples
    --------
    >>> import io
    >>> nxm.read_mpx(io.StringIO("#LAYERS\\nadvice,DIRECTED\\n#EDGES\\nAnn,Bo,advice\\n"))
    <MultilayerGraph: 2 nodes, 1 layer, 1 edge, directed>
    """
    reader = _Reader(TextFile(path, encoding))
    reader.read_layers()
    reader.read_nodes()
    reader.read_edges()
    for layer in reader.builder.layers.values():
        layer.directed = bool(layer.directed)
    return reader.builder.build(directed, nodetype)


class _Reader:
    def __init__(self, file: TextFile) -> None:
        self.file, self.builder, self.weights = file, NetworkBuilder(), Weights(file, ".")
        self.sections = _sections(file)
        self.declared = {section: self._declarations(section) for section in _ATTRIBUTE_SECTIONS}
        self.names_two_layers = False
        for line, fields in self.sections["TYPE"]:
            kind = ",".join(trimmed(fields)).casefold()
            if kind not in ("multiplex", "multilayer"):
                raise file.error(line, "the type must be multiplex or multilayer")
            self.names_two_layers = kind == "multilayer"
        for line, fields in self.sections["VERSION"]:
            if len(trimmed(fields)) > 1:
                raise file.error(line, "expected a version such as 3.0")

    def read_layers(self) -> None:
        for line, fields in self.sections["LAYERS"]:
            words = [field.upper() for field in trimmed(fields)]
            if words[-1] in ("LOOPS", "NO LOOPS"):
                words.pop()
            names = fields[: len(words) - 1]
            is_layer = len(names) in (1, 1 + self.names_two_layers) and all(names)
            if not is_layer or words[-1] not in ("DIRECTED", "UNDIRECTED"):
                raise self.file.error(line, "expected 'layer,DIRECTED' or 'layer,UNDIRECTED'")
            layers = [self.builder.layer(name, self.file) for name in names]
            if names[0] == names[-1]:
                if layers[0].directed not in (None, words[-1] == "DIRECTED"):
                    raise self.file.error(line, "the layer is both directed and undirected")
                layers[0].directed = words[-1] == "DIRECTED"

    def read_nodes(self) -> None:
        for row in self.sections["ACTORS"]:
            (actor,) = self._names(row, "actor")
            values = self._values(row, 1, "ACTOR ATTRIBUTES", None)
            self.builder.nodes.setdefault(actor, {}).update(values)
        for row in self.sections["VERTICES"]:
            actor, layer = self._names(row, "actor,layer")
            values = self._values(row, 2, "VERTEX ATTRIBUTES", layer)
            self.builder.layer(layer, self.file).nodes.setdefault(actor, {}).update(values)

    def read_edges(self) -> None:
        for row in self.sections["EDGES"]:
            if self.names_two_layers:
                u, layer, v, other = self._names(row, "actor,layer,actor,layer")
            else:
                u, v, layer = self._names(row, "actor,actor,layer")
                other = layer
            n_names = 3 + self.names_two_layers
            values = self._values(row, n_names, "EDGE ATTRIBUTES", layer) if layer == other else {}
            self.builder.add_edge_between(self.file, row[0], (u, layer, v, other), values)

    def _declarations(self, section: str) -> dict[str | None, Declared]:
        """Return the attributes of each layer, and under None those of all layers."""
        declared: dict[str | None, Declared] = defaultdict(list)
        for line, fields in self.sections[section]:
            fields = trimmed(fields)
            widths = (2,) if section == "ACTOR ATTRIBUTES" else (2, 3)
            if len(fields) not in widths or fields[-1].upper() not in _IS_NUMERIC:
                types = ", ".join(_IS_NUMERIC)
                raise self.file.error(line, f"expected an attribute's name and one of {types}")
            layer = fields[0] if len(fields) == 3 else None
            declared[layer].append((fields[-2], _IS_NUMERIC[fields[-1].upper()]))
        return declared

    def _names(self, row: Row, form: str) -> list[str]:
        (line, fields), n = row, form.count(",") + 1
        if len(fields) < n or not all(fields[:n]):
            raise self.file.error(line, f"expected '{form}', separated by commas")
        return fields[:n]

    def _values(self, row: Row, n_names: int, section: str, layer: str | None) -> Attributes:
        line, texts, of = row[0], row[1][n_names:], self.declared[section]
        declared = of[None] if layer is None else of[layer] + of[None]
        if len(texts) < len(declared) or any(texts[len(declared) :]):
            cause = f"the row has {len(texts)} value(s), but #{section} declares {len(declared)}"
            raise self.file.error(line, cause)
        values: dict[str, Any] = {}
        for (name, is_numeric), text in zip(declared, texts, strict=False):
            if section == "EDGE ATTRIBUTES" and name.casefold() == "weight":
                if text not in ("", MISSING):
                    values["weight"] = self.weights.read(line, text)
            elif is_numeric and is_number(text):
                values[name] = number(text)
            elif is_numeric and text not in ("", MISSING):
                raise self.file.error(line, f"the {name} {text[:40]!r} is not a number")
            elif text and not is_numeric:
                values[name] = text
        return values


def _sections(file: TextFile) -> dict[str, list[Row]]:
    known = (*_SECTIONS, *_ATTRIBUTE_SECTIONS)
    sections: dict[str, list[Row]] = {name: [] for name in known}
    current, is_empty = sections["EDGES"], True
    for line, raw in file.lines():
        text, is_empty = raw.strip(), False
        if text.startswith("#"):
            name = " ".join(text.split("--")[0].strip("#,").upper().split())
            name = _OTHER_NAMES.get(name, name)
            if name in sections:
                current = sections[name]
            elif not is_comment(text):
                cause = f"there is no section {text[:40]!r}{suggestion(name[:40], known)}"
                raise file.error(line, cause)
        elif not text.startswith("--"):
            current.extend(rows(file, [(line, raw.split(" --")[0])], ","))
    if is_empty:
        raise file.error(None, "the file is empty")
    return sections
