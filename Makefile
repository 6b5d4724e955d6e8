PYTHON ?= python3
YOLO_VENV ?= .venv-yolo
BIN := .venv/bin
PIP_INSTALL := $(BIN)/pip install --constraint constraints.txt --editable

.PHONY: install demo test test-yolo lint

install: .venv/.installed

demo: install
	$(BIN)/covey sim

test: lint
	tools/system_packages.sh tests .venv
	$(BIN)/pytest

# ultralytics needs torchvision, and so a torch to match, which may not be the pinned one.
test-yolo: $(YOLO_VENV)/.installed
	$(YOLO_VENV)/bin/python -c "import importlib.metadata as m; print('ultralytics', m.version('ultralytics'))"
	$(YOLO_VENV)/bin/pytest tests/yolo

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(PIP_INSTALL) '.[bench]'
	tools/system_packages.sh libraries
	touch $@

.venv/.installed-dev: .venv/.installed
	$(PIP_INSTALL) '.[dev]'
	touch $@

$(YOLO_VENV)/.installed: pyproject.toml
	$(PYTHON) -m venv $(YOLO_VENV)
	$(YOLO_VENV)/bin/pip install --editable '.[yolo]' pytest
	touch $@
