# Each file in mk/ adds the targets of one subject.
STATICCHECK := go run honnef.co/go/tools/cmd/staticcheck@v0.8.2

.PHONY: test test-race test-readme lint cross

test:
	go test ./...

# The packages that start goroutines, or are called from several. The numerical ones run under sweep's tests.
CONCURRENT := ./backend/... ./cpu/... ./cuda/... ./sweep ./sweep/internal/store ./labelled ./python/bridge \
	./internal/data/... ./internal/output/progress ./internal/sim/schedule ./internal/util/...

# The race detector would otherwise hold each process that the tests start for a second.
test-race:
	GORACE=atexit_sleep_ms=0 go test -race -short $(CONCURRENT)

# Runs every sh block of the README, in order.
test-readme:
	mkdir -p build/readme
	sed -n '/^```sh$$/,/^```$$/{/^```/!p}' README.md > build/readme/commands.sh
	GOBIN=$(CURDIR)/build/readme PATH="$(CURDIR)/build/readme:$$PATH" bash -euxo pipefail build/readme/commands.sh

lint:
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	$(STATICCHECK) ./...
	go mod tidy -diff
	shellcheck .ci/run $$(git ls-files '*.sh' '*.bash')

# The packages that have code for one system or processor.
BY_PLATFORM := ./cpu/... ./cuda/... ./internal/sim/slurm
cross:
	GOOS=linux GOARCH=arm64 CGO_ENABLED=0 go build -trimpath $(BY_PLATFORM)
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go build -trimpath $(BY_PLATFORM)

include $(sort $(wildcard mk/*.mk))
