PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
SCRIPTS = $(if $(filter Windows_NT,$(OS)),Scripts,bin)
VENV ?= .venv
BIN = $(VENV)/$(SCRIPTS)

.PHONY: demo test lint benchmark test-loaders messages

demo: $(VENV)/installed
	$(BIN)/annotator demo

test: $(VENV)/installed-dev
	$(BIN)/pytest -n auto

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

benchmark: $(VENV)/installed-dev
	$(BIN)/python -m tests.benchmarks.speed

# The neighbouring tools are large, so their loaders get an environment of their own.
test-loaders:
	$(PYTHON) -m venv .venv-loaders
	.venv-loaders/$(SCRIPTS)/pip install --quiet -r tests/loaders/requirements.txt
	.venv-loaders/$(SCRIPTS)/pip install --quiet -e .
	.venv-loaders/$(SCRIPTS)/pip install --quiet --no-deps beir==2.2.0  # its loader needs no torch
	.venv-loaders/$(SCRIPTS)/pytest tests/loaders

# Brings the Chinese catalog up to date with the source. New messages then need translating.
messages: $(VENV)/installed-dev
	$(BIN)/pybabel -q extract -F pyproject.toml --no-location --sort-output -o $(VENV)/messages.pot .
	$(BIN)/pybabel -q update -i $(VENV)/messages.pot -o annotator/locale/zh.po -l zh_Hans \
		--no-fuzzy-matching --ignore-obsolete --no-wrap --ignore-pot-creation-date

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet -e '.[dev]'
	touch $@ $(VENV)/installed
