"""Open the chapters in JupyterLab, trusted, so that their sliders work at once."""

import os
import subprocess
import sys
from pathlib import Path

BOOK = Path(__file__).parents[1]

if __name__ == "__main__":
    jupyter = [sys.executable, "-m", "jupyter"]
    subprocess.run([*jupyter, "trust", *BOOK.glob("*.ipynb")], check=True)
    # A terminal would be a login shell, which may drop `bayesteps` from the PATH.
    shell = {"shell_command": [os.environ.get("SHELL", "sh")]}
    options = [f"--ServerApp.terminado_settings={shell}"] * (os.name != "nt")
    lab = subprocess.Popen(
        [*jupyter, "lab", BOOK, *options, *sys.argv[1:]], cwd=BOOK
    )
    while lab.returncode is None:
        try:
            lab.wait()
        except KeyboardInterrupt:  # it is JupyterLab's to answer
            continue
