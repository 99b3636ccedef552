PYTHON ?= python3
BIN := .venv/bin

.PHONY: setup demo test test-slurm test-lowest test-fusion-gpu lint bench

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev]"
	touch $@

demo: setup
	$(BIN)/python train.py

# The tests start dozens of processes, and without stored bytecode each compiles the package anew.
test: export PYTHONDONTWRITEBYTECODE =
test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

# As root, after: apt install slurm-wlm munge iproute2
test-slurm: setup
	OMP_NUM_THREADS=1 tests/slurm/with_slurm.sh $(BIN)/pytest tests/slurm/slurm_checks.py

# The fusion on a GPU of fake tensors, which is too slow for `make test`.
test-fusion-gpu: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest tests/machines/fusion_checks.py

# For example: make test-lowest ONLY=tests/kernels
test-lowest:
	$(PYTHON) -m venv .venv-lowest
	.venv-lowest/bin/pip install --quiet --editable ".[dev]" --constraint tests/lowest.txt
	OMP_NUM_THREADS=1 .venv-lowest/bin/pytest $(ONLY)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For example: make bench ONLY="x3d loading" DATA=/data
bench: setup
	$(BIN)/python -m benchmarks $(ONLY) $(if $(DATA),--data $(DATA))
