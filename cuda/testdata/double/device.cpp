// Memory, the order of work, and faults.
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <utility>

#include "double.h"

std::mutex theMutex;
thread_local std::vector<CUctx_st *> contextStack;

void violation(const char *format, ...) {
  va_list args;
  va_start(args, format);
  fputs("CUDA test double: ", stderr);
  vfprintf(stderr, format, args);
  fputc('\n', stderr);
  abort();
}

int64_t setting(const std::string &name, int64_t otherwise) {
  const char *value = getenv(("CUDA_DOUBLE_" + name).c_str());
  return value && *value ? atoll(value) : otherwise;
}

bool admit(CUctx_st &context, const char *function) {
  if (context.references == 0) violation("%s uses a released context", function);
  context.counts[function]++;
  context.calling = function;
  if ((context.faultAt == "*" || context.faultAt == function) && context.faultAfter-- == 0) context.faulted = true;
  return !context.faulted;
}

void Clock::merge(const Clock &other) {
  for (auto [stream, count] : other.seen) seen[stream] = std::max(seen[stream], count);
}

bool Clock::covers(const Clock &other) const {
  for (auto [stream, count] : other.seen)
    if (auto mine = seen.find(stream); count > (mine == seen.end() ? 0 : mine->second)) return false;
  return true;
}

std::pair<Allocation *, char *> CUctx_st::locate(CUdeviceptr address, size_t bytes) {
  auto next = allocations.upper_bound(address);
  if (next != allocations.begin()) {
    auto &[start, allocation] = *std::prev(next);
    if (!idle && !std::exchange(allocation.filled, true)) memset(allocation.data, 0xff, allocation.bytes);
    if (address - start + bytes <= allocation.bytes) return {&allocation, allocation.data + (address - start)};
  }
  violation("%zu bytes at %#llx are not inside one allocation of device %d", bytes, address, index);
}

Region CUctx_st::region(const void *address, int64_t rows, int64_t cols, int64_t ld) {
  REQUIRE(rows > 0 && cols > 0 && ld >= rows);
  REQUIRE((uintptr_t)address % sizeof(double) == 0);
  auto [allocation, data] = locate((CUdeviceptr)address, sizeof(double) * ((cols - 1) * ld + rows));
  return {allocation, (double *)data, rows, cols, ld};
}

// overlap finds the entries shared by two parts of one matrix.
bool overlap(const Region &a, const Region &b) {
  if (a.data > b.data) return overlap(b, a);
  if (a.allocation != b.allocation || a.ld != b.ld) return a.data == b.data;
  int64_t row = (b.data - a.data) % a.ld, col = (b.data - a.data) / a.ld;
  return (col < a.cols && row < a.rows) || (col + 1 < a.cols && row + b.rows > a.ld);
}

// spoiled returns run, but that the numbers it writes come out too large by a millionth.
static std::function<void()> spoiled(std::function<void()> run, const std::vector<Allocation *> &writes) {
  return [run, targets = std::set(writes.begin(), writes.end())] {
    std::map<Allocation *, std::vector<uint64_t>> before;
    for (Allocation *target : targets) before[target].assign((uint64_t *)target->data, (uint64_t *)target->data + target->bytes / 8);
    run();
    for (auto &[target, words] : before)
      for (size_t i = 0; i < words.size(); i++) {
        bool written = (((uint64_t *)target->data)[i] ^ words[i]) >> 32; // cuSOLVER's info is only the low half
        if (written) ((double *)target->data)[i] *= 1 + 1e-6;
      }
  };
}

static size_t mostValues(const std::vector<Allocation *> &allocations, const Allocation *ignored) {
  size_t most = 0;
  for (Allocation *allocation : allocations)
    if (allocation != ignored) most = std::max(most, allocation->bytes / 8);
  return most;
}

void CUctx_st::enqueue(CUstream handle, const std::vector<Allocation *> &reads, const std::vector<Allocation *> &writes,
                       std::function<void()> run, const Allocation *fixedWorkspace) {
  CUstream_st &stream = live(handle);
  if (calling == wrongAt && std::max(mostValues(reads, nullptr), mostValues(writes, fixedWorkspace)) >= wrongFrom) run = spoiled(run, writes);
  if (idle) run = [] {};
  stream.clock.merge(host);
  stream.pending.push_back({stream.clock, std::move(run)});
  stream.clock.seen[handle] = ++stream.queued;
  for (Allocation *allocation : reads) {
    if (!stream.clock.covers(allocation->writes)) violation("a stream reads memory that another may be writing");
    allocation->reads.seen[handle] = stream.queued;
  }
  for (Allocation *allocation : writes) {
    if (!stream.clock.covers(allocation->writes) || !stream.clock.covers(allocation->reads))
      violation("a stream writes memory that another may be using");
    allocation->writes.seen[handle] = stream.queued;
  }
}

static bool reached(const Clock &moment) {
  for (auto [stream, count] : moment.seen)
    if (stream->done < count) return false;
  return true;
}

void CUctx_st::wait(const Clock &moment) {
  static std::minstd_rand random;
  while (!reached(moment)) {
    CUstream_st &stream = streams[random() % streams.size()];
    auto due = moment.seen.find(&stream);
    bool demanded = due != moment.seen.end() && stream.done < due->second;
    if (stream.pending.empty() || !reached(stream.pending.front().after) || (!demanded && random() % 8)) continue;
    stream.pending.front().run();
    stream.pending.pop_front();
    stream.done++;
  }
  host.merge(moment);
}
