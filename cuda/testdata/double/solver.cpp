// cuSOLVER, with the weaknesses reported of the real one.
#include <cusolverDn.h>

#include <cmath>
#include <cstring>

#include "double.h"

#define ENTER_SOLVER() ENTER(CUSOLVER_STATUS_EXECUTION_FAILED)

extern "C" { // LAPACK, whose integers are passed by reference, and the lengths of whose strings come last
using Size = const int &;
void dpotrf_(const char *, Size, double *, Size, int *, size_t);
void dsyevd_(const char *, const char *, Size, double *, Size, double *, double *, Size, int *, Size, int *, size_t, size_t);
void dgesvd_(const char *, const char *, Size, Size, double *, Size, double *, double *, Size, double *, Size, double *, Size, int *, size_t, size_t);
void dgeqrf_(Size, Size, double *, Size, double *, double *, Size, int *);
void dorgqr_(Size, Size, Size, double *, Size, double *, double *, Size, int *);
}

struct cusolverDnContext {
  CUstream stream = nullptr;
};
struct cusolverDnParams {};

cusolverStatus_t cusolverGetProperty(libraryPropertyType type, int *value) {
  return *value = type == MAJOR_VERSION ? CUSOLVER_VER_MAJOR : 0, CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
  ENTER_SOLVER();
  return *handle = gpu.open(new cusolverDnContext), CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  ENTER_SOLVER();
  return gpu.close(handle), delete handle, CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  ENTER_SOLVER();
  return gpu.live(handle).stream = &gpu.live(stream), CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnCreateParams(cusolverDnParams_t *params) {
  ENTER_SOLVER();
  return *params = gpu.open(new cusolverDnParams), CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroyParams(cusolverDnParams_t params) {
  ENTER_SOLVER();
  return gpu.close(params), delete params, CUSOLVER_STATUS_SUCCESS;
}

template <class... Types> static bool allDouble(Types... types) { return ((types == CUDA_R_64F) && ...); }

// The doubles that each routine asks for on the device. The decompositions and QR ask for as
// much as the real ones, and one term of gesvd's wraps as the real one's does.
static int64_t blockedWork(int64_t n) { return 64 * n; }
static int64_t qrWork(int64_t n) { return std::max<int64_t>(blockedWork(n), (6 << 20) / 8); }
static int64_t formQWork(int64_t m, int64_t n) { return std::max(blockedWork(n), m * std::min<int64_t>(n, 128)); }
static int64_t eigenWork(int64_t n) { return 1 + 70 * n + 4 * n * n; }
static int64_t svdWork(int64_t n) { return 140 * n + 2 * n * n + (int32_t)(n * n); }
static const size_t hostWork = 24;

// query answers for a matrix that need not exist yet, since it reads nothing.
static cusolverStatus_t query(int64_t order, int64_t work, size_t *deviceBytes, size_t *hostBytes) {
  if (order > setting("MAX_ORDER", INT64_MAX)) return CUSOLVER_STATUS_INVALID_VALUE;
  return *deviceBytes = 8 * (size_t)work, *hostBytes = hostWork, CUSOLVER_STATUS_SUCCESS;
}

static void requireShape(CUctx_st &gpu, const void *address, int64_t rows, int64_t cols, int64_t ld) {
  REQUIRE(rows > 0 && cols > 0 && ld >= rows);
  gpu.region(address, 1, 1, 1);
}

struct Workspace {
  void *device;
  size_t deviceBytes;
  void *host;
  size_t hostBytes;
};

// submit queues a routine, which writes all of its operands and returns LAPACK's info.
static cusolverStatus_t submit(CUctx_st &gpu, cusolverDnHandle_t handle, std::vector<Region> operands, Workspace given, int64_t work,
                               int *info, std::function<void(double *work, int *info)> run) {
  REQUIRE(given.deviceBytes >= 8 * (size_t)work && (uintptr_t)given.device % 256 == 0);
  Region workspace = gpu.region(given.device, given.deviceBytes / 8, 1, given.deviceBytes / 8), status = gpu.region(info, 1, 1, 1);
  operands.insert(operands.end(), {workspace, status});
  std::vector<Allocation *> writes;
  for (const Region &a : operands) {
    writes.push_back(a.allocation);
    for (const Region &b : operands) REQUIRE(&a == &b || !overlap(a, b));
  }
  gpu.counts["launches"]++;
  int forcedInfo = setting("INFO", 0);
  gpu.enqueue(gpu.live(handle).stream, {}, writes, [=] {
    run(workspace.data, (int *)status.data);
    if (forcedInfo) memcpy(status.data, &forcedInfo, sizeof forcedInfo);
    memset(workspace.data, 0xff, given.deviceBytes);
    if (given.host) memset(given.host, 0xff, given.hostBytes);
  }, work == qrWork(0) ? workspace.allocation : nullptr);
  return CUSOLVER_STATUS_SUCCESS;
}

static cusolverStatus_t submit64(CUctx_st &gpu, cusolverDnHandle_t handle, cusolverDnParams_t params, std::vector<Region> operands,
                                 Workspace given, int64_t work, int *info, std::function<void(double *work, int *info)> run) {
  gpu.live(params);
  REQUIRE(given.host && given.hostBytes >= hostWork);
  return submit(gpu, handle, operands, given, work, info, run);
}

// requireModerate refuses entries whose sum of squares leaves the range of a double.
static void requireModerate(const Region &a, bool allowNaN) {
  double largest = 0;
  for (int64_t j = 0; j < a.cols; j++)
    for (int64_t i = 0; i < a.rows; i++) {
      REQUIRE(allowNaN || !std::isnan(a.data[i + j * a.ld]));
      largest = fmax(largest, fabs(a.data[i + j * a.ld]));
    }
  REQUIRE(largest == 0 || (largest > 1e-140 && largest < 1e140));
}

cusolverStatus_t cusolverDnXpotrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params, cublasFillMode_t triangle, int64_t n,
                                             cudaDataType typeA, const void *A, int64_t lda, cudaDataType compute, size_t *deviceBytes,
                                             size_t *hostBytes) {
  ENTER_SOLVER();
  gpu.live(handle), gpu.live(params), requireShape(gpu, A, n, n, lda);
  REQUIRE(triangle == CUBLAS_FILL_MODE_LOWER && allDouble(typeA, compute));
  return query(0, blockedWork(n), deviceBytes, hostBytes);
}

cusolverStatus_t cusolverDnXpotrf(cusolverDnHandle_t handle, cusolverDnParams_t params, cublasFillMode_t triangle, int64_t n,
                                  cudaDataType typeA, void *A, int64_t lda, cudaDataType compute, void *device, size_t deviceBytes,
                                  void *host, size_t hostBytes, int *info) {
  ENTER_SOLVER();
  REQUIRE(triangle == CUBLAS_FILL_MODE_LOWER && allDouble(typeA, compute));
  Region a = gpu.region(A, n, n, lda);
  return submit64(gpu, handle, params, {a}, {device, deviceBytes, host, hostBytes}, blockedWork(n), info, [=](double *, int *info) {
    dpotrf_("L", n, a.data, lda, info, 1);
    if (*info == 0) return;
    double &pivot = a.data[(*info - 1) * (lda + 1)];
    if (std::isnan(pivot)) *info = 0; // NaN goes unreported
    else pivot = 1;                   // and nothing is promised of a failed pivot
  });
}

cusolverStatus_t cusolverDnXsyevd_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params, cusolverEigMode_t job,
                                             cublasFillMode_t triangle, int64_t n, cudaDataType typeA, const void *A, int64_t lda,
                                             cudaDataType typeW, const void *W, cudaDataType compute, size_t *deviceBytes, size_t *hostBytes) {
  ENTER_SOLVER();
  gpu.live(handle), gpu.live(params), requireShape(gpu, A, n, n, lda), requireShape(gpu, W, n, 1, n);
  REQUIRE(job == CUSOLVER_EIG_MODE_VECTOR && triangle == CUBLAS_FILL_MODE_LOWER && allDouble(typeA, typeW, compute));
  return query(n, eigenWork(n), deviceBytes, hostBytes);
}

