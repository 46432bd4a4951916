PYTHON ?= python$(shell cat .python-version)
VENV ?= .venv
export PATH := $(abspath $(VENV))/bin:$(PATH)

# For `make scaling`, under any launcher: make scaling LAUNCHER="srun --mpi=pmix" RANKS="1 8 64"
LAUNCHER ?= mpiexec
RANKS ?=

.PHONY: run test lint bench scaling
.DEFAULT_GOAL := run

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --editable ".[mpich,dev]"
	touch $@

run: $(VENV)/installed
	$(VENV)/bin/mpiexec -n $$($(VENV)/bin/python -c "from llr_mpi.parallel.launcher import cores; print(min(cores(), 40))") \
		$(VENV)/bin/llr-mpi run jobs/u1-8.yaml --out results/u1-8

test: $(VENV)/installed
	$(VENV)/bin/mpiexec -n 3 $(VENV)/bin/python -m mpi4py -m pytest -q -x -p no:cacheprovider --with-mpi tests/mpi
	$(VENV)/bin/pytest -q --ignore tests/mpi -n auto --maxprocesses 4 --dist loadfile

lint: $(VENV)/installed
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy

bench: $(VENV)/installed
	$(VENV)/bin/python -m benchmarks.kernel
	$(VENV)/bin/python -m benchmarks.variance
	$(VENV)/bin/python -m benchmarks.commands

scaling: $(VENV)/installed
	$(VENV)/bin/python -m benchmarks.scaling --launcher "$(LAUNCHER)" $(RANKS)
