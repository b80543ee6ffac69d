"""Pooled answers that are choices: the groups of layers, and the layers to keep."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import Any

import numpy as np

from .._utils.display import Table, counted, percent, printable
from .._utils.seeds import steady_seed
from ..dependence import LayerGroups, LayersToKeep, group_layers, layers_to_keep
from ..dependence.groups.dendrograms import agreement, cut, linkage, silhouettes
from ..dependence.groups.find import is_empty_beside_others
from ..dependence.groups.keep import Choice
from ..study import Study
from .mapping import Forest, OfStudy, ask_each
from .pooling import known_mean, pooled_mean, pooled_ratio, pooled_share
from .recovery import recovery

_N_RESAMPLES = 50


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyGroups(OfStudy, LayerGroups):
    """The result of `group_layers` for a Study: layers that most networks put into one group.

    `distances` are the shares of the networks that keep two layers apart, or NaN if none has both,
    and `stability` comes from resampling the networks. In `table`, "together" is the share that
    group a layer with its "nearest", between "low" and "high", and "agree" counts those that have
    its very group.

    Attributes
    ----------
    n_agreeing : int
        The networks whose own groups are exactly these.
    by_network, failed : dict
        Each network's own result, and the cause for each that gave none.
    """

    n_agreeing: int
    _table: Table
    _study: Study
    _n_uncompared: int  # pairs of layers

    @property
    def table(self) -> Table:
        """A row for each layer, group by group."""
        return replace(self._table, caption=self.summary)

    @property
    def summary(self) -> str:
        """The finding, in a few sentences."""
        networks = counted(len(self.by_network), "network")
        sentences = [super().summary, f"{self.n_agreeing:,} of {networks} had just these groups."]
        if self._n_uncompared:
            pairs = counted(self._n_uncompared, "pair")
            sentences.append(f"For {pairs} of layers, no network has both to compare.")
        return " ".join([*sentences, printable(self._basis)])

    def merged(self) -> Any:
        """Return a Study with a layer for each group, as `LayerGroups.merged` makes them.

        Returns
        -------
        Study
        """
        merged = Study(
            {
                name: replace(own, groups=self.groups, left_out=self.left_out).merged()
                for name, own in self.by_network.items()
            }
        )
        merged._is_ordered = self._study._is_ordered
        merged.citation = self._study.citation
        return merged


def pooled_groups(study: Study, options: dict[str, Any]) -> StudyGroups:
    """Consensus clustering (Monti et al., Mach. Learn. 52, 2003), with the networks as its runs."""
    level = options.pop("level")
    answers = ask_each(study, group_layers, options, takes_tensor=False)
    first = answers.results[0]
    n_edges = np.array([tensor.layer_sizes() for tensor in answers.tensors])  # networks x layers
    is_left_out = is_empty_beside_others(n_edges.sum(axis=0))
    n_edges = n_edges[:, ~is_left_out]
    sizes = n_edges.sum(axis=0)
    layers = tuple(compress(study.layers, ~is_left_out))

    # A network tells nothing of a layer that has no edges there.
    has_edges = n_edges > 0
    has_both = has_edges[:, :, None] & has_edges[:, None, :]
    numbers = [
        {name: number for number, names in enumerate(found.groups) for name in names}
        for found in answers.results
    ]
    membership = np.array([[own.get(name, -1) for name in layers] for own in numbers])
    is_together = np.where(has_both, membership[:, :, None] == membership[:, None, :], np.nan)

    def clustered(networks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        # Two layers that no network has both of speak neither for one group nor against it.
        distances = np.nan_to_num(1 - known_mean(networks), nan=0.5)
        np.fill_diagonal(distances, 0)
        tree = linkage(distances, "average")
        n_majority_groups = len(layers) - np.count_nonzero(tree[:, 2] < 0.5)
        n_groups = min(options["n_groups"] or int(n_majority_groups), len(layers))
        return distances, tree, cut(tree, n_groups)

    distances, tree, group = clustered(is_together)
    largest_first = np.argsort(-np.bincount(group, sizes), kind="stable")
    is_compared = has_both.any(axis=0) | np.eye(len(layers), dtype=bool)
    pooled = replace(
        first,
        groups=[list(compress(layers, group == number)) for number in largest_first],
        layers=layers,
        left_out=tuple(compress(study.layers, is_left_out)),
    )
    if len(is_together) > 1:
        rng = np.random.default_rng(0)  # it decides no group
        resampled = [
            clustered(rng.choice(is_together, len(is_together)))[2] for _ in range(_N_RESAMPLES)
        ]
        quality = silhouettes(distances, tree)
        pooled = replace(
            pooled,
            linkage=tree,
            distances=np.where(is_compared, distances, np.nan),
            quality=quality,
            stability=agreement(group, resampled),
        )

    # A network agrees about a layer if, of the layers that it has, it puts the same ones with it.
    differs = (is_together == (group[:, None] != group)).any(axis=2)
    agrees = has_edges & ~differs
    order = np.concatenate([np.flatnonzero(group == number) for number in largest_first])
    is_candidate = is_compared & ~np.eye(len(layers), dtype=bool)
    nearest = np.where(is_candidate, distances, np.inf).argmin(axis=1)
    with_nearest = np.where(is_candidate, is_together, np.nan)[:, order, nearest[order]]
    together = pooled_share(with_nearest, level)
    rank = np.argsort(largest_first)
    rows = [
        (
            layers[k],
            int(rank[group[k]]) + 1,
            layers[nearest[k]] if is_candidate[k].any() else None,
            *figures,
            int(agrees[:, k].sum()),
        )
        for k, figures in zip(order, together.figures(), strict=True)
    ]
    table = Table(("layer", "group", "nearest", "together", "low", "high", "agree"), rows, index=1)
    # Two layers that are each other's nearest are drawn once.
    is_drawn = (nearest[nearest[order]] != order) | (order < nearest[order])
    is_drawn &= is_candidate[order].any(axis=1)
    labels = [f"{row[0]} - {row[2]}" for row in compress(rows, is_drawn)]
    forest = Forest(
        "Which layers belong together?",
        "share of the networks that group them",
        labels,
        together[is_drawn],
        0.5,
    )
    n_agreeing = int(np.count_nonzero(~differs.any(axis=1)))
    return answers.pooled(
        StudyGroups,
        forest,
        pooled,
        n_agreeing=n_agreeing,
        _table=table,
        _study=study,
        _n_uncompared=int(np.count_nonzero(~is_compared)) // 2,
    )


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class StudyLayersToKeep(OfStudy, LayersToKeep):
    """The result of `layers_to_keep` for a Study: the choice that covers most ties of all networks.

    In `table`, "low" and "high" bound the coverage, and "agree" counts the networks that by
    themselves would also keep the layer, or also drop it. For a dropped layer, "recovered" is the
    average precision with which a model that was learned in the other networks finds its edges from
    the kept layers.

    Attributes
    ----------
    n_agreeing : int
        The networks that by themselves would keep exactly these layers.
    recovered : Table
        That average precision for each dropped layer, with its interval.
    by_network, failed : dict
        Each network's own result, and the cause for each that gave none.
    """

    n_agreeing: int
    recovered: Table


def pooled_layers_to_keep(study: Study, options: dict[str, Any]) -> StudyLayersToKeep:
    level = options.pop("level")
    answers = ask_each(study, layers_to_keep, options)
    asked = answers.options
    choice = Choice(answers.tensors, asked["n"], asked["keep"], asked["coverage"])
    plain = choice.result(steady_seed(asked["seed"]))
    covered = pooled_ratio(choice.covered, choice.totals, level).within(0, 1)
    n_kept = len(plain.layers)
    precisions = recovery(answers.tensors, choice.order[:n_kept], choice.order[n_kept:])
    precision = pooled_mean(precisions, level).within(0, 1)
    recovered = [
        (study.layers[k], *figures)
        for k, figures in zip(choice.order[n_kept:], precision.figures(), strict=True)
    ]

    rows = []
    for turn, (row, layer) in enumerate(zip(plain.table.rows, choice.order, strict=True)):
        is_kept_there = np.array([row[0] in found.layers for found in answers.results])
        n_agreeing = np.count_nonzero(
            (is_kept_there == (turn < n_kept)) & answers.has_layer[:, layer]
        )
        own = precision.estimate[turn - n_kept] if turn >= n_kept else np.nan
        rows.append(
            (
                *row,
                float(covered.low[turn]),
                float(covered.high[turn]),
                int(n_agreeing),
                None if np.isnan(own) else float(own),
            )
        )
    labels = [f"{'keep' if row[1] else 'drop'}: {row[0]}" for row in rows]
    forest = Forest(
        "Which layers should be kept?",
        "share of the ties, with the layers above",
        labels,
        covered,
        asked["coverage"],
    )
    found = answers.pooled(
        StudyLayersToKeep,
        forest,
        plain,
        n_agreeing=sum(set(found.layers) == set(plain.layers) for found in answers.results),
        recovered=Table(("layer", "recovered", "low", "high"), recovered, index=1),
    )
    finding = (
        f"Keeping {counted(n_kept, 'layer')} keeps {percent(plain.coverage)} of the ties. By "
        f"themselves, {found.n_agreeing:,} of the networks would keep just these. The interval is "
        'that of the ties so far, and "agree" counts the networks that choose alike for a layer.'
    )
    caption = printable(" ".join(filter(None, [finding, found._basis, plain.table.caption])))
    return replace(
        found,
        table=Table(
            (*plain.table.columns, "low", "high", "agree", "recovered"), rows, caption, index=1
        ),
    )
