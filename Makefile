PYTHON ?= python3
BIN := .venv/bin
READY := .venv/ready
OLD_SPARK := .venv-spark-3.5
KERNEL_TESTS := tests/core/test_tables.py tests/core/test_encoding.py tests/test_formulas.py tests/test_flexible.py \
	tests/test_explanations.py tests/text/test_tokens.py tests/text/test_count_models.py tests/weighted

.PHONY: test test-spark-3.5 test-bounds docs demo lint benchmark

test: $(READY)
	$(BIN)/pytest -q -n 2 --dist loadgroup

# The oldest Spark that is supported, on the tests that reach each place where it differs.
test-spark-3.5: $(OLD_SPARK)/ready
	$(OLD_SPARK)/bin/pytest -q -m oldest_spark tests/spark

# The kernels check no bounds, so their tests run once more with Numba's checks, in a cache of their own.
test-bounds: $(READY)
	NUMBA_BOUNDSCHECK=1 NUMBA_CACHE_DIR=build/bounds-cache $(BIN)/pytest -q -n 2 --dist loadfile \
		-k "not spark and not dask and not path" $(KERNEL_TESTS)

# The pages link to each other across the repository, so the site is built from a copy in the same layout.
docs: $(READY)
	rm -rf build/manual && mkdir -p build/manual
	cp -r README.md CHANGELOG.md CONTRIBUTING.md LICENSE cluster_configs docs examples build/manual
	$(BIN)/mkdocs build --strict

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
