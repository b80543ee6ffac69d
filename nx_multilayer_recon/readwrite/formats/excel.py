"""Excel workbooks: one edge table, or a sheet for each layer."""

from collections.abc import Callable, Hashable
from typing import Any

from ..._utils.checks import listing, one_or_many
from ...exceptions import InputError, Remedy
from ...graph import MultilayerGraph
from ..accounts import add_accounts, left_out
from ..builder import NetworkBuilder
from ..columns import Column, header_test, plain
from ..files import File, TextFile
from ..node_tables import with_node_table
from ..rows import Form, read_rows
from ..sheets import sheets_of
from ..slices import Every, Slicing
from ..tables import TableOptions, read_files, read_table
from .matrix import is_matrix

_NODE_SHEETS = "nodes", "vertices", "actors", "roster", "people", "respondents", "participants"


def read_excel(
    path: File,
    *,
    sheets: Any = None,
    source: Column = None,
    target: Column = None,
    layer: Column = None,
    weight: Column = None,
    reporter: Column = None,
    layers: Any = None,
    directed: bool | None = None,
    nodetype: Callable[[str], Hashable] | None = None,
    decimal: str | None = None,
    ignore_case: bool | None = None,
    drop_interlayer: bool = False,
    unknown: Any = (),
    time: Column = None,
    every: Every = None,
    two_mode: bool | None = None,
    respondents: str | None = None,
    node_key: str | None = None,
) -> MultilayerGraph:
    file = TextFile.of(path)
    builder = NetworkBuilder(
        directed,
        nodetype,
        decimal,
        ignore_case,
        drop_interlayer,
        unknown,
        slicing=Slicing.of(time, every),
        two_mode=two_mode,
    )
    columns = {
        "source": source,
        "target": target,
        "layer": layer,
        "weight": weight,
        "reporter": reporter,
    }
    options = TableOptions(columns, layers)
    found = sheets_of(file)
    visible = [name for name, sheet in found.items() if not sheet.is_hidden]
    names = visible if sheets is None else one_or_many(sheets)
    if not names or not found.keys() >= set(names):
        raise file.error(
            None,
            f"the sheets that hold anything are [{listing(found)}]; choose with ",
            Remedy(sheets=...),
        )
    of_nodes = [name for name in names if len(names) > 1 and plain(name) in _NODE_SHEETS]
    if len(of_nodes) > 1:
        others = [name for name in names if name not in of_nodes[1:]]
        raise file.error(
            None,
            f"which of {listing(of_nodes)} lists the nodes? Choose, as in ",
            Remedy(sheets=others),
        )
    chosen: dict[Hashable, TextFile] = {name: found[name] for name in names if name not in of_nodes}
    if sheets is None:
        _require_alike(file, chosen, options, of_nodes)
    first = next(iter(chosen.values()))
    if len(chosen) == 1 and (options.names_ends or not is_matrix(first, None, builder.no_answer)):
        network = read_table(builder, first, options)
    else:
        network = read_files(builder, chosen, options, is_listed=sheets is None)
    for name, sheet in found.items():
        if name not in names:
            cause = "the sheet is hidden" if sheet.is_hidden else "the sheet was not chosen"
            add_accounts(network, [left_out(sheet.name, cause)])
    if of_nodes:
        return with_node_table(network, found[of_nodes[0]], node_key, respondents)
    if respondents or node_key:
        raise InputError("there is no sheet of nodes; give their table in ", Remedy(nodes=...))
    return network


def node_sheet(file: TextFile) -> TextFile:
    """Return the sheet whose name says that it lists the nodes, or else the only one."""
    found = {name: sheet for name, sheet in sheets_of(file).items() if not sheet.is_hidden}
    candidates = [sheet for name, sheet in found.items() if plain(name) in _NODE_SHEETS]
    candidates = candidates or list(found.values())
    if len(candidates) != 1:
        raise file.error(
            None, f"which of the sheets [{listing(found)}] lists the nodes? Call it 'nodes'"
        )
    return candidates[0]


def _require_alike(
    file: TextFile, sheets: dict[Hashable, TextFile], options: TableOptions, of_nodes: list[str]
) -> None:
    """Refuse sheets whose header names fewer of the columns than the others', such as notes."""
    as_named = header_test(options.columns)
    by_own_words = header_test({})

    def n_named(names: list[str]) -> int:
        return max(as_named(names), by_own_words(names))

    counts = {
        name: n_named(read_rows(sheet, Form(bool, n_named)).header)
        for name, sheet in sheets.items()
    }
    best = [name for name, n in counts.items() if n == max(counts.values())]
    if len(best) < len(sheets) and not options.has_positions("source", "target"):
        others = listing(name for name in sheets if name not in best)
        raise file.error(
            None,
            f"the sheets {others} are unlike the rest; to leave them out, pass ",
            Remedy(sheets=best + of_nodes),
        )
