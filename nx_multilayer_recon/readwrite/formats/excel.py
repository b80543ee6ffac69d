"""Excel workbooks: one edge table, or a sheet for each layer."""

from collections.abc import Hashable
from typing import Any

from ..._utils.checks import listing, one_or_many
from ...exceptions import InputError, Remedy
from ...graph import MultilayerGraph
from ..accounts import add_accounts, left_out
from ..columns import header_test, plain
from ..files import TextFile
from ..node_tables import with_node_table
from ..questions import likely_header
from ..rows import Form, read_rows
from ..sheets import sheets_of
from ..tables import TableOptions, read_layers, read_parts, read_table
from ..values import NoAnswer
from .matrix import is_matrix

_NODE_SHEETS = "nodes", "vertices", "actors", "roster", "people", "respondents", "participants"


def read_excel(
    file: TextFile,
    *,
    sheets: Any = None,
    respondents: str | None = None,
    node_key: str | None = None,
    **given: Any,
) -> MultilayerGraph:
    options = TableOptions(**given)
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
    if options.names_layers:
        network = read_parts(list(chosen.values()), options)
    elif len(chosen) == 1 and (
        options.names_ends or not is_matrix(first, None, NoAnswer(options.unknown))
    ):
        network = read_table(first, options)
    else:
        network = read_layers(chosen, options, is_listed=sheets is None)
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
    if not any(counts.values()):  # in unknown words, the header that most sheets have counts
        samples = (read_rows(sheet, Form(bool)).sample for sheet in sheets.values())
        headers = [
            likely_header([fields for _, fields in sample])[0] for sample in samples if sample
        ]
        if len(headers) == len(sheets) and ["column 0"] not in (names[:1] for names in headers):
            counts = dict(zip(sheets, map(headers.count, headers), strict=True))
    best = [name for name, n in counts.items() if n == max(counts.values())]
    if len(best) < len(sheets) and not options.has_positions("source", "target"):
        others = listing(name for name in sheets if name not in best)
        raise file.error(
            None,
            f"the sheets {others} are unlike the rest; to leave them out, pass ",
            Remedy(sheets=best + of_nodes),
        )
