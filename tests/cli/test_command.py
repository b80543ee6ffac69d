import json
import re
import subprocess
import sys

import networkx as nx
import numpy as np
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon._data.conversion import to_tensor
from nx_multilayer_recon.cli import analysis, main
from nx_multilayer_recon.cli.command import load_network
from nx_multilayer_recon.cli.options import parse_options

TABLE = "from,to,type\na,b,work\nb,c,work\nc,d,work\na,b,home\na,d,home\n"
FILES = {
    "t.csv": TABLE,
    "t.mpx": TABLE.partition("\n")[2],
    "renamed.txt": TABLE.partition("\n")[2],
    "t_multiplex.edges": "1 1 2 1\n1 2 3 1\n1 3 4 1\n2 1 2 1\n2 1 4 1\n",
    "t.dat": "E 1 2 1 1\nE 2 3 1 0\nE 3 4 1 0\nE 1 4 0 1\n",
    "t_config.txt": "l1.txt;work;\nl2.txt;home;\n",
    "l1.txt": "1 2\n2 3\n3 4\n",
    "l2.txt": "1 2\n1 4\n",
    "m1.csv": "0,1,0,0\n1,0,1,0\n0,1,0,1\n0,0,1,0\n",
    "m2.csv": "0,1,0,1\n1,0,0,0\n0,0,0,0\n1,0,0,0\n",
    "empty.csv": "from,to,type\n",
    "small.csv": "0,1,0\n1,0,1\n0,1,0\n",
    "unclear.csv": TABLE + "b,a,work\n",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "wide.csv").write_text(TABLE, encoding="utf-16")
    M = nxm.read_edgelist("t.csv")
    np.save("t.npy", nxm.to_numpy_array(M))
    nx.write_graphml(nxm.to_networkx(M), "t.graphml")


@pytest.mark.parametrize(
    "arguments",
    [
        "t.csv", "t.mpx", "t_multiplex.edges", "t.dat --undirected", "m?.csv",
        "t_config.txt", "t.npy", "t.graphml",
        "l1.txt l2.txt", "l?.txt", "m1.csv m2.csv --format matrices", "renamed.txt --format MPX",
        "renamed.txt --columns 0,1,2", "wide.csv --encoding utf-16", "unclear.csv --undirected",
    ],
)  # fmt: skip
def test_every_format_is_read(arguments):
    M = load_network(parse_options(arguments.split()))
    assert repr(M) == "<MultilayerGraph: 4 nodes, 2 layers, 5 edges, undirected>"


def test_json_holds_the_answers_of_the_library(capsys):
    assert (
        main(
            [
                "t.csv",
                "--json",
                "--layer",
                "home",
                "--top",
                "2",
                "--seed",
                "4",
                "--missing-share",
                "30%",
            ]
        )
        == 0
    )
    report, M = json.loads(capsys.readouterr().out), nxm.read_edgelist("t.csv")
    links = [(link["source"], link["target"], link["score"]) for link in report["missing_links"]]
    assert links == nxm.top_links(M, 2, layer="home", missing_share=0.3, seed=4)
    assert report["expected_hits"] == pytest.approx(sum(p for *_, p in links))
    assert report["dependence"]["summary"] == str(nxm.layer_dependence(M, seed=4))
    assert report["groups"] == nxm.group_layers(M, seed=4).groups
    assert report["layers_to_keep"] == list(nxm.layers_to_keep(M, seed=4).table)
    assert report["similar_layers"][0]["jaccard"] == 1 / 4


