# The Python package. micromamba fetches its tools from conda-forge, unless PYTHON_ENV
# names an environment that has them.
PYTHON_ENV ?= build/python
PYTHON_BIN = $(abspath $(PYTHON_ENV))/bin
PYTHON_PACKAGE = $(CURDIR)/build/wheel
WHEEL = dist/ridgeless-*.whl

$(PYTHON_ENV)/bin/python:
	$(CONDA_CREATE) --prefix $(abspath $(PYTHON_ENV)) \
		python=3.11 numpy=2.4 scipy=1.17 scikit-learn=1.9 pandas=3.0 narwhals=2.27 polars=1.44 matplotlib-base 'libblas=*=*openblas' \
		python-build=1.6 hatchling=1.32 pip pytest=9.1 ruff=0.16 mypy=2.3

.PHONY: python-env wheel python-package test-python lint-python bench-python

python-env: | $(PYTHON_ENV)/bin/python

# Like the Linux archive, whose command it holds, it is linked against glibc 2.17.
wheel: $(TOOLKIT_13) python-env
	rm -f $(WHEEL)
	$(WITH_CU) RIDGELESS_PLATFORM=manylinux_2_17_x86_64 $(PYTHON_BIN)/python -m build --wheel --no-isolation

# The wheel's contents, in a folder for PYTHONPATH.
python-package: wheel
	rm -rf $(PYTHON_PACKAGE)
	$(PYTHON_BIN)/python -m pip install --quiet --root-user-action=ignore --no-index --no-deps --target $(PYTHON_PACKAGE) $(WHEEL)

test-python: wheel cuda-double
	mk/test-python.sh $(PYTHON_BIN)/python $(WHEEL) $(DOUBLE)

lint-python: python-env
	$(PYTHON_BIN)/ruff format --check python bench/peers examples
	$(PYTHON_BIN)/ruff check python bench/peers examples
	$(PYTHON_BIN)/mypy python/ridgeless python/hatch_build.py
	$(PYTHON_BIN)/mypy --config-file bench/peers/pyproject.toml bench/peers

bench-python: python-package
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONPATH=$(PYTHON_PACKAGE) $(PYTHON_BIN)/python bench/peers/package.py
