"""Cytoscape's SIF: ``source relation target [target ...]``, or a lone node."""

import re
from collections.abc import Callable, Hashable

from ...graph import MultilayerGraph
from ..builder import NetworkBuilder
from ..columns import plain, role_of
from ..files import TextFile
from ..rows import is_comment

_RELATION_HEADING = re.compile(r"(interaction|relation|relationship|edge)type|type")


def read_sif(
    file: TextFile,
    *,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    ignore_case: bool | None = None,
) -> MultilayerGraph:
    builder = NetworkBuilder(directed, nodetype, ignore_case=ignore_case)
    builder.reads(file, "sif")
    lines = list(file.lines())
    separator = "\t" if any("\t" in text for _, text in lines) else None  # so names may have spaces
    for line, text in lines:
        fields = [field.strip() for field in text.split(separator) if field.strip()]
        is_header = len(fields) == 3 and (
            (role_of(fields[0]), role_of(fields[2])) == ("source", "target")
            or _RELATION_HEADING.fullmatch(plain(fields[1]))
        )
        if is_comment(text) or (is_header and not file.n_rows):
            file.comments.add(line)
            continue
        file.n_rows += 1
        if len(fields) == 1:
            if "," in text or ";" in text:
                raise file.error(line, "tabs or spaces separate the fields of a SIF file")
            builder.declare(file, line, fields[0], None, {})
            continue
        if len(fields) == 2:
            raise file.error(line, "expected 'source relation target [target ...]', or a lone node")
        u, relation, *targets = fields
        layer = builder.layer(relation, file)
        for v in targets:
            if (u, v) in layer.edges:  # as in Cytoscape, an edge that is listed again is the same
                file.merged.add(line)
            else:
                layer.add_edge(line, u, v, {})
    if not builder.layers:
        raise file.error(None, "the file has no edges")
    return builder.build(is_listed=True)
