"""Runs a benchmark's function under the released version 0.1.0, which git restores."""

import io
import os
import pickle
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

ROOT, RELEASE = Path(__file__).parents[1], "871934e"
_CALL = """
import pickle, sys
function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), sys.stdout.buffer)
"""


@cache
def _released_folder() -> tempfile.TemporaryDirectory:
    folder = tempfile.TemporaryDirectory()
    archive = subprocess.check_output(["git", "archive", RELEASE, "nx_multilayer_recon"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(archive)) as files:
        files.extractall(folder.name, filter="data")
    return folder


def side_by_side(function: Callable[..., Any], *arguments: Any) -> tuple[Any, Any]:
    """Return what a function returns under 0.1.0 and today, each in a fresh process."""

    def under(folder: str | Path) -> Any:
        output = subprocess.check_output(
            [sys.executable, "-c", _CALL],
            input=pickle.dumps((function, arguments)),
            cwd=folder,  # which comes first on the path
            env=os.environ | {"PYTHONPATH": str(ROOT)},
        )
        return pickle.loads(output)

    return under(_released_folder().name), under(ROOT)
