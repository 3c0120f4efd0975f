# The user's own data.
FUZZ_TIME ?= 30s
VARIANTS ?= 500000

.PHONY: fuzz bench-csv bench-memory bench-plink

fuzz:
	for package in $$(go list ./internal/data/...); do \
		for name in $$(go test -list '^Fuzz' $$package | grep '^Fuzz'); do \
			go test -run - -fuzz "^$$name\$$" -fuzztime $(FUZZ_TIME) $$package || exit; \
		done; \
	done

bench-csv:
	go test -run - -bench CSV ./internal/data/...

# Needs GNU time, and 4 GB of disk for a minute or two.
bench-memory: python-env
	go build -o build/memory/ ./cmd/ridgeless
	cd build/memory && ../../mk/bench-memory.sh $(PYTHON_BIN)/python

# Needs GNU time, and 1.3 GB of disk.
bench-plink: python-env
	go test -run - -bench Genotypes ./internal/data/...
	go build -o build/plink/ ./cmd/ridgeless
	cd build/plink && ../../mk/bench-plink.sh $(PYTHON_BIN)/python $(VARIANTS)
