package main

import (
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

// An array is contiguous memory that one side lends the other.
type array struct {
	Address uintptr `json:"address"`
	Type    string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Fortran bool    `json:"fortran,omitempty"`
}

// dtypeOf returns NumPy's name for a type.
func dtypeOf[T any]() string {
	t := reflect.TypeFor[T]()
	if t.Kind() == reflect.Int {
		return fmt.Sprint("int", t.Bits())
	}
	return t.Name()
}

// valuesOf returns Python's own memory, which is for reading until the call is closed.
func valuesOf[T any](a *array) []T {
	if a == nil {
		return nil
	}
	if want := dtypeOf[T](); a.Type != want {
		panic(fmt.Sprintf("an array of %s came for one of %s", a.Type, want))
	}
	count := 1
	for _, length := range a.Shape {
		count *= length
	}
	return unsafe.Slice((*T)(unsafe.Add(nil, a.Address)), count)
}

// lend lets Python read some values until they are unpinned. The shape is by default their number.
func lend[T any](pinner *runtime.Pinner, values []T, shape ...int) array {
	if shape == nil {
		shape = []int{len(values)}
	}
	first := unsafe.SliceData(values)
	pinner.Pin(first)
	return array{Address: uintptr(unsafe.Pointer(first)), Type: dtypeOf[T](), Shape: shape}
}

func lendMatrix(pinner *runtime.Pinner, m *mat.Dense) array {
	raw := m.RawMatrix()
	if raw.Stride != raw.Cols {
		raw = mat.DenseCopyOf(m).RawMatrix()
	}
	return lend(pinner, raw.Data, raw.Rows, raw.Cols)
}

// dense returns an array of float64 with two axes as a gonum matrix, and nil for nil.
func (a *array) dense() mat.Matrix {
	if a == nil {
		return nil
	}
	return a.matrixOf(valuesOf[float64](a))
}

// matrixOf returns values that lie as the array's do.
func (a *array) matrixOf(values []float64) mat.Matrix {
	if a.Fortran {
		return mat.NewDense(a.Shape[1], a.Shape[0], values).T()
	}
	return mat.NewDense(a.Shape[0], a.Shape[1], values)
}

// features are X: a dense array, or compressed columns.
type features struct {
	Samples int    `json:"samples"`
	Values  *array `json:"values"`
	Starts  *array `json:"starts"`
	Rows    *array `json:"rows"`
}

func (f features) matrix() *table.Matrix {
	if f.Starts != nil {
		return table.BorrowColumns(f.Samples, valuesOf[int](f.Starts), valuesOf[int32](f.Rows), valuesOf[float64](f.Values))
	}
	switch f.Values.Type {
	case "float32":
		return borrow[float32](f.Values)
	case "int8":
		return borrow[int8](f.Values)
	}
	return borrow[float64](f.Values)
}

func borrow[T float64 | float32 | int8](a *array) *table.Matrix {
	return table.Borrow(a.Shape[0], a.Shape[1], !a.Fortran, valuesOf[T](a))
}
