"""notebook_steps.py NOTEBOOK OUTPUT: run a notebook, and record the CPU time of each `Derivation.step`."""

import json
import sys
import time
from pathlib import Path

import bayesteps as bs

notebook, output = map(Path, sys.argv[1:])
untimed, steps = bs.Derivation.step, []


def step(self, text, *arguments, **options):
    began = time.process_time()
    line = untimed(self, text, *arguments, **options)
    name = options.get("label") or " ".join(str(text).split())
    steps.append([time.process_time() - began, notebook.stem, name])
    return line


bs.Derivation.step = step
cells = [cell for cell in json.loads(notebook.read_text("utf-8"))["cells"] if cell["cell_type"] == "code"]
namespace = {"__name__": "__main__"}
for cell in cells:
    try:
        exec("".join(cell["source"]), namespace)
    except Exception:
        if "raises-exception" not in cell["metadata"].get("tags", []):
            raise
output.write_text(json.dumps(steps), "utf-8")
