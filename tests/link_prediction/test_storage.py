import datetime
import io
import json
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nx_multilayer_recon as nxm
from nx_multilayer_recon.link_prediction.features import paths

STORED = Path(__file__).with_name("link_model_v1.npz")
STORED_SCORES = {("a", 12): 0.086736, ("é", 1): 0.024078, (2.5, "é"): 0.085893, (15, 16): 0.028492}
LABELS = ["a", 1, 2.5, (1, ("b", 2)), frozenset([3]), datetime.date(2020, 1, 2), np.int64(7), "é"]


def small_model():
    """The stored sample is this model, as format 1 saved it."""
    layers = nxm.planted_multilayer_graph(20, 2, 2, mean_degree=4, directed=True, seed=0).layers
    graphs = [
        nx.relabel_nodes(G, {i: LABELS[i] if i < 8 else i + 2 for i in G}) for G in layers.values()
    ]
    return nxm.fit_link_model(
        {("work", 1): graphs[0], "lunch": graphs[1]}, ("work", 1),
        missing=nxm.unobserved(sources=["a", 1], layers=("work", 1)), found=[], absent=[("a", 2.5)],
        attributes="community", weight="weight", seed=0,
    )  # fmt: skip


def answers(model):
    pairs = [(u, v) for u in LABELS for v in LABELS]
    explained = model.explain("é", 1).rows
    return repr(model), model.top(9), list(model.predict(pairs)), explained, model.suspect_links(3)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    model, path = small_model(), tmp_path_factory.mktemp("models") / "model"
    model.save(path)
    return model, path


def test_a_loaded_model_gives_identical_answers(saved):
    assert answers(nxm.load_link_model(saved[1])) == answers(saved[0])


def test_a_two_mode_model_stays_one(tmp_path):
    model = nxm.fit_link_model([nx.davis_southern_women_graph()], 0, seed=0)
    model.save(tmp_path / "model")
    assert nxm.load_link_model(tmp_path / "model").top(999) == model.top(999)
    assert len(model.top(999)) == 18 * 14 - 89


def test_a_model_of_format_1_still_opens():
    model = nxm.load_link_model(STORED)
    pairs, expected = zip(*STORED_SCORES.items(), strict=True)
    assert [p for *_, p in model.predict(pairs)] == pytest.approx(expected, rel=1e-3)


def rewritten(path, **changes):
    arrays, content = dict(np.load(path)), io.BytesIO()
    header = json.loads(arrays["header"].tobytes()) | changes.pop("header", {})
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    np.savez(content, **arrays | {name: change(arrays[name]) for name, change in changes.items()})
    return content.getvalue()


