PYTHON ?= python3
BIN := .venv/bin
# The outputs that no report needs, for the graph of all rules.
ON_REQUEST := results/models/all/demo-topic/finetune/mbert \
	results/links/demo-topic/sw/en/labse.parquet \
	$(addprefix results/experiments/all/,tables/inputs.tsv cells/demo-topic/sw/p0/k1.parquet)

.PHONY: install demo test benchmarks lint format

install: .venv/installed

.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	$(BIN)/python -m compileall -q src  # every job is a new process
	touch $@

demo: install
	$(BIN)/snakemake --cores 8 --resources gpu=1
	@echo "Open results/experiments/demo/report.html"

test: install
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile --no-loadscope-reorder

benchmarks: install
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[benchmarks]'
	$(BIN)/python -m benchmarks $(ARGS)

docs/rules.svg: Snakefile $(wildcard rules/*.smk) docs/rules.yaml
	$(BIN)/snakemake all fetch $(ON_REQUEST) --configfile docs/rules.yaml --rulegraph | dot -Tsvg > $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/snakefmt --check Snakefile rules
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

format: install
	$(BIN)/python -m parc.config.editors > config.schema.json
	$(BIN)/python -m parc.cli.declared > src/parc/cli/settings.json
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(BIN)/snakefmt Snakefile rules
