from datetime import date, datetime

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.times import timeline, told_times


@pytest.mark.parametrize(
    ("names", "steps"),
    [
        ([2011, 2012, 2013, 2018], [0, 1, 2, 7]),
        (["9", "10", "11"], [0, 1, 2]),
        ([0.5, 1.0, 2.0], [0, 1, 3]),
        (["wave2", "Wave3", "wave10"], [0, 1, 8]),
        (["net_v2_day9", "net_v2_day10"], [0, 1]),
        (["2019-11", "2019-12", "2020-01", "2020-03"], [0, 1, 2, 4]),
        ([201911, 201912, 202001], [0, 1, 2]),
        ([20191231, 20200101, 20200102], [0, 1, 2]),
        (["trade 2019Q4", "trade 2020Q1", "trade 2020Q3"], [0, 1, 3]),
        (["2020-W52", "2020-W53", "2021-W01"], [0, 1, 2]),
        (["Dec 2019", "January 2020", "Feb 2020"], [0, 1, 2]),
        ([date(2020, 1, 31), date(2020, 2, 29), date(2020, 3, 31)], [0, 1, 2]),
        (["2020-01-01T23:00", "2020-01-02T00:00", "2020-01-02T02:00"], [0, 1, 3]),
    ],
)
def test_names_tell_their_order_and_distances(names, steps):
    found = timeline(names[::-1], None, is_ordered=False)
    assert list(found.items()) == list(zip(names, steps, strict=True))


@pytest.mark.parametrize(
    "names",
    [["dec", "jan"], ["01/02/2024", "02/01/2024"], ["work1", "lunch2"], ["a1b2", "a2b1"], ["1", 1]],
)
def test_other_names_need_an_order_from_the_user(names):
    assert told_times(names) is None
    assert list(timeline(names, None, is_ordered=True)) == names
    with pytest.raises(nxm.InputError, match="order in time"):
        timeline(names, None, is_ordered=False)


@given(st.lists(st.integers(0, 500), min_size=1, unique=True), st.integers(1, 86_400))
def test_steps_do_not_depend_on_the_unit_or_the_origin(times, unit):
    names = [f"layer {chr(0x100 + k)}" for k in range(len(times))]
    plain = timeline(names, dict(zip(names, times, strict=True)), False)
    scaled = {name: 1e9 + unit * time for name, time in zip(names, times, strict=True)}
    assert timeline(names, scaled, False) == pytest.approx(plain)


def test_times_are_checked_and_made_plain(toy):
    given = [np.datetime64("2020-01-01"), "2020-02-01", pd.Period("2020-03")]
    times = nxm.MultilayerGraph(toy, times=given).times
    assert list(times.values()) == [datetime(2020, 1, 1), date(2020, 2, 1), datetime(2020, 3, 1)]
    assert nxm.MultilayerGraph(toy).times is None
    for bad, cause in [
        ({"path": 1, "cycle": date(2020, 1, 1)}, "all numbers or all dates"),
        ({"path": float("nan")}, "a number or a date"),
        ({"path": pd.NaT}, "a number or a date"),
        ({"paths": 1}, "did you mean 'path'"),
        ([1, 2], "one for each layer"),
    ]:
        with pytest.raises(nxm.InputError, match=cause):
            nxm.MultilayerGraph(toy, times=bad)
    with pytest.raises(nxm.InputError, match="same time"):
        nxm.fit_forecast(nxm.MultilayerGraph(toy, times=[1, 2, 2]))


def test_times_follow_the_layers(toy):
    M = nxm.MultilayerGraph(toy, times={"path": 3, "cycle": 1})
    M.add_layer(nx.Graph(), "later", time=4)
    M.remove_layer("cycle")
    assert M.times == {"path": 3, "later": 4}
    assert M.select(["later", "star"]).times == {"later": 4}
    years = nxm.MultilayerGraph({2018: nx.Graph(), 2019: nx.Graph()}, times=[2018, 2019])
    years.add_layer(nx.Graph(), 2020)
    years.add_layer(nx.Graph(), "distance")
    assert years.times == {2018: 2018, 2019: 2019, 2020: 2020}
