import os
import re
import runpy
import shutil
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import nx_multilayer_recon as nxm
from nx_multilayer_recon.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if "```pycon" in page.read_text("utf-8")]
LESSONS = {
    "1_first_steps.py": r"work: Jaccard index 0\.50",
    "2_simhash.py": r"mean degree 20: 0\.9",
    "3_rebuild_a_layer.py": r"experiments, \d\d would succeed",
    "4_layer_dependence.py": r'(?s)No evidence that.*at least 2.*"independent".*at least 3',
    "5_why_not_chi_square.py": r"chi2: \d\d\s+permutation: [0-4]\n",
    "6_communities.py": r"(?s)^4 communities.*lottery.*False.*No communities.*60 +4 +\d +\d",
}
NOTEBOOKS = {
    "tutorial": ("at least dependent \\(C=2\\)", 6),
    "which_questions_can_go": ("4 groups.*This kept visit.*which cover 9\\d", 2),
    "how_large_are_the_flows": (r"factor of [23]\.\d; (8[6-9]|9[0-4])% lie within", 1),
    "which_links_next": (rf"{nxm.__version__}.*[3-6] rounds, 1,\d+ of.*estimate that [45]\d%", 2),
}


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def cached_data(data, tmp_path, monkeypatch):
    folders = {"aucs": "mpx", "starwars": "muxviz/StarWars"}
    for name in ("aucs", "starwars", "malaria", "krackhardt", "villages"):
        shutil.copytree(data / folders.get(name, name), tmp_path / name)
    monkeypatch.setenv("NXM_CACHE", str(tmp_path))
    monkeypatch.setenv("NXM_DATA", str(data))


def run(script, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [script.name, *arguments])
    monkeypatch.syspath_prepend(script.parent)
    return runpy.run_path(str(script))


def solutions(name, text):
    """Return the code that solves the exercises with which a lesson's text ends."""
    title = name.lstrip("0123456789_").replace("_", " ")
    _, *parts = re.split(r"(?m)^## (.*)", (ROOT / "examples" / "solutions.md").read_text("utf-8"))
    titles = [each.lower().replace("-", " ") for each in parts[::2]]
    blocks = re.findall(r"(?s)```python\n(.*?)```", parts[1::2][titles.index(title)])
    exercises = re.findall(r"(?m)^(?:# )?\d\. ", text.partition("# Exercises")[2])
    assert len(blocks) == len(exercises) > 0
    assert all("assert " in block for block in blocks)
    return blocks


@pytest.mark.parametrize(
    "script", sorted(ROOT.glob("examples/[!_]*.py")), ids=lambda path: path.name
)
def test_each_lesson_shows_its_point_and_its_solutions_hold(script, monkeypatch, capsys):
    names = run(script, monkeypatch)
    assert re.search(LESSONS[script.name], capsys.readouterr().out)
    for solution in solutions(script.stem, script.read_text("utf-8")):
        exec(solution, dict(names))


@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_takes_a_file(name, monkeypatch, tmp_path):
    nxm.write_edgelist(nxm.planted_multilayer_graph(12, 2, 2, mean_degree=3, seed=0), "own.csv")
    run(ROOT / "examples" / name, monkeypatch, "own.csv")
    assert list(tmp_path.glob("*.png"))


def texts(notebook):
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert all(output.output_type != "error" for output in outputs)
    shown = [output.get("text") or output["data"]["text/plain"] for output in outputs]
    return " ".join(" ".join(shown).split()), sum("image/png" in o.get("data", {}) for o in outputs)


@pytest.mark.parametrize("name", NOTEBOOKS)
def test_each_notebook_runs_offline_and_shows_its_outputs(name, request, monkeypatch, tmp_path):
    if name != "tutorial":
        request.getfixturevalue("cached_data")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    stored, (claim, n_figures) = (
        nbformat.read(ROOT / "examples" / f"{name}.ipynb", 4),
        NOTEBOOKS[name],
    )
    stored.cells += map(nbformat.v4.new_code_cell, solutions(name, stored.cells[-1].source))
    for text, n_shown in (texts(stored), texts(nbclient.execute(stored))):
        assert re.search(claim, text)
        assert n_shown == n_figures


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_the_manual_s_examples_run_and_print_what_it_shows(page, cached_data):
    """The digits may differ between processors, so only the statements that print are compared."""

    def printing(text):
        return re.findall(r"(?m)^(>>> .*)\n(?!>>> |\.\.\. |```)", text)

    stored = page.read_text("utf-8")
    run_page = runpy.run_path(str(ROOT / "docs" / "run_examples.py"))["with_fresh_outputs"]
    assert printing(run_page(stored)) == printing(stored)


def test_the_readme_example_runs(capsys):
    exec(re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))[0], {})
    assert "at least 2 patterns" in capsys.readouterr().out


def test_the_readme_leads_with_a_true_answer(data, capsys):
    assert main([str(data / "mpx" / "aucs.mpx"), "--only", "keep,links", "--layer", "work"]) == 0
    shown = re.findall(r"(?s)```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))[0]
    printed = capsys.readouterr().out
    for question_and_answer in shown.split("\n\n")[:2]:
        assert question_and_answer in printed
    for u, v in re.findall(r"(U\d+) +(U\d+)", shown):
        assert re.search(f"{u} +{v}", printed)
