import os
import re
import runpy
import sys
from pathlib import Path

import nbclient
import nbformat
import pytest

import nx_multilayer_recon as nxm

ROOT = Path(__file__).parents[1]
LESSONS = {
    "1_first_steps.py": r"work: Jaccard index 0\.50",
    "2_simhash.py": r"mean degree 20: 0\.9",
    "3_rebuild_a_layer.py": r"experiments, \d\d would succeed",
    "4_layer_dependence.py": r"(?s)No evidence that.*at least 2.*are independent.*at least 3",
    "5_why_not_chi_square.py": r"chi2: \d\d\s+permutation: [0-4]\n",
}


@pytest.fixture(autouse=True)
def _scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(script, monkeypatch, *arguments):
    monkeypatch.setattr(sys, "argv", [script.name, *arguments])
    monkeypatch.syspath_prepend(script.parent)
    runpy.run_path(str(script))


@pytest.mark.parametrize(
    "script", sorted(ROOT.glob("examples/[!_]*.py")), ids=lambda path: path.name
)
def test_each_lesson_shows_its_point(script, monkeypatch, capsys):
    run(script, monkeypatch)
    assert re.search(LESSONS[script.name], capsys.readouterr().out)


@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_takes_a_file(name, monkeypatch, tmp_path):
    nxm.write_edgelist(nxm.planted_multilayer_graph(12, 2, 2, mean_degree=3, seed=0), "own.csv")
    run(ROOT / "examples" / name, monkeypatch, "own.csv")
    assert list(tmp_path.glob("*.png"))


def test_the_tutorial_runs(monkeypatch):
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    notebook = nbclient.execute(nbformat.read(ROOT / "examples" / "tutorial.ipynb", 4))
    shown = [
        output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])
    ]
    assert sum("image/png" in data for data in shown) == 6
    assert any("at least 2 patterns" in data.get("text/html", "") for data in shown)


def test_the_readme_example_runs(capsys):
    exec(re.findall(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text("utf-8"))[0], {})
    assert "at least 2 patterns" in capsys.readouterr().out
