PYTHON ?= python3
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable
# For packages whose opencv-python would overwrite the headless one.
NO_DEPS := $(BIN)/python -m pip install --quiet --no-deps

.PHONY: demo test lint

demo: .venv/installed
	$(BIN)/trocar demo

test: .venv/installed-dev
	$(BIN)/python -m pytest

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) .
	$(NO_DEPS) trackeval pycocotools tabulate
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | .venv/pyvenv.cfg
	$(INSTALL) ".[dev]"
	$(NO_DEPS) tidecv trackeval
	touch $@ .venv/installed
