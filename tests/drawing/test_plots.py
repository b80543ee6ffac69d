import itertools

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from matplotlib.text import Text

import nx_multilayer_recon as nxm

NOT_MATHS = r"$a_b_c \x$"  # matplotlib would refuse to typeset it


def quick_fit(M, **model):
    return nxm.fit_nntuck(M, 2, n_init=1, max_iter=20, tol=0, seed=0, **model)


def roc(M):
    predictors = {NOT_MATHS: nxm.layer_overlap_index, "_other": nx.jaccard_coefficient}
    return nxm.evaluate_link_prediction(M, predictors, layer=NOT_MATHS, n_repeats=1, seed=0)


LABELLED = {
    "panels": lambda M, **ax: nxm.draw_layers(M, links={NOT_MATHS: [(0, 5)]}, **ax),
    "stack": lambda M, **ax: nxm.draw_layers(M, kind="stack", communities=quick_fit(M), **ax),
    "similarity": lambda M, **ax: nxm.draw_similarity(nxm.layer_similarity(M), **ax),
    "Y": lambda M, **ax: nxm.draw_layer_membership(
        quick_fit(M, model="dependent", n_layer_groups=2), **ax
    ),
    "cores": lambda M, **ax: nxm.draw_cores(quick_fit(M), **ax),
    "roc": lambda M, **ax: nxm.draw_roc(roc(M), **ax),
    "calibration": lambda M, **ax: nxm.draw_calibration(roc(M), **ax),
    "pairs": lambda M, **ax: nxm.draw_comparison(nxm.compare_layers(M, seed=0), **ax),
    "groups": lambda M, **ax: nxm.draw_groups(nxm.group_layers(M, method="jaccard"), **ax),
    "matrices": lambda M, **ax: nxm.draw_communities(nxm.find_communities(M, 2), **ax),
    "coverage": lambda M, **ax: nxm.draw_coverage(nxm.layers_to_keep(M), **ax),
}


def network(n_layers):
    names = [
        NOT_MATHS,
        *(f"a rather long name for a layer, number {i}" for i in range(1, n_layers)),
    ]
    return {name: nx.gnm_random_graph(12, 15, seed=i) for i, name in enumerate(names)}


def drawn_texts(figure, monkeypatch):
    """Draw the figure, and return the text and the box of each label that appears."""
    figure.get_layout_engine().execute(figure)  # once, as in savefig
    found, draw = [], Text.draw

    def note(text, renderer):
        if text.get_visible() and text.get_text():
            found.append((text.get_text(), text.get_window_extent(renderer)))
        draw(text, renderer)

    monkeypatch.setattr(Text, "draw", note)
    figure.set_layout_engine("none")
    figure.canvas.draw()
    return found


def assert_legible(figure, monkeypatch):
    texts = drawn_texts(figure, monkeypatch)
    page = figure.bbox.padded(1)
    assert [t for t, box in texts if not all(page.contains(*xy) for xy in box.get_points())] == []
    pairs = itertools.combinations(texts, 2)
    assert [(s, t) for (s, a), (t, b) in pairs if a.padded(-0.5).overlaps(b)] == []
    return [text for text, _ in texts]


@pytest.mark.parametrize("n_layers", [2, 9, 364])
@pytest.mark.parametrize("name", LABELLED)
def test_labels_are_as_typed_whole_and_apart(monkeypatch, name, n_layers):
    texts = assert_legible(LABELLED[name](network(n_layers)), monkeypatch)
    assert n_layers == 364 or name == "calibration" or any(NOT_MATHS in text for text in texts)
    assert not any("is named" in text for text in texts)


@pytest.mark.parametrize("name", LABELLED)
def test_a_given_axes_is_used(name):
    figure, ax = plt.subplots()
    assert LABELLED[name](network(3), ax=ax) is figure
    assert len(plt.get_fignums()) == 1


def test_layers_share_positions_and_links_are_dashed(toy):
    pos = {0: (0, 0), 1: (1, 0), 2: (1, 1), 3: (0, 1)}
    figure = nxm.draw_layers(toy, pos=pos, links={"path": [(0, 2, 0.9)]}, communities=[{0, 1}])
    collections = figure.axes[0].collections
    lines = [c for c in collections if hasattr(c, "get_segments")]
    (dashed,) = [c for c in lines if c.get_linestyle()[0][1]]
    assert dashed.get_segments()[0].tolist() == [[0, 0], [1, 1]]
    assert [len(c.get_segments()) for c in lines if c is not dashed] == [3, 4, 3]
    for nodes in (c for c in collections if c not in lines):
        np.testing.assert_allclose(nodes.get_offsets() - nodes.get_offsets()[0], [*pos.values()])
        assert len(np.unique(nodes.get_facecolors(), axis=0)) == 2


