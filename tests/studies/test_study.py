import json
import pickle

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from benchmarks.networks import VILLAGES, village_survey
from benchmarks.studies import school, unlike_networks
from nx_multilayer_recon.cli import main

STUDY = nxm.Study({f"school {k}": school(40 + 5 * k, k) for k in range(6)})
CALLS = {
    "describe_layers": {},
    "layer_similarity": {"method": "jaccard"},
    "shared_ties": {"seed": 0},
    "regress_layer": {"layer": "lunch", "n_permutations": 99, "seed": 0},
    "group_layers": {"seed": 0},
    "layers_to_keep": {"n": 2, "seed": 0},
    "layer_dependence": {"n_communities": 2, "seed": 0},
}
ANSWERS = {
    "describe_layers": lambda found: found.column("mean degree"),
    "layer_similarity": lambda found: found.matrix,
    "shared_ties": lambda found: [found.observed, found.expected, found.pvalues],
    "regress_layer": lambda found: [found.coefficients, found.pvalues],
    "group_layers": lambda found: found.groups,
    "layers_to_keep": lambda found: [found.layers, found.coverage],
    "layer_dependence": lambda found: found.model,
}


def rounded(answer):
    def plain(value):
        return np.asarray(value).tolist()

    text = json.dumps(answer, default=plain)
    return repr(json.loads(text, parse_float=lambda number: float(f"{float(number):.7g}")))


@pytest.mark.parametrize("name", CALLS)
def test_a_study_of_one_network_gives_its_answer(name):
    M = STUDY["school 2"]
    alone, pooled = (getattr(nxm, name)(x, **CALLS[name]) for x in (M, nxm.Study([M])))
    assert rounded(ANSWERS[name](pooled)) == rounded(ANSWERS[name](alone))
    assert rounded(ANSWERS[name](pooled.by_network[0])) == rounded(ANSWERS[name](alone))


@pytest.mark.parametrize("name", CALLS)
def test_threads_change_nothing_and_the_result_can_be_shown(name):
    one, two = (getattr(nxm, name)(STUDY, **CALLS[name], n_jobs=n) for n in (1, 2))
    assert one.to_pandas().equals(two.to_pandas())
    assert "6 networks" in str(one)
    assert list(one.by_network) == list(STUDY)
    assert nxm.draw_forest(one).axes


def test_dask_gives_the_same_result():
    import joblib
    from dask.distributed import Client

    expected = nxm.shared_ties(STUDY, seed=0).table.rows
    with Client(processes=False, dashboard_address=None), joblib.parallel_config(backend="dask"):
        assert nxm.shared_ties(STUDY, seed=0, n_jobs=2).table.rows == expected


def test_equal_labels_join_nothing():
    G, H = (nx.gnm_random_graph(30, 60, seed=seed) for seed in (0, 1))
    study = nxm.Study([{"a": G, "b": H}, {"a": H, "b": G}])
    assert nxm.shared_ties(study).observed[0, 1] == 2 * len(nx.intersection(G, H).edges)


def test_a_layer_that_a_network_lacks_is_unobserved_and_not_empty():
    M = STUDY["school 0"]
    found = nxm.describe_layers(nxm.Study([M, M.select(["work", "sport"])]))
    assert found.column("mean degree") == nxm.describe_layers(M).column("mean degree")


def test_names_that_nearly_match_are_refused():
    G = nx.path_graph(3)
    with pytest.raises(nxm.InputError, match=r"'lend money'.*'Lend_money'"):
        nxm.Study([{"lend money": G}, {"Lend_money": G}])
    assert nxm.Study([{"wave 1": G}, {"wave 2": G}]).layers == ("wave 1", "wave 2")


