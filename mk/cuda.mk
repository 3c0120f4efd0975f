# The CUDA backend. Its tests need g++, OpenBLAS, and micromamba to fetch NVIDIA's headers.
CONDA_FETCH := micromamba create --quiet --yes --override-channels -c conda-forge --no-deps --prefix
CUDA_BUILD := $(CURDIR)/build/cuda
CUDA_PACKAGES_12 := cuda-cudart-dev_linux-64=12.9 cuda-crt-dev_linux-64=12.9 cuda-cccl_linux-64=12.9 \
	cuda-driver-dev_linux-64=12.9 libcublas-dev=12.9 libcusolver-dev=11.7.5 libcusparse-dev=12.5.10
CUDA_PACKAGES_13 := cuda-cudart-dev_linux-64=13.0 cuda-driver-dev_linux-64=13.0 libcublas-dev=13.1 libcusolver-dev=12.0.4
cuda_headers = $(CUDA_BUILD)/headers$(1)/targets/x86_64-linux/include
cuda_stubs = $(CUDA_BUILD)/headers$(1)/targets/x86_64-linux/lib/stubs

$(call cuda_headers,%)/cuda.h:
	$(CONDA_FETCH) $(CUDA_BUILD)/headers$* $(CUDA_PACKAGES_$*)
.PRECIOUS: $(call cuda_headers,%)/cuda.h

# cu_env is the environment for `-tags cu`, given the folder of cuda.h.
CU_SHIM := $(CURDIR)/cuda/internal/driver/shim
cu_env = CGO_ENABLED=1 CGO_CFLAGS="-O2 -w -I$(CU_SHIM) -I$(1)" CGO_LDFLAGS="-L$(CU_SHIM)"

NVRTC := $(CUDA_BUILD)/nvrtc
$(NVRTC):
	$(CONDA_FETCH) $@ cuda-nvrtc=12.0.76

.PHONY: ptx
ptx: | $(NVRTC)
	LD_LIBRARY_PATH=$(NVRTC)/lib go generate ./cuda/...

DOUBLE := $(CUDA_BUILD)/double
DOUBLE_OBJECTS := $(patsubst cuda/testdata/double/%.cpp,$(DOUBLE)/%.o,$(wildcard cuda/testdata/double/*.cpp))

$(DOUBLE)/%.o: cuda/testdata/double/%.cpp cuda/testdata/double/double.h | $(call cuda_headers,12)/cuda.h
	@mkdir -p $(@D)
	$(CXX) -std=c++17 -O2 -fPIC -Wall -Wextra -Werror -Wno-unknown-pragmas -isystem $(call cuda_headers,12) -c $< -o $@
$(DOUBLE)/kernels.o: cuda/internal/kernels/kernels.cu

# One library does all the work. Under the toolkit's names are empty ones that depend on it.
$(DOUBLE)/libcuda.so.1: $(DOUBLE_OBJECTS)
	$(CXX) -shared -Wl,-soname,libcuda.so.1,-Bsymbolic,--no-undefined $^ -lopenblas -o $@
	$(CXX) -shared -Wl,--no-as-needed $@ -o $(DOUBLE)/empty.so
	for name in nvJitLink.so.12 cublasLt.so.12 cublas.so.12 cusparse.so.12 cusolver.so.11; do ln -sf empty.so $(DOUBLE)/lib$$name; done

# Each of these is a cuBLAS that differs from the double's in one function.
DOUBLE_VARIANTS := $(patsubst cuda/testdata/double/variants/%.cpp,$(DOUBLE)/%.so,$(wildcard cuda/testdata/double/variants/*.cpp))
$(DOUBLE_VARIANTS): $(DOUBLE)/%.so: cuda/testdata/double/variants/%.cpp $(DOUBLE)/libcuda.so.1
	$(CXX) -shared -fPIC -isystem $(call cuda_headers,12) -Wl,--no-as-needed $^ -o $@

.PHONY: cuda-double
cuda-double: $(DOUBLE)/libcuda.so.1 $(DOUBLE_VARIANTS)

ON_DOUBLE := LD_LIBRARY_PATH=$(DOUBLE) RIDGELESS_BACKEND=cuda CUDA_STUBS=$(call cuda_stubs,12):$(call cuda_stubs,13)
WITH_CU := $(call cu_env,$(call cuda_headers,13))
# The packages whose tests take their backend from RIDGELESS_BACKEND. autodiff is large, and adds no operation.
BACKEND_TESTS = $(sort $(dir $(shell grep -rlE --include='*_test.go' '/internal/test/' ./estimators ./internal/fit ./internal/sim/model --exclude-dir=autodiff)))

# Go's cache of test results does not see the double change, hence -count=1.
.PHONY: test-cuda lint-cuda
test-cuda: cuda-double $(call cuda_headers,13)/cuda.h
	go build -o $(CUDA_BUILD)/purego/ ./cmd/ridgeless
	$(ON_DOUBLE) RIDGELESS_COMMAND=$(CUDA_BUILD)/purego/ridgeless go test -count=1 -short ./cuda/... ./backend/auto $(BACKEND_TESTS)
	$(ON_DOUBLE) go test -count=1 -run 'NoiseIsNever|NoStructure|ExactSignal|ByRows|NarrowValues' ./labelled ./internal/data/datafile
	$(WITH_CU) go build -tags cu -o $(CUDA_BUILD)/cu/ ./cmd/ridgeless
	$(ON_DOUBLE) RIDGELESS_COMMAND=$(CUDA_BUILD)/cu/ridgeless $(WITH_CU) go test -count=1 -tags cu ./cuda ./cuda/internal/driver
	$(ON_DOUBLE) $(WITH_CU) go test -count=1 -tags cu -run Golden ./estimators ./estimators/covariance/glasso ./internal/sim/model

PTXAS := $(CUDA_BUILD)/ptxas
$(PTXAS)%:
	$(CONDA_FETCH) $@ cuda-nvcc-tools=$*.0

# ptxas is the compiler inside the driver. These are the oldest and newest of it, and of the cards.
lint-cuda: $(call cuda_headers,13)/cuda.h | $(PTXAS)12 $(PTXAS)13
	$(PTXAS)12/bin/ptxas --warning-as-error -arch sm_50 cuda/internal/kernels/kernels.ptx -o /dev/null
	$(PTXAS)13/bin/ptxas --warning-as-error -arch sm_120 cuda/internal/kernels/kernels.ptx -o /dev/null
	shellcheck mk/*.sh
	$(WITH_CU) go vet -tags cu ./cuda/...
	$(WITH_CU) $(STATICCHECK) -tags cu ./cuda/...
