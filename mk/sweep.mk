# Sweeps beyond one process: on a cluster, from another module, and in a browser.
.PHONY: test-slurm test-example test-page

SLURM_PACKAGES := slurmctld slurmd slurm-client munge iproute2

# Needs root and Debian.
test-slurm:
	dpkg -s $(SLURM_PACKAGES) >/dev/null 2>&1 || \
		(apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends $(SLURM_PACKAGES))
	go build -o build/slurm/ ./cmd/ridgeless
	internal/sim/slurm/testdata/with-cluster.sh internal/sim/slurm/testdata/scenario.sh $(CURDIR)/build/slurm/ridgeless

# A module of its own sees only what is exported. A workspace lets it reuse the compiled packages.
test-example:
	rm -rf build/example && mkdir -p build/example && cp examples/own-estimator/main.go build/example
	cd build/example && go mod init example && go work init . ../.. && go run .
	test "$$(grep -c ',marginal,' build/example/results/own-estimator/summary.csv)" = 6

# Needs chromium.
test-page:
	RIDGELESS_BROWSER=chromium go test -count=1 -run InABrowser ./sweep
