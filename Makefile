PYTHON ?= python3
BIN := .venv/bin
PIP_INSTALL := $(BIN)/pip install --constraint constraints.txt --editable

.PHONY: install demo test lint

install: .venv/.installed

demo: install
	$(BIN)/covey sim

test: lint
	tools/system_packages.sh tests .venv
	$(BIN)/pytest

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) .
	tools/system_packages.sh libraries
	touch $@

.venv/.installed-dev: .venv/.installed
	$(PIP_INSTALL) '.[dev]'
	touch $@
