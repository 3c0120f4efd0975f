.PHONY: test-neon check-kernels

# Needs qemu-user. Emulation is slow, so this takes the short form of the tests.
test-neon:
	GOARCH=arm64 RIDGELESS_KERNEL=neon go test -short -exec qemu-aarch64 ./cpu ./cpu/internal/simd ./cpu/internal/dense ./internal/data/npy
	GOARCH=arm64 RIDGELESS_KERNEL=neon go test -exec qemu-aarch64 -run Kernel ./cpu/internal/spectral
	GOARCH=arm64 go vet ./cpu/...

# The committed assembly is what its generator writes.
check-kernels:
	go generate ./cpu/internal/simd
	git diff --exit-code cpu/internal/simd
