PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run test test-slow lint published benchmark

run: $(VENV)/.package
	$(BIN)/asymptotic report --out figures

test: $(VENV)/.dev
	$(BIN)/pytest -n 2

test-slow: $(VENV)/.dev
	$(BIN)/pytest -n 2 -m slow

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

published: $(VENV)/.package
	$(BIN)/python validation/published.py

benchmark: $(VENV)/.benchmark
	$(BIN)/python validation/benchmark.py

$(VENV)/.package: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.dev $(VENV)/.benchmark: $(VENV)/.%: $(VENV)/.package
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
