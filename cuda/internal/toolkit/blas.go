package toolkit

import (
	"unsafe"

	"github.com/ridgeless/ridgeless/cuda/internal/driver"
	"github.com/ridgeless/ridgeless/cuda/internal/native"
)

var (
	blas = &native.API{StatusName: statusNames("CUBLAS_STATUS_", map[int]string{
		1: "NOT_INITIALIZED", 3: "ALLOC_FAILED", 7: "INVALID_VALUE", 8: "ARCH_MISMATCH",
		11: "MAPPING_ERROR", 13: "EXECUTION_FAILED", 14: "INTERNAL_ERROR", 15: "NOT_SUPPORTED",
	})}
	cublasGetProperty = blas.Declare("cublasGetProperty")
	cublasCreate      = blas.Declare("cublasCreate_v2")
	cublasDestroy     = blas.Declare("cublasDestroy_v2")
	cublasSetStream   = blas.Declare("cublasSetStream_v2")
	cublasDgemv       = blas.Declare("cublasDgemv_v2_64")
	cublasDgemm       = blas.Declare("cublasDgemm_v2_64")
	cublasDsyrk       = blas.Declare("cublasDsyrk_v2_64")
	cublasDsyrkx      = blas.Declare("cublasDsyrkx_64")
	cublasDtrmm       = blas.Declare("cublasDtrmm_v2_64")
	cublasDtrsm       = blas.Declare("cublasDtrsm_v2_64")
)

func statusNames(prefix string, names map[int]string) func(int) string {
	return func(status int) string {
		if name, ok := names[status]; ok {
			return prefix + name
		}
		return ""
	}
}

// A Matrix is Rows × Cols values stored by columns, Stride apart. An operation
// uses their transpose if Transposed.
type Matrix struct {
	Address            driver.Pointer
	Rows, Cols, Stride int
	Transposed         bool
}

// T returns the transpose.
func (m Matrix) T() Matrix {
	m.Transposed = !m.Transposed
	return m
}

// dims returns the shape that an operation sees.
func (m Matrix) dims() (rows, cols uintptr) {
	if m.Transposed {
		return uintptr(m.Cols), uintptr(m.Rows)
	}
	return uintptr(m.Rows), uintptr(m.Cols)
}

func (m Matrix) at() uintptr { return uintptr(m.Address) }
func (m Matrix) ld() uintptr { return uintptr(m.Stride) }
func (m Matrix) op() uintptr { return flag(m.Transposed) }

// step returns the distance between the entries of a single column.
func (m Matrix) step() uintptr {
	if m.Transposed {
		return m.ld()
	}
	return 1
}

// flag gives the value of a cuBLAS enumeration, in which 1 is the transpose,
// the upper triangle or the right side.
func flag(set bool) uintptr {
	if set {
		return 1
	}
	return 0
}

const (
	nonUnit      = 0  // CUBLAS_DIAG_NON_UNIT
	notSupported = 15 // CUBLAS_STATUS_NOT_SUPPORTED
)

// BLAS is a cuBLAS handle. It owns a workspace, so each stream needs its own.
type BLAS uintptr

// Open makes a handle that queues its work on stream. Close it even after an error.
func (h *BLAS) Open(stream driver.Stream) error {
	if err := cublasCreate.Call(uintptr(unsafe.Pointer(h))); err != nil {
		*h = 0
		return err
	}
	return cublasSetStream.Call(uintptr(*h), uintptr(stream))
}

// Close releases the handle, if it is open.
func (h BLAS) Close() error {
	if h == 0 {
		return nil
	}
	return cublasDestroy.Call(uintptr(h))
}

// Gemm sets c = alpha·a·b + beta·c. No dimension is 0.
func (h BLAS) Gemm(alpha float64, a, b Matrix, beta float64, c Matrix) error {
	if m, n := c.dims(); m == 1 || n == 1 { // bound by memory, which gemv is tuned for
		err := h.gemv(alpha, a, b, beta, c)
		if !native.HasStatus(err, notSupported) { // as cuBLAS 13.3 says of some shapes
			return err
		}
	}
	if c.Transposed {
		a, b, c = b.T(), a.T(), c.T()
	}
	m, n := c.dims()
	_, k := a.dims()
	return cublasDgemm.Call(uintptr(h), a.op(), b.op(), m, n, k, uintptr(unsafe.Pointer(&alpha)),
		a.at(), a.ld(), b.at(), b.ld(), uintptr(unsafe.Pointer(&beta)), c.at(), c.ld())
}

// gemv is Gemm where c is a single column or a single row.
func (h BLAS) gemv(alpha float64, a, b Matrix, beta float64, c Matrix) error {
	if _, n := c.dims(); n > 1 {
		a, b, c = b.T(), a.T(), c.T()
	}
	return cublasDgemv.Call(uintptr(h), a.op(), uintptr(a.Rows), uintptr(a.Cols), uintptr(unsafe.Pointer(&alpha)),
		a.at(), a.ld(), b.at(), b.step(), uintptr(unsafe.Pointer(&beta)), c.at(), c.step())
}

// Syrk sets the lower triangle of c to that of the symmetric alpha·a·bᵀ + beta·c.
// a and b are both transposed, or neither is.
func (h BLAS) Syrk(alpha float64, a, b Matrix, beta float64, c Matrix) error {
	n, k := a.dims()
	upper := flag(c.Transposed)
	if a == b {
		return cublasDsyrk.Call(uintptr(h), upper, a.op(), n, k, uintptr(unsafe.Pointer(&alpha)),
			a.at(), a.ld(), uintptr(unsafe.Pointer(&beta)), c.at(), c.ld())
	}
	if c.Transposed {
		a, b = b, a
	}
	return cublasDsyrkx.Call(uintptr(h), upper, a.op(), n, k, uintptr(unsafe.Pointer(&alpha)),
		a.at(), a.ld(), b.at(), b.ld(), uintptr(unsafe.Pointer(&beta)), c.at(), c.ld())
}

// Trmm sets b = t·b, for the upper or the lower triangle of t.
func (h BLAS) Trmm(upper bool, t, b Matrix) error {
	side, triangle, op := triangular(upper, t, b)
	one := 1.0
	return cublasDtrmm.Call(uintptr(h), side, triangle, op, nonUnit, uintptr(b.Rows), uintptr(b.Cols), uintptr(unsafe.Pointer(&one)),
		t.at(), t.ld(), b.at(), b.ld(), b.at(), b.ld())
}

// Trsm sets b = t⁻¹·b, for the upper or the lower triangle of t.
func (h BLAS) Trsm(upper bool, t, b Matrix) error {
	side, triangle, op := triangular(upper, t, b)
	one := 1.0
	return cublasDtrsm.Call(uintptr(h), side, triangle, op, nonUnit, uintptr(b.Rows), uintptr(b.Cols), uintptr(unsafe.Pointer(&one)),
		t.at(), t.ld(), b.at(), b.ld())
}

// triangular restates t·b in terms of what is stored: for a transposed b, as bᵀ·tᵀ.
func triangular(upper bool, t, b Matrix) (side, triangle, op uintptr) {
	return flag(b.Transposed), flag(upper != t.Transposed), flag(t.Transposed != b.Transposed)
}
