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
    assert n_layers == 364 or any(NOT_MATHS in text for text in texts)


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
