//go:build amd64 || arm64

package native

import (
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"
)

// Open loads a library by its path, or by its name from the loader's path.
func Open(name string) (Library, error) {
	runtime.LockOSThread() // the loader keeps its message for each thread
	defer runtime.UnlockOSThread()
	handle, err := purego.Dlopen(name, purego.RTLD_NOW|purego.RTLD_LOCAL)
	return Library(handle), err
}

// Close unloads a library that turned out to be of no use.
func (l Library) Close() { _ = purego.Dlclose(uintptr(l)) }

func (l Library) symbol(name string) (uintptr, error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	return purego.Dlsym(uintptr(l), name)
}

func fileOf(address uintptr) string {
	dladdr, err := purego.Dlsym(purego.RTLD_DEFAULT, "dladdr")
	if err != nil {
		return ""
	}
	var info struct { // Dl_info
		file *byte
		_    [3]uintptr
	}
	purego.SyscallN(dladdr, address, uintptr(unsafe.Pointer(&info)))
	return unix.BytePtrToString(info.file)
}

func call(address uintptr, args []uintptr) uintptr {
	result, _, _ := purego.SyscallN(address, args...)
	return result
}
