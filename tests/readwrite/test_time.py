"""Logs of events that are cut into slices, and the order of layers."""

import io
import tracemalloc
from collections import Counter
from datetime import date, datetime, timedelta

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon.cli import main
from nx_multilayer_recon.readwrite import events

pd = pytest.importorskip("pandas")

LOG = """Source,Target,Timestamp
a,b,2024-03-02 09:00
a,b,2024-01-31 23:59
a,b,2024-01-01 00:00
b,c,2024-01-15 12:00"""
CALLS = """from,to,type,date
a,b,call,2024-03-05
a,b,call,2024-01-02
a,b,call,2024-01-03
b,c,text,2024-01-09"""


def weights(M):
    return {(name, u, v): w for name, G in M.layers.items() for u, v, w in G.edges(data="weight")}


def cut(times, **options):
    text = "from;to;t\n" + "".join(f"a;b;{time}\n" for time in times)
    return nxm.read_edgelist(io.StringIO(text), time="t", **options)


def test_the_advice_for_a_log_leads_to_slices(saved):
    with pytest.raises(nxm.FileFormatError) as error:
        nxm.read_network(saved(LOG))
    M = nxm.read_network(saved(LOG), **error.value.remedies[0])
    assert M.times == {f"2024-0{month}": date(2024, month, 1) for month in (1, 2, 3)}
    assert list(M.layers) == list(M.times)
    assert weights(M) == {
        ("2024-01", "a", "b"): 2, ("2024-01", "b", "c"): 1, ("2024-03", "a", "b"): 1,
    }  # fmt: skip
    assert [M.source[0][key] for key in ("rows", "used", "merged")] == [4, 3, 1]


def test_the_command_cuts_a_log(saved, capsys):
    assert main([str(saved(LOG))]) == 2
    assert "--time Timestamp --every month" in capsys.readouterr().err
    for every, n_layers in (("month", 3), ("2 months", 2)):
        assert main([str(saved(LOG)), "--time", "2", "--every", every, "--only", "keep"]) == 0
        assert f"{n_layers} layers" in capsys.readouterr().out


@pytest.mark.parametrize("form", ["seconds", "text", "frame", "quoted", "spaces"])
@pytest.mark.parametrize(
    ("every", "period"), [("hour", "h"), ("day", "D"), ("week", "W"), ("month", "M"), ("year", "Y")]
)
def test_the_counts_are_those_of_pandas(saved, monkeypatch, form, every, period):
    monkeypatch.setattr(events, "_FEWEST_TO_MERGE", 50)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(5, size=(600, 2)), columns=["from", "to"])
    seconds = 1_703_000_000 + rng.integers(20 * 86_400, size=600)
    frame["t"] = pd.to_datetime(seconds, unit="s")
    starts = frame["t"].dt.to_period(period).dt.start_time
    expected = Counter(zip(starts, map(frozenset, frame[["from", "to"]].values), strict=True))
    options = {"time": "t", "every": every, "directed": False}
    if form == "frame":
        M = nxm.from_pandas_edgelist(frame, **options)
    else:
        table = frame.assign(t=seconds) if form in ("seconds", "spaces") else frame
        text = table.to_csv(index=False, quoting=int(form == "quoted"), sep=", "[form == "spaces"])
        M = nxm.read_network(saved(text), **options)
    found = {
        (pd.Timestamp(M.times[name]), frozenset(ends)): w for (name, *ends), w in weights(M).items()
    }
    assert found == expected
    assert len(M.layers) == len(pd.period_range(starts.min(), starts.max(), freq=period))


@pytest.mark.parametrize(("every", "frequency"), [("day", "D"), ("hour", "h")])
def test_real_contacts(data, every, frequency):
    path = data / "contacts" / "thiers_2012.csv"
    M = nxm.read_network(path, time=0, source=1, target=2, every=every)
    frame = pd.read_csv(path, sep="\t", header=None)
    expected = frame.groupby([pd.to_datetime(frame[0], unit="s").dt.floor(frequency), 1, 2]).size()
    assert len(weights(M)) == len(expected)
    names = {pd.Timestamp(time): name for name, time in M.times.items()}
    assert all(M.layers[names[t]][u][v]["weight"] == n for (t, u, v), n in expected.items())


