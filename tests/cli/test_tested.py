import csv
import json
import random
from pathlib import Path

import networkx as nx
import openpyxl
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._utils.display import percent
from nx_multilayer_recon.cli import main
from nx_multilayer_recon.cli.tested import read_results

M = nxm.MultilayerGraph({"work": nx.path_graph("abcd"), "home": nx.DiGraph(["ab", "ad"])})
HEADER = "source,target,score,result\n"
CLEAN = HEADER + "a,c,0.9,yes\nb,d,0.5,no\na,d,0.1,\n"
EXPECTED = [("a", "c", "work")], [("b", "d", "work")]


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(*texts, network=M, layer="work"):
    names = [f"round{k}.csv" for k in range(1, len(texts) + 1)]
    for name, text in zip(names, texts, strict=True):
        Path(name).write_text(text, "utf-8")
    results = read_results(names, network, layer)
    return results.found, results.absent


@pytest.mark.parametrize(
    "words",
    ["1 0", "1.0 0.0", "TRUE FALSE", "Y n", "Hit MISS", "positive Negative", "+ -", "'+ '-"],
)
def test_the_words_of_a_lab_are_understood(words):
    hit, miss = words.split()
    assert read(CLEAN.replace("yes", hit).replace("no", miss)) == EXPECTED


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        "\ufeffPlate 3, May\n\n" + CLEAN.replace("\n", "\r\n,,,\r\n"),
        CLEAN.upper(),
        CLEAN.replace("0.1,", "0.1"),
        CLEAN.replace("0.1,", "0.1,NA"),
        CLEAN.replace("result", "Outcome"),
        CLEAN + "\ufeff" + HEADER + "c,a,0.3,yes\nb,d,0.2,\n",
        "result,notes,target,source\nyes,faint,c,a\nno,,d,b\n",
    ],
)
def test_a_file_as_it_is_saved_gives_the_same_results(text):
    assert read(text) == EXPECTED


def test_a_workbook_may_have_a_sheet_for_each_round_and_one_of_notes():
    book = openpyxl.Workbook()
    book.active.append(["Plates were read on Monday"])
    for row in (["a", "c", True], ["b", "d", 0]):
        sheet = book.create_sheet()
        sheet.append(["source", "target", "result"])
        sheet.append(row)
    book.save("rounds.xlsx")
    results = read_results(["rounds.xlsx"], M, "work")
    assert (results.found, results.absent) == EXPECTED


def test_rows_name_their_layers_and_only_a_directed_one_keeps_both_ways_apart():
    text = "source,target,layer,result\na,c,home,y\nc,a,home,n\na,c,work,y\nc,a,work,y\n"
    assert read(text, layer=None) == (
        [("a", "c", "home"), ("a", "c", "work")],
        [("c", "a", "home")],
    )
    with pytest.raises(nxm.FileFormatError, match="line 2: this row is of layer 'home'"):
        read(text)
    with pytest.raises(nxm.FileFormatError, match="must be called 'layer'"):
        read(CLEAN, layer=None)


@pytest.mark.parametrize(
    "labels",
    [["007", "7", "=1+1", "SEPT2", "TRUE", "'x'", "a,b", "# c", "Ann", "ann", "é"], [0, -3, 10]],
)
def test_every_label_that_is_written_is_read_back(labels):
    network = nxm.MultilayerGraph({"work": nx.empty_graph([*labels, 99])})
    nxm.write_links([(u, 99, "yes") for u in labels], "own.csv", columns=["result"])
    found, _ = read(Path("own.csv").read_text("utf-8"), network=network)
    assert [u for u, *_ in found] == labels


def test_a_changed_label_is_restored_only_if_one_node_fits():
    network = nxm.MultilayerGraph({"work": nx.empty_graph(["007", "7", "012", "1", "SEPT2"])})
    assert read(HEADER + "12,1.0,0,y\n", network=network)[0] == [("012", "1", "work")]
    for label, cause in [("7", "any of the nodes"), ("2-Sep", "a date"), ("1.000", "no node")]:
        with pytest.raises(nxm.FileFormatError, match=f"line 2: .*{cause}"):
            read(HEADER + f"{label},12,0,y\n", network=network)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("no", "weak"), "line 3: the result 'weak' is unclear"),
        (CLEAN.replace("0.1,", "0.1,-"), "line 4: .*may mean untested"),
        (CLEAN + "c,a,0.2,no\n", "line 5: .*opposite result in round1.csv, line 2"),
        (CLEAN + "b,a,0.2,no\n", "line 5: .*but an edge of layer 'work'"),
        (CLEAN + "b,,0.2,no\n", "line 5: .*lacks a node"),
        (CLEAN + "b,b,0.2,no\n", "line 5: both ends"),
        (CLEAN.replace("0.9", "0,1"), "line 2: the row has more fields"),
        (CLEAN.replace("result", "plate"), "line 1: .*must be called 'result'"),
        (HEADER + "a,c,0.9,\n", "no row has a result"),
        ("", "no row names the columns"),
    ],
)
def test_what_is_unclear_is_refused_with_its_line(text, cause):
    with pytest.raises(nxm.FileFormatError, match=cause):
        read(text)


