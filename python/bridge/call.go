package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"runtime/debug"
	"sync"
	"syscall"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// A call is one operation, which runs beside the thread that waits for it.
type call struct {
	ctx     context.Context
	cancel  context.CancelFunc
	running sync.WaitGroup
	events  chan string    // in JSON
	replies chan reply     // of the user's functions
	asking  sync.Mutex     // Python answers one question at a time
	lent    runtime.Pinner // the arrays of the result
}

// An event has one of its fields set. A result or a failure is the last.
type event struct {
	Log      string    `json:"log,omitempty"`
	Notice   string    `json:"notice,omitempty"`
	Question *question `json:"question,omitempty"`
	Result   any       `json:"result,omitempty"`
	Failure  *failure  `json:"failure,omitempty"`
}

// A failure says which exception to raise.
type failure struct {
	Kind    string `json:"kind"`
	Message string `json:"message"`
	Errno   int    `json:"errno,omitempty"`
}

func newCall() *call {
	ctx, cancel := context.WithCancel(option.WithSpelling(context.Background(), asParameter))
	return &call{ctx: ctx, cancel: cancel, events: make(chan string), replies: make(chan reply, 1)}
}

func (c *call) start(work operation, request string) {
	c.running.Add(1)
	runOnWorker(func() {
		defer c.running.Done()
		result, err := c.runSafely(work, request)
		if err != nil {
			c.send(event{Failure: failureOf(err)})
			return
		}
		c.send(event{Result: result})
	})
}

// idleWorkers takes work for a goroutine that has done some before.
var idleWorkers = make(chan func())

// runOnWorker is the go statement, but spares a small fit the growth of a new stack.
func runOnWorker(work func()) {
	select {
	case idleWorkers <- work:
	default:
		go func() {
			work()
			for next := range idleWorkers {
				next()
			}
		}()
	}
}

// runSafely keeps a panic from ending the interpreter.
func (c *call) runSafely(work operation, request string) (result any, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error: %v\n\n%s", cause, debug.Stack())
		}
	}()
	return work(c, request)
}

// close stops the work. Once it returns, nothing reads Python's arrays.
func (c *call) close() {
	c.cancel()
	c.running.Wait()
	c.lent.Unpin()
}

func (c *call) send(e event) {
	text, err := json.Marshal(e)
	if err != nil {
		c.send(event{Failure: failureOf(err)})
		return
	}
	select {
	case c.events <- string(text):
	case <-c.ctx.Done():
	}
}

func (c *call) notify(notices ...string) {
	for _, notice := range notices {
		c.send(event{Notice: notice})
	}
}

func failureOf(err error) *failure {
	f := &failure{Kind: "other", Message: option.Spelling(asParameter).Of(err)}
	_, lacksMemory := errors.AsType[*backend.OutOfMemoryError](err)
	_, ofFile := errors.AsType[*fs.PathError](err)
	errno, _ := errors.AsType[syscall.Errno](err)
	switch {
	case lacksMemory:
		f.Kind = "memory"
	case errors.Is(err, badinput.Err):
		f.Kind = "input"
	case ofFile || errno != 0:
		f.Kind, f.Errno = "system", int(errno)
	}
	return f
}
