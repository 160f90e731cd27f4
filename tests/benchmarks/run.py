"""run.py [PART...]: measure, and print the figures of book/reference/speed.md."""

import argparse
import os
import platform
from importlib import import_module, metadata

PARTS = ("samplers", "waiting", "calls", "marking", "page")

if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("parts", nargs="*")
    parts = parser.parse_args().parts or PARTS
    if unknown := set(parts) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")
    # The libraries read these as they load, so nothing numerical is imported above.
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")
    os.environ.update(threads, MPLBACKEND="agg")
    print(f"Python {platform.python_version()} on {platform.system()} {platform.machine()}")
    print(
        *(f"{name} {metadata.version(name)}" for name in ("numpy", "scipy", "sympy", "arviz-stats")), sep=", "
    )
    for name, peer in import_module("samplers").PEERS.items():
        print(name, peer.version() or "is missing")
    for part in parts:
        import_module(part).main()
