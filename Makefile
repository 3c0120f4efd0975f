# Each file in mk/ adds the targets of one subject.
STATICCHECK := go run honnef.co/go/tools/cmd/staticcheck@v0.8.2
GOCYCLO := go run github.com/fzipp/gocyclo/cmd/gocyclo@v0.6.0

.PHONY: test test-race lint cross

test:
	go test ./...

# The packages that start goroutines. Those that they call run under the tests of sweep and the bridge.
CONCURRENT := ./backend/... ./cpu/... ./cuda/... ./sweep ./sweep/internal/store ./python/bridge \
	./internal/data/... ./internal/output/progress ./internal/sim/schedule ./internal/util/...

# The race detector would otherwise hold each process that the tests start for a second.
test-race:
	GORACE=atexit_sleep_ms=0 go test -race -short $(CONCURRENT)

lint:
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); [ -z "$$unformatted" ] || { echo "gofmt would change: $$unformatted"; exit 1; }
	go vet ./...
	$(STATICCHECK) ./...
	@$(GOCYCLO) -over 20 -ignore '_test\.go$$|/generate/' $$(git ls-files '*.go') || { echo "no function may have a complexity above 20"; exit 1; }
	go mod tidy -diff
	shellcheck .ci/run $$(git ls-files '*.sh' '*.bash')

# The packages that have code for one system or processor. `make dist` compiles the rest too.
cross:
	GOOS=darwin GOARCH=arm64 CGO_ENABLED=0 go build ./cpu ./cuda
	GOOS=linux GOARCH=arm64 CGO_ENABLED=0 go build ./cpu ./cuda
	GOOS=windows GOARCH=amd64 CGO_ENABLED=0 go build ./internal/sim/slurm

include $(sort $(wildcard mk/*.mk))
