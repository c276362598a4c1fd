PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
OLD_SPARK := .venv-spark-3.5

.PHONY: test test-spark-3.5 demo lint benchmark

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadgroup

# The oldest Spark that is supported, on the tests that reach each place where it differs.
test-spark-3.5: $(OLD_SPARK)/ready
	$(OLD_SPARK)/bin/pytest -q -m oldest_spark tests/spark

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
	$(BIN)/pip install --quiet --editable ".[delta,demo,dev,onnx,plot,spark]"
	touch $@

$(OLD_SPARK)/ready: pyproject.toml
	$(PYTHON) -m venv $(OLD_SPARK)
	$(OLD_SPARK)/bin/pip install --quiet --editable . "pyspark==3.5.*" setuptools hypothesis pytest pytest-timeout pytest-xdist
	touch $@
