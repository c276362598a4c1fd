PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready

.PHONY: test demo lint benchmark

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadgroup

demo: $(READY)
	$(BIN)/python examples/flights.py

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(READY)
	$(BIN)/pip install --quiet --editable ".[benchmark]"
	$(BIN)/python -m benchmarks $(OPTIONS)

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[demo,dev,plot,spark]"
	touch $@
