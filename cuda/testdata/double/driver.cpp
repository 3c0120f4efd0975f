// The driver API, but for modules and kernels.
#include <cblas.h>
#include <sys/mman.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "double.h"

#define ENTER_DRIVER() ENTER(CUDA_ERROR_LAUNCH_FAILED)

static bool initialized;
static int queues; // of work, which all streams share
static CUctx_st contexts[8];

static bool exists(CUdevice device) { return initialized && device >= 0 && device < setting("DEVICES", 1) && device < 8; }
static size_t capacity() { return setting("MEMORY", 80LL << 30); }

CUresult cuInit(unsigned int flags) {
  REQUIRE(flags == 0);
  if (int status = setting("INIT", 0)) return (CUresult)status;
  openblas_set_num_threads(1);
  const char *connections = getenv("CUDA_DEVICE_MAX_CONNECTIONS");
  queues = connections ? atoi(connections) : 8;
  initialized = setting("DEVICES", 1) > 0;
  return initialized ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}

CUresult cuGetErrorName(CUresult error, const char **name) {
#define NAME(status) {status, #status}
  static const std::map<CUresult, const char *> names = {
      NAME(CUDA_ERROR_OUT_OF_MEMORY), NAME(CUDA_ERROR_NO_DEVICE), NAME(CUDA_ERROR_NOT_FOUND), NAME(CUDA_ERROR_LAUNCH_FAILED)};
  *name = names.count(error) ? names.at(error) : nullptr;
  return *name ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int *version) { return *version = setting("DRIVER", CUDA_VERSION), CUDA_SUCCESS; }

CUresult cuDeviceGetCount(int *count) {
  REQUIRE(initialized);
  return *count = setting("DEVICES", 1), CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal) {
  REQUIRE(exists(ordinal));
  return *device = ordinal, CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  REQUIRE(exists(device));
  return snprintf(name, length, "CUDA test double"), CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) {
  REQUIRE(exists(device));
  return *bytes = capacity(), CUDA_SUCCESS;
}

// The attributes are those of an H100 SXM.
CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  REQUIRE(exists(device));
  switch (attribute) {
  case CU_DEVICE_ATTRIBUTE_CLOCK_RATE: *value = 1980000; break;
  case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *value = setting("MULTIPROCESSORS", 132); break;
  case CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE: *value = 2619000; break;
  case CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH: *value = 5120; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *value = setting("CAPABILITY", 90) / 10; break;
  case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *value = setting("CAPABILITY", 90) % 10; break;
  case CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO: *value = setting("RATIO", 2); break;
  default: violation("attribute %d is not known", attribute);
  }
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned int flags) {
  REQUIRE(exists(device) && flags == CU_CTX_SCHED_YIELD);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  std::lock_guard lock(theMutex);
  REQUIRE(exists(device));
  CUctx_st &gpu = contexts[device];
  if (gpu.references++ == 0) {
    const char *at = getenv("CUDA_DOUBLE_FAULT");
    gpu.index = device, gpu.faultAt = at ? at : "", gpu.faultAfter = setting("FAULT_AFTER", 0);
    const char *wrong = getenv("CUDA_DOUBLE_WRONG");
    if (wrong && setting("WRONG_DEVICE", device) == device) gpu.wrongAt = wrong, gpu.wrongFrom = setting("WRONG_FROM", 0);
    gpu.idle = setting("IDLE", 0), gpu.counts["contexts"] = 1;
  }
  return *context = &gpu, CUDA_SUCCESS;
}

static size_t mapped(size_t bytes) { return 2 * ((bytes + 7) / 8 * 8); } // the data, then the stamps
static void release(Allocation &allocation) { munmap(allocation.data, mapped(allocation.bytes)); }

static void writeCounts(const CUctx_st &gpu) {
  if (const char *path = getenv("CUDA_DOUBLE_COUNTS")) {
    std::ofstream file(path, std::ios::app);
    for (auto &[name, count] : gpu.counts) file << gpu.index << ' ' << name << ' ' << count << '\n';
  }
}

// Python keeps its contexts until it exits.
static struct AtExit {
  ~AtExit() { for (const CUctx_st &gpu : contexts) writeCounts(gpu); }
} atExit;

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  std::lock_guard lock(theMutex);
  REQUIRE(exists(device) && contexts[device].references > 0);
  CUctx_st &gpu = contexts[device];
  if (--gpu.references > 0) return CUDA_SUCCESS;
  if (!gpu.faulted && gpu.allocations.size() + gpu.pinned.size() + gpu.handles.size() > 0)
    violation("leaked: %zu allocations, %zu pinned ones, %zu handles", gpu.allocations.size(), gpu.pinned.size(), gpu.handles.size());
  writeCounts(gpu);
  for (auto &[_, allocation] : gpu.allocations) release(allocation);
  for (auto &[_, allocation] : gpu.pinned) release(allocation);
  gpu = CUctx_st();
  return CUDA_SUCCESS;
}

CUresult cuCtxPushCurrent(CUcontext context) {
  REQUIRE(context >= contexts && context < std::end(contexts));
  return contextStack.push_back(context), CUDA_SUCCESS;
}

CUresult cuCtxPopCurrent(CUcontext *context) {
  REQUIRE(!contextStack.empty());
  return *context = contextStack.back(), contextStack.pop_back(), CUDA_SUCCESS;
}

CUresult cuCtxSynchronize() {
  ENTER_DRIVER();
  for (CUstream_st &stream : gpu.streams) gpu.wait(stream.clock);
  return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  ENTER_DRIVER();
  *total = capacity(), *free = *total - std::min(*total, gpu.allocated);
  return CUDA_SUCCESS;
}

