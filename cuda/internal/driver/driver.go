// Package driver is the part of the CUDA driver API that the backend uses. Its
// calls go through gorgonia.org/cu under the build tag cu, and through purego
// otherwise. Either way the driver is loaded by Init, not when the program starts.
//
// All but the calls on a Device need a context: see [Context.Do].
package driver

import (
	"errors"
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/ridgeless/ridgeless/cuda/internal/native"
)

// The driver's handles.
type (
	Device   int32
	Context  uintptr
	Stream   uintptr
	Event    uintptr
	Module   uintptr
	Function uintptr
	Pointer  uintptr // an address on the device
)

// An Attribute is a CUdevice_attribute.
type Attribute int

// The attributes in use.
const (
	ClockKHz        Attribute = 13
	Multiprocessors Attribute = 16
	MemoryClockKHz  Attribute = 36
	MemoryBusBits   Attribute = 37
	CapabilityMajor Attribute = 75
	CapabilityMinor Attribute = 76
	Float32To64     Attribute = 87 // the ratio of the two rates
)

// Values of CUresult that callers act on.
const (
	OutOfMemory = 2
	stubLibrary = 34
	noDevice    = 100
)

const (
	scheduleYield      = 2 // CU_CTX_SCHED_YIELD
	streamNonBlocking  = 1 // CU_STREAM_NON_BLOCKING
	eventDefault       = 0 // CU_EVENT_DEFAULT
	eventDisableTiming = 2 // CU_EVENT_DISABLE_TIMING
)

// Both builds call these directly. gorgonia.org/cu lacks most of them, binds a version that
// older drivers lack, or is unsafe: see [Stream.Launch].
var (
	api                = new(native.API)
	cuInit             = api.Declare("cuInit")
	cuGetErrorName     = api.Declare("cuGetErrorName")
	cuMemHostAlloc     = api.Declare("cuMemHostAlloc")
	cuEventElapsedTime = api.Declare("cuEventElapsedTime")
	cuMemcpyDtoDAsync  = api.Declare("cuMemcpyDtoDAsync_v2")
	cuLaunchKernel     = api.Declare("cuLaunchKernel")
)

// The driver gives all streams 8 queues of work, unless this variable says otherwise when it
// starts. Streams that share a queue wait for each other, and a sweep has twelve.
const queuesVariable, queues = "CUDA_DEVICE_MAX_CONNECTIONS", "16"

// Init loads and starts the driver, once. Its error says what is missing.
var Init = sync.OnceValue(func() error {
	library, err := native.Open("libcuda.so.1")
	if err != nil {
		return fmt.Errorf("%w: %w", ErrNoDriver, err)
	}
	api.StatusName = statusName
	if err := api.Bind(library); err != nil {
		return fmt.Errorf("the NVIDIA driver is too old: %w", err)
	}
	native.SetDefault(queuesVariable, queues)
	switch err := cuInit.Call(0); {
	case Is(err, noDevice):
		return ErrNoDevice
	case Is(err, stubLibrary):
		return errors.New("libcuda.so.1 is the toolkit's stub, not the NVIDIA driver: take its stubs folder off LD_LIBRARY_PATH")
	case err != nil:
		return fmt.Errorf("the NVIDIA driver does not start: %w", err)
	}
	return nil
})

// ErrNoDriver reports a machine without the driver.
var ErrNoDriver = errors.New("no NVIDIA driver")

// ErrNoDevice reports a driver without a GPU.
var ErrNoDevice = errors.New("the NVIDIA driver sees no GPU; check nvidia-smi and CUDA_VISIBLE_DEVICES")

// Is reports whether err is the given status of the driver.
func Is(err error, status int) bool { return native.HasStatus(err, status) }

func statusName(status int) string {
	var name *byte
	if cuGetErrorName.Status(uintptr(status), uintptr(unsafe.Pointer(&name))) != 0 {
		return ""
	}
	return text(name)
}

// text copies a C string.
func text(start *byte) string {
	length := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(start), length)) != 0 {
		length++
	}
	return string(unsafe.Slice(start, length))
}

// Do calls work with c as the current context. A context belongs to an OS
// thread, so the goroutine stays on its own until work returns.
func (c Context) Do(work func() error) (err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := c.push(); err != nil {
		return err
	}
	defer func() {
		if failure := popContext(); err == nil {
			err = failure
		}
	}()
	return work()
}

// AllocPinned returns page-locked host memory, which copies can use after their
// calls have returned.
func AllocPinned(size int) ([]float64, error) {
	var start *float64
	if err := cuMemHostAlloc.Call(uintptr(unsafe.Pointer(&start)), uintptr(8*size), 0); err != nil {
		return nil, err
	}
	return unsafe.Slice(start, size), nil
}

// NewEvent returns an event that stands for no work yet.
func NewEvent() (Event, error) { return newEvent(eventDisableTiming) }

// NewTimer returns an event that also notes when the device reaches it.
func NewTimer() (Event, error) { return newEvent(eventDefault) }

// SecondsSince returns the time between two timers that the device has reached.
func (e Event) SecondsSince(start Event) (float64, error) {
	var milliseconds float32
	err := cuEventElapsedTime.Call(uintptr(unsafe.Pointer(&milliseconds)), uintptr(start), uintptr(e))
	return float64(milliseconds) / 1e3, err
}

// Copy queues a copy of size values within the device.
func (s Stream) Copy(dst, src Pointer, size int) error {
	return cuMemcpyDtoDAsync.Call(uintptr(dst), uintptr(src), uintptr(8*size), uintptr(s))
}

// Launch queues a kernel whose parameters are all 64 bits wide. That of gorgonia.org/cu
// stores pointers in memory fresh from malloc, whose old contents can crash Go's collector.
func (s Stream) Launch(f Function, grid, block [2]int, args []uint64) error {
	pointers := make([]unsafe.Pointer, len(args))
	for i := range args {
		pointers[i] = unsafe.Pointer(&args[i])
	}
	return cuLaunchKernel.Call(uintptr(f), uintptr(grid[0]), uintptr(grid[1]), 1, uintptr(block[0]), uintptr(block[1]), 1,
		0, uintptr(s), uintptr(unsafe.Pointer(&pointers[0])), 0)
}
