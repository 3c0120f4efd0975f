// cuBLAS. Shapes and leading dimensions are checked as its manual states them.
#include <cblas.h>
#include <cublas_v2.h>

#include "double.h"

#define ENTER_BLAS() ENTER(CUBLAS_STATUS_EXECUTION_FAILED)

struct cublasContext {
  CUstream stream = nullptr;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value) {
  return *value = type == MAJOR_VERSION ? CUBLAS_VER_MAJOR : type == MINOR_VERSION ? CUBLAS_VER_MINOR : 0, CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  ENTER_BLAS();
  return *handle = gpu.open(new cublasContext), CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  ENTER_BLAS();
  return gpu.close(handle), delete handle, CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  ENTER_BLAS();
  return gpu.live(handle).stream = &gpu.live(stream), CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t math) {
  ENTER_BLAS();
  REQUIRE(math == CUBLAS_DEFAULT_MATH || math == CUBLAS_PEDANTIC_MATH); // the others allow fewer digits
  return gpu.live(handle).math = math, CUBLAS_STATUS_SUCCESS;
}

static CBLAS_TRANSPOSE convert(cublasOperation_t op) {
  REQUIRE(op == CUBLAS_OP_N || op == CUBLAS_OP_T);
  return op == CUBLAS_OP_N ? CblasNoTrans : CblasTrans;
}

static CBLAS_UPLO convert(cublasFillMode_t triangle) {
  REQUIRE(triangle == CUBLAS_FILL_MODE_LOWER || triangle == CUBLAS_FILL_MODE_UPPER);
  return triangle == CUBLAS_FILL_MODE_LOWER ? CblasLower : CblasUpper;
}

static CBLAS_SIDE convert(cublasSideMode_t side) {
  REQUIRE(side == CUBLAS_SIDE_LEFT || side == CUBLAS_SIDE_RIGHT);
  return side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight;
}

// stored returns the storage of an operand that is rows × cols after op.
static Region stored(CUctx_st &gpu, const double *address, cublasOperation_t op, int64_t rows, int64_t cols, int64_t ld) {
  return op == CUBLAS_OP_N ? gpu.region(address, rows, cols, ld) : gpu.region(address, cols, rows, ld);
}

