# The CUDA backend. Its tests need g++, OpenBLAS, and micromamba to fetch NVIDIA's headers.
CONDA_CREATE := micromamba create --quiet --yes --override-channels -c conda-forge
CONDA_FETCH := $(CONDA_CREATE) --no-deps --prefix
CUDA_BUILD := $(CURDIR)/build/cuda
CUDA_PACKAGES_12 := cuda-cudart-dev_linux-64=12.9 cuda-crt-dev_linux-64=12.9 cuda-cccl_linux-64=12.9 \
	cuda-driver-dev_linux-64=12.9 libcublas-dev=12.9 libcusolver-dev=11.7.5 libcusparse-dev=12.5.10
CUDA_PACKAGES_13 := cuda-cudart-dev_linux-64=13.0 cuda-driver-dev_linux-64=13.0 libcublas-dev=13.1 libcusolver-dev=12.0.4 \
	cuda-nvcc-tools=13.0 sysroot_linux-64=2.17 kernel-headers_linux-64=3.10
cuda_headers = $(CUDA_BUILD)/toolkit$(1)/targets/x86_64-linux/include
cuda_stubs = $(CUDA_BUILD)/toolkit$(1)/targets/x86_64-linux/lib/stubs
TOOLKIT_12 := $(call cuda_headers,12)/cuda.h
TOOLKIT_13 := $(call cuda_headers,13)/cuda.h

$(TOOLKIT_12) $(TOOLKIT_13): $(call cuda_headers,%)/cuda.h:
	$(CONDA_FETCH) $(CUDA_BUILD)/toolkit$* $(CUDA_PACKAGES_$*)

# cu_env is the environment for `-tags cu`, given the folder of cuda.h.
CU_SHIM := $(CURDIR)/cuda/internal/driver/shim
cu_env = CGO_ENABLED=1 CGO_CFLAGS="-O2 -w -I$(CU_SHIM) -I$(1)" CGO_LDFLAGS="-L$(CU_SHIM)"

# The environment of every build with `-tags cu`, tested or released, so that they share Go's cache. It needs TOOLKIT_13.
# Clusters run old systems, so it links against glibc 2.17. gorgonia.org/cu puts the host's headers first, which -idirafter undoes.
SYSROOT := $(CUDA_BUILD)/toolkit13/x86_64-conda-linux-gnu/sysroot
WITH_CU := $(call cu_env,$(call cuda_headers,13)) GOFLAGS="$(GOFLAGS) -tags=cu" \
	CC="gcc --sysroot=$(SYSROOT) -idirafter /usr/include -B$(SYSROOT)/usr/lib64 -L$(SYSROOT)/usr/lib64"

NVRTC := $(CUDA_BUILD)/nvrtc
$(NVRTC):
	$(CONDA_FETCH) $@ cuda-nvrtc=12.0.76

.PHONY: ptx
ptx: | $(NVRTC)
	LD_LIBRARY_PATH=$(NVRTC)/lib go generate ./cuda/...

DOUBLE := $(CUDA_BUILD)/double
DOUBLE_OBJECTS := $(patsubst cuda/testdata/double/%.cpp,$(DOUBLE)/%.o,$(wildcard cuda/testdata/double/*.cpp))

$(DOUBLE)/%.o: cuda/testdata/double/%.cpp cuda/testdata/double/double.h | $(TOOLKIT_12)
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
# The packages whose tests take their backend from RIDGELESS_BACKEND. autodiff is large, and adds no operation.
BACKEND_TESTS = $(sort $(dir $(shell grep -rlE --include='*_test.go' '/internal/test/' \
	./estimators ./internal/operator ./internal/fit ./internal/sim --exclude-dir=autodiff --exclude-dir=schedule)))
# The double is slow, and most tests of these packages repeat the same operations on other numbers.
SLOW_ON_DOUBLE := ./estimators/ ./internal/sim/%

# Go's cache of test results does not see the double change, hence -count=1. The builds differ only
# in how they call the driver, so the second skips slow tests that make no other call.
.PHONY: test-cuda lint-cuda
test-cuda: cuda-double $(TOOLKIT_13)
	$(WITH_CU) go build -o $(CUDA_BUILD)/cu/ ./cmd/ridgeless
	$(ON_DOUBLE) RIDGELESS_COMMAND=$(CUDA_BUILD)/cu/ridgeless $(WITH_CU) go test -count=1 ./cuda ./cuda/internal/driver
	go build -o $(CUDA_BUILD)/purego/ ./cmd/ridgeless
	$(ON_DOUBLE) RIDGELESS_COMMAND=$(CUDA_BUILD)/purego/ridgeless go test -count=1 -skip 'SizeOfTheJob|GenotypesAreSent|Wheat|SweepsAgree|NoCommandPrints' ./cuda
	$(ON_DOUBLE) go test -count=1 -short ./cuda/internal/... ./backend/auto $(filter-out $(SLOW_ON_DOUBLE),$(BACKEND_TESTS))
	$(ON_DOUBLE) go test -count=1 -short -run 'Golden|Contract|Interrupt|TestAgainstRefits|OptionsTogether|AGivenPenalty|MatchesSVC|ExplainedShare|SparseDataFits|MixedPrecision|Smooth[WFH]|SeparableClasses|TestSparse[WHF]' ./estimators
	$(ON_DOUBLE) go test -count=1 -short -run 'Golden|ExactOnTheirDraw|ThoseOfTheFormulas|Empirical|DescentReaches|HugeSpikes|StepsKeep|FineSamplers' ./internal/sim/...
	$(ON_DOUBLE) go test -count=1 -run 'TheBitsThatEachHasAlone|AFunctionsMap' ./sweep
	$(ON_DOUBLE) go test -count=1 -run 'NoiseIsNever|NoStructure|OuterFoldsAreRealRefits|LuckyError|ExactSignal|ByRows|NarrowValues' ./labelled ./internal/data/format ./internal/data/roles

OLDEST_PTXAS := $(CUDA_BUILD)/ptxas12/bin/ptxas
$(OLDEST_PTXAS):
	$(CONDA_FETCH) $(CUDA_BUILD)/ptxas12 cuda-nvcc-tools=12.0

# All that the checks share, after which they can run side by side.
.PHONY: cuda-tools
cuda-tools: cuda-double $(TOOLKIT_13) $(OLDEST_PTXAS)

# ptxas is the compiler inside the driver. These are the oldest and newest of it, and of the cards.
lint-cuda: $(TOOLKIT_13) $(OLDEST_PTXAS)
	$(OLDEST_PTXAS) --warning-as-error -arch sm_50 cuda/internal/kernels/kernels.ptx -o /dev/null
	$(CUDA_BUILD)/toolkit13/bin/ptxas --warning-as-error -arch sm_120 cuda/internal/kernels/kernels.ptx -o /dev/null
	$(WITH_CU) go vet ./cuda/internal/...
	$(WITH_CU) $(STATICCHECK) ./cuda/internal/...
