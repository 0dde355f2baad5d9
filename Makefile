PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
PROTOC = PATH="$(BIN):$$PATH" $(BIN)/python -m grpc_tools.protoc -Iproto proto/counterplay/v1/game.proto \
	--python_out=$(1) --grpc_python_out=$(1) --mypy_out=quiet:$(1) --mypy_grpc_out=quiet:$(1)

.PHONY: run test test-faults test-cluster cluster lint bench claims stubs

run: $(VENV)/.product
	$(BIN)/counterplay run soccer --episodes 1e7

test: $(VENV)/.development
	$(BIN)/python -m pytest -q

test-faults: $(VENV)/.development
	KILLS=50 $(BIN)/python -m pytest -q tests/runs/test_faults.py

test-cluster: $(VENV)/.development
	$(BIN)/python -m pytest -q -m cluster tests/cluster

cluster: $(VENV)/.product
	$(BIN)/python deploy/bundle.py

bench: $(VENV)/.peers
	$(BIN)/python benchmarks/run.py $(TOPICS)

claims: $(VENV)/.product
	$(BIN)/python benchmarks/claims.py

stubs: $(VENV)/.development
	$(call PROTOC,proto)

# The folders make one package only once installed, so mypy and import-linter read an installed copy.
lint: $(VENV)/.development
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/buf lint proto
	rm -rf build
	mkdir -p build/stubs
	$(call PROTOC,build/stubs)
	diff -r -x __init__.py -x __pycache__ -x '*.proto' build/stubs/counterplay/v1 proto/counterplay/v1
	$(BIN)/pip install -q --no-deps --no-compile --target build/installed .
	cd build/installed && $(BIN)/mypy --config-file ../../pyproject.toml --cache-dir ../../.mypy_cache -p counterplay
	cd build/installed && $(BIN)/lint-imports --config ../../pyproject.toml --no-cache

$(VENV)/.product: pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install -q -e .
	touch $@

$(VENV)/.development: $(VENV)/.product requirements-dev.txt
	$(BIN)/pip install -q -e '.[openspiel,pettingzoo]' -r requirements-dev.txt
	touch $@

$(VENV)/.peers: $(VENV)/.development benchmarks/requirements.txt
	$(BIN)/pip install -q -r benchmarks/requirements.txt
	touch $@