def test_a_network_that_fails_is_named_and_costs_nothing_else():
    empty = dict.fromkeys(STUDY.layers, nx.empty_graph(5))
    with pytest.warns(nxm.NetworkFailedWarning, match="closed"):
        found = nxm.regress_layer(nxm.Study({**STUDY, "closed": empty}), "lunch", seed=0)
    assert list(found.failed) == ["closed"]
    assert found.coefficients == nxm.regress_layer(STUDY, "lunch", seed=0).coefficients


def test_a_dropped_question_is_recovered_if_it_follows_a_kept_one():
    for kept, dropped, low, high in (("sport", "lunch", 0.2, 1), ("lunch", "sport", 0, 0.2)):
        found = nxm.layers_to_keep(STUDY, 2, keep=["work", kept], seed=0)
        assert low < found.table.column("recovered")[dropped] < high


@pytest.fixture
def files(tmp_path):
    rows = {
        name: [f"{u},{v},{layer}" for layer, G in M.layers.items() for u, v in G.edges]
        for name, M in STUDY.items()
    }
    for name, own in rows.items():
        (tmp_path / f"{name}.csv").write_text("\n".join(["from,to,type", *own]))
    together = [f"{name},{row}" for name, own in rows.items() for row in own]
    (tmp_path / "all.txt").write_text("\n".join(["site,from,to,type", *together]))
    return tmp_path


def test_many_files_and_one_table_give_the_same_study(files):
    for study in (
        nxm.read_study(files / "*.csv"),
        nxm.read_study(files / "all.txt", network="site"),
    ):
        assert list(study) == list(STUDY)
        for name, M in study.items():
            for layer, G in M.layers.items():
                assert nx.utils.edges_equal(G.edges, STUDY[name].layers[layer].edges)


def test_the_command_reports_a_study_and_draws_it(files, capsys):
    figure = files / "forest.png"
    main([str(files / "all.txt"), "--study", "--network", "site", "--figure", str(figure)])
    assert "Study: 6 networks" in capsys.readouterr().out
    assert figure.stat().st_size


def test_the_villages_questions_fall_into_their_four_pairs(data):
    groups = nxm.group_layers(nxm.Study({n: village_survey(n) for n in VILLAGES})).groups
    assert {frozenset(group) for group in groups} == {
        frozenset(pair)
        for pair in (
            ("borrowmoney", "receivemoney"),
            ("receiveadvice", "helpdecision"),
            ("keroricecome", "keroricego"),
            ("visitcome", "visitgo"),
        )
    }


def test_a_misspelt_name_is_found_among_very_many():
    networks = unlike_networks(60)
    name = next(iter(networks[0]))
    for slip in ("x" + name[1:], name[:-1], name[:5] + name[6:], name[::-1]):
        with pytest.raises(nxm.InputError, match=f"{name}.*{slip}"):
            nxm.Study([*networks, {slip: nx.path_graph(2)}])


def test_layers_are_filled_in_only_for_the_networks_that_are_used(monkeypatch):
    networks = unlike_networks(10)
    made = []
    monkeypatch.setattr(
        nx.Graph, "__init__", lambda G, *_, init=nx.Graph.__init__: made.append(init(G))
    )
    study = nxm.Study(networks)
    assert "50 layers" in repr(study)
    assert not made
    assert tuple(study[3].layers) == study.layers
    assert study[3] is study[3]


@pytest.mark.parametrize(
    ("function", "options"),
    [(nxm.layer_similarity, {"method": "simhash"}), (nxm.layers_to_keep, {"n": 2})],
)
def test_a_second_call_gives_the_same_answer(function, options):
    study = nxm.Study([school(1500, seed) for seed in (0, 1)])  # so that pairs are sampled
    first, second = (function(study, **options).to_pandas() for _ in range(2))
    assert first.equals(second)


@pytest.mark.parametrize(
    "function", [nxm.compare_layers, nxm.consensus, nxm.to_networkx, nxm.MultilayerGraph]
)
def test_a_function_of_one_network_says_that_it_got_a_study(function):
    with pytest.raises(nxm.InputError, match="one network, not a Study"):
        function(STUDY)