@pytest.mark.parametrize(
    ("times", "every", "names"),
    [
        ([2016, 2011, 2012], None, [2011, 2012, 2016]),
        ([2013, 2011], "year", [2011, 2012, 2013]),
        ([1999, 2011], 10, [1990, 2000, 2010]),
        ([0.3, 0.1], 0.1, [0.1, 0.2, 0.3]),
        (["wave10", "wave2"], None, ["wave2", "wave10"]),
        (["2019-03", "2018-12"], None, ["2018-12", "2019-03"]),
        ([20240131, 20240201], "month", ["2024-01", "2024-02"]),
        (["2024/1/7 9:05", "2024/01/08"], "week", ["2024-01-01", "2024-01-08"]),
        (["1969-12-31 23:59"], timedelta(minutes=15), ["1969-12-31T23:45"]),
        (["2024-01-01T23:30-05:00"], "day", ["2024-01-01"]),
        (["2024-01-01T23:30-05:00"], "hour", ["2024-01-02T04:00"]),
    ],
)
def test_the_names_of_slices(times, every, names):
    M = cut(times, every=every)
    assert list(M.layers) == list(M.times) == names
    assert sum(weights(M).values()) == len(times)


@pytest.mark.parametrize(
    ("times", "every", "cause"),
    [
        (["01/02/2024"], "day", "line 2.*day or the month first"),
        (["01/02/2024"], None, "day or the month first"),
        (["2024-01-01", "2024-02-30"], "day", "line 3.*no ISO date"),
        ([1, "nan"], 1, "line 3.*no plain number"),
        ([1, ""], 1, "line 3.*has no time"),
        ([1_700_000_000_000], "day", "milliseconds"),
        ([2011, 2012], "month", "hardly Unix seconds"),
        ([45292.4, 45361.5], "hour", "hardly Unix seconds"),
        (["2024-01-01"], 7, "needs a unit"),
        (["spring", "fall"], None, "do not tell their order"),
        (["1024-01-01", "2024-01-01"], "hour", "the limit is 100,000"),
        ([1], 0, "above 0"),
        ([1], "fortnight", "must be hour"),
    ],
)
def test_times_that_are_refused(times, every, cause):
    with pytest.raises(nxm.InputError, match=cause):
        cut(times, every=every)


def test_weights_add_up_and_no_sum_is_a_code(saved):
    rows = [
        ("a", "b", 4, 1),
        ("a", "b", 5, 1),
        ("b", "c", 9, 1),
        ("a", "c", 0, 3),
        ("d", "", "", ""),
    ]
    M = nxm.read_network(saved("from,to,weight,t", rows), time="t", every=1, unknown=[9])
    assert weights(M) in ({(1, "a", "b"): 9}, {(1, "b", "a"): 9})
    assert set(M.nodes) == set("abcd")
    assert np.argwhere(nxm.to_numpy_array(M).mask)[:, 0].tolist() == [0, 0]


def test_a_late_zero_raises_the_question_of_weights(saved):
    path = saved("a,b,t,flow", [(1, 2, 2011, 5)] * 200 + [(1, 3, 2011, 0)])
    with pytest.raises(nxm.FileFormatError, match="'flow' the weight"):
        nxm.read_network(path, source="a", target="b", time="t")


def test_a_frames_row_is_never_its_header():
    frame = pd.DataFrame([(0, 1, 2), (1, 2, 2)])
    for column in ("time", "layer"):
        assert (
            nxm.from_pandas_edgelist(frame, source=0, target=1, **{column: 2}).number_of_edges()
            == 2
        )


def test_empty_slices_have_the_direction_of_the_others(saved):
    M = nxm.read_network(saved("sender,receiver,t\na,b,1\nb,a,3"), time="t", every=1)
    assert [G.is_directed() for G in M.layers.values()] == [True] * 3


