"""How the verdict follows from the outcomes of its tests, and how it is put into words."""

import math
from dataclasses import replace
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.dependence.patterns import counting, crossfit, permutation, single
from nx_multilayer_recon.dependence.patterns.settings import SPLITTING
from nx_multilayer_recon.dependence.resampling import Outcome, Resampling

from .test_pattern_formulas import QUICK

M = [nx.gnm_random_graph(14, 20, seed=k) for k in range(4)]
FEW_STEPS = {"n_init": 1, "max_iter": 2, "seed": 0}


@pytest.fixture
def verdict_of(monkeypatch):
    """Return a function from the p-values of the nulls in turn to the verdict."""

    def verdict_of(first, *later, K=3, explained=None, **options):
        aspects = {"density": (3.0, first)}
        monkeypatch.setattr(
            counting, "permutation_test", lambda *_: Outcome(3.0, first, None, aspects)
        )
        monkeypatch.setattr(
            counting,
            "crossfit_test",
            lambda _, __, counts, *___: [Outcome(1.0 * C, later[C - 1]) for C in counts],
        )
        monkeypatch.setattr(counting, "held_out_fits", lambda *_: [])
        if explained:
            monkeypatch.setattr(counting, "explained_shares", lambda *_: explained)
        return nxm.layer_dependence(M, K, **FEW_STEPS, **options)

    return verdict_of


@pytest.mark.parametrize(
    ("pvalues", "options", "model", "C", "n_tests"),
    [
        ((0.051, 0, 0, 0), {}, "redundant", None, 1),
        ((0.05, 0.051, 0, 0), {}, "dependent", 1, 2),
        ((0.05, 0.05, 0.051, 0), {}, "dependent", 2, 3),
        ((0.05, 0.05, 0.05, 0.05), {}, "independent", None, 4),
        ((0.05, 0.05, 0.1, 0.11), {"alpha": 0.1}, "dependent", 3, 4),
        ((0, 0, 0), {"K": 2}, "dependent", 3, 3),  # two communities have room for three patterns
    ],
)
def test_the_verdict_is_the_first_null_that_stands(pvalues, options, model, C, n_tests, verdict_of):
    found = verdict_of(*pvalues, **options)
    assert (found.model, found.n_layer_groups, len(found.tests)) == (model, C, n_tests)
    assert len(found.patterns) == (4 if model == "independent" else C or 1)
    assert sum(found.patterns.column("size").values()) == pytest.approx(1)
    assert [row[1:4] for row in found.table.rows] == [
        ("crossfit" if k else "permutation", k or 3, p) for k, p in enumerate(pvalues[:n_tests])
    ]
    q = 3 if options.get("K") else 6  # entries of a core
    expected = [3 * q] + [(4 - k) * (q - k) for k in range(1, n_tests)]
    assert [test.df for test in found.tests] == expected


@pytest.mark.parametrize(
    ("pvalues", "explained", "opening", "size"),
    [
        ((0, 1), {1: 1.0},
         "One pattern of links may serve all layers", "100% of the best gain over degrees alone."),
        ((0, 1), {1: 0.4, 2: 1.0},
         "The layers need 1 pattern of links, perhaps 2 ", "40% of the best gain over degrees"),
        ((0, 0, 1), {1: 0.4, 2: 0.7},
         "at least 2 patterns of links, with no firm", "alone, and 2 reached 70%."),
        ((0, 0, 0, 1), {1: 0.4, 2: 0.9, 3: 1.0},
         "at least 3 patterns", "and 2 reached 90%, so the further differences are real"),
        ((0, 0, 0, 0), dict.fromkeys(range(1, 5), math.nan),
         "need 4 patterns of links, one for each", "No number of patterns predicted"),
    ],
)  # fmt: skip
def test_the_sentences_give_the_count_and_how_much_it_matters(
    pvalues, explained, opening, size, verdict_of
):
    found = verdict_of(*pvalues, 1, 1, explained=explained)
    assert opening in str(found)
    assert size in str(found)
    assert "(level 0.05)." in str(found)
    assert "The layers differ in density." in str(found)
    assert found.effect == pytest.approx(1 - explained[1], nan_ok=True)


def test_shared_ties_are_counted_on_the_pairs_that_all_layers_observe(verdict_of):
    found = verdict_of(0, 1, 1, 1, missing=nxm.unobserved(touching=range(4), layers=0))
    seen = [set(G.subgraph(range(4, 14)).edges) for G in M]
    shares = [
        len(own & set().union(*seen[:k], *seen[k + 1 :])) / len(own) for k, own in enumerate(seen)
    ]
    assert list(found.shared.values()) == pytest.approx(shares)
    assert f"{min(shares):.0%} to {max(shares):.0%} of a layer's ties at pairs that all" in str(
        found
    )
    assert f"counted on the {sum(map(len, seen)) / (60 + len(seen[0])):.0%} of edges" in str(found)


