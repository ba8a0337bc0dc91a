PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check
LOCK := uv pip compile --quiet --universal --python-version 3.11 --generate-hashes --no-header --no-annotate

.PHONY: run test test-installs test-containers simulations lint bench lock

run: .venv/installed  ## Serve on 127.0.0.1:8000
	exec $(BIN)/paceptron serve

test: .venv/installed-dev  ## Run every test that needs no container engine and no download
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-installs: .venv/installed-dev  ## Use the wheel with the lowest and the newest versions allowed (needs micromamba)
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest -m installs tests/test_installs.py

test-containers: .venv/installed-dev  ## Build the images, start them, and break replicas under load
	$(BIN)/python -m pytest -m containers tests/containers

simulations: .venv/installed-dev  ## Measure how often each promise and alarm is false (about 45 minutes)
	for name in promises decisions gate monitoring labelling; do $(BIN)/python -m tests.simulations.$$name || exit; done

lint: .venv/installed-dev  ## Check style, types and the direction of imports
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev  ## Measure against other model servers (needs wrk and two cores)
	$(BIN)/python -m benchmarks

lock:  ## Pin the dependencies anew (needs uv)
	$(LOCK) --all-extras pyproject.toml -o requirements/train.txt
	for name in serve build dev; do $(LOCK) requirements/$$name.in -o requirements/$$name.txt || exit; done

.venv/installed: pyproject.toml requirements/train.txt requirements/build.txt
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info < (3, 15) else "Python 3.11 to 3.14 is needed: set PYTHON.")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) --require-hashes -r requirements/train.txt -r requirements/build.txt
	$(INSTALL) --no-deps --no-build-isolation --editable .
	touch $@

.venv/installed-dev: .venv/installed requirements/dev.txt
	$(INSTALL) --require-hashes -r requirements/dev.txt
	touch $@