@pytest.mark.parametrize("M", [[nx.empty_graph(1)], [nx.DiGraph([(0, 1)]), nx.Graph()]])
def test_tiny_networks_are_drawn(monkeypatch, M):
    assert "0" in assert_legible(nxm.draw_layers(M, with_labels=True), monkeypatch)


def test_groups_of_a_node_attribute_get_a_key(monkeypatch):
    texts = assert_legible(
        nxm.draw_layers([nx.karate_club_graph()], communities="club"), monkeypatch
    )
    assert {"Mr. Hi", "Officer"} <= set(texts)


def test_similar_layers_are_put_together(planted):
    ax = nxm.draw_similarity(nxm.layer_similarity(planted)).axes[0]
    assert [int(t.get_text()) % 2 for t in ax.get_yticklabels()] in ([0, 0, 1, 1], [1, 1, 0, 0])


@pytest.mark.parametrize("method", ["crossfit", "chi2", "split"])
def test_the_observed_statistic_is_marked(monkeypatch, planted, method):
    test = nxm.layer_dependence_test(planted, 3, method=method, n_init=2, seed=0)
    figure = nxm.draw_null_distribution(test)
    assert figure.axes[0].lines[-1].get_xdata()[0] == test.statistic
    assert_legible(figure, monkeypatch)


def test_the_best_model_is_marked(monkeypatch, planted):
    selection = nxm.select_nntuck(planted, [2, 3], n_init=1, seed=0)
    figure = nxm.draw_model_selection(selection)
    assert figure.axes[0].lines[-1].get_ydata()[0] == selection.best.auc
    assert_legible(figure, monkeypatch)


def test_the_wrong_kind_of_result_is_named(toy):
    with pytest.raises(nxm.InputError, match=r"result of nxm\.layer_similarity"):
        nxm.draw_similarity(toy)


@pytest.mark.parametrize("kind", ["panels", "stack"])
def test_the_names_of_many_nodes_do_not_overlap(monkeypatch, kind):
    G = nx.relabel_nodes(nx.barabasi_albert_graph(200, 2, seed=0), "Wide name {}".format)
    nx.set_node_attributes(G, "a long name for a group", "team")
    links = {0: [("Wide name 150", "Wide name 7")]}
    figure = nxm.draw_layers([G, G], kind=kind, links=links, communities="team", with_labels=True)
    assert {"Wide name 150", max(G, key=G.degree)} <= set(assert_legible(figure, monkeypatch))


@pytest.mark.parametrize("blank", [np.nan, None, "", np.float32("nan")])
@pytest.mark.parametrize("by_attribute", [True, False])
def test_a_blank_is_no_group(blank, by_attribute):
    G, values = nx.path_graph(3), {0: "a", 1: np.str_("a"), 2: blank}
    nx.set_node_attributes(G, values, "team")
    ax = nxm.draw_layers([G], communities="team" if by_attribute else values).axes[0]
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["a", "no value"]
    assert np.ptp(ax.collections[1].get_facecolors()[2, :3]) == 0


@pytest.mark.parametrize("pos", ["circular", "Circular_layout", nx.circular_layout])
def test_a_layout_may_be_named_or_given_as_a_function(toy, pos):
    xy = nxm.draw_layers(toy, pos=pos).axes[0].collections[1].get_offsets()
    np.testing.assert_allclose(xy, [(1, 0.5), (0.5, 1), (0, 0.5), (0.5, 0)], atol=1e-6)


def test_a_random_layout_follows_the_seed_and_a_wrong_one_is_named(toy):
    first, second = (nxm.draw_layers(toy, pos=pos).axes[0] for pos in ("spring", nx.spring_layout))
    assert (first.collections[1].get_offsets() == second.collections[1].get_offsets()).all()
    for pos, cause in (("sprang", "must be one of"), (7, "two numbers"), ({0: (0, 0)}, "node 1")):
        with pytest.raises(nxm.InputError, match=cause):
            nxm.draw_layers(toy, pos=pos)


def test_a_heat_map_of_many_layers_shows_the_largest_or_those_named():
    M = {f"size {n}": nx.gnm_random_graph(20, n, seed=n) for n in range(1, 101)}
    similarity = nxm.layer_similarity(M, method="jaccard")
    largest, named = (
        {
            text.get_text()
            for text in nxm.draw_similarity(similarity, layers=layers).axes[0].get_yticklabels()
        }
        for layers in (None, ["size 1", "size 5"])
    )
    assert largest == set(list(M)[-len(largest) :])
    assert named == {"size 1", "size 5"}


