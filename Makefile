# Each target sets up what it needs in .venv. Choose the interpreter with `make PYTHON=python3.13 ...`.
PYTHON ?= python3
SCENE ?= walk

BIN := .venv/bin
export PATH := $(CURDIR)/$(BIN):$(PATH)
# Without cached bytecode, each of the many processes in the tests would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

# uv is several times quicker, but only pip knows an index or a proxy that is set in pip's own configuration.
install = $(BIN)/uv pip install --quiet --python $(BIN)/python --editable '$(1)' \
	|| $(BIN)/python -m pip install --quiet --editable '$(1)'

.PHONY: run test test-slow lint bench conformance portability dev warm clean
.NOTPARALLEL:

run: .venv/has-simcli
	$(BIN)/simcli render $(SCENE) --backend compiled -o out/$(SCENE)

test: .venv/has-test warm
	$(BIN)/pytest -q -n auto --dist worksteal -m "not slow"

test-slow: .venv/has-dev warm
	$(BIN)/pytest -q -n auto --dist worksteal -m slow

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	@if [ -n "$$(command -v actionlint)$$SIMCLI_REQUIRE_ALL" ]; then echo actionlint; actionlint; \
	else echo "actionlint is not installed, so the workflows were not checked"; fi

bench: .venv/has-dev warm
	$(BIN)/python -m benchmarks $(ARGS)

conformance: .venv/has-dev
	$(BIN)/python -m tests.glsl $(ARGS)

portability: .venv/has-simcli
	$(BIN)/python -m tests.portability $(ARGS)

dev: .venv/has-dev

# Once, or every test process would compile the same kernels.
warm: .venv/has-simcli
	$(BIN)/simcli warm

clean:
	rm -rf .cache .hypothesis .import_linter_cache .mypy_cache .pytest_cache .ruff_cache dist out simcli-results
	find benchmarks simcli tests -name __pycache__ -prune -exec rm -rf {} +

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "simcli needs Python 3.11 or newer: set PYTHON")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet uv

.venv/has-simcli: pyproject.toml | $(BIN)/uv
	$(call install,.)
	$(BIN)/python -m compileall -q simcli
	@touch $@

.venv/has-test: pyproject.toml | $(BIN)/uv
	$(call install,.[test])
	@touch .venv/has-simcli $@

.venv/has-dev: pyproject.toml | $(BIN)/uv
	$(call install,.[dev])
	@touch .venv/has-simcli .venv/has-test $@
