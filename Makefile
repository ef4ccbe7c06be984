PYTHON ?= python3
PORT ?= 8080

UV := .tools/bin/uv
UV_REQUIREMENT := uv>=0.14,<0.15
BIN := .venv/bin
NODE_MODULES := tests/scan/bullmq/node_modules tests/typescript/node_modules
SCHEMATHESIS := .tools/schemathesis
FRAMEWORKS := .tools/frameworks

# Everything that is installed stays in this folder, so a user needs no home.
export UV_CACHE_DIR ?= $(CURDIR)/.tools/cache

.PHONY: help run test lint install

help: ## List these commands
	@awk -F ':.*## ' '/^[a-z]+:.*## / {printf "make %-8s %s\n", $$1, $$2}' Makefile

run: $(UV) ## Serve the examples on an embedded Postgres (PORT=8080)
	$(UV) sync --frozen --no-dev --inexact
	exec $(BIN)/jobcompat serve --data .data --examples --port $(PORT)

# The tests start hundreds of processes, and without bytecode each would compile all that it imports.
test: install $(SCHEMATHESIS)/bin/schemathesis $(FRAMEWORKS)/installed $(if $(shell command -v npm),$(NODE_MODULES)) ## Run the tests (ARGS='-k avro' goes to pytest)
	env -u PYTHONDONTWRITEBYTECODE $(BIN)/pytest --numprocesses 4 --dist loadfile --no-loadscope-reorder -rfEs $(ARGS)

lint: install ## Check style, types and the direction of imports
	$(BIN)/ruff check --extend-exclude .tools .
	$(BIN)/ruff format --check --extend-exclude .tools .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: $(UV) ## Install the locked dependencies into .venv
	$(UV) sync --frozen

$(NODE_MODULES): %/node_modules: %/package.json
	cd $* && npm install --no-audit --no-fund --cache $(CURDIR)/.tools/npm
	@touch $@

# In an environment of its own, since it needs another jsonschema-rs than ours.
$(SCHEMATHESIS)/bin/schemathesis: | $(UV)
	$(UV) venv --quiet --allow-existing $(SCHEMATHESIS)
	$(UV) pip install --quiet --python $(SCHEMATHESIS) schemathesis==4.32.5

# Likewise: arq needs an older Redis client than ours.
$(FRAMEWORKS)/installed: tests/frameworks.txt | $(UV)
	$(UV) venv --quiet --allow-existing $(FRAMEWORKS)
	$(UV) pip install --quiet --python $(FRAMEWORKS) --requirement $<
	@touch $@

# Debian ships pip and ensurepip apart from Python. Either will do.
$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || { \
		echo "jobcompat needs Python 3.11 or newer. Name one like this: make run PYTHON=python3.12" >&2; \
		exit 1; }
	@echo "Installing uv into .tools"
	@if $(PYTHON) -c 'import ensurepip' 2>/dev/null; then \
		$(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet '$(UV_REQUIREMENT)'; \
	elif $(PYTHON) -c 'import pip' 2>/dev/null; then \
		$(PYTHON) -m pip install --quiet --upgrade --target .tools '$(UV_REQUIREMENT)'; \
	else \
		echo "$(PYTHON) has neither ensurepip nor pip. On Debian or Ubuntu: apt install python3-venv" >&2; \
		exit 1; \
	fi
