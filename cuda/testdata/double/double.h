// A strict stand-in for libcuda, cuBLAS and cuSOLVER, which computes on the host
// with OpenBLAS. It is compiled against NVIDIA's headers, so a wrong signature
// does not build. It cannot show speed, or where NVIDIA's libraries depart from
// their manuals.
//
// It puts queued work off until a wait demands it, shuffles independent streams,
// and fills new memory with NaN. Misuse that a GPU might forgive aborts the process:
//   - a call without a current context, or with a destroyed or another device's handle;
//   - a size, leading dimension or launch geometry that NVIDIA's manuals forbid;
//   - an access outside an allocation, an asynchronous copy of pageable memory, or a leak;
//   - a race between two streams, or between two threads of a kernel.
//
// The environment variables CUDA_DOUBLE_NAME steer it:
//   DEVICES, MEMORY           the number of GPUs, and the bytes of each
//   DRIVER, CAPABILITY        the CUDA version (12090), and the card's capability (90)
//   MULTIPROCESSORS, RATIO    their number (132), and float32's rate over float64's (2)
//   INIT                      the status of cuInit
//   FAULT, FAULT_AFTER        a function, or *, that fails for good after so many calls
//   INFO, MAX_ORDER           cuSOLVER's info, and the largest order that it decomposes
//   WRONG                     a routine, copy or kernel whose results are a millionth too large
//   WRONG_FROM, WRONG_DEVICE  only on an allocation of so many values, or only on that GPU
//   NO_GEMV                   at 1, gemv answers NOT_SUPPORTED
//   IDLE                      at 1, work is checked and counted but not done
//   COUNTS                    a file to which each device's counts of calls and bytes are added
#pragma once

#include <cuda.h>

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

[[noreturn]] void violation(const char *format, ...) __attribute__((format(printf, 1, 2)));
#define REQUIRE(condition) ((condition) ? void() : violation("%s requires %s", __func__, #condition))

// setting returns the number in the variable CUDA_DOUBLE_name.
int64_t setting(const std::string &name, int64_t otherwise);

// A Clock counts, for each stream, the operations known to come before some moment.
struct Clock {
  std::map<const CUstream_st *, uint64_t> seen;
  void merge(const Clock &other);
  bool covers(const Clock &other) const;
};

// Device addresses lie where the host can map nothing. Their bytes live here.
struct Allocation {
  size_t bytes;
  char *data;
  uint64_t *stamps; // for each value, the last kernel thread to touch it
  Clock writes, reads;
  bool filled = false; // with NaN, which waits for the first use
};

// A Region is a column-major matrix of doubles that an operation touches.
struct Region {
  Allocation *allocation;
  double *data;
  int64_t rows, cols, ld;
};

struct CUstream_st {
  uint64_t queued = 0, done = 0;
  uint64_t lastProduct = 0; // the count at the last call to cuBLAS
  Clock clock;
  struct Operation {
    Clock after;
    std::function<void()> run;
  };
  std::deque<Operation> pending;
};

struct CUevent_st {
  Clock clock;
  bool timed = false;
  std::chrono::steady_clock::time_point reached = {};
};

// The primary context of one device.
struct CUctx_st {
  int index = 0, references = 0;
  bool faulted = false;
  std::string faultAt; // the function at which to fault, or "*"
  int64_t faultAfter = 0;
  std::string calling;   // the function that is being called, or the kernel that it launches
  std::string wrongAt;   // the function or kernel that gives wrong numbers,
  size_t wrongFrom = 0;  // where it meets an allocation of so many values
  bool idle = false;     // whether work is only counted

  std::map<CUdeviceptr, Allocation> allocations;
  size_t allocated = 0;
  std::map<const char *, Allocation> pinned;
  std::set<const void *> handles;  // the live ones, of every kind
  std::deque<CUstream_st> streams; // destroyed ones stay, since clocks name them
  Clock host;                      // what the host has waited for
  std::map<std::string, uint64_t> counts;

  template <class Handle> Handle *open(Handle *handle) { return handles.insert(handle), handle; }
  template <class Handle> Handle &live(Handle *handle) {
    if (!handles.count(handle)) violation("a handle is null, destroyed, or of another device");
    return *handle;
  }
  template <class Handle> void close(Handle *handle) { live(handle), handles.erase(handle); }

  // locate returns the allocation that holds all of a range, and where the range starts in it.
  std::pair<Allocation *, char *> locate(CUdeviceptr address, size_t bytes);
  // region checks a matrix's leading dimension, alignment and bounds.
  Region region(const void *address, int64_t rows, int64_t cols, int64_t ld);
  // enqueue puts run off until a wait demands it, and checks that it races with no other stream.
  // A workspace of a fixed size, which is among the writes, does not make the work large for wrongFrom.
  void enqueue(CUstream stream, const std::vector<Allocation *> &reads, const std::vector<Allocation *> &writes, std::function<void()> run,
               const Allocation *fixedWorkspace = nullptr);
  // wait runs the operations up to a moment, among a random few others that are free to run.
  void wait(const Clock &moment);
};

extern std::mutex theMutex;
extern thread_local std::vector<CUctx_st *> contextStack;

// admit counts a call, and tells whether it meets a fault, old or new.
bool admit(CUctx_st &context, const char *function);

// ENTER starts a function that needs a current context, which it names gpu.
#define ENTER(failure)                                                            \
  std::lock_guard lock(theMutex);                                                 \
  if (contextStack.empty()) violation("%s needs a current context", __func__);    \
  CUctx_st &gpu = *contextStack.back();                                           \
  if (!admit(gpu, __func__)) return failure

bool overlap(const Region &a, const Region &b);