static Allocation allocate(size_t bytes) {
  REQUIRE(bytes > 0);
  char *data = (char *)mmap(nullptr, mapped(bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  REQUIRE(data != MAP_FAILED);
  // A huge allocation is not filled, so that tests of 64-bit offsets pay only for the pages that they touch.
  return {bytes, data, (uint64_t *)(data + mapped(bytes) / 2), {}, {}, bytes > 4ULL << 30};
}

static void releaseIdle(CUctx_st &gpu, Allocation &allocation) {
  if (!gpu.host.covers(allocation.reads) || !gpu.host.covers(allocation.writes)) violation("memory is freed while work may use it");
  release(allocation);
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t bytes) {
  ENTER_DRIVER();
  if (gpu.allocated + bytes > capacity()) return CUDA_ERROR_OUT_OF_MEMORY;
  static CUdeviceptr next = 0xDEull << 48; // never reused, and never adjacent
  *address = next, next += (bytes / 256 + 4096) * 256;
  gpu.allocations[*address] = allocate(bytes);
  gpu.allocated += bytes;
  gpu.counts["peakBytes"] = std::max(gpu.counts["peakBytes"], gpu.allocated);
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  ENTER_DRIVER();
  REQUIRE(gpu.allocations.count(address));
  gpu.allocated -= gpu.allocations[address].bytes;
  releaseIdle(gpu, gpu.allocations[address]);
  return gpu.allocations.erase(address), CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **address, size_t bytes, unsigned int flags) {
  ENTER_DRIVER();
  REQUIRE(flags == 0);
  Allocation allocation = allocate(bytes);
  gpu.pinned[allocation.data] = allocation;
  return *address = allocation.data, CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address) {
  ENTER_DRIVER();
  REQUIRE(gpu.pinned.count((char *)address));
  releaseIdle(gpu, gpu.pinned[(char *)address]);
  return gpu.pinned.erase((char *)address), CUDA_SUCCESS;
}

static Allocation *locatePinned(CUctx_st &gpu, const void *address, size_t bytes) {
  for (auto &[start, allocation] : gpu.pinned)
    if (address >= start && (const char *)address + bytes <= start + allocation.bytes) return &allocation;
  violation("an asynchronous copy uses host memory that is not pinned");
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr dst, const void *src, size_t bytes, CUstream stream) {
  ENTER_DRIVER();
  auto [allocation, data] = gpu.locate(dst, bytes);
  gpu.counts["bytesUp"] += bytes;
  gpu.enqueue(stream, {locatePinned(gpu, src, bytes)}, {allocation}, [=, data = data] { memcpy(data, src, bytes); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoHAsync(void *dst, CUdeviceptr src, size_t bytes, CUstream stream) {
  ENTER_DRIVER();
  auto [allocation, data] = gpu.locate(src, bytes);
  gpu.counts["bytesDown"] += bytes;
  gpu.enqueue(stream, {allocation}, {locatePinned(gpu, dst, bytes)}, [=, data = data] { memcpy(dst, data, bytes); });
  return CUDA_SUCCESS;
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dst, CUdeviceptr src, size_t bytes, CUstream stream) {
  ENTER_DRIVER();
  auto to = gpu.locate(dst, bytes), from = gpu.locate(src, bytes);
  REQUIRE(to.first != from.first);
  gpu.enqueue(stream, {from.first}, {to.first}, [=] { memcpy(to.second, from.second, bytes); });
  return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *stream, unsigned int flags) {
  ENTER_DRIVER();
  REQUIRE(flags == CU_STREAM_NON_BLOCKING);
  if ((int)gpu.streams.size() >= queues) gpu.counts["streamsSharingAQueue"]++;
  return *stream = gpu.open(&gpu.streams.emplace_back()), CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER_DRIVER();
  REQUIRE(gpu.live(stream).pending.empty());
  return gpu.close(stream), CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER_DRIVER();
  return gpu.wait(gpu.live(stream).clock), CUDA_SUCCESS;
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned int flags) {
  ENTER_DRIVER();
  REQUIRE(flags == 0);
  return gpu.live(stream).clock.merge(gpu.live(event).clock), CUDA_SUCCESS;
}

CUresult cuEventCreate(CUevent *event, unsigned int flags) {
  ENTER_DRIVER();
  REQUIRE(flags == CU_EVENT_DISABLE_TIMING || flags == CU_EVENT_DEFAULT);
  return *event = gpu.open(new CUevent_st{{}, flags == CU_EVENT_DEFAULT}), CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent event) {
  ENTER_DRIVER();
  return gpu.close(event), delete event, CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  ENTER_DRIVER();
  if (gpu.live(event).timed) gpu.enqueue(stream, {}, {}, [event] { event->reached = std::chrono::steady_clock::now(); });
  return event->clock = gpu.live(stream).clock, CUDA_SUCCESS;
}

// The time is the host's, and says nothing of a GPU.
CUresult cuEventElapsedTime(float *milliseconds, CUevent start, CUevent end) {
  ENTER_DRIVER();
  for (CUevent event : {start, end}) REQUIRE(gpu.live(event).timed && !event->clock.seen.empty() && gpu.host.covers(event->clock));
  return *milliseconds = std::chrono::duration<float, std::milli>(end->reached - start->reached).count(), CUDA_SUCCESS;
}

CUresult cuEventSynchronize(CUevent event) {
  ENTER_DRIVER();
  return gpu.wait(gpu.live(event).clock), CUDA_SUCCESS;
}