def test_without_a_file_it_analyses_a_generated_network_and_draws_it(tmp_path):
    command = [sys.executable, "-m", "nx_multilayer_recon", "--figure", "overview.png"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    for answer in ("a generated network", "at least 2 patterns", "4 of 6 pairs", "form 2 groups"):
        assert answer in " ".join(done.stdout.split())
    # Each question has an answer of one line, and the answers are those of the story.
    answers = re.findall(r"\?\n  (.*)\n\n", done.stdout)
    assert len(answers) == done.stdout.count("?\n") == 7
    assert answers[3:5] == [
        "Layers work and advice belong together, as do lunch and sport.",
        "Keep work and lunch, for 93% of all ties.",
    ]
    assert answers[5].startswith("3 communities")
    assert (tmp_path / "overview.png").read_bytes().startswith(b"\x89PNG")


def test_the_figure_s_title_is_one_sentence(tmp_path):
    assert main(["t.csv", "--only", "verdict", "--figure", "f.svg"]) == 0
    verdict, figure = nxm.layer_dependence(nxm.read_edgelist("t.csv"), seed=0), tmp_path / "f.svg"
    assert f"<!-- {verdict.summary} -->" in figure.read_text("utf-8")


def test_the_generated_survey_may_be_directed():
    work = load_network(parse_options(["--directed"])).layers["work"]
    assert 0 < nx.reciprocity(work) < 0.5


def test_one_layer_gets_only_its_communities_and_links(capsys):
    assert main(["l1.txt", "--format", "layers", "--figure", "one.svg"]) == 0
    assert [line for line in capsys.readouterr().out.splitlines() if "?" in line] == [
        "Which nodes belong together?",
        "Which links is layer 'l1' missing?",
    ]


def test_links_are_written_as_a_table(tmp_path):
    assert main(["t.csv", "--top", "1", "--links", "links.csv"]) == 0
    assert (tmp_path / "links.csv").read_text().startswith("source,target,score,result\na,d,0.")


def test_labels_cannot_steer_the_terminal(tmp_path, capsys):
    (tmp_path / "t.csv").write_text(TABLE.replace("a,", "\x1b[2Ja,"))
    assert main(["t.csv"]) == 0
    assert "\x1b" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("absent.csv", "absent.csv: No such file"),
        ("t.csv --layer wrok", "did you mean 'work'"),
        ("t.csv --missing-share 30", "no share above 0"),
        ("t.csv --only lnks", "is none of similar"),
        ("t.csv --only keep --links l.csv", "add links to --only"),
        ("t.csv --only keep --members m.csv", "add communities to --only"),
        ("t.csv --members t.csv", "is an input"),
        ("t.csv --members m.xlsx", "suffix .csv"),
        ("t.csv --members m.csv --links m.csv", "--links and --members would both write"),
        ("t.csv --study --members m.csv", "not with --study"),
        ("l1.txt --format layers --only keep", "one layer"),
        ("t.csv --jobs 0", "at least 1"),
        ("t.csv --top 0", "at least 1"),
        ("t.csv --communities 9", "--communities 9 is more than"),
        ("unclear.csv", "--directed or --undirected"),
        ("wide.csv", "--encoding"),
        ("small.csv l1.txt", "--format matrices"),
        ("t.mpx --decimal ,", "does not apply"),
        ("t.mpx t.csv", "give it alone"),
        ("t.csv --format npy", "no NumPy array"),
        ("t.csv --format graphml", "no valid GraphML"),
        ("t.csv --figure t.txt", "must end in"),
        ("t.csv --figure nowhere/a.png", "no folder"),
        ("t.csv --links t.csv", "is an input"),
        ("l?.txt --links l1.txt", "is an input"),
        ("empty.csv --new", "no edges"),
        ("t.csv work", "work: No such file"),
        ("t.csv --weighted", "no edge has the weight"),
    ],
)
def test_bad_input_gives_one_line_and_status_2(capsys, arguments, cause):
    assert main(arguments.split()) == 2
    out, error = capsys.readouterr()
    assert (out, error.count("\n")) == ("", 1)
    assert cause in error


def test_unclear_columns_give_the_first_rows_and_status_2(capsys):
    assert main(["renamed.txt"]) == 2
    out, error = capsys.readouterr()
    assert not out
    assert re.search(r"(?s)\n +a +b +work\n.*--columns", error)


def test_malaria_runs_through(data, capsys):
    assert (
        main([str(data / "malaria" / "HVR_?.txt"), "--layer", "HVR_2", "--communities", "4"]) == 0
    )
    assert "HVR_7  HVR_9" in capsys.readouterr().out


@pytest.mark.parametrize(
    "only", ["similar", "verdict", "pairs", "groups", "keep", "communities", "links", "KEEP,links"]
)
def test_one_question_gets_the_answer_that_it_gets_among_all(capsys, only):
    def printed(*arguments):
        assert main(["t.csv", *arguments]) == 0
        return capsys.readouterr().out

    whole, part = (
        json.loads(printed("--json", *more)) for more in ([], ["--only", only, "--jobs", "1"])
    )
    assert {"network"} < part.keys() < whole.keys()
    assert part == {key: whole[key] for key in part}
    assert printed("--only", only, "--figure", "f.png").count("?\n") == len(only.split(","))