static cublasStatus_t submit(CUctx_st &gpu, cublasHandle_t handle, Region a, Region b, Region out, std::function<void()> run) {
  REQUIRE(!overlap(a, out) && !overlap(b, out));
  CUstream stream = gpu.live(handle).stream;
  gpu.enqueue(stream, {a.allocation, b.allocation}, {out.allocation}, run);
  gpu.counts["launches"]++;
  stream->lastProduct = stream->queued;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDgemv_64(cublasHandle_t handle, cublasOperation_t op, int64_t m, int64_t n, const double *alpha, const double *A,
                              int64_t lda, const double *X, int64_t incx, const double *beta, double *Y, int64_t incy) {
  ENTER_BLAS();
  if (setting("NO_GEMV", 0)) return CUBLAS_STATUS_NOT_SUPPORTED;
  Region a = gpu.region(A, m, n, lda), x = gpu.region(X, 1, op == CUBLAS_OP_N ? n : m, incx), y = gpu.region(Y, 1, op == CUBLAS_OP_N ? m : n, incy);
  return submit(gpu, handle, a, x, y, [=, alpha = *alpha, beta = *beta] {
    cblas_dgemv(CblasColMajor, convert(op), m, n, alpha, a.data, lda, x.data, incx, beta, y.data, incy);
  });
}

cublasStatus_t cublasDgemm_64(cublasHandle_t handle, cublasOperation_t opA, cublasOperation_t opB, int64_t m, int64_t n, int64_t k,
                              const double *alpha, const double *A, int64_t lda, const double *B, int64_t ldb, const double *beta,
                              double *C, int64_t ldc) {
  ENTER_BLAS();
  gpu.counts[std::string("gemm") + "NT"[opA != CUBLAS_OP_N] + "NT"[opB != CUBLAS_OP_N]]++;
  Region a = stored(gpu, A, opA, m, k, lda), b = stored(gpu, B, opB, k, n, ldb), c = gpu.region(C, m, n, ldc);
  return submit(gpu, handle, a, b, c, [=, alpha = *alpha, beta = *beta] {
    cblas_dgemm(CblasColMajor, convert(opA), convert(opB), m, n, k, alpha, a.data, lda, b.data, ldb, beta, c.data, ldc);
  });
}

cublasStatus_t cublasDsyrk_64(cublasHandle_t handle, cublasFillMode_t triangle, cublasOperation_t op, int64_t n, int64_t k,
                              const double *alpha, const double *A, int64_t lda, const double *beta, double *C, int64_t ldc) {
  ENTER_BLAS();
  REQUIRE(gpu.live(handle).math == CUBLAS_DEFAULT_MATH); // or it might go without the tensor cores
  Region a = stored(gpu, A, op, n, k, lda), c = gpu.region(C, n, n, ldc);
  return submit(gpu, handle, a, a, c, [=, alpha = *alpha, beta = *beta] {
    cblas_dsyrk(CblasColMajor, convert(triangle), convert(op), n, k, alpha, a.data, lda, beta, c.data, ldc);
  });
}

// The manual defines syrkx only where A·Bᵀ is symmetric. This one averages it with
// its transpose, so that code which counts on more gets a wrong answer.
cublasStatus_t cublasDsyrkx_64(cublasHandle_t handle, cublasFillMode_t triangle, cublasOperation_t op, int64_t n, int64_t k,
                               const double *alpha, const double *A, int64_t lda, const double *B, int64_t ldb, const double *beta,
                               double *C, int64_t ldc) {
  ENTER_BLAS();
  Region a = stored(gpu, A, op, n, k, lda), b = stored(gpu, B, op, n, k, ldb), c = gpu.region(C, n, n, ldc);
  return submit(gpu, handle, a, b, c, [=, alpha = *alpha, beta = *beta] {
    cblas_dsyr2k(CblasColMajor, convert(triangle), convert(op), n, k, alpha / 2, a.data, lda, b.data, ldb, beta, c.data, ldc);
  });
}

// pairs returns the storage of a matrix of float32, which the backend holds two rows to a value.
static Region pairs(CUctx_st &gpu, const float *address, int64_t rows, int64_t cols, int64_t ld) {
  REQUIRE(ld % 2 == 0);
  return gpu.region(address, (rows + 1) / 2, cols, ld / 2);
}

cublasStatus_t cublasSsyrk_64(cublasHandle_t handle, cublasFillMode_t triangle, cublasOperation_t op, int64_t n, int64_t k,
                              const float *alpha, const float *A, int64_t lda, const float *beta, float *C, int64_t ldc) {
  ENTER_BLAS();
  REQUIRE(op == CUBLAS_OP_N && gpu.live(handle).math == CUBLAS_PEDANTIC_MATH);
  Region a = pairs(gpu, A, n, k, lda), c = pairs(gpu, C, n, n, ldc);
  return submit(gpu, handle, a, a, c, [=, alpha = *alpha, beta = *beta] {
    cblas_ssyrk(CblasColMajor, convert(triangle), convert(op), n, k, alpha, (float *)a.data, lda, beta, (float *)c.data, ldc);
  });
}

cublasStatus_t cublasSsyrkx_64(cublasHandle_t handle, cublasFillMode_t triangle, cublasOperation_t op, int64_t n, int64_t k,
                               const float *alpha, const float *A, int64_t lda, const float *B, int64_t ldb, const float *beta,
                               float *C, int64_t ldc) {
  ENTER_BLAS();
  REQUIRE(op == CUBLAS_OP_N && gpu.live(handle).math == CUBLAS_PEDANTIC_MATH);
  REQUIRE(*beta != 0); // with which cuBLAS 13.0.0 is wrong on Blackwell
  Region a = pairs(gpu, A, n, k, lda), b = pairs(gpu, B, n, k, ldb), c = pairs(gpu, C, n, n, ldc);
  return submit(gpu, handle, a, b, c, [=, alpha = *alpha, beta = *beta] {
    cblas_ssyr2k(CblasColMajor, convert(triangle), convert(op), n, k, alpha / 2, (float *)a.data, lda, (float *)b.data, ldb, beta,
                 (float *)c.data, ldc);
  });
}

static cublasStatus_t triangular(CUctx_st &gpu, decltype(cblas_dtrsm) *routine, cublasHandle_t handle, cublasSideMode_t side,
                                 cublasFillMode_t triangle, cublasOperation_t op, cublasDiagType_t diagonal, int64_t m, int64_t n,
                                 double alpha, const double *A, int64_t lda, double *B, int64_t ldb) {
  REQUIRE(diagonal == CUBLAS_DIAG_NON_UNIT);
  int64_t order = side == CUBLAS_SIDE_LEFT ? m : n;
  Region a = gpu.region(A, order, order, lda), b = gpu.region(B, m, n, ldb);
  return submit(gpu, handle, a, a, b, [=] {
    routine(CblasColMajor, convert(side), convert(triangle), convert(op), CblasNonUnit, m, n, alpha, a.data, lda, b.data, ldb);
  });
}

cublasStatus_t cublasDtrmm_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t triangle, cublasOperation_t op,
                              cublasDiagType_t diagonal, int64_t m, int64_t n, const double *alpha, const double *A, int64_t lda,
                              const double *B, int64_t ldb, double *C, int64_t ldc) {
  ENTER_BLAS();
  REQUIRE(B == C && ldb == ldc); // the form in place, which is the one in use
  return triangular(gpu, cblas_dtrmm, handle, side, triangle, op, diagonal, m, n, *alpha, A, lda, C, ldc);
}

cublasStatus_t cublasDtrsm_64(cublasHandle_t handle, cublasSideMode_t side, cublasFillMode_t triangle, cublasOperation_t op,
                              cublasDiagType_t diagonal, int64_t m, int64_t n, const double *alpha, const double *A, int64_t lda,
                              double *B, int64_t ldb) {
  ENTER_BLAS();
  return triangular(gpu, cblas_dtrsm, handle, side, triangle, op, diagonal, m, n, *alpha, A, lda, B, ldb);
}
