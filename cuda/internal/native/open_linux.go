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

// SetDefault sets a variable in the environment of C libraries, unless it is set there.
// Go's own copy of the environment misses what Python has set since this library was loaded.
func SetDefault(name, value string) {
	setenv, err := purego.Dlsym(purego.RTLD_DEFAULT, "setenv")
	if err != nil {
		return
	}
	const keepOld = 0
	cName, cValue := []byte(name+"\x00"), []byte(value+"\x00")
	purego.SyscallN(setenv, uintptr(unsafe.Pointer(&cName[0])), uintptr(unsafe.Pointer(&cValue[0])), keepOld)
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
