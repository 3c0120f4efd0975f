package toolkit

import (
	"cmp"
	"unsafe"
)

var (
	cublasSetMathMode = blas.Declare("cublasSetMathMode")
	cublasSsyrk       = blas.Declare("cublasSsyrk_v2_64")
	cublasSsyrkx      = blas.Declare("cublasSsyrkx_64")
)

// The values of cublasMath_t in use.
const (
	defaultMath  = 0
	pedanticMath = 2
)

// Syrk32 adds the symmetric a·bᵀ to the lower triangle of c. It never passes beta = 0,
// with which cuBLAS 13.0.0 gives wrong answers on Blackwell cards. All three hold
// float32, and none is transposed. The pedantic mode rules out TF32 and any other
// shortcut. It ends with the call, since float64 should keep its tensor cores.
func (h BLAS) Syrk32(a, b, c Matrix) (err error) {
	if err := cublasSetMathMode.Call(uintptr(h), pedanticMath); err != nil {
		return err
	}
	defer func() { err = cmp.Or(err, cublasSetMathMode.Call(uintptr(h), defaultMath)) }()
	n, k := a.dims()
	lower, one := flag(false), float32(1)
	if a == b {
		return cublasSsyrk.Call(uintptr(h), lower, a.op(), n, k, uintptr(unsafe.Pointer(&one)),
			a.at(), a.ld(), uintptr(unsafe.Pointer(&one)), c.at(), c.ld())
	}
	return cublasSsyrkx.Call(uintptr(h), lower, a.op(), n, k, uintptr(unsafe.Pointer(&one)),
		a.at(), a.ld(), b.at(), b.ld(), uintptr(unsafe.Pointer(&one)), c.at(), c.ld())
}
