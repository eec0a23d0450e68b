PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --constraint conf/constraints.txt

.PHONY: demo test lint java

demo: java $(VENV)/.product
	$(BIN)/python examples/communities.py runs/sample
	$(BIN)/sparkwalk embed runs/sample/edges.csv runs/demo
	$(BIN)/sparkwalk evaluate links runs/demo
	$(BIN)/sparkwalk evaluate classes runs/demo --labels runs/sample/labels.csv

test: java lint
	$(BIN)/pytest

lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

java:
	@command -v "$${JAVA_HOME:+$$JAVA_HOME/bin/}java" >/dev/null || \
	  { echo "Spark needs Java 17 or newer: install it, or set JAVA_HOME to it." >&2; exit 1; }

$(VENV)/.product: pyproject.toml conf/constraints.txt
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	$(PIP) --editable '.[spark]'
	touch $@

$(VENV)/.development: $(VENV)/.product conf/install-horovod.sh
	$(PIP) --editable '.[spark,torch,dev]'
	conf/install-horovod.sh $(BIN)/python
	touch $@

# PecanPy needs NumPy 1, and so an environment of its own.
.venv-peers/.ready:
	$(PYTHON) -m venv .venv-peers
	.venv-peers/bin/python -m pip install --quiet pecanpy==2.0.9 'numpy<2'
	touch $@
