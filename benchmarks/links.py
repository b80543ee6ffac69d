"""The link model on real networks: its probabilities, its bound, gaps, attributes and suspects."""

import tempfile
import time
import zlib
from collections.abc import Hashable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
from sklearn.metrics import roc_auc_score

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon._data.pairs import LayerPairs
from nx_multilayer_recon._utils.ranking import judge_ranking
from nx_multilayer_recon.link_prediction.candidates import Candidates
from nx_multilayer_recon.link_prediction.features import (
    Features,
    LayerContext,
    NetworkView,
    recipes,
)
from nx_multilayer_recon.link_prediction.gaps.gap import examples_of
from nx_multilayer_recon.link_prediction.gaps.kinds import MISSING_LINKS
from nx_multilayer_recon.link_prediction.gaps.one_layer import gaps_of_layer
from nx_multilayer_recon.link_prediction.learner import train
from nx_multilayer_recon.link_prediction.negatives import sample_negatives

from .accuracy import LARGE, MAIN, OTHERS, short, targets
from .calibration import each
from .measuring import seconds
from .networks import DATA, network
from .report import header, parser, row

ALL_FAMILIES = (
    "votes", "regressed votes", "degrees", "common neighbours", "directed paths",
    "walk in the layer", "walk mostly in the layer", "walk in all layers", "mixed paths",
    "short walk in the layer", "profiles", "typed paths", "MAP", "NNTuck",
)  # fmt: skip
ABLATIONS = {"nothing": ()} | {family: (family,) for family in ALL_FAMILIES}
ABLATIONS["all that new fits leave out"] = tuple(
    family for family in ALL_FAMILIES if family not in recipes.ONE_LAYER
)
DEVELOPED_ON = "malaria", "FAO, undirected", "gossip, undirected", "AUCS", "airlines", "village 1"
SET_ASIDE = (
    "FAO",
    "gossip",
    "Star Wars",
    "MULTITENSOR",
    "Krackhardt",
    "village 10",
    "arXiv",
    "Drosophila",
    "London",
    "village 24",
    "tailor shop",
)
NETWORKS = (*MAIN, *(name for name in OTHERS if name != "gossip"), "village 1", "village 10")


def layers_of(name: str, least: float) -> list[Hashable]:
    M = network(name)
    if "village" in name or name == "Krackhardt":
        chosen = list(M.layers)[::2]
    else:
        chosen = list(M.layers) if name in ("Amazon", "tailor shop") else targets(name)
    return [k for k in chosen if M.number_of_edges(k) >= least]


def fit_without(
    name: str, layer: Hashable, share: float, scheme: str, seed: Any
) -> tuple[nxm.LinkModel, nx.Graph, list]:
    """Hide edges or nodes. Return the model of the rest, the whole layer, and the hidden edges."""
    M = network(name)
    rng = np.random.default_rng(seed)
    whole = M.layers[layer]
    seen = dict(M.layers)
    edges = [edge for edge in whole.edges if edge[0] != edge[1]]
    if scheme == "edge":
        hidden = [edges[i] for i in rng.permutation(len(edges))[: round(share * len(edges))]]
        seen[layer] = nx.restricted_view(whole, [], hidden)
        options = {"missing_share": share}
    else:
        absent = {M.nodes[i] for i in rng.permutation(len(M.nodes))[: round(share * len(M.nodes))]}
        hidden = [
            (u, v) for u, v in edges if u in absent or (v in absent and not whole.is_directed())
        ]
        seen[layer] = nx.restricted_view(whole, [], hidden)
        options = {"missing": nxm.unobserved(sources=absent, layers=[layer])}
    return (
        nxm.fit_link_model(nxm.MultilayerGraph(seen, nodes=M.nodes), layer, seed=0, **options),
        whole,
        hidden,
    )


