import matplotlib.pyplot as plt
import pytest

import nx_multilayer_recon as nxm

from .test_plots import assert_legible


@pytest.fixture(scope="module")
def M():
    return nxm.planted_multilayer_graph(40, 2, 2, seed=1)


@pytest.fixture(scope="module")
def model(M):
    return nxm.fit_link_model(M, 0, seed=0)


def test_each_round_shows_its_tests_hits_expectation_and_interval(model, monkeypatch):
    links = model.top(90)
    first, second = links[:60], links[60:]
    rounds = [(model, iter(first[:7]), iter(first[7:])), (model, [], second)]
    figure = nxm.draw_screen(iter(rounds), level=0.5)
    (ax,) = figure.axes
    tests, intervals = ax.containers
    assert [bar.get_height() for bar in tests] == [60, 30]
    assert ax.lines[0].get_xydata().tolist() == [[1, 7], [2, 0]]
    for own, bar, line in zip(
        (first, second), intervals, ax.collections[0].get_segments(), strict=True
    ):
        assert (bar.get_y(), bar.get_y() + bar.get_height()) == model.hits_interval(own, 0.5)
        assert line[0, 1] == pytest.approx(sum(p for *_, p in own))
    assert "50% interval" in assert_legible(figure, monkeypatch)


def test_the_models_of_all_layers_are_drawn_on_a_given_axes(M):
    models = nxm.fit_link_models(M, seed=0)
    links = models.top(10)
    figure, ax = plt.subplots()
    assert nxm.draw_screen([(models, links[:2], links[2:])], ax=ax) is figure
    assert ax.lines[0].get_xydata().tolist() == [[1, 2]]


def test_what_is_no_list_of_rounds_is_refused(model):
    links = model.top(3)
    for rounds in (model, [model], [(model, links)], [(model, 2, 1)], (model, links, [])):
        with pytest.raises(nxm.InputError, match=r"\(model, hits, misses\)"):
            nxm.draw_screen(rounds)
    with pytest.raises(nxm.InputError, match="no round"):
        nxm.draw_screen([])
