# Other tools, timed beside ridgeless. micromamba fetches them from conda-forge,
# unless PEERS names an environment that has them.
PEERS ?= build/peers
WHEAT ?= ../shared/data/wheat.csv
TABLES ?= ../shared/data/tables

$(PEERS)/bin/python:
	$(CONDA_CREATE) --prefix $(abspath $(PEERS)) \
		python=3.11 numpy=2.4 scipy=1.17 pandas scikit-learn=1.9 'libblas=*=*openblas' r-glassofast=1.0 r-glmnet=4.1_8

.PHONY: bench-peers bench-tables

# OpenBLAS picks its own kernels and block sizes, whatever the shell says. Without
# PEERS_FLAGS, the rows of the Python package follow.
bench-peers: $(if $(findstring --in-process,$(PEERS_FLAGS)),python-package) | $(PEERS)/bin/python
	go build -o build/ ./cmd/ridgeless
	env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE PYTHONPATH=$(PYTHON_PACKAGE) PATH="$(abspath $(PEERS))/bin:$$PATH" \
		python bench/peers/run.py --ridgeless build/ridgeless --wheat $(WHEAT) $(PEERS_FLAGS)
	$(if $(PEERS_FLAGS),,$(MAKE) bench-python)

# The error of the model of `compare --out` on real tables, against those of the usual tools.
bench-tables: | $(PEERS)/bin/python
	go build -o build/ ./cmd/ridgeless
	PATH="$(abspath $(PEERS))/bin:$$PATH" \
		python bench/peers/tables.py --ridgeless build/ridgeless --tables $(TABLES) $(TABLES_FLAGS)
