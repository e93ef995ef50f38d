PYTHON ?= python3
PYTHON313 ?= python3.13
BIN := .venv/bin
# Axelrod needs torch, and unpinned would fetch the newest build.
TORCH := $(BIN)/pip install -q torch==2.13.0

.PHONY: demo test lint extras newest bench

demo: .venv/ready
	$(BIN)/legup demo

test: .venv/ready
	$(BIN)/pytest -q

lint: .venv/ready
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

extras: .venv/ready
	$(TORCH)
	$(BIN)/pip install -q -r requirements/extras.txt
	$(BIN)/pytest -q -m extra

newest:
	$(PYTHON313) -m venv .venv/313
	.venv/313/bin/pip install -q -r requirements/dev.txt -r requirements/nes.txt
	.venv/313/bin/pip install -q --no-deps -e .
	.venv/313/bin/pytest -q -m newest

bench: .venv/ready
	$(TORCH)
	$(BIN)/pip install -q -r requirements/extras.txt -r requirements/peers.txt
	for script in neat_speed world_speed footprint learning memories studio games_speed games_memory games_learning scaling studies learners; do $(BIN)/python benchmarks/$$script.py || exit; done

.venv/ready: pyproject.toml requirements/dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements/dev.txt
	$(BIN)/pip install -q --no-deps -e .
	touch $@
