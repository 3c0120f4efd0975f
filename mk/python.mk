# The Python package. micromamba fetches its tools from conda-forge, unless PYTHON_ENV
# names an environment that has them.
PYTHON_ENV ?= build/python
PYTHON_BIN = $(abspath $(PYTHON_ENV))/bin
WHEEL = dist/ridgeless-*.whl

$(PYTHON_ENV)/bin/python:
	micromamba create --quiet --yes --override-channels -c conda-forge --prefix $(abspath $(PYTHON_ENV)) \
		python=3.11 numpy=2.4 scipy=1.17 scikit-learn=1.9 pandas=3.0 narwhals=2.27 polars=1.44 'libblas=*=*openblas' \
		python-build=1.6 hatchling=1.32 pip pytest=9.1 ruff=0.16 mypy=2.3

.PHONY: wheel test-python lint-python bench-python

# Like the Linux archive, whose command it holds, it is linked against glibc 2.17.
wheel: $(PORTABLE_CU_NEEDS) | $(PYTHON_ENV)/bin/python
	rm -f $(WHEEL)
	$(PORTABLE_CU) RIDGELESS_PLATFORM=manylinux_2_17_x86_64 $(PYTHON_BIN)/python -m build --wheel --no-isolation

test-python: wheel cuda-double
	$(PORTABLE_CU) mk/test-python.sh $(PYTHON_BIN)/python $(WHEEL) $(DOUBLE)

lint-python: | $(PYTHON_ENV)/bin/python
	$(PYTHON_BIN)/ruff format --check python
	$(PYTHON_BIN)/ruff check python
	$(PYTHON_BIN)/mypy python/ridgeless python/hatch_build.py

bench-python: wheel
	rm -rf build/wheel
	$(PYTHON_BIN)/python -m pip install --quiet --no-index --no-deps --target build/wheel $(WHEEL)
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONPATH=build/wheel $(PYTHON_BIN)/python bench/peers/package.py
