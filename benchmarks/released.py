"""Runs a benchmark under a released version, in a virtual environment of its own."""

import io
import os
import pickle
import subprocess
import tarfile
import tempfile
import venv
from collections.abc import Callable
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

ROOT = Path(__file__).parents[1]
_SAME_IN_BOTH = "networkx", "numba", "numpy", "scikit-learn", "scipy"
_CALL = """
import pickle, sys
sys.path.append(sys.argv[1])  # after the installed package
function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), sys.stdout.buffer)
"""


@cache
def released_python(commit: str = "4bfad57") -> str:
    """Install a commit, by default 0.3.0, beside the versions of the libraries that run here."""
    home = Path(os.environ.get("NXM_RELEASED", ROOT / ".venv-released")) / commit
    python = home / "bin" / "python"
    if not (home / "bin" / "nx-multilayer").exists():
        venv.create(home, with_pip=True)
        archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
        with (
            tempfile.TemporaryDirectory() as folder,
            tarfile.open(None, "r", io.BytesIO(archive)) as files,
        ):
            files.extractall(folder, filter="data")
            pins = [f"{name}=={version(name)}" for name in _SAME_IN_BOTH]
            subprocess.check_call([python, "-m", "pip", "install", "--quiet", folder, *pins])
    return str(python)


def under(python: str, function: Callable[..., Any], *arguments: Any) -> Any:
    """Return what a function returns in a fresh process of that Python."""
    call = pickle.dumps((function, arguments))
    return pickle.loads(subprocess.check_output([python, "-I", "-c", _CALL, ROOT], input=call))
