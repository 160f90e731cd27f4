"""Run inside Pyodide: zip the packages and the standard library, ready to import.

The modules that a check loads go in as bytecode. The rest stay as source, which is
smaller, and are compiled if a reader's line ever needs them.
"""

import json
import py_compile
import sys
from importlib import import_module
from importlib.util import cache_from_source
from pathlib import Path
from zipfile import ZipFile

DOCUMENT = r"""
$$ y_i \sim N(\mu, v), \quad \mu \sim N(0, 1) $$
$$ p(\mu \mid y) \propto \prod_i e^{-(y_i - \mu)^2 / (2v)} e^{-\mu^2} $$
$$ E[\bar y \mid \mu] = \mu = \int_0^\infty x e^{-x} dx $$
$$ \frac{d}{dx} \log \Gamma(x + 1) = 1/x, \quad (X^T X)^T = X X^T $$
"""


def unpacked(archive: str) -> Path:
    folder = Path("/tmp", Path(archive).stem)
    with ZipFile(archive) as opened:
        opened.extractall(folder)
    return folder


def repack(folder: Path, target: str, home: Path) -> None:
    """`home` is where the folder's modules were imported from."""
    used = {getattr(own, "__file__", None) for own in list(sys.modules.values())}
    with ZipFile(target, "w") as archive:
        for path in sorted(folder.rglob("*")):
            name, cached = path.relative_to(folder), Path(cache_from_source(path))
            if str(home / name) in used:
                compiled = cached if cached.exists() else py_compile.compile(path)
                archive.write(compiled, f"{name}c")
            elif "__pycache__" not in name.parts:
                archive.write(path, name)


library = next(own for own in sys.path if own.endswith(".zip"))
packages = unpacked("/sources.zip")
sys.path.append(str(packages))
sys.dont_write_bytecode = False
request = {"document": DOCUMENT, "isTex": False, "skipped": []}
import_module("bayesteps.page").reply(json.dumps(request))
for name in ("charset_normalizer", "sympy.assumptions.wrapper"):
    import_module(name)
repack(packages, "/tmp/packages.zip", packages)
repack(unpacked(library), "/tmp/python_stdlib.zip", Path(library))