def interval_cases(name: str, layer: Hashable, scheme: str, seed: int) -> list[tuple]:
    """Return the model, the links and their hits: for the top 50, and for as many as are hidden."""
    model, whole, hidden = fit_without(
        name, layer, 0.2, scheme, [seed, zlib.crc32(str(layer).encode())]
    )
    links = model.top(max(50, len(hidden)))
    return [
        (model, links[:n], sum(whole.has_edge(u, v) for u, v, _ in links[:n]))
        for n in (50, max(len(hidden), 10))
    ]


def covered(name: str, layer: Hashable, scheme: str, seed: int) -> list[float]:
    """Return, for each of the two lists, whether it is covered, and expected over real hits."""
    found = []
    for model, links, n_hits in interval_cases(name, layer, scheme, seed):
        low, high = model.hits_interval(links)
        found += [low <= n_hits <= high, model.expected_hits(links) / max(n_hits, 1)]
    return found


def intervals(n_jobs: int) -> None:
    measures = "90% intervals cover", "Expected / real: mean", "Median", "Within 25%", "By network"
    header("The hits of a first list, given the true share", "Networks", "Fits", "List", *measures)
    for label, names in {"held out": SET_ASIDE, "developed on": DEVELOPED_ON}.items():
        for scheme in ("edge", "node"):
            cases = [
                (name, layer, scheme, seed)
                for name in names
                for layer in layers_of(name, 100)[:4]
                for seed in (10, 11)[: 1 if name in LARGE else 2]
            ]
            found = each(lambda case: covered(*case), cases, n_jobs)
            names_of_cases = np.array([name for name, *_ in cases])
            lists = {"top 50": found.T[:2], "as many as hidden": found.T[2:]}
            for top, (is_covered, ratio) in lists.items():
                means = sorted((ratio[names_of_cases == k].mean(), k) for k in set(names_of_cases))
                extremes = " to ".join(f"{x:.2f} ({name})" for x, name in (means[0], means[-1]))
                figures = is_covered.mean(), ratio.mean(), np.median(ratio)
                is_near = np.abs(ratio - 1) <= 0.25
                cells = (f"{x:.2f}" for x in (*figures, is_near.mean()))
                row(f"{label}, 20% of {scheme}s", len(found), top, *cells, extremes)


def hits(name: str, layer: Hashable, share: float, scheme: str) -> list[float]:
    """For the top 50 and as many as are hidden, return hits, expected hits and variance."""
    seed = [int(100 * share), len(str(layer)), len(name)]
    model, whole, hidden = fit_without(name, layer, share, scheme, seed)
    links = model.top(max(50, len(hidden)))
    truth, p = np.array([(whole.has_edge(u, v), p) for u, v, p in links]).T
    by_length = [(truth[:n].sum(), p[:n].sum(), p[:n] @ (1 - p[:n])) for n in (50, len(hidden))]
    return [len(hidden), model.missing_share_bound, *np.ravel(by_length)]


def _errors(found: np.ndarray) -> list[str]:
    cells = []
    for real, expected, variance in (found[:, 2:5].T, found[:, 5:].T):
        off, chance = np.abs(expected - real) / np.maximum(real, 1), variance**0.5 / expected
        cells += [
            f"{np.median(off):.0%} / {off.max():.0%}",
            f"{np.mean(off <= 0.25):.0%}",
            f"{np.median(0.674 * chance):.0%}",
            f"{np.median(expected / np.maximum(real, 1)):.2f}",
        ]
    return cells


def probabilities(n_jobs: int, names=NETWORKS, schemes=("edge", "node")) -> None:
    measures = "off: median / worst", "within 25%", "median by chance alone", "expected / real"
    columns = [f"{top}, {measure}" for top in ("Top 50", "Top n") for measure in measures]
    header("Expected hits, in layers with 100 hidden edges", "Hidden", "Layers", *columns)
    bounds = {}
    for scheme in schemes:
        for share in (0.2, 0.5) if scheme == "edge" else (0.2,):
            cases = [(name, k) for name in names for k in layers_of(name, 100 / share)]
            found = each(lambda case, s=(share, scheme): hits(*case, *s), cases, n_jobs)
            kept = found[:, 0] >= 100
            row(f"{share:.0%} of {scheme}s", kept.sum(), *_errors(found[kept]))
            for (name, _), bound in zip(cases, found[:, 1], strict=True):
                if scheme == "edge":
                    bounds.setdefault(name, {}).setdefault(share, []).append(bound)
    header("The bound on the missing share: least to largest", "Network", "True .2", "True .5")
    for name, by_share in bounds.items():
        spans = (by_share.get(share) for share in (0.2, 0.5))
        row(name, *(f"{min(b):.2f} to {max(b):.2f}" if b else "" for b in spans))
    above = [
        b >= share for found in bounds.values() for share, each_ in found.items() for b in each_
    ]
    print(f"\nAt or above the true share in {sum(above)} of {len(above)} cases.")


