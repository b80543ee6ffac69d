"""``python -m nx_multilayer_recon`` is the ``nx-multilayer`` command."""

import sys

from .cli import main

if __name__ == "__main__":
    sys.exit(main())