def test_a_log_in_parts_and_in_a_workbook(saved, tmp_path):
    header, *rows = LOG.splitlines()
    options = {"time": "Timestamp", "every": "month"}
    expected = weights(nxm.read_network(saved("\n".join([header, *rows, header, ",,"])), **options))
    for part in (0, 1):
        saved("\n".join([header, *rows[part::2]]), name=f"parts/{part}.csv")
    assert weights(nxm.read_network(tmp_path / "parts", **options)) == expected
    pytest.importorskip("openpyxl")
    pd.read_csv(io.StringIO(LOG), parse_dates=[2]).to_excel(tmp_path / "log.xlsx", index=False)
    assert weights(nxm.read_network(tmp_path / "log.xlsx", **options)) == expected


def test_a_late_row_of_another_width_is_refused():
    with pytest.raises(nxm.FileFormatError, match="line 202: the row has 4 fields"):
        cut([1] * 200 + ["1;2"])


def test_memory_follows_the_distinct_edges(monkeypatch):
    monkeypatch.setattr(events, "_FEWEST_TO_MERGE", 1000)

    def peak(n_events):
        rows = (f"{i % 7},{i % 11 + 7},{i}.5,{i}\n" for i in range(n_events))
        file = io.BytesIO("".join(["from,to,weight,t\n", *rows]).encode())
        tracemalloc.start()
        nxm.read_edgelist(file, time="t", every=10**6)
        found = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return found

    assert peak(45_000) < 1.3 * peak(15_000)


def test_layers_in_time_are_a_study(saved, capsys):
    path = saved(CALLS)
    options = {"time": "date", "every": "month", "layer": "type"}
    with pytest.raises(nxm.FileFormatError, match="read_study") as error:
        nxm.read_network(path, **options)
    assert nxm.read_network(path, **options | error.value.remedies[0]).number_of_edges() == 3
    study = nxm.read_study(path, **options)
    assert {name: weights(M) for name, M in study.items()} == {
        "2024-01": {("call", "a", "b"): 2, ("text", "b", "c"): 1},
        "2024-02": {},
        "2024-03": {("call", "a", "b"): 1},
    }
    assert list(study) == sorted(study)
    assert all(len(M.nodes) == 3 and not M.unobserved for M in study.values())
    flags = ["--study", "--time", "date", "--every", "month", "--only", "similar"]
    assert main([str(path), *flags]) == 0
    assert "3 networks, 2 layers" in capsys.readouterr().out


def test_a_hole_stays_in_its_slice(saved):
    path = saved("ego,alter,type,weight,t\na,b,x,-9,1\na,b,x,1,2\nb,a,y,1,1")
    study = nxm.read_study(path, time="t", unknown=[-9])
    assert nxm.to_numpy_array(study[1]).mask.sum(axis=(1, 2)).tolist() == [1, 0]
    assert not study[2].unobserved


def test_the_networks_of_one_table_share_their_slices(saved):
    path = saved("school,from,to,year\nA,a,b,2011\nB,a,b,2013")
    for M in nxm.read_study(path, network="school", time="year", every="year").values():
        assert list(M.layers) == list(M.times) == [2011, 2012, 2013]
        assert (M.number_of_edges(), bool(M.unobserved)) == (1, False)


@pytest.mark.parametrize(
    ("heading", "names", "times"),
    [
        ("year", [2016, 2011], {2011: 2011, 2016: 2016}),
        ("Wave", ["w10", "w2"], {"w2": 2, "w10": 10}),
        (
            "type",
            ["2020-02", "2019-03"],
            {"2019-03": date(2019, 3, 1), "2020-02": date(2020, 2, 1)},
        ),
        ("type", [2, 1], None),
        ("month", ["jan", "feb"], None),
    ],
)
def test_layers_that_are_times(saved, heading, names, times):
    path = saved(f"from,to,{heading}", [("a", "b", name) for name in names])
    G = nx.MultiGraph([("a", "b", {heading: name}) for name in names])
    nx.write_graphml(G, path.with_suffix(".graphml"))
    for M in (
        nxm.read_network(path, layer=heading),
        nxm.read_network(path.with_suffix(".graphml"), layer=heading),
        nxm.from_pandas_edgelist(pd.read_csv(path), layer=heading),
        nxm.from_networkx(G, layer=heading),
    ):
        assert (M.times, list(M.layers)) == (times, list(times or names))
        assert M._is_ordered == bool(times)


