"""Stores fresh outputs in the manual's pages and in the notebooks: ``python docs/run_examples.py``.

Name files to run only those.
"""

import contextlib
import doctest
import io
import re
import sys
import tempfile
from pathlib import Path

import nbclient
import nbformat
import networkx as nx
import numpy as np

import nx_multilayer_recon as nxm

ROOT = Path(__file__).parents[1]


def with_fresh_outputs(page: str) -> str:
    """Run a page's ``pycon`` blocks in order, and put what each statement prints below it."""
    names = {"nx": nx, "np": np, "nxm": nxm}

    def run(block: re.Match[str]) -> str:
        lines = []
        for example in doctest.DocTestParser().get_examples(block[1]):
            first, *further = example.source.splitlines()
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(compile(example.source, "<page>", "single"), names)
            lines += [f">>> {first}", *(f"... {line}" for line in further)]
            lines += [line.rstrip() for line in output.getvalue().splitlines() if line.strip()]
        return "\n".join(["```pycon", *lines, "```"])

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        return re.sub(r"(?s)```pycon\n(.*?)```", run, page)


def run_notebook(path: Path) -> None:
    notebook = nbclient.execute(nbformat.read(path, 4), record_timing=False, coalesce_streams=True)
    for cell in notebook.cells:
        if "outputs" in cell:  # progress bars and warnings tell only of the machine
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    nbformat.write(notebook, path)


if __name__ == "__main__":
    everything = [*ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.ipynb")]
    for path in map(Path, sys.argv[1:] or everything):
        if path.suffix == ".ipynb":
            run_notebook(path)
        else:
            path.write_text(with_fresh_outputs(path.read_text("utf-8")), "utf-8")
