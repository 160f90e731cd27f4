"""``python -m bayesteps`` is the ``bayesteps`` command."""

import sys

from bayesteps.cli import main

if __name__ == "__main__":
    sys.exit(main())
