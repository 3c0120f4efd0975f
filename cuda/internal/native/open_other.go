//go:build !linux || !(amd64 || arm64)

package native

import "errors"

var errPlatform = errors.New("ridgeless uses CUDA on Linux only, on amd64 and arm64")

// Open always fails on this platform.
func Open(string) (Library, error) { return 0, errPlatform }

// Close does nothing.
func (Library) Close() {}

func (Library) symbol(string) (uintptr, error) { return 0, errPlatform }

// SetDefault does nothing.
func SetDefault(string, string) {}

func fileOf(uintptr) string { return "" }

func call(uintptr, []uintptr) uintptr { panic(errPlatform) }
