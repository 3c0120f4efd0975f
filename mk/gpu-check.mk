# One archive that checks and times the CUDA backend on a machine with a GPU, but no Go and no network.
GPU_CHECK := build/gpu-check

# The programs share most of their code, which only a large dictionary packs away.
.PHONY: gpu-check test-gpu-check
gpu-check: $(TOOLKIT_13)
	rm -rf $(GPU_CHECK)
	$(WITH_CU) go build $(GO_RELEASE) -o $(GPU_CHECK)/cu/ ./cmd/ridgeless
	$(WITH_CU) go test -c $(GO_RELEASE) -o $(GPU_CHECK)/cu/ ./cuda
	CGO_ENABLED=0 go build $(GO_RELEASE) -o $(GPU_CHECK)/purego/ ./cmd/ridgeless
	CGO_ENABLED=0 go test -c $(GO_RELEASE) -o $(GPU_CHECK)/purego/ ./cuda
	for package in $(BACKEND_TESTS); do \
		CGO_ENABLED=0 go test -c $(GO_RELEASE) -o $(GPU_CHECK)/tests/$$package/ $$package || exit; \
	done
	cp -r --parents $$(find cuda $(BACKEND_TESTS) -name testdata | sort -u) $(GPU_CHECK)/tests
	install -D -m 644 -t $(GPU_CHECK)/peers bench/peers/*.py
	sed -n 's/^KERNEL \([A-Za-z]*\).*/\1/p' cuda/internal/kernels/kernels.cu > $(GPU_CHECK)/kernels.txt
	install mk/gpu-check.sh $(GPU_CHECK)/run.sh
	install mk/gpu-check-steps.sh $(GPU_CHECK)/steps.sh
	XZ_OPT=--lzma2=preset=1,dict=32MiB tar -C $(dir $(GPU_CHECK)) --owner=0 --group=0 -cJf $(GPU_CHECK).tar.xz gpu-check
	test $$(wc -c < $(GPU_CHECK).tar.xz) -lt $$((50 << 20))

# To try the script takes only some of the tests, in an archive of its own.
TRIAL_ARCHIVE := build/trial/gpu-check
test-gpu-check: cuda-double
	$(MAKE) gpu-check GPU_CHECK=$(TRIAL_ARCHIVE) BACKEND_TESTS='./estimators/covariance/glasso/ ./estimators/descent/'
	mk/test-gpu-check.sh $(TRIAL_ARCHIVE).tar.xz $(DOUBLE)
