package toolkit

import (
	"errors"
	"math"

	"github.com/ridgeless/ridgeless/cuda/internal/driver"
	"github.com/ridgeless/ridgeless/cuda/internal/native"
)

// ErrTooLarge reports sizes beyond the 32-bit integers inside a routine.
var ErrTooLarge = errors.New("too large for cuSOLVER")

// A Workspace lends memory to one routine. It must last until that routine's
// queued work is done.
type Workspace func(deviceBytes, hostBytes int) (driver.Pointer, []byte, error)

// WorkspaceBytes returns what a routine would ask for on the device, and does not
// run it. A query reads no matrix, so any address on the device will do for them.
func WorkspaceBytes(routine func(Workspace) error) (bytes int, err error) {
	answered := errors.New("the query was answered")
	err = routine(func(deviceBytes, _ int) (driver.Pointer, []byte, error) {
		bytes = deviceBytes
		return 0, nil, answered
	})
	if err == answered {
		return bytes, nil
	}
	return 0, err
}

// A size is the bytes of a workspace.
type size struct{ device, host int }

// A query asks cuSOLVER for a routine's workspace on a matrix.
type query func(a Matrix) (size, error)

// checked returns the answer for a, or [ErrTooLarge] if it shows that a is. The
// limits differ between releases, so only cuSOLVER can tell them.
func (ask query) checked(a Matrix) (size, error) {
	const tinyOrder, safeOrder = 2, 8000 // no 32-bit count overflows at either
	answer, err := ask(a)
	if native.HasStatus(err, invalidValue) {
		if _, err := ask(a.square(tinyOrder)); err == nil { // so the other arguments are valid
			return size{}, ErrTooLarge
		}
	}
	if err != nil {
		return size{}, err
	}
	if answer.device < 0 || answer.host < 0 {
		return size{}, ErrTooLarge
	}
	if a.Rows != a.Cols || a.Rows <= safeOrder {
		return answer, nil
	}

	// A count that has wrapped is short by 2³² values, as gesvd's is once n² passes 2³¹.
	safe, err := ask(a.square(safeOrder))
	expected := float64(safe.device) * math.Pow(float64(a.Rows)/safeOrder, 2)
	if err == nil && expected-float64(answer.device) > 8<<31 {
		return size{}, ErrTooLarge
	}
	return answer, err
}

func (m Matrix) square(order int) Matrix {
	return Matrix{Address: m.Address, Rows: order, Cols: order, Stride: order}
}
