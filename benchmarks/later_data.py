"""Data sets in which the links to be found come later: triples, a protein screen, time slices."""

import csv
import zlib
from functools import cache

import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

from .networks import DATA

Triple = tuple[str, str, str]
EARLIER_MAPS = "in_Rual", "in_Venkatesan", "in_Yu", "in_Rolland"


@cache
def triples(name: str, part: str) -> list[Triple]:
    lines = (DATA / "triples" / name / f"{part}.txt").read_text().splitlines()
    return [tuple(line.split("\t")) for line in lines]


@cache
def knowledge_graph(name: str) -> nxm.MultilayerGraph:
    """Return the training triples, over the entities of all three splits."""
    layers: dict[str, nx.DiGraph] = {}
    for head, relation, tail in triples(name, "train"):
        layers.setdefault(relation, nx.DiGraph()).add_edge(head, tail)
    later = triples(name, "valid") + triples(name, "test")
    return nxm.MultilayerGraph(
        layers, nodes=[end for head, _, tail in later for end in (head, tail)]
    )


def reciprocal_ranks(name: str, relation: str, asked: list[Triple], matrix) -> list[float]:
    """Rank each triple's tail and head among all entities, filtered, with ties at their mean."""
    nodes = knowledge_graph(name).nodes
    position = {node: at for at, node in enumerate(nodes)}
    true = [
        t for part in ("train", "valid", "test") for t in triples(name, part) if t[1] == relation
    ]
    found = []
    for given, wanted in ((0, 2), (2, 0)):
        known: dict[str, list[int]] = {}
        for triple in true:
            known.setdefault(triple[given], []).append(position[triple[wanted]])
        queries = list(dict.fromkeys(triple[given] for triple in asked))
        n_at_once = max(1, 20_000_000 // len(nodes))
        for first in range(0, len(queries), n_at_once):
            some = queries[first : first + n_at_once]
            scores = matrix(some, nodes) if given == 0 else matrix(nodes, some).T
            rows = dict(zip(some, scores, strict=True))
            for triple in (triple for triple in asked if triple[given] in rows):
                own = rows[triple[given]][position[triple[wanted]]]
                rivals = np.delete(rows[triple[given]], known[triple[given]])
                found.append(1 / (1 + np.sum(rivals > own) + np.sum(rivals == own) / 2))
    return found


def _rows(name: str) -> list[dict[str, str]]:
    with (DATA / "huri" / name).open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


@cache
def protein_screen() -> tuple[nxm.MultilayerGraph, set[str], set[frozenset]]:
    """Return what was known in 2014, the genes that HuRI searched, and the pairs that it found."""
    layers = {name.removeprefix("in_"): nx.Graph() for name in EARLIER_MAPS}
    later = set()
    for row in _rows("maps.tsv"):
        pair = row["Ensembl_gene_id_a"], row["Ensembl_gene_id_b"]
        for name in EARLIER_MAPS:
            if row[name] == "1":
                layers[name.removeprefix("in_")].add_edge(*pair)
        if row["in_HuRI"] == "1":
            later.add(frozenset(pair))
    layers["literature"] = nx.Graph(
        (row["ensembl_gene_id_a"], row["ensembl_gene_id_b"])
        for row in _rows("literature.tsv")
        if row["date"] < "2014"
    )
    M = nxm.MultilayerGraph(layers)
    searched = {
        row["Ensembl_gene_id"] for row in _rows("search_space.tsv") if row["in_space_3"] == "1"
    }
    return M, searched.intersection(M.nodes), later


def is_for_development(pair: frozenset) -> bool:
    """HuRI has no validation split, so half of its pairs were set aside by a hash."""
    return zlib.crc32(" ".join(sorted(pair)).encode()) % 2 == 0


@cache
def slices(name: str) -> nxm.MultilayerGraph:
    M = nxm.read_network(DATA / "slices" / name)
    return nxm.MultilayerGraph(M, nodes=range({"enron": 184, "colab": 315}[name]))