def test_other_files_get_a_clear_error(saved, tmp_path):
    whole, path = saved[1].read_bytes(), tmp_path / "model"
    trees, slopes = (
        next(name for name in np.load(saved[1]) if name.endswith(end))
        for end in ("trees/feature", "slopes")
    )
    (stated,) = json.loads(np.load(saved[1])["header"].tobytes())["models"]
    for content, cause in [
        (rewritten(saved[1], header={"version": 99}), "format 99.*upgrade"),
        (rewritten(saved[1], **{"entries/target": lambda x: x + 99}), "damaged"),
        (rewritten(saved[1], **{trees: lambda x: x + 999}), "damaged"),
        (rewritten(saved[1], **{slopes: lambda x: x * np.nan}), "damaged"),
        (rewritten(saved[1], **{slopes: lambda x: x[:-1]}), "damaged"),
        (rewritten(saved[1], header={"models": [stated | {"missing_share": 1.5}]}), "damaged"),
        (whole[: len(whole) // 2], "damaged"),
        (b"", "no link model"),
        (b"source,target\n", "no link model"),
    ]:
        path.write_bytes(content)
        with pytest.raises(nxm.FileFormatError, match=cause):
            nxm.load_link_model(path)


def test_an_array_s_broken_header_is_damage(saved, tmp_path):
    with zipfile.ZipFile(saved[1]) as whole, zipfile.ZipFile(tmp_path / "model", "w") as broken:
        for name in whole.namelist():
            broken.writestr(name, whole.read(name).replace(b", }", b", '", 1))
    with pytest.raises(nxm.FileFormatError, match="it is damaged"):
        nxm.load_link_model(tmp_path / "model")


@given(st.floats(0, 1, exclude_max=True), st.integers(1, 255))
def test_a_changed_byte_is_noticed_or_harmless(saved, where, change):
    content, path = bytearray(saved[1].read_bytes()), saved[1].with_name("changed")
    content[int(where * len(content))] ^= change
    path.write_bytes(content)
    try:
        loaded = nxm.load_link_model(path)
    except nxm.FileFormatError:
        return
    assert loaded.top(5) == saved[0].top(5)


@pytest.mark.parametrize(
    ("end", "change"),
    [
        ("curve/knots", lambda x: x[:, None]),
        ("curve/slopes", lambda x: x[:-1]),
        ("curve/height", lambda x: np.tile(x, 2)),
        ("probe/ends", lambda x: x - 99),
        ("probe/probabilities", lambda x: x[:1]),
        ("trees/threshold", lambda x: x[:, :1]),
        ("trees/value", lambda x: x[:, :1]),
        ("entries/counts", lambda x: -x),
        ("entries/source", lambda x: x[::-1]),
    ],
)
def test_an_array_of_the_wrong_shape_or_range_is_damage(saved, tmp_path, end, change):
    name = next(name for name in np.load(saved[1]) if name.endswith(end))
    (tmp_path / "model").write_bytes(rewritten(saved[1], **{name: change}))
    with pytest.raises(nxm.FileFormatError, match="it is damaged"):
        nxm.load_link_model(tmp_path / "model")


def test_a_label_that_cannot_be_stored_leaves_the_old_file(tmp_path):
    (tmp_path / "model").write_text("old")
    with pytest.raises(nxm.InputError, match="relabel it"):
        nxm.fit_link_model([nx.path_graph([0, 1, object()])], 0).save(tmp_path / "model")
    assert (tmp_path / "model").read_text() == "old"


@pytest.mark.parametrize("version", ["link_models_v1", "link_models_v2"])
def test_the_released_samples_keep_their_probabilities(data, version):
    folder = data.parent / "released" / version
    if not folder.is_dir():
        pytest.skip("the stored samples are absent")
    for name, rows in json.loads((folder / "expected.json").read_text()).items():
        loaded = nxm.load_link_model((folder / name).with_suffix(".npz"))
        if isinstance(loaded, nxm.LinkModels):
            found = [next(loaded[layer].predict([(u, v)]))[2] for u, v, layer, _ in rows]
        else:
            found = [p for *_, p in loaded.predict(row[:2] for row in rows)]
        assert found == pytest.approx([row[-1] for row in rows], abs=1e-4)


def test_a_model_of_format_1_can_be_saved_again(tmp_path):
    model = nxm.load_link_model(STORED)
    model.save(tmp_path / "model")
    assert answers(nxm.load_link_model(tmp_path / "model")) == answers(model)


def test_a_feature_that_has_changed_is_noticed_on_loading(saved, monkeypatch):
    counted = paths.common_neighbours
    monkeypatch.setattr(paths, "common_neighbours", lambda *given: 3 * counted(*given) + 1)
    with pytest.raises(nxm.FileFormatError, match="no longer gives the values"):
        nxm.load_link_model(saved[1])


def test_dates_of_numpy_come_back(tmp_path):
    days = list(np.datetime64("2020-01-01") + np.arange(34))
    G = nx.relabel_nodes(nx.karate_club_graph(), dict(enumerate(days)))
    model = nxm.fit_link_model({days[0]: G}, days[0], seed=0)
    model.save(tmp_path / "model")
    loaded = nxm.load_link_model(tmp_path / "model")
    assert loaded.top(5) == model.top(5)
    assert isinstance(loaded.top(1)[0][0], np.datetime64)
