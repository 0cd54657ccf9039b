PYTHON ?= python$(file < .python-version)
BIN := .venv/bin

.PHONY: install demo test lint bench

install: .venv/.flight

demo: .venv/.flight
	$(BIN)/gatepilot demo

test: .venv/.development
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: .venv/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/.development
	$(BIN)/python benchmarks/flight.py
	$(BIN)/python benchmarks/verbs.py
	$(BIN)/python benchmarks/conversion.py
	$(BIN)/python benchmarks/replay.py

$(BIN)/pip:
	$(PYTHON) -m venv .venv

# Flying needs no torch, so the demo does not wait for it.
.venv/.flight: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

# Most of torch is never imported, so it is not compiled ahead.
.venv/.development: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --no-compile --editable ".[dev]"
	touch $@ .venv/.flight
