PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo test benchmarks lint format

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

demo: install
	$(BIN)/snakemake --cores 8 --resources gpu=1
	@echo "Open results/experiments/demo/report.html"

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

benchmarks: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[benchmarks]'
	$(BIN)/python -m benchmarks $(ARGS)

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: install
	$(BIN)/python -m parc.config.editors > config.schema.json
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/snakefmt Snakefile rules