@pytest.mark.parametrize(
    "derived",
    [
        lambda study: study,
        lambda study: study.select(["early", "mid", "late"]),
        lambda study: study.reverse().reverse(),
        lambda study: pickle.loads(pickle.dumps(study)),
    ],
)
def test_each_network_keeps_its_design(derived):
    G = nx.DiGraph(nx.complete_bipartite_graph(2, 3))
    G.remove_edges_from(list(G.out_edges([0, 2, 3, 4])))
    north = nxm.MultilayerGraph(dict.fromkeys(["early", "mid", "late"], G), times=[1, 2, 5])
    south = nxm.MultilayerGraph(
        north.select(["early", "late"]),
        nodes={0: {"age": 7}},
        unobserved=nxm.unobserved(sources=[0], layers="late"),
    )
    study = nxm.Study([north, south])
    assert study._is_ordered
    study._is_ordered = False
    study = derived(study)
    assert not study._is_ordered
    assert study[1].times == north.times
    assert study[1].node_attributes()[0] == {"age": 7, "bipartite": 0}
    assert nxm.to_numpy_array(study[1]).mask.sum(axis=(1, 2)).tolist() == [0, 20, 4]


def test_the_studys_order_of_layers_is_not_taken_for_a_networks_order_in_time():
    G = nx.path_graph(3)
    study = nxm.Study([{"a": G, "c": G}, {"a": G, "b": G, "c": G}])
    assert [M._is_ordered for M in study.values()] == [False, False]
    assert all(M._is_ordered for M in study.select(["a", "b", "c"]).values())


def test_the_pooled_description_honours_sides_and_non_respondents():
    arcs = nx.DiGraph([(0, 1), (0, 2), (1, 2), (1, 0)])
    survey = nxm.MultilayerGraph({"a": arcs}, unobserved=nxm.unobserved(sources=[2]))
    assert nxm.describe_layers(nxm.Study([survey, survey]))[0]["mean degree"] == 2
    found = nxm.describe_layers(
        nxm.Study([{"a": nx.complete_bipartite_graph(2, n)} for n in (2, 3)])
    )
    assert found[0]["density"] == 1
    assert "two-mode" in found.caption


def test_an_empty_layer_lowers_the_pooled_degree_and_density(tmp_path, capsys):
    path = tmp_path / "ties.csv"
    path.write_text("school,from,to,type\nN,a,b,friend\nN,b,c,bully\nS,a,c,friend")
    bully = nxm.describe_layers(nxm.read_study(path, network="school")).row("bully")
    assert (bully["mean degree"], bully["density"], bully["networks"]) == (0.5, 0.5, 2)
    main([str(path), "--study", "--network", "school", "--only", "similar"])
    assert "Read 1 file " in capsys.readouterr().out


def test_a_term_that_one_network_leaves_out_is_left_out_in_all():
    def layer(first_target, seed):
        G = nx.bipartite.random_graph(12, 12, 0.4, seed=seed)
        G = nx.relabel_nodes(G, {12 + k: first_target + k for k in range(12)})
        nx.set_node_attributes(G, {node: node // 100 for node in G}, "bipartite")
        return G

    def network(first_target, seed):
        return {
            "a": layer(100, seed),
            "b": layer(100, seed + 1),
            "c": layer(first_target, seed + 2),
        }

    study = nxm.Study([network(100, 0), network(200, 3)])
    options = {"n_permutations": 9, "seed": 0}
    found = nxm.regress_layer(study, "a", **options)
    assert found.left_out == ("c",)
    assert found.coefficients == nxm.regress_layer(study, "a", ["b"], **options).coefficients
    unlike = nxm.Study([network(200, 0) | {"b": layer(200, 6), "c": layer(100, 7)}, study[1]])
    with pytest.raises(nxm.InputError, match="in every network"):
        nxm.regress_layer(unlike, "a", **options)
