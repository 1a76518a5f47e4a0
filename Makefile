PYTHON ?= python3
BIN := .venv/bin
# The tests start Python hundreds of times, so it keeps its bytecode even where it is told not to.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest -n auto
# These drive a browser or whole deployments, and take about as long as all the others.
SYSTEM_TESTS := tests/browser tests/production

.PHONY: run test test-system for-tests bench lint lock

run: .venv/installed
	$(BIN)/airscript serve $(ARGS)

test: for-tests
	$(PYTEST) $(addprefix --ignore=,$(SYSTEM_TESTS)) $(ARGS)

test-system: for-tests
	$(PYTEST) $(SYSTEM_TESTS) $(ARGS)

for-tests: .venv/installed .venv/clients/installed
	-$(BIN)/python -m tests.support.embedding_model

bench: .venv/installed
	$(BIN)/python -m benchmarks $(ARGS)

lint: .venv/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Needs uv. The lock file holds versions alone, for every supported Python and system.
lock:
	uv pip compile --quiet --universal --python-version 3.11 --extra dev --extra meaning --no-header --no-annotate pyproject.toml -o requirements.lock
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate tests/clients/requirements.in -o tests/clients/requirements.lock

.venv/installed: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.lock
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps -e .
	touch $@

.venv/clients/installed: tests/clients/requirements.lock
	$(PYTHON) -m venv .venv/clients
	.venv/clients/bin/pip install --quiet --disable-pip-version-check -r tests/clients/requirements.lock
	touch $@
