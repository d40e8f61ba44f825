PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# Installed ahead of the train extra, so that the tests run on one known release.
TORCH ?= torch==2.13.0
WORKERS ?= 2
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check

.PHONY: demo dev test lint

demo: $(VENV)/.demo
	$(BIN)/python examples/demo.py

dev: $(VENV)/.dev

# Without Chromium on the PATH, the summary says that the browser tests were skipped.
# Each worker keeps torch and BLAS to one thread, or they would spin against each other.
test: $(VENV)/.dev
	MKL_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 OMP_WAIT_POLICY=passive \
		$(BIN)/python -m pytest --numprocesses $(WORKERS) --dist loadfile

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Underprint needs Python 3.11 or later; name one, as in: make PYTHON=python3.12" >&2; exit 1; }
	$(PYTHON) -m venv $(VENV)

$(VENV)/.demo: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[demo]'
	@touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/pip
	$(INSTALL) '$(TORCH)'
	$(INSTALL) --editable '.[train,dev]'
	@touch $@