cusolverStatus_t cusolverDnXsyevd(cusolverDnHandle_t handle, cusolverDnParams_t params, cusolverEigMode_t job, cublasFillMode_t triangle,
                                  int64_t n, cudaDataType typeA, void *A, int64_t lda, cudaDataType typeW, void *W, cudaDataType compute,
                                  void *device, size_t deviceBytes, void *host, size_t hostBytes, int *info) {
  ENTER_SOLVER();
  REQUIRE(job == CUSOLVER_EIG_MODE_VECTOR && triangle == CUBLAS_FILL_MODE_LOWER && allDouble(typeA, typeW, compute));
  Region a = gpu.region(A, n, n, lda), w = gpu.region(W, n, 1, n);
  return submit64(gpu, handle, params, {a, w}, {device, deviceBytes, host, hostBytes}, eigenWork(n), info, [=](double *work, int *info) {
    requireModerate(a, false);
    std::vector<int> integers(3 + 5 * n);
    dsyevd_("V", "L", n, a.data, lda, w.data, work, eigenWork(n), integers.data(), integers.size(), info, 1, 1);
  });
}

cusolverStatus_t cusolverDnXgesvd_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params, signed char jobU, signed char jobVT,
                                             int64_t m, int64_t n, cudaDataType typeA, const void *A, int64_t lda, cudaDataType typeS,
                                             const void *S, cudaDataType typeU, const void *U, int64_t ldu, cudaDataType typeVT,
                                             const void *, int64_t ldvt, cudaDataType compute, size_t *deviceBytes, size_t *hostBytes) {
  ENTER_SOLVER();
  gpu.live(handle), gpu.live(params), requireShape(gpu, A, m, n, lda), requireShape(gpu, S, n, 1, n), requireShape(gpu, U, m, n, ldu);
  REQUIRE(jobU == 'S' && jobVT == 'N' && m == n && ldvt >= n && allDouble(typeA, typeS, typeU, typeVT, compute));
  return query(n, svdWork(n), deviceBytes, hostBytes);
}

