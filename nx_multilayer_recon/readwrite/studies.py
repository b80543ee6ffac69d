"""Reading many networks at once."""

import os
import re
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any

from .._utils.checks import listing, suggestion
from ..exceptions import InputError, Remedy
from ..study import Study
from .columns import plain
from .detection import marked_format
from .files import TextFile, is_data_file, matching_paths, plain_name
from .labels import labels_of
from .layer_files import natural_order
from .loading import read_network
from .rows import Form, read_rows
from .sheets import Cells, Sheet, sheets_of

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]] | Mapping[Any, Any]


def read_study(
    paths: Paths, *, network: str | None = None, nodes: Paths | None = None, **options: Any
) -> Study:
    r"""Read many networks with the same layers, such as the villages or schools of one survey.

    Parameters
    ----------
    paths : folder, pattern such as ``"vil*_edges.csv"``, list of paths, or dict by name
        A file or a folder for each network, which is named after it. Or, with `network`, one table.
    network : str, optional
        The column of that table that says which network a row belongs to.
    nodes : pattern, list of paths or dict by name, optional
        A table of nodes for each network. The files are matched by the part of their names that
        varies, so ``vil3_meta.csv`` goes with ``vil3_edges.csv``. With `network`, it is one table
        that has that column too.
    **options
        For `read_network`, such as `reporter` and `respondents`. They apply to every network.

    Returns
    -------
    Study

    Examples
    --------
    >>> import pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "ties.csv")
    ...     _ = path.write_text("school,from,to,type\nA,1,2,work\nA,2,3,lunch\nB,1,2,work")
    ...     nxm.read_study(path, network="school")
    <Study: 2 networks, 2 layers, 5 nodes, 3 edges>
    """
    encoding = options.get("encoding", "utf-8")
    edge_files: Mapping[Hashable, Any]
    node_files: Mapping[Hashable, Any]
    if network is not None:
        delimiter = options.pop("delimiter", None)
        edge_files = _parts(paths, network, encoding, delimiter)
        node_files = {} if nodes is None else _parts(nodes, network, encoding, None)
    else:
        node_files = {} if nodes is None else _named(nodes)
        taken = {Path(path).resolve() for path in node_files.values()}
        edge_files = _named(paths, without=taken)
        if nodes is not None and not isinstance(nodes, Mapping):
            node_files = _matched(node_files, list(edge_files))
    if nodes is not None and (lacking := [name for name in edge_files if name not in node_files]):
        raise InputError(Remedy(nodes=...), f" has no table for the network(s) {listing(lacking)}")
    return Study(
        {
            name: read_network(file, nodes=node_files.get(name), **options)
            for name, file in edge_files.items()
        }
    )


def _named(paths: Any, without: Iterable[Path] = ()) -> dict[Hashable, Any]:
    """Name each file or folder after itself or, if all have one name, after its own folder."""
    if isinstance(paths, Mapping):
        return dict(paths)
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
        plain_name(path).stem if path.suffix and not path.is_dir() else path.name for path in found
    ]
    if len(set(names)) < len(names):
        names = [path.parent.name for path in found]
    if len(set(names)) < len(names):
        raise InputError("some files would be networks of one name; pass a dict of name to path")
    by_name = dict(zip(names, found, strict=True))
    return {name: by_name[name] for name in sorted(by_name, key=natural_order)}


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


def _parts(path: Any, column: str, encoding: str, delimiter: str | None) -> dict[Hashable, Any]:
    """Split one table by a column. Each part keeps the header and the numbers of its lines."""
    if not isinstance(path, str | os.PathLike):
        paths = list(path)
        if len(paths) != 1:
            raise InputError(Remedy(network=...), f" splits one table, not {len(paths)}")
        (path,) = paths
    file = TextFile(path, encoding)
    if file.can_reopen and marked_format(file) == "excel":
        sheets = [sheet for sheet in sheets_of(file).values() if not sheet.is_hidden]
        if len(sheets) != 1:
            raise file.error(None, "to be split into networks, a workbook must have one sheet")
        (file,) = sheets
    form = Form(
        lambda fields: len(fields) > 1, lambda names: 2 * (plain(column) in map(plain, names))
    )
    rows = read_rows(file, form, delimiter)
    if not rows.header_line:
        first = rows.sample[0][1] if rows.sample else []
        raise file.error(None, f"there is no column {column!r}{suggestion(column, first)}")
    at = list(map(plain, rows.header)).index(plain(column))

    def cells(fields: list[str]) -> dict[int, str]:
        return {i: text for i, text in enumerate(fields[:at] + fields[at + 1 :]) if text}

    parts: dict[str, Cells] = {}
    for line, fields in rows.body:
        if len(fields) < len(rows.header) or not fields[at]:
            raise file.error(line, f"the row is too short, or has no {column!r}")
        if fields[: len(rows.header)] != rows.header:
            parts.setdefault(fields[at], {rows.header_line: cells(rows.header)})[line] = cells(
                fields
            )
    names = labels_of(
        parts, "layer", lambda _, *cause: file.error(None, "among the networks: ", *cause)
    )
    found = {}
    for text, own in parts.items():
        if names[text] in found:
            raise file.error(None, f"the network {text!r} is written in two ways")
        found[names[text]] = part = Sheet(file, text, own, is_hidden=False)
        part.name = f"{file.name}, {column} {text}"
        part.usual_decimal = file.usual_decimal
    return found
