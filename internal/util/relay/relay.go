// Package relay carries a panic from a worker to the goroutine that waits for it.
// There a program can recover it; in the worker it would end the process.
package relay

import (
	"fmt"
	"runtime/debug"
	"sync/atomic"
)

// A Panic holds the first panic of some workers. The zero value holds none.
type Panic struct{ first atomic.Pointer[string] }

// Catch keeps a worker's panic, with its stack. The worker defers it.
func (p *Panic) Catch() {
	if cause := recover(); cause != nil {
		p.first.CompareAndSwap(nil, new(fmt.Sprintf("%v\n\n%s", cause, debug.Stack())))
	}
}

// Raise panics if a worker did.
func (p *Panic) Raise() {
	if cause := p.first.Load(); cause != nil {
		panic(*cause)
	}
}
