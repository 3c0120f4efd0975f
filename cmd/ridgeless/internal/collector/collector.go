// Package collector paces the garbage collector of the command.
//
// The libraries' initialisers alone fill the heap at which Go first collects, and that takes a
// fifth of the command's start. This package imports none of them, and so is initialised earlier.
package collector

import (
	"runtime"
	"runtime/debug"
	"sync"
)

// firstPercent puts off the first collection, from a heap of 4 MiB to one of 16 MiB.
const firstPercent = 400

var (
	usualPercent = debug.SetGCPercent(firstPercent)
	settled      sync.Once
)

// AfterFirst restores the usual pace once the collector has first run, and then calls then.
// It does neither if [Limit] comes before that.
func AfterFirst(then func()) {
	runtime.AddCleanup(new(*int), func(struct{}) {
		settled.Do(func() {
			then()
			debug.SetGCPercent(usualPercent)
		})
	}, struct{}{})
}

// Limit holds the heap to a share of so many bytes.
func Limit(bytes int64) {
	settled.Do(func() {})
	debug.SetMemoryLimit(bytes / 10 * 9) // the program's own pages count too
	debug.SetGCPercent(20)               // that limit does not see the backend's matrices, so garbage must stay small
}
