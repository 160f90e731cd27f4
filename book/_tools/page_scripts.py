"""A Sphinx extension: while the notebooks run, Deno builds what the pages load."""

import json
import os
import subprocess
from importlib.metadata import files
from importlib.util import find_spec
from pathlib import Path
from zipfile import ZipFile

from deno import find_deno_bin
from sphinx.application import Sphinx
from sphinx.util.typing import ExtensionMetadata

LIBRARIES = ("sympy", "mpmath", "charset_normalizer")
DENO = {"DENO_TLS_CA_STORE": "system,mozilla", "DENO_NO_UPDATE_CHECK": "1"}


def write_data(path: Path, data: object) -> None:
    """Wrap data in a script, for `load` in dom.ts."""
    script = f"document.currentScript.data = {json.dumps(data)};"
    path.write_text(script, encoding="ascii")


def zip_packages(path: Path) -> None:
    """The very code that is installed here."""
    with ZipFile(path, "w") as archive:
        for name in ("bayesteps", *LIBRARIES):
            root = Path(find_spec(name).origin).parents[1]
            for own in sorted((root / name).rglob("*.py")):
                if {"tests", "benchmarks"}.isdisjoint(own.relative_to(root).parts):
                    archive.write(own, own.relative_to(root))


def copy_licences(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in LIBRARIES:
        licence = next(own for own in files(name) if own.name == "LICENSE")
        (folder / f"{name}.txt").write_bytes(licence.read_binary())


def start(app: Sphinx) -> None:
    static, sources = (
        Path(app.outdir, "_static"),
        Path(app.doctreedir, "sources.zip"),
    )
    copy_licences(static / "licences")
    sources.parent.mkdir(parents=True, exist_ok=True)
    zip_packages(sources)
    deno = subprocess.Popen(
        [
            find_deno_bin(),
            "run",
            "--quiet",
            "--allow-all",
            "build.ts",
            static,
            sources,
        ],
        cwd=Path(__file__).parents[1] / "_scripts",
        env=DENO | os.environ,
    )

    def finish(app: Sphinx, error: Exception | None) -> None:
        if deno.wait():
            raise RuntimeError("the page's scripts were not built; see above")

    app.connect("build-finished", finish)


def setup(app: Sphinx) -> ExtensionMetadata:
    app.connect("builder-inited", start)
    return {"parallel_read_safe": True}
