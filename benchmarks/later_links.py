"""Links not yet seen: typed relations, a later screen, a question never asked, the next slice.

Without --final it uses the data that choices were made on: validation splits, half of HuRI's pairs,
villages up to 18, and the slices before the last three.
"""

import sys
import time
from collections.abc import Hashable
from typing import Any

import networkx as nx
import numpy as np
from sklearn.metrics import average_precision_score

import nx_multilayer_recon as nxm

from . import later_data
from .accuracy import short
from .measuring import peak_memory
from .networks import VILLAGES, network, village_survey
from .released import under
from .report import duration, header, row, run_parts

TOPS = 500, 2000, 5000


def ranked_triples(name: str, part: str) -> tuple[float, float, float]:
    """Return the filtered MRR, and the seconds to fit and to rank."""
    M = later_data.knowledge_graph(name)
    fit_all(nxm.planted_multilayer_graph(500, 2, 2, seed=0))  # which loads the kernels
    began = time.perf_counter()
    models = fit_all(M)
    fitted = time.perf_counter()
    found = []
    for relation, model in models.items():
        asked = [triple for triple in later_data.triples(name, part) if triple[1] == relation]
        found += later_data.reciprocal_ranks(name, relation, asked, model.matrix)
    return float(np.mean(found)), fitted - began, time.perf_counter() - fitted


def fit_all(M: nxm.MultilayerGraph) -> Any:
    return nxm.fit_link_models(M, seed=0)


def triples(final: bool) -> None:
    header("Filtered MRR, on one thread", "Data", "MRR", "Fit", "Ranking")
    for name in ("kinship", "codex_s", "wn18rr"):
        part = "test" if final else "valid"
        mrr, *seconds = ranked_triples(name, part)
        row(name, short(mrr), *map(duration, seconds))


def seconds_for_fao(every: int) -> tuple[float, float]:
    M = network("FAO")
    fit_all(nxm.planted_multilayer_graph(500, 2, 2, seed=0))
    began = time.perf_counter()
    if every == 1:
        fit_all(M)
    else:
        for layer in list(M.layers)[::every]:
            nxm.fit_link_model(M, layer, seed=0)
    return every * (time.perf_counter() - began), peak_memory()


def speed(final: bool) -> None:
    header(
        "All 364 layers of FAO, on one thread",
        "Together",
        "GiB",
        "One by one, from every 13th layer",
        "Times as fast",
    )
    ours, peak = under(sys.executable, seconds_for_fao, 1)
    theirs, _ = under(sys.executable, seconds_for_fao, 13)
    row(duration(ours), f"{peak:.1f}", duration(theirs), f"{theirs / ours:.1f}")


def screen(final: bool, seeds: range = range(3)) -> None:
    M, searched, later = later_data.protein_screen()
    parts = {"development half": later_data.is_for_development}
    if final:
        parts |= {"other half": lambda pair: not later_data.is_for_development(pair), "all": bool}

    def hits(links: list, counts: Any) -> np.ndarray:
        pairs = (frozenset(link[:2]) for link in links)
        return np.cumsum([pair in later and counts(pair) for pair in pairs])[np.array(TOPS) - 1]

    known = M.aggregate()
    by_l3 = [
        (u, v)
        for u, v, _ in nxm.top_links(M, 5 * TOPS[-1], layer="Rolland", predictor=nxm.l3_index)
        if u in searched and v in searched and not known.has_edge(u, v)
    ]
    ours = [
        nxm.fit_link_model(M, "Rolland", new=True, seed=seed).top(TOPS[-1], among=searched)
        for seed in seeds
    ]
    header(
        "New pairs that HuRI found, in the top 500, 2,000 and 5,000",
        "Pairs",
        "L3",
        "Ours",
        "Mean ratio, by seed",
    )
    for name, counts in parts.items():
        theirs = hits(by_l3, counts)
        found = np.array([hits(links, counts) for links in ours])
        row(name, theirs, found.mean(axis=0).round(), (found / theirs).mean(axis=1).round(2))


