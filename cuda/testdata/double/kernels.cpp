// Modules and launches: the product's own kernels, compiled for the host.
#include <cmath>
#include <cstring>
#include <tuple>
#include <utility>

#include "double.h"

// Threads are numbered across all launches. The first number of a launch stands for several of its threads.
static uint64_t several, thread;
static uint64_t valuesWritten; // by the launch that is running

// A DevicePointer checks each access against its allocation, and against those of the launch's other threads.
struct DevicePointer {
  Allocation *allocation = nullptr;
  int64_t first = 0;

  double &touch(int64_t offset, bool write) const {
    uint64_t index = first + offset;
    if (!allocation || index >= allocation->bytes / 8) violation("a kernel goes outside its allocation");
    valuesWritten += write;
    uint64_t &stamp = allocation->stamps[index], last = stamp / 2;
    bool shared = last >= several && last != thread, written = last >= several && stamp % 2;
    if (shared && (write || written)) violation("two threads of a kernel race for a value");
    stamp = 2 * (shared ? several : thread) + (write || written);
    return ((double *)allocation->data)[index];
  }
};

struct Input : DevicePointer {
  double operator[](int64_t offset) const { return touch(offset, false); }
};

struct Output : DevicePointer {
  struct Entry {
    const DevicePointer &pointer;
    int64_t offset;
    operator double() const { return pointer.touch(offset, false); }
    void operator=(double value) { pointer.touch(offset, true) = value; }
  };
  Entry operator[](int64_t offset) const { return {*this, offset}; }
};

static struct { unsigned x, y; } gridDim, blockDim, blockIdx, threadIdx;

template <class To, class From> To bitCast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  return memcpy(&to, &from, sizeof to), to;
}
#define __double_as_longlong bitCast<long long>
#define __longlong_as_double bitCast<double>
#define __float_as_uint bitCast<unsigned>
#define __uint_as_float bitCast<float, unsigned>
static void sincospi(double x, double *sine, double *cosine) { // reduced exactly, as on a GPU
  double turns = nearbyint(x), sign = fmod(turns, 2) ? -1 : 1;
  *sine = sign * sin(M_PI * (x - turns)), *cosine = sign * cos(M_PI * (x - turns));
}
#define __global__
#define __device__
#include "../../internal/kernels/kernels.cu"

struct Launch {
  CUctx_st &gpu;
  void **parameters;
  std::vector<Allocation *> reads, writes;

  // next copies a parameter, as the driver does before the call returns.
  template <class Parameter> Parameter next() {
    uint64_t word = *(uint64_t *)*parameters++;
    if constexpr (std::is_base_of_v<DevicePointer, Parameter>) {
      if (word == 0) return {};
      Region region = gpu.region((void *)word, 1, 1, 1);
      (std::is_same_v<Parameter, Input> ? reads : writes).push_back(region.allocation);
      return {{region.allocation, region.data - (double *)region.allocation->data}};
    } else {
      return bitCast<Parameter>(word);
    }
  }
};

struct CUfunc_st {
  const char *name;
  std::function<std::function<void()>(Launch &)> bind; // returns what one thread does

  template <class... Parameters> CUfunc_st(const char *name, void (*kernel)(Parameters...)) : name(name) {
    bind = [kernel](Launch &launch) {
      return [kernel, arguments = std::tuple<Parameters...>{launch.next<Parameters>()...}] { std::apply(kernel, arguments); };
    };
  }
};

struct CUmod_st {
  std::string ptx;
#define ENTRY(kernel) {#kernel, {#kernel, kernel}}
  std::map<std::string, CUfunc_st> kernels = {ENTRY(mapEntries), ENTRY(reduceColumns), ENTRY(weighColumns), ENTRY(gatherColumns),
                                              ENTRY(scanEnds),   ENTRY(scanRuns),      ENTRY(fillUpper),    ENTRY(drawPairs),
                                              ENTRY(narrowPairs), ENTRY(addWidened), ENTRY(widenPacked)};
};

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  ENTER(CUDA_ERROR_LAUNCH_FAILED);
  *module = gpu.open(new CUmod_st{(const char *)image});
  REQUIRE((*module)->ptx.find("\n.version 8.0\n") != std::string::npos); // what the oldest driver of CUDA 12 reads
  for (auto &[_, kernel] : (*module)->kernels) gpu.open(&kernel);
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER(CUDA_ERROR_LAUNCH_FAILED);
  for (auto &[_, kernel] : gpu.live(module).kernels) gpu.close(&kernel);
  return gpu.close(module), delete module, CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER(CUDA_ERROR_LAUNCH_FAILED);
  if (gpu.live(module).ptx.find(".entry " + std::string(name) + "(") == std::string::npos) return CUDA_ERROR_NOT_FOUND;
  return *function = &module->kernels.at(name), CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ, unsigned blockX, unsigned blockY,
                        unsigned blockZ, unsigned sharedBytes, CUstream stream, void **parameters, void **extra) {
  ENTER(CUDA_ERROR_LAUNCH_FAILED);
  REQUIRE(gridX >= 1 && gridX < 1u << 31 && gridY >= 1 && gridY <= 65535 && gridZ == 1);
  REQUIRE(blockX >= 1 && blockY >= 1 && (uint64_t)blockX * blockY <= 1024 && blockZ == 1);
  REQUIRE(sharedBytes == 0 && parameters && !extra);
  Launch launch{gpu, parameters, {}, {}};
  auto body = gpu.live(function).bind(launch);
  gpu.calling = function->name, gpu.counts[function->name]++;
  gpu.enqueue(stream, launch.reads, launch.writes, [=, &gpu] {
    gridDim = {gridX, gridY}, blockDim = {blockX, blockY}, several = ++thread;
    for (blockIdx.y = 0; blockIdx.y < gridY; blockIdx.y++)
      for (blockIdx.x = 0; blockIdx.x < gridX; blockIdx.x++)
        for (threadIdx.y = 0; threadIdx.y < blockY; threadIdx.y++)
          for (threadIdx.x = 0; threadIdx.x < blockX; threadIdx.x++) thread++, body();
    gpu.counts["valuesWrittenByKernels"] += std::exchange(valuesWritten, 0);
  });
  gpu.counts["launches"]++;
  for (CUstream_st &other : gpu.streams)
    if (!stream->clock.covers({{{&other, other.lastProduct}}})) gpu.counts["launchesBesideProducts"]++;
  return CUDA_SUCCESS;
}
