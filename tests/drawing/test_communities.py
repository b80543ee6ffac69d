import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from matplotlib.colors import to_hex

import nx_multilayer_recon as nxm
from nx_multilayer_recon.drawing import style

TEAMS = nx.ring_of_cliques(3, 8)
SWAPPED = nx.relabel_nodes(TEAMS, {3: 12, 12: 3})


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    plt.close("all")


def images(figure):
    return [np.asarray(tile.images[0].get_array()) for tile in figure.axes[0].child_axes]


def test_a_matrix_has_a_cell_for_each_edge_and_a_block_for_each_community():
    shuffled = nx.empty_graph(np.random.default_rng(0).permutation(25).tolist())
    shuffled.add_edges_from(TEAMS.edges)
    (image,) = images(nxm.draw_communities(nxm.find_communities([shuffled], 3)))
    assert image.shape == (24, 24, 4)
    assert image[..., 3].sum() == 2 * TEAMS.number_of_edges()
    for k in range(3):
        block = image[8 * k : 8 * k + 8, 8 * k : 8 * k + 8][~np.eye(8, dtype=bool)]
        assert {to_hex(cell) for cell in block} == {style.COLOURS[k].lower()}


def test_large_networks_are_binned_and_cut():
    M = [nx.ring_of_cliques(40, 10)] * 13
    figure = nxm.draw_communities(nxm.find_communities(M, resolution=1))
    assert "40 communities, in 12 of 13 layers" in figure.axes[0].get_title()
    assert [len(image) <= 150 for image in images(figure)] == [True] * 12


def test_the_bands_carry_each_node_also_over_an_empty_slice():
    M = {1: TEAMS, 2: TEAMS, 3: nx.Graph(), 4: SWAPPED, 5: SWAPPED}
    ax = nxm.draw_communities(nxm.find_communities(M, 3, by="time")).axes[0]
    widths = {0: [], 1: [], 2: []}
    for band in ax.collections[0].get_paths():
        x, y = band.vertices.T
        widths[int(x.min())].append(round(np.ptp(y[x == x.min()])))
    assert [sorted(own) for own in widths.values()] == [[8, 8, 8], [1, 1, 7, 7, 8], [8, 8, 8]]
    assert [bar.get_height() for bar in ax.patches] == [8] * 12


def test_noise_is_drawn_without_colours():
    M = [nx.gnm_random_graph(60, 200, seed=seed) for seed in range(2)]
    found = nxm.find_communities(M, by="time")
    figure = nxm.draw_communities(found)
    assert figure.axes[0].get_title() == "No communities"
    assert not any(image[..., :3].any() for image in images(figure))
    assert "communities" not in nxm.draw_layers(M, communities=found).axes[0].get_title()
    with pytest.raises(nxm.InputError, match="alluvial"):
        nxm.draw_communities(found, kind="alluvial")


def node_colours(figure):
    dots = [each for each in figure.axes[0].collections if len(each.get_offsets()) == 25]
    return [[to_hex(colour) for colour in each.get_facecolors()] for each in dots]


def test_draw_layers_takes_the_result_or_its_sets():
    M = nxm.MultilayerGraph([TEAMS, TEAMS, SWAPPED, SWAPPED], nodes=range(25))
    shared = nxm.find_communities(M, 3)
    colours = node_colours(nxm.draw_layers(M, communities=shared))
    assert colours == node_colours(nxm.draw_layers(M, communities=shared.communities()))
    assert colours[0][24] == style.GREY
    by_time = nxm.find_communities(M, 3, by="time")
    first, *_, last = node_colours(nxm.draw_layers(M, communities=by_time))
    assert first[3] == first[0] == last[0] == last[12] != last[3]
