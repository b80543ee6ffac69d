"""The ``nx-multilayer`` command as a process, which is also ``python -m nx_multilayer_recon``."""

import gc
import sys

from .cli import main


def run() -> None:
    # Loading numba and reading graphs make millions of objects that all live to the end.
    gc.set_threshold(1_000_000)
    status = main()
    gc.freeze()
    sys.exit(status)


if __name__ == "__main__":
    run()