def test_the_cut_crosses_a_branch_for_each_group(planted):
    for n_groups in (1, 2, 3, 4):
        *merges, cut = (
            nxm.draw_groups(nxm.group_layers(planted, n_groups, method="jaccard")).axes[0].lines
        )
        assert sum(line.get_xdata()[1] > cut.get_xdata()[0] for line in merges) == n_groups - 1


def test_an_explanation_is_drawn_as_its_table(monkeypatch, planted):
    model = nxm.fit_link_model(
        dict(zip([0, NOT_MATHS], planted.layers.values(), strict=False)), 0, seed=0
    )
    pair = next(edge for edge in planted.layers[1].edges if edge not in planted.layers[0].edges)
    figure = nxm.draw_explanation(model, *pair)
    widths = [bar.get_width() for bar in figure.axes[0].patches]
    assert widths == [part for _, part in model.explain(*pair).rows[:-1]]
    assert any(NOT_MATHS in text for text in assert_legible(figure, monkeypatch))
    with pytest.raises(nxm.InputError, match="probability 0"):
        nxm.draw_explanation(model, 1, 1)


@pytest.mark.parametrize("directed", [False, True])
def test_a_denser_layer_has_more_ink(directed):
    M = [nx.gnm_random_graph(150, n, seed=0, directed=directed) for n in (250, 900, 4000)]
    figure = nxm.draw_layers(M, pos="random", communities={})
    figure.canvas.draw()
    darkness = 255 - np.asarray(figure.canvas.buffer_rgba())[::-1, :, :3].mean(axis=2)
    ink = []
    for frame in figure.axes[0].patches:
        left, bottom, right, top = frame.get_window_extent().extents.astype(int)
        ink.append(darkness[bottom:top, left:right].mean())
    assert 1.2 * ink[0] < ink[1] < ink[2] / 1.5


@pytest.mark.parametrize("n_groups", [6, 7, 15])
def test_each_group_has_a_colour_of_its_own(n_groups):
    M = [nx.gnm_random_graph(40, 80, seed=layer // 2) for layer in range(2 * n_groups)]
    ax = nxm.draw_groups(nxm.group_layers(M, n_groups, method="jaccard")).axes[0]
    assert len({line.get_color() for line in ax.lines[:n_groups]}) == n_groups


def test_timed_layers_are_drawn_in_the_order_of_time(toy):
    M = nxm.MultilayerGraph(toy, times={"path": 2003, "cycle": 2001, "star": 2002})
    names = [text.get_text() for text in nxm.draw_layers(M).findobj(Text)]
    assert [name for name in names if name in toy] == ["cycle", "star", "path"]


def test_a_comparison_of_predictors_shows_each_one_s_measures(monkeypatch):
    comparison = roc(network(2))
    figure = nxm.draw_comparison(comparison)
    drawn = [bars.lines[0].get_xdata().tolist() for bars in figure.axes[0].containers]
    assert drawn == [
        [getattr(found, measure) for found in comparison.values()]
        for measure in ("auc", "average_precision", "precision_at_n")
    ]
    assert {NOT_MATHS, "_other"} <= set(assert_legible(figure, monkeypatch))
    assert nxm.draw_comparison(comparison["_other"]).axes
    with pytest.raises(nxm.InputError, match="not of predictors"):
        nxm.draw_comparison(comparison, layers=[NOT_MATHS])


def test_a_forest_names_its_exact_level():
    described = nxm.describe_layers(nxm.Study([network(2), network(2)]), level=0.995)
    legend = nxm.draw_forest(described, 1).axes[0].get_legend()
    assert "99.5% interval" in [text.get_text() for text in legend.get_texts()]


@pytest.mark.filterwarnings("error")
def test_a_forest_says_if_no_pair_was_tested(monkeypatch):
    study = nxm.Study([{"a": nx.path_graph(5), "b": nx.empty_graph(5)}] * 2)
    figure = nxm.draw_forest(nxm.shared_ties(study))
    assert "nothing could be estimated" in assert_legible(figure, monkeypatch)


def test_a_leaf_of_many_layers_is_named_after_its_largest_though_a_layer_is_left_out():
    full = {k: nx.gnm_random_graph(30, 20 + k % 2 * 60, seed=k // 2) for k in range(120)}

    def leaves(layers):
        ax = nxm.draw_groups(nxm.group_layers(layers, 60, method="jaccard")).axes[0]
        return [label.get_text() for label in ax.get_yticklabels()]

    assert any("+" in name for name in leaves(full))
    assert leaves({"empty": nx.Graph()} | full) == leaves(full)