cusolverStatus_t cusolverDnXgesvd(cusolverDnHandle_t handle, cusolverDnParams_t params, signed char jobU, signed char jobVT, int64_t m,
                                  int64_t n, cudaDataType typeA, void *A, int64_t lda, cudaDataType typeS, void *S, cudaDataType typeU,
                                  void *U, int64_t ldu, cudaDataType typeVT, void *, int64_t ldvt, cudaDataType compute, void *device,
                                  size_t deviceBytes, void *host, size_t hostBytes, int *info) {
  ENTER_SOLVER();
  REQUIRE(jobU == 'S' && jobVT == 'N' && m == n && ldvt >= n && allDouble(typeA, typeS, typeU, typeVT, compute));
  Region a = gpu.region(A, m, n, lda), s = gpu.region(S, n, 1, n), u = gpu.region(U, m, n, ldu);
  return submit64(gpu, handle, params, {a, s, u}, {device, deviceBytes, host, hostBytes}, svdWork(n), info, [=](double *work, int *info) {
    requireModerate(a, false);
    dgesvd_("S", "N", m, n, a.data, lda, s.data, u.data, ldu, nullptr, 1, work, svdWork(n), info, 1, 1);
  });
}

cusolverStatus_t cusolverDnXgeqrf_bufferSize(cusolverDnHandle_t handle, cusolverDnParams_t params, int64_t m, int64_t n, cudaDataType typeA,
                                             const void *A, int64_t lda, cudaDataType typeTau, const void *Tau, cudaDataType compute,
                                             size_t *deviceBytes, size_t *hostBytes) {
  ENTER_SOLVER();
  gpu.live(handle), gpu.live(params), requireShape(gpu, A, m, n, lda), requireShape(gpu, Tau, n, 1, n);
  REQUIRE(m >= n && allDouble(typeA, typeTau, compute));
  return query(0, qrWork(n), deviceBytes, hostBytes);
}

cusolverStatus_t cusolverDnXgeqrf(cusolverDnHandle_t handle, cusolverDnParams_t params, int64_t m, int64_t n, cudaDataType typeA, void *A,
                                  int64_t lda, cudaDataType typeTau, void *Tau, cudaDataType compute, void *device, size_t deviceBytes,
                                  void *host, size_t hostBytes, int *info) {
  ENTER_SOLVER();
  REQUIRE(m >= n && allDouble(typeA, typeTau, compute));
  Region a = gpu.region(A, m, n, lda), tau = gpu.region(Tau, n, 1, n);
  return submit64(gpu, handle, params, {a, tau}, {device, deviceBytes, host, hostBytes}, qrWork(n), info, [=](double *work, int *info) {
    requireModerate(a, true);
    dgeqrf_(m, n, a.data, lda, tau.data, work, blockedWork(n), info);
  });
}

cusolverStatus_t cusolverDnDorgqr_bufferSize(cusolverDnHandle_t handle, int m, int n, int k, const double *A, int lda, const double *Tau,
                                             int *work) {
  ENTER_SOLVER();
  gpu.live(handle), requireShape(gpu, A, m, n, lda), requireShape(gpu, Tau, k, 1, k);
  REQUIRE(m >= n && n >= k);
  return *work = formQWork(m, n), CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDorgqr(cusolverDnHandle_t handle, int m, int n, int k, double *A, int lda, const double *Tau, double *device,
                                  int work, int *info) {
  ENTER_SOLVER();
  REQUIRE(m >= n && n >= k);
  Region a = gpu.region(A, m, n, lda), tau = gpu.region(Tau, k, 1, k);
  return submit(gpu, handle, {a, tau}, {device, 8 * (size_t)work, nullptr, 0}, formQWork(m, n), info,
                [=](double *work, int *info) { dorgqr_(m, n, k, a.data, lda, tau.data, work, blockedWork(n), info); });
}
