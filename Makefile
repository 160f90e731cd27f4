# uv does all the set-up. If it is not on the PATH, it is installed into .uv.
UV := $(or $(shell command -v uv),.uv/bin/uv)
PYTHON ?= python3
NOTEBOOKS ?= book/*.ipynb
# Where Python may not cache bytecode, each notebook would compile SciPy and SymPy afresh.
export UV_COMPILE_BYTECODE = 1
export DENO_TLS_CA_STORE ?= system,mozilla
export DENO_NO_UPDATE_CHECK = 1

.PHONY: book test lint lab pdf notebooks bench

book: | $(UV)
	$(UV) run jupyter-book build . --all -W -n --keep-going

test: | $(UV)
	$(UV) run pytest --nbval -n 2 --dist loadscope

lint: | $(UV)
	$(UV) run ruff check .
	$(UV) run ruff format --check .
	$(UV) run mypy
	$(UV) run --directory book/_scripts deno task --quiet lint

lab: | $(UV)
	$(UV) run --group lab python book/_tools/lab.py

pdf: book
	$(UV) run python book/_tools/pdf.py

notebooks: | $(UV)
	$(UV) run python book/_tools/refresh.py $(NOTEBOOKS)

bench: book
	$(UV) run python tests/benchmarks/run.py

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/python -m pip install --quiet uv
