# The command, and its archives for release.
VERSION := $(shell git describe --tags --always --dirty 2>/dev/null)
GO_RELEASE := -trimpath -ldflags '-s -w -X main.version=$(VERSION)'

# The folder of an installed cuda.h, if there is one.
CUDA_INCLUDE ?= $(patsubst %/cuda.h,%,$(firstword $(wildcard $(addsuffix /include/cuda.h, \
	$(CUDA_HOME) $(CUDA_PATH) /usr/local/cuda /opt/cuda $(CONDA_PREFIX) $(CONDA_PREFIX:%=%/targets/*)))))

.PHONY: build
build:
	$(if $(CUDA_INCLUDE),$(call cu_env,$(CUDA_INCLUDE)) go build -tags cu,go build) $(GO_RELEASE) ./cmd/ridgeless

OTHER_PLATFORMS := 'linux arm64' 'darwin arm64' 'darwin amd64' 'windows amd64'

# Making the archives needs Linux on amd64, gcc, zip and micromamba.
.PHONY: dist test-dist
dist: $(TOOLKIT_13)
	rm -rf dist
	$(WITH_CU) mk/archive.sh '$(VERSION)' linux amd64 $(GO_RELEASE)
	for platform in $(OTHER_PLATFORMS); do \
		CGO_ENABLED=0 mk/archive.sh '$(VERSION)' $$platform $(GO_RELEASE) || exit; \
	done
	cd dist && sha256sum ridgeless-* > SHA256SUMS

# Run this before a release. Each platform takes a minute to compile, so .ci/run leaves it out.
test-dist: dist gpu-check python-env
	mk/test-dist.sh '$(VERSION)' $(PYTHON_BIN)/python
