PYTHON ?= python3
BIN := .venv/bin
WORKERS ?= auto
PYTEST := $(BIN)/pytest --numprocesses $(WORKERS) --maxprocesses 4 --dist loadfile --quiet

.PHONY: setup demo quick test interop lint bench soak screenshot requirements upgrade programs

setup: .venv/installed

demo: .venv/installed
	@$(BIN)/threadwire sandbox

# The tests that need no browser, emulator process or Node, with fewer examples of each property.
quick: .venv/installed
	$(PYTEST) --hypothesis-profile quick tests/unit tests/manual

test: programs .venv/installed node_modules/.package-lock.json
	$(BIN)/python -m tests.support.agent_environments
	$(PYTEST)

# Real servers of other agent frameworks, which take minutes to install.
interop: .venv/installed
	$(BIN)/pytest --quiet tests/interop

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: programs .venv/installed node_modules/.package-lock.json
	$(BIN)/python -m tests.benchmarks $(ONLY)

soak: .venv/installed
	$(BIN)/python -m tests.simulation.soak $(RUNS)

screenshot: programs .venv/installed
	$(BIN)/python -m tests.support.screenshot

# After a change to the dependencies in pyproject.toml, or to those of a layer.
requirements:
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --python-version 3.15 \
		--generate-hashes --no-header --no-annotate --quiet $(UPGRADE) --output-file requirements/dev.txt
	PATH="$(abspath $(BIN)):$$PATH" sh infra/threadwire_cdk/requirements/pin.sh

upgrade: UPGRADE = --upgrade
upgrade: requirements

programs:
	@.ci/install-programs

# uv comes first, from its own lines of the pinned file, because it installs the rest ten times as fast as pip.
.venv/installed: pyproject.toml requirements/dev.txt
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	awk '/^[^ ]/ { wanted = /^uv==/ } wanted' requirements/dev.txt > .venv/uv.txt
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --require-hashes -r .venv/uv.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode --require-hashes -r requirements/dev.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	touch $@

node_modules/.package-lock.json: package-lock.json | programs
	npm ci --no-audit --no-fund