def test_only_a_user_puts_files_in_order(saved, tmp_path, capsys):
    months = ["jan", "feb", "mar", "apr"]
    paths = [
        saved("from,to", nx.gnm_random_graph(20, 50, seed).edges, f"months/{month}.csv")
        for seed, month in enumerate(months)
    ]
    folder = tmp_path / "months"
    given = nxm.read_network(paths)
    assert (list(given.layers), given._is_ordered) == (months, True)
    assert nxm.read_study(paths, layer=False)._is_ordered
    for listed in (str(folder / "*.csv"), folder, [folder]):
        assert not nxm.read_network(listed)._is_ordered
        assert not nxm.read_study(listed, layer=False)._is_ordered
    assert not nxm.read_layer_files(folder.glob("*.csv"))._is_ordered
    assert main([*map(str, sorted(paths)), "--forecast"]) == 2  # as a shell expands a pattern
    assert "order in time" in capsys.readouterr().err


def test_hours_are_datetimes():
    assert cut([1_353_303_380], every="hour").times == {
        "2012-11-19T05:00": datetime(2012, 11, 19, 5)
    }


def test_a_column_of_layers_that_the_header_names_is_not_merged_unasked(saved):
    path = saved(CALLS)
    options = {"time": "date", "every": "month"}
    with pytest.raises(nxm.FileFormatError, match="'type', not both") as error:
        nxm.read_network(path, **options)
    merge, keep = error.value.remedies
    assert len(nxm.read_network(path, **options | merge).layers) == 3
    assert list(nxm.read_study(path, **options | keep).layers) == ["call", "text"]
    with pytest.raises(nxm.InputError, match="not both"):
        nxm.from_pandas_edgelist(pd.read_csv(path), **options)


def test_months_and_moments_without_separators_are_dates():
    assert cut([202401, 202312]).times == {
        "2023-12": date(2023, 12, 1),
        "2024-01": date(2024, 1, 1),
    }
    assert list(cut([202401, 202312], every="year").layers) == ["2023", "2024"]
    hours = cut([20240131093000, 20240131105959], every="hour")
    assert list(hours.layers) == ["2024-01-31T09:00", "2024-01-31T10:00"]


def test_a_spreadsheets_numbers_are_not_taken_for_seconds():
    with pytest.raises(nxm.InputError, match="spreadsheet's dates"):
        cut([45322.5, 47500.2], every="hour")
    with pytest.raises(nxm.InputError, match="has rounded"):
        cut(["1.70E+12", "1.71E+12"], every=86_400_000)
    assert len(cut([20, 47500], every="hour").layers) == 14  # seconds since the start


def test_a_code_for_no_answer_is_no_time():
    with pytest.raises(nxm.FileFormatError, match=r"line 4.*-99 is among the values"):
        cut([1, 2, -99], unknown=[-99])
    assert list(cut([7, 8, 9], unknown=[9]).layers) == [7, 8, 9]


def test_times_are_listed_as_the_layers_are(saved):
    M = nxm.read_network(saved("from,to,year\na,b,2012\nb,c,2011"), layer="year")
    assert list(M.times) == list(M.layers) == [2011, 2012]


def test_a_bare_length_of_many_seconds_is_not_taken_for_days(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("source,target,time\na,b,2020-01-01 10:00\nb,c,2020-01-02 11:00\n")
    with pytest.raises(nxm.InputError) as refusal:
        nxm.read_network(path, time="time", every=86400)
    options = {"time": "time", **refusal.value.remedies[0]}
    assert nxm.read_network(path, **options).number_of_layers() == 2
