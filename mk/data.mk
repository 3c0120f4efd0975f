# The user's own data. NumPy comes from the environment of peers.mk.
PEERS ?= build/peers
FUZZ_TIME ?= 30s
FUZZ_FORMATS = Delimited LIBSVM Arrays Number Quoting Workbook Parquet PLINK MatrixMarket SciPy GeneTables ARFF
VARIANTS ?= 500000

.PHONY: test-your-data fuzz bench-csv bench-memory bench-plink

# Runs the sh blocks of the pages, and then their Python, which checks the models against predict.
test-your-data: | $(PEERS)/bin/python
	go build -o build/your-data/ ./cmd/ridgeless
	cp examples/spectra/*.csv build/your-data
	sed -n '/^```sh$$/,/^```$$/{/^```/!p}' docs/your-data.md | (cd build/your-data && PATH="$$PWD:$$PATH" bash -eux)
	sed -n '/^```python$$/,/^```$$/{/^```/!p}' docs/your-data.md | (cd build/your-data && $(abspath $(PEERS))/bin/python)
	cp examples/trial/*.csv build/your-data
	sed -n '/^```sh$$/,/^```$$/{/^```/!p}' docs/studies.md | (cd build/your-data && PATH="$$PWD:$$PATH" bash -eux)
	sed -n '/^```python$$/,/^```$$/{/^```/!p}' docs/models.md | (cd build/your-data && $(abspath $(PEERS))/bin/python)

fuzz:
	go test -run - -fuzz Read -fuzztime $(FUZZ_TIME) ./internal/data/npy
	for name in $(FUZZ_FORMATS); do go test -run - -fuzz $$name -fuzztime $(FUZZ_TIME) ./internal/data/datafile || exit; done

bench-csv:
	go test -run - -bench CSV ./internal/data/datafile

# Needs GNU time, and 4 GB of disk for a minute or two.
bench-memory: | $(PEERS)/bin/python
	go build -o build/memory/ ./cmd/ridgeless
	cd build/memory && ../../mk/bench-memory.sh $(abspath $(PEERS))/bin/python

# Needs GNU time, and 1.3 GB of disk.
bench-plink: | $(PEERS)/bin/python
	go test -run - -bench Genotypes ./internal/data/datafile
	go build -o build/plink/ ./cmd/ridgeless
	cd build/plink && ../../mk/bench-plink.sh $(abspath $(PEERS))/bin/python $(VARIANTS)