def never_asked(
    M: nxm.MultilayerGraph, layer: Hashable, **options: Any
) -> tuple[float, float, float]:
    """Return our average precision, the vote's, and the expected over the true number of links."""
    A = nxm.to_numpy_array(M)
    position = list(M.layers).index(layer)
    is_asked = ~np.ma.getmaskarray(A)[position] & ~np.eye(A.shape[1], dtype=bool)
    is_linked = np.ma.filled(A, 0) > 0
    emptied = dict(M.layers) | {layer: nx.create_empty_copy(M.layers[layer])}
    seen = nxm.MultilayerGraph(emptied, nodes=M.nodes, unobserved=M.unobserved)
    model = options.pop("model", None)
    model = model.on(seen) if model else nxm.fit_link_model(seen, layer, seed=0, **options)
    scores = model.matrix(M.nodes, M.nodes)[is_asked]
    truth = is_linked[position][is_asked]
    votes = (is_linked.sum(axis=0) - is_linked[position])[is_asked]
    return (
        average_precision_score(truth, scores),
        average_precision_score(truth, votes),
        scores.sum() / truth.sum(),
    )


def question(final: bool) -> None:
    teachers = [village_survey(n) for n in VILLAGES if n <= (18 if final else 15)]
    targets = [village_survey(n) for n in VILLAGES if (n > 18 if final else 15 < n <= 18)]
    columns = "Average precision", "The vote's", "Ratio", "Expected / true links, median"
    header("A layer that is wholly unknown", "Layer", "Learned from", *columns)

    def report(name: str, source: str, found: list) -> None:
        ours, vote, _ = np.mean(found, axis=0)
        total = np.median(found, axis=0)[2]
        row(name, source, short(ours), short(vote), f"{ours / vote:.2f}", f"{total:.2f}")

    everything: dict[str, list] = {"other villages": [], "the other layers": []}
    for layer in targets[0].layers:
        without = targets[0].select([name for name in targets[0].layers if name != layer])
        model = nxm.fit_link_model(without, layer, learn_from=teachers, seed=0)
        for source, options in (("other villages", {"model": model}), ("the other layers", {})):
            found = [never_asked(M, layer, **options) for M in targets]
            everything[source] += found
            report(layer, source, found)
    for source, found in everything.items():
        report("all questions", source, found)
    for name, layers in (("FAO", slice(final * 20, None, 40)), ("malaria", slice(None))):
        M = network(name)
        report(
            name, "the other layers", [never_asked(M, layer) for layer in list(M.layers)[layers]]
        )


def next_slice(name: str, t: int) -> list[float]:
    """Return average precision over all pairs and over new pairs, and the total."""
    M = later_data.slices(name)
    A = nxm.to_numpy_array(M) > 0
    past = nxm.MultilayerGraph(M.select(list(M.layers)[:t]), nodes=M.nodes)
    u, v = np.triu_indices(len(M.nodes), 1)
    pairs = [(M.nodes[i], M.nodes[j]) for i, j in zip(u, v, strict=True)]
    links = nxm.fit_forecast(past, seed=0).predict(pairs)
    scores = np.array([p for *_, p in links])
    truth = A[t, u, v]
    is_new = ~A[t - 1, u, v]
    decayed = np.tensordot(0.5 ** np.arange(t)[::-1], A[:t], 1)[u, v]
    return [
        average_precision_score(truth, scores),
        average_precision_score(truth[is_new], scores[is_new]),
        scores.sum() / truth.sum(),
        average_precision_score(truth, decayed),
    ]


def next_slices(name: str, final: bool) -> np.ndarray:
    T = later_data.slices(name).number_of_layers()
    return np.array([next_slice(name, t) for t in (range(T - 3, T) if final else range(3, T - 3))])


def forecast(final: bool) -> None:
    columns = "All pairs", "New pairs", "Decayed count"
    header("Average precision on the next slice", "Data", *columns, "Expected / true links")
    for name in ("enron", "colab"):
        ours = next_slices(name, final)
        figures = *ours.mean(axis=0)[:2], ours[:, 3].mean()
        row(name, *map(short, figures), ours[:, 2].round(2))


PARTS = {
    "triples": triples,
    "speed": speed,
    "screen": screen,
    "question": question,
    "forecast": forecast,
}

if __name__ == "__main__":
    from . import later_links  # other processes must find the functions under the module's own name

    run_parts(__doc__, later_links.PARTS)