def test_rounds_may_repeat_but_not_contradict_each_other():
    assert read(CLEAN, CLEAN) == EXPECTED
    with pytest.raises(nxm.FileFormatError, match=r"round2.csv, line 2: .*round1.csv, line 3"):
        read(CLEAN, HEADER + "b,d,0.5,yes\n")


def test_marking_only_the_hits_gives_a_warning():
    with pytest.warns(UserWarning, match="only hits"):
        read(CLEAN.replace("no", ""))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("t.csv --layer work --tested done.csv --links ./done.csv", "is an input"),
        ("t.csv --links done.csv", "may hold test results"),
        ("t.csv --links windows.csv", "may hold test results"),
        ("t.csv --layer work --tested windows.csv", "CSV UTF-8"),
        ("t.csv --tested done.csv", "needs --layer"),
        ("--tested done.csv t.csv", "name them before it"),
        (". --tested done.csv", "read as a layer too"),
        ("t.csv done.csv --tested done.csv", "read as a layer too"),
        ("t.csv --tested done.csv --forecast", "does not apply"),
        ("t.csv --tested done.csv --study", "give one network"),
        ("t.csv --tested done.csv --only keep", "add links to --only"),
    ],
)
def test_a_wrong_call_is_refused_and_loses_no_result(capsys, arguments, cause):
    nxm.write_edgelist(M, "t.csv")
    saved = {"done.csv": CLEAN.encode(), "windows.csv": (CLEAN + "é,a,0,no\n").encode("cp1252")}
    for name, content in saved.items():
        Path(name).write_bytes(content)
    assert main(arguments.split()) == 2
    assert cause in capsys.readouterr().err
    assert {name: Path(name).read_bytes() for name in saved} == saved


def test_a_list_without_results_may_be_written_again_and_is_still_an_edge_table():
    nxm.write_edgelist(M, "t.csv")
    for top in ("1", "2"):
        assert main(["t.csv", "--only", "links", "--top", top, "--links", "next.csv"]) == 0
    assert nxm.read_network("next.csv", layer=False, weight="score").number_of_edges() == 2


def test_no_estimate_of_the_share_is_claimed_where_the_results_give_none(capsys):
    holes = nxm.unobserved(touching=[0, 1])
    networks = {
        "too few edges": nxm.MultilayerGraph({"work": nx.path_graph(5)}),
        "only the links among those": nxm.MultilayerGraph(
            {"work": nx.cycle_graph(30)}, unobserved=holes
        ),
    }
    Path("done.csv").write_text(HEADER + "0,2,0.5,yes\n0,3,0.5,no\n")
    for remark, network in networks.items():
        nxm.write_edgelist(network, "t.csv")
        assert main(["t.csv", "--tested", "done.csv"]) == 0
        printed = " ".join(capsys.readouterr().out.split())
        assert remark in printed
        assert "By the results" not in printed


@pytest.mark.parametrize("options", ["--layer 0", "--layer all", "--layer 0 --new"])
def test_the_loop_gives_the_answers_of_the_library(capsys, options):
    truth, rng = nxm.planted_multilayer_graph(50, 2, 2, seed=1), random.Random(0)
    known = truth.copy()
    known.layers[0].remove_edges_from([e for e in truth.layers[0].edges if rng.random() < 0.5])
    nxm.write_edgelist(known, "known.csv")
    command = ["known.csv", "--only", "links", "--top", "60", "--jobs", "1", *options.split()]
    assert main([*command, "--links", "round1.csv"]) == 0
    header, *rows = csv.reader(Path("round1.csv").read_text("utf-8-sig").splitlines())
    found, absent = [], []
    for row in rows:
        u, v, *layer = map(int, row[:-2])
        is_hit = truth.layers[layer[0] if layer else 0].has_edge(u, v)
        (found if is_hit else absent).append((u, v, *layer))
        row[-1] = "yes" if is_hit else "no"
    Path("round1.csv").write_text("\n".join(map(",".join, [header, *rows])))

    keywords = {"found": found, "absent": absent, "new": "--new" in options, "seed": 0}
    known = nxm.read_network("known.csv")
    if "all" in options:
        model = nxm.fit_link_models(known, **keywords)
    else:
        model = nxm.fit_link_model(known, 0, **keywords)
    capsys.readouterr()
    assert main([*command, "--tested", "round1.csv", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    screen = report["screen"]
    listed = [(link["source"], link["target"]) for link in report["missing_links"]]
    assert listed == [link[:2] for link in model.top(60)]
    assert report["missing_share"] == pytest.approx(model.missing_share)
    assert (screen["tested"], screen["hits"]) == (60, len(found))
    left = [screen["links_left"], *screen["links_left_interval"]]
    assert left == pytest.approx(model.links_left())
    for row in screen["next_tests"]:
        assert row["expected_hits"] == pytest.approx(model.expected_hits(model.top(row["tests"])))
    assert screen["next_tests"][0]["tests"] == 100
    assert screen["next_tests"][-1]["tests"] == len(model.top(10_000))

    assert main([*command, "--tested", "round1.csv"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert f"{len(found)} links among 60 pairs" in printed
    assert "About {:,.0f} (90% interval: {:,.0f} to {:,.0f})".format(*left) in printed
    assert f"about {percent(model.missing_share)} of the links were missing" in printed
    assert "only a default" not in printed
    assert ("--new does not list" in printed) == ("--new" in options)
    assert ("the same share" in printed) == ("all" in options)