def test_a_single_test_names_what_its_null_denies_and_lists_the_clearest_aspect_first(monkeypatch):
    aspects = {"density": (1.0, 0.05), "weights": (0.5, 0.06), "node activity": (4.0, 0.01)}
    monkeypatch.setattr(single, "_resampled", lambda *_: Outcome(4.0, 0.05, np.ones(9), aspects))
    monkeypatch.setattr(single, "_with_patterns", lambda outcome, *_: outcome)
    found = nxm.layer_dependence_test(M, 3, **FEW_STEPS)
    assert str(found) == (
        "The permutation test of redundant against independent gives p = 0.05. At level 0.05, "
        "there is evidence that the layers differ in node activity and density."
    )
    assert found.table.column("rejected") == {
        "redundant": True, "same node activity": True, "same density": True, "same weights": False,
    }  # fmt: skip
    for C, denial in (1, "differ in more than their density"), (2, "need more than 2 patterns"):
        found = nxm.layer_dependence_test(M, 3, null="dependent", n_layer_groups=C, **FEW_STEPS)
        assert (found.null, found.n_layer_groups, found.method) == ("dependent", C, "crossfit")
        assert denial in str(found)


def test_layers_without_edges_give_no_evidence_by_any_method():
    empty = [nx.empty_graph(5)] * 3
    for method in "permutation", "crossfit":
        found = nxm.layer_dependence_test(empty, 2, method=method, n_resamples=25, seed=0)
        assert (found.statistic, found.pvalue, len(found.null_distribution)) == (0, 1, 25)
    assert nxm.compare_layers(empty, seed=0).pvalues.min() == 1


@pytest.mark.parametrize(
    ("n_entries", "n_nodes", "n_splits", "n_folds"),
    [(119, 10, 6, 4), (120, 10, 6, 2), (300_000, 10**5, 3, 4), (10**7, 10**5, 1, 2)],
)
def test_a_thin_network_gets_more_folds_and_a_large_one_fewer_splits(
    n_entries, n_nodes, n_splits, n_folds
):
    tensor = SimpleNamespace(counts=range(n_entries), n_nodes=n_nodes)
    assert (SPLITTING.n_splits(tensor), SPLITTING.n_folds(tensor)) == (n_splits, n_folds)


@pytest.mark.parametrize(("null", "means"), [(crossfit.REDUNDANT, [0.42, 1.58]), (1, [1, 1])])
def test_units_are_a_difference_between_redundant_layers_and_none_between_patterns(
    null, means, monkeypatch
):
    def of_fold(problem, _):
        found.append(problem.tensor.counts[[0, -1]])
        return np.ones((1, 1, 3))

    found = []
    monkeypatch.setattr(crossfit, "_test_fold", of_fold)
    A = nxm.to_numpy_array(M[:2]) * [[[1]], [[4]]]  # asinh(1 / 5) and asinh(4 / 5), over their mean
    crossfit.crossfit_test(to_tensor(A), Resampling(2, 2), [null], QUICK, 0)
    assert found[0] == pytest.approx(means, abs=0.01)


def test_a_plain_difference_is_judged_by_all_shuffles_of_the_direct_statistics(monkeypatch):
    rng = np.random.default_rng(0)
    values = np.vstack([[30, 0, 1, -1], rng.normal(size=(199, 4)) * [1, 0, 1, 1]])
    rows = iter(values)
    monkeypatch.setattr(permutation, "_direct", lambda *_: next(rows))
    monkeypatch.setattr(permutation, "_refitted", None)  # a score above 8 needs no refit
    resampling = replace(Resampling(199, 2), level=0.001)
    found = permutation.permutation_test(to_tensor(M), resampling, QUICK, 0)
    values = values[:, [0, 2, 3]]
    scores = (values - values.mean(axis=0)) / values.std(axis=0)
    largest = scores[1:].max(axis=1)
    assert (found.statistic, found.pvalue) == pytest.approx((scores[0, 0], 1 / 200))
    assert list(found.aspects) == ["density", "node activity"]
    of_activity = scores[0, 1], (1 + np.sum(largest >= scores[0, 1])) / 200
    assert found.aspects["node activity"] == pytest.approx(of_activity)
