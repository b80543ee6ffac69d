"""Stores fresh outputs in the notebooks: ``python docs/run_notebooks.py``."""

from pathlib import Path

import nbclient
import nbformat

for path in sorted(Path(__file__).parents[1].glob("examples/*.ipynb")):
    notebook = nbclient.execute(nbformat.read(path, 4), record_timing=False, coalesce_streams=True)
    for cell in notebook.cells:
        if "outputs" in cell:  # progress bars and warnings tell only of the machine
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
    nbformat.write(notebook, path)
