# Each target sets up what it needs in .venv.
PYTHON ?= python3
REPO ?= .
BIN := .venv/bin

.PHONY: run test lint

run: .venv/installed
	$(BIN)/greplica -C "$(REPO)" git ingest
	$(BIN)/greplica -C "$(REPO)" graph audit anchors

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install -q -e ".[dev]"
	touch $@ .venv/installed
