"""Answers by node. Nodes belong to one network each, so these are joined and not pooled."""

from collections.abc import Callable, Hashable
from typing import Any

from .._utils.display import Table, unused_name
from ..exceptions import InputError
from ..study import Study
from .mapping import ask_each


def joined_tables(function: Callable[..., Table], study: Study, options: dict[str, Any]) -> Table:
    """Return the rows of all networks, each named by its network and its node."""
    answers = ask_each(study, function, options)
    columns = answers.results[0].columns
    rows = [(name, *row) for name, table in answers.by_network.items() for row in table.rows]
    return Table((unused_name("network", columns), *columns), rows, index=2)


def dicts_by_network(
    function: Callable[..., Any], study: Study, options: dict[str, Any]
) -> dict[Hashable, Any]:
    """Return each network's own dict by node."""
    if options.get("personalization") is not None:
        raise InputError(
            "each network of a Study has its own nodes, so personalization= needs one network, "
            "as in study[name]"
        )
    return ask_each(study, function, options).by_network
