import csv
import json
from pathlib import Path

import networkx as nx
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon.cli import main

TEAMS = nx.ring_of_cliques(3, 8)
SWAPPED = nx.relabel_nodes(TEAMS, {3: 12, 12: 3})


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ask(capsys):
    def run(layers, *options, column="type"):
        with Path("t.csv").open("w", newline="") as file:
            rows = [(u, v, name) for name, G in layers.items() for u, v in G.edges]
            csv.writer(file).writerows([("from", "to", column), *rows])
        command = ["t.csv", "--undirected", "--only", "communities", "--members", "m.csv", *options]
        assert main(command) == 0
        text = " ".join(capsys.readouterr().out.split())
        assert main([*command, "--json"]) == 0
        record = json.loads(capsys.readouterr().out)["communities"]
        return text, record, list(csv.DictReader(Path("m.csv").read_text().splitlines()))

    return run


def test_the_command_gives_the_communities_of_the_library(ask):
    text, record, rows = ask({"work": TEAMS, "home": TEAMS}, "--communities", "2")
    found = nxm.find_communities(nxm.read_network("t.csv", directed=False), seed=0)
    assert "Which nodes belong together? 3 communities" in text
    assert [set(each["nodes"]) for each in record["members"]] == found.communities()
    written = {int(row["node"]): int(row["community"]) for row in rows}
    assert written == found.table.column("community")


def test_labels_stay_text_and_a_node_without_edges_has_a_blank_row(ask):
    G = nx.relabel_nodes(TEAMS, {n: f"n{n}" for n in TEAMS} | {0: "=1+1", 1: "a, b"})
    Path("people.csv").write_text("id\n" + "".join(f'"{node}"\n' for node in [*G, "alone"]))
    _, _, rows = ask({"work": G}, "--nodes", "people.csv")
    community = {row["node"]: row["community"] for row in rows}
    assert len(rows) == 25
    assert community["'=1+1"] == community["a, b"] == community["n2"] != ""
    assert community["alone"] == ""


def test_noise_gets_no_members(ask):
    text, record, rows = ask({"work": nx.gnm_random_graph(60, 200, seed=0)})
    assert "No communities" in text
    assert (record["n_communities"], record["members"]) == (0, [])
    assert {row["community"] for row in rows} == {""}


def test_time_slices_tell_who_moved(ask):
    years = {2003: SWAPPED, 2001: TEAMS, 2004: SWAPPED, 2002: TEAMS}
    text, record, rows = ask(years, "--time", "year", column="year")
    assert "Who changed community? 2 nodes made 2 moves" in text
    assert {(move["node"], move["layer"]) for move in record["moves"]} == {(3, 2003), (12, 2003)}
    assert {0, 1, 2, 12, 4, 5, 6, 7} in [set(each["nodes"]) for each in record["members"]]
    assert len({(row["node"], row["layer"]) for row in rows}) == len(rows) == 4 * 24


def test_a_layer_without_a_time_is_not_left_out(ask):
    _, record, _ = ask({"a": TEAMS, "b": TEAMS, "kin": TEAMS}, "--order", "a,b")
    assert [row["layer"] for row in record["layers"]] == ["a", "b", "kin"]


def test_test_results_are_not_overwritten(ask, capsys):
    ask({"work": TEAMS})
    Path("m.csv").write_text("source,target,score,result\n1,9,0.5,yes\n")
    assert main(["t.csv", "--undirected", "--members", "m.csv"]) == 2
    assert "may hold test results" in capsys.readouterr().err