def test_unrelated_layers_are_not_called_alike_and_a_mirror_is_named(capsys):
    M = {f"q{k}": nx.gnm_random_graph(60, 150, seed=k, directed=True) for k in range(12)}
    nxm.write_edgelist(nxm.MultilayerGraph(M, nodes=range(200)), "unrelated.csv")
    assert main(["unrelated.csv", "--only", "similar,groups"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "alike? No two are clearly alike in their ties. There is no evidence" in printed
    assert "No grouping is clear" in printed
    nxm.write_edgelist(M | {"back": M["q3"].reverse()}, "mirror.csv")
    assert main(["mirror.csv", "--only", "similar"]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "The most alike in their ties are q3 and back (reversed)." in printed
    assert "Layer back is a mirror of q3." in printed
    assert "q3 back (reversed) 150" in printed


def test_a_trade_table_gives_new_links_of_its_largest_layer_with_weights(tmp_path, capsys):
    rows = [
        f"{u},{v},{product},{1 + u * v}"
        for product, n_edges in (("rye", 40), ("wheat", 200))
        for u, v in nx.gnm_random_graph(30, n_edges, seed=n_edges, directed=True).edges
    ]
    table, links = tmp_path / "trade.csv", tmp_path / "links.csv"
    table.write_text("\n".join(["exporter,importer,product,value", *rows]))
    assert main([str(table), "--weighted", "--new", "--only", "links", "--links", str(links)]) == 0
    printed = " ".join(capsys.readouterr().out.split())
    assert "layer 'wheat' missing" in printed
    assert "only a default" in printed
    assert links.read_text("utf-8-sig").startswith("source,target,score,weight,low,high")


def test_a_forecast_needs_an_order_in_time_and_the_error_names_the_option(tmp_path, capsys):
    folder = tmp_path / "months"
    folder.mkdir()
    for seed, month in enumerate(["jan", "feb", "mar"]):
        G = nx.compose(nx.path_graph(20), nx.gnm_random_graph(20, 3, seed))
        nx.write_edgelist(G, folder / f"{month}.txt", data=False)
    arguments = [str(folder), "--undirected", "--forecast"]
    assert main(arguments) == 2
    assert "--order" in capsys.readouterr().err
    assert main([*arguments, "--order", "jan,feb,mar"]) == 0
    times = load_network(parse_options([*arguments, "--order", "jan,feb,mar"])).times
    assert times == {"jan": 0, "feb": 1, "mar": 2}


def report_on(M, arguments, capsys):
    nxm.write_edgelist(M, "own.csv")
    assert main(["own.csv", "--jobs", "1", *arguments.split()]) == 0
    return " ".join(capsys.readouterr().out.split())


def test_the_links_come_with_the_assumption_that_they_rest_on(tmp_path, capsys):
    M = {"asks": nx.DiGraph([(1, 2), (2, 3), (3, 4)]), "meets": nx.DiGraph([(1, 2), (1, 4)])}
    (tmp_path / "people.csv").write_text("id,asked\n1,yes\n2,yes\n3,yes\n4,no\n")
    printed = report_on(M, "--only links --nodes people.csv --respondents asked", capsys)
    assert "6 pairs, summed over the layers" in printed
    assert "Only unobserved pairs are listed" in printed
    assert "only a default" not in printed
    assert "between less studied nodes and" in report_on(M, "--only links --new", capsys)


def test_a_log_with_counts_and_an_empty_slice_is_told_as_it_is(tmp_path, capsys):
    G = nx.ring_of_cliques(3, 4)
    nx.set_edge_attributes(G, 2, "weight")
    M = {"day1": G, "day2": G, "day3": nx.Graph(), "day4": G}
    assert "has no ties, it is 100%" in report_on(M, "--only turnover", capsys)
    printed = report_on(M, "--forecast", capsys)
    assert "gives no weights" in printed
    assert "--weighted" not in printed
    options = parse_options(["t.csv", "--forecast", "--members", "m.csv"])
    assert options.only == ["communities", "links"]


def test_the_listed_simhash_is_that_of_the_whole_network():
    layers = {k: nx.gnm_random_graph(30, 60, k, directed=k >= 4) for k in range(8)}
    for k in (1, 2, 3):
        layers[k].add_edges_from(layers[0].edges)
    tensor = to_tensor(layers, missing=nxm.unobserved(sources=[0, 1], layers=[7]))
    whole = nxm.layer_similarity(tensor, seed=3)
    pairs = analysis._similar(tensor, 3, 1).pairs
    assert {layer for pair in pairs for layer in pair["layers"]} == {0, 1, 2, 3}
    assert [pair["simhash"] for pair in pairs] == [whole[pair["layers"]] for pair in pairs]
