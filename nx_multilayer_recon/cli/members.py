"""A network's communities as the command reports them, and as a CSV table."""

import csv
import io
from collections.abc import Hashable
from numbers import Integral
from typing import Any

from ..communities import Communities
from ..readwrite.values import guarded
from ..readwrite.writing import write_text


def community_records(found: Communities) -> list[dict[str, Any]]:
    """List each community's nodes, the surest first. In time, a node counts where last seen."""
    last_seen = {row["node"]: row for row in _placed(found)}
    members: dict[int, list[dict[str, Any]]] = {}
    for row in sorted(last_seen.values(), key=lambda row: -row["confidence"]):
        members.setdefault(row["community"], []).append(row)
    return [
        {
            "community": number,
            "confidence": sum(row["confidence"] for row in own) / len(own),
            "nodes": [row["node"] for row in own],
        }
        for number, own in sorted(members.items())
    ]


def write_members(found: Communities, path: str) -> None:
    """Write a row for each node, or for each of its slices. Without a community it is blank."""
    rows = _placed(found)
    placed = {row["node"] for row in rows}
    rows += [{"node": node} for node in found._tensor.nodes.labels if node not in placed]
    text = io.StringIO()
    columns = ["node", "layer"] if found.by else ["node"]
    writer = csv.DictWriter(text, [*columns, "community", "confidence"])
    writer.writeheader()
    for row in rows:
        row |= {name: _as_typed(row[name]) for name in columns if name in row}
        if "confidence" in row:
            row["confidence"] = round(row["confidence"], 3)
        writer.writerow(row)
    write_text(path, text.getvalue(), [".csv"], marked=True)


def _placed(found: Communities) -> list[dict[str, Any]]:
    """Return the rows that have a community. A node's own rows are in the order of time."""
    if not found.n_communities:
        return []
    return [row for row in found.table if row["community"] is not None]


def _as_typed(label: Hashable) -> Any:
    return label if isinstance(label, Integral) else guarded(str(label))
