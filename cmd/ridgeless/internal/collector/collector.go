// Package collector paces the garbage collector of the command.
//
// The libraries' initialisers alone fill the heap at which Go first collects, and that takes a
// fifth of the command's start. This package imports none of them, and so is initialised earlier.
package collector

import (
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"
)

// firstPercent puts off the first collection, from a heap of 4 MiB to one of 32 MiB. Half of that
// is the ballast of job.CollectLessOften.
const firstPercent = 800

// settled gives the collector its lasting pace: the usual one after its first run, or that of [Limit].
var settled sync.Once

func init() {
	if pace, _ := syscall.Getenv("GOGC"); pace != "" { // the user's choice holds from the start
		return
	}
	usual := debug.SetGCPercent(firstPercent)
	runtime.AddCleanup(new(*int), func(percent int) { settled.Do(func() { debug.SetGCPercent(percent) }) }, usual)
}

// Limit holds the heap to a share of so many bytes.
func Limit(bytes int64) {
	settled.Do(func() {})
	debug.SetMemoryLimit(bytes / 10 * 9) // the program's own pages count too
	debug.SetGCPercent(20)               // that limit does not see the backend's matrices, so garbage must stay small
}