def _auc(M, predictor, layer: Hashable, n_repeats: int = 2, **options) -> float:
    evaluate = partial(nxm.evaluate_link_prediction, layer=layer, n_repeats=n_repeats, seed=0)
    return evaluate(M, predictor, **options).auc


def nodes(n_jobs: int) -> None:
    predictors = nxm.predict_links, nxm.layer_overlap_index
    header("AUC with a fifth of the nodes unknown in the layer", "Network", "Link model", "Vote")
    for name in ("malaria, layer 8", *NETWORKS):
        M = network(name.removesuffix(", layer 8"))
        layers = ["HVR_8"] if "layer 8" in name else layers_of(name, 20)[::-3]
        options = {"scheme": "node", "n_repeats": 5 if "layer 8" in name else 1, "n_jobs": n_jobs}
        row(name, *(short(np.mean([_auc(M, f, k, **options) for k in layers])) for f in predictors))


def attributes(n_jobs: int) -> None:
    choices = None, "household", "random number", "random group"
    header(
        "AUC with half of the pairs hidden in all layers", "Network", "No attribute", *choices[1:]
    )
    for name in ("village 1", "village 10"):
        rng, M = np.random.default_rng(0), network(name)
        values = {n: (n // 100, rng.random(), f"group {rng.integers(10)}") for n in M.nodes}
        M = nxm.MultilayerGraph(
            M, nodes={n: dict(zip(choices[1:], x, strict=True)) for n, x in values.items()}
        )
        judge = partial(_auc, M, nxm.predict_links, scheme="tube", fraction=0.5, n_jobs=n_jobs)
        row(
            name,
            *(
                short(np.mean([judge(k, attributes=a) for k in layers_of(name, 20)]))
                for a in choices
            ),
        )


def suspects(n_jobs: int) -> None:
    columns = "AUC on 100 false edges", "Fit", "100 pairs / fit", "A loaded model's scores"
    header("The largest layer", "Network", *columns)
    for name in ("Drosophila", "arXiv"):
        M, rng = network(name).copy(), np.random.default_rng(0)
        layer = max(M.layers, key=M.number_of_edges)
        G, labels = M.layers[layer], M.nodes
        drawn = [(labels[u], labels[v]) for u, v in rng.integers(len(labels), size=(300, 2))]
        false = [edge for edge in drawn if edge[0] != edge[1] and not G.has_edge(*edge)][:100]
        G.add_edges_from(false, is_false=True)
        began = time.perf_counter()
        model = nxm.fit_link_model(M, layer, seed=0)
        fit, query = (
            time.perf_counter() - began,
            seconds(lambda m=model, e=drawn: list(m.predict(e[-100:]))),
        )
        links = model.suspect_links(G.number_of_edges(), n_jobs=n_jobs)
        auc = roc_auc_score(*zip(*(("is_false" in G[u][v], -p) for u, v, p in links), strict=True))
        with tempfile.TemporaryDirectory() as folder:
            model.save(Path(folder, "model"))
            same = [*nxm.load_link_model(Path(folder, "model")).predict(drawn)] == [
                *model.predict(drawn)
            ]
        row(
            name,
            short(auc),
            f"{fit:.1f} s",
            f"1 / {fit / query:.0f}",
            "identical" if same else "differ",
        )


def amazon(n_jobs: int) -> None:
    header(
        "Amazon's fixed split: mean AUC of the two layers",
        "All test edges",
        "Those not in training",
    )
    train, test = (np.loadtxt(DATA / "amazon" / f"{part}.txt", int) for part in ("train", "test"))
    layers = {k: nx.Graph(train[train[:, 0] == k, 1:].tolist()) for k in (1, 2)}
    M, aucs = nxm.MultilayerGraph(layers, nodes=test[:, 1:3].ravel().tolist()), []
    for k, G in layers.items():
        rows = test[test[:, 0] == k]
        links = list(nxm.predict_links(M, rows[:, 1:3].tolist(), layer=k, seed=0, n_jobs=n_jobs))
        scores, is_new = np.array([(p, not G.has_edge(u, v)) for u, v, p in links]).T
        aucs.append([roc_auc_score(rows[x, 3], scores[x]) for x in (slice(None), is_new == 1)])
    row(*(f"{100 * auc:.2f}" for auc in np.mean(aucs, axis=0)))


ABLATED = (
    "malaria",
    "FAO",
    "gossip",
    "AUCS",
    "London",
    "Star Wars",
    "airlines",
    "MULTITENSOR",
    "Drosophila",
    "arXiv",
)


def without_each(name: str, layer: Hashable) -> list[list[float]]:
    """Return AUC and average precision with all features, and then without each group."""
    tensor = to_tensor(network(name))
    pairs = LayerPairs(tensor, tensor.layer_position(layer))
    rng = np.random.default_rng(0)
    hidden = np.array(pairs.edges)[:, rng.permutation(pairs.n_edges)[: pairs.n_edges // 5]]
    *non_edges, weights = sample_negatives(pairs, 60_000, rng)
    seen = LayerPairs(pairs.without(*hidden), pairs.layer)

    # The features are computed once, and each learner sees only some of them.
    gap, *_ = gaps_of_layer(Candidates.of(seen.tensor, seen.layer), [], MISSING_LINKS, 0)
    recipe = replace(gap.recipe, families=ALL_FAMILIES)
    rounds = [each._replace(folds=[each.folds[0]._replace(recipe=recipe)]) for each in gap.rounds]
    examples = examples_of([seen.tensor], rounds, 1, False)
    context = LayerContext(NetworkView(seen.tensor, 0), seen.layer, recipe)
    features = Features(context)
    table = features.table(*np.hstack([hidden, non_edges]))
    found = []
    for families in ABLATIONS.values():
        dropped = Features(replace(context, recipe=replace(recipe, families=families))).names
        kept = [row for row, feature in enumerate(features.names) if feature not in dropped]
        is_monotone = [features.listed[row].is_monotone for row in kept]
        learner = train(replace(examples, columns=examples.columns[kept]), is_monotone, 0)[0]
        scores = np.split(learner.scores(table[kept]), [hidden.shape[1]])
        found.append(judge_ranking(*scores, weights, 1)[:2])
    return found


def ablation(n_jobs: int) -> None:
    by_network = [
        each(
            lambda layer, name=name: without_each(name, layer),
            layers_of(name, 100)[:: 1 + (name in MAIN)][:4],
            n_jobs,
        ).mean(axis=0)
        for name in ABLATED
    ]
    changes = np.array(by_network) - np.array(by_network)[:, :1]
    columns = "AUC, mean", "AUC, worst", "Average precision, mean", "Average precision, worst"
    header("The change without a family, over ten networks", "Without", *columns)
    for name, change in list(zip(ABLATIONS, changes.transpose(1, 2, 0), strict=True))[1:]:
        row(
            name,
            *(f"{value:+.4f}" for measure in change for value in (measure.mean(), measure.min())),
        )


PARTS = {
    "ablation": ablation, "intervals": intervals,
    "probabilities": probabilities, "nodes": nodes, "attributes": attributes,
    "suspects": suspects, "amazon": amazon,
}  # fmt: skip

if __name__ == "__main__":
    options = parser(__doc__, PARTS)
    options.add_argument("--jobs", type=int, default=-1)
    arguments = options.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.jobs)
