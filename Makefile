PYTHON ?= python3
PORT ?= 8000

BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --python $(BIN)/python --constraint requirements.lock
COMPILE := $(BIN)/python -m compileall -q changke graph nodes memory
# With no conda tool to install Postgres, its binaries come from the `postgres` extra.
POSTGRES := $(if $(shell command -v micromamba || command -v mamba || command -v conda),,postgres)

.PHONY: run studio test test-servers test-llama test-lowest lint eval bench train lock

run: .venv/.service
	$(BIN)/changke serve --demo --port $(PORT)

studio: .venv/.development
	CHANGKE_DEMO=1 $(BIN)/langgraph dev

test: .venv/.development
	$(BIN)/pytest -q -n 3

test-servers: .venv/.development .venv-aegra/.ready
	$(BIN)/pytest -q -m servers tests/changke/server

test-llama: .venv/.development
	test -d .venv-llama || micromamba create --yes --quiet --prefix ./.venv-llama --channel conda-forge 'llama.cpp=*=cpu*'
	$(INSTALL) --group llama
	PATH="$$PWD/.venv-llama/bin:$$PATH" $(BIN)/pytest -q -m llama

# The lowest version of each dependency that pyproject.toml allows, with the test tools at their newest.
test-lowest: $(BIN)/uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv-lowest
	$(BIN)/uv pip install --quiet --python .venv-lowest --resolution lowest-direct --editable .
	$(BIN)/uv pip install --quiet --python .venv-lowest --editable '.[postgres]' --group dev
	.venv-lowest/bin/pytest -q -n 3 --ignore tests/changke/server $(ARGS)

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

eval: .venv/.development
	$(BIN)/python -m evals.memory_quality $(ARGS)

bench: .venv/.development
	$(BIN)/python -m evals.bench $(ARGS)

train: .venv/.development
	$(BIN)/python -m evals.train

lock: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		--extra studio --extra postgres --group dev --group llama pyproject.toml --output-file requirements.lock
	$(BIN)/uv pip compile --quiet --universal --python-version 3.12 --no-header --no-annotate \
		--extra aegra --constraint requirements.lock pyproject.toml --output-file requirements-aegra.lock

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Changke needs Python 3.11 or newer: make PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.service: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable '.[$(POSTGRES)]'
	$(COMPILE)
	touch $@

.venv/.development: pyproject.toml requirements.lock | $(BIN)/uv
	$(INSTALL) --editable '.[studio,postgres]' --group dev
	$(COMPILE)
	touch $@

# Aegra needs Python 3.12, so it has an environment of its own, with Redis in it.
.venv-aegra/.ready: pyproject.toml requirements-aegra.lock | $(BIN)/uv
	rm -rf .venv-aegra
	micromamba create --yes --quiet --prefix ./.venv-aegra --override-channels --channel conda-forge python=3.12 redis-server
	$(BIN)/uv pip install --quiet --compile-bytecode --python .venv-aegra/bin/python \
		--constraint requirements-aegra.lock --editable '.[aegra]'
	touch $@
