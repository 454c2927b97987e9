PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: run app test test-slow lint published benchmark

run: $(VENV)/.package
	$(BIN)/asymptotic report --out figures

app: $(VENV)/.app
	$(BIN)/asymptotic app

test: $(VENV)/.dev
	@command -v chromium >/dev/null || echo "chromium is not on the PATH: the browser tests are skipped."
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

$(VENV)/.app $(VENV)/.dev $(VENV)/.benchmark: $(VENV)/.%: $(VENV)/.package
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
