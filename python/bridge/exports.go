package main

// #include <stdint.h>
// #include <stdlib.h>
import "C"

import (
	"runtime/cgo"
	"time"
	"unsafe"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

func callOf(handle C.uintptr_t) *call { return cgo.Handle(handle).Value().(*call) }

//export ridgeless_open
func ridgeless_open() C.uintptr_t { return C.uintptr_t(cgo.NewHandle(newCall())) }

//export ridgeless_start
func ridgeless_start(handle C.uintptr_t, name, request *C.char) {
	callOf(handle).start(operations[C.GoString(name)], C.GoString(request))
}

// ridgeless_next returns the next event, for ridgeless_free, or nil if none comes in time.
//
//export ridgeless_next
func ridgeless_next(handle C.uintptr_t, milliseconds C.int) *C.char {
	select {
	case text := <-callOf(handle).events:
		return C.CString(text)
	case <-time.After(time.Duration(milliseconds) * time.Millisecond):
		return nil
	}
}

//export ridgeless_free
func ridgeless_free(text *C.char) { C.free(unsafe.Pointer(text)) }

// ridgeless_answer takes the [reply] to the last question.
//
//export ridgeless_answer
func ridgeless_answer(handle C.uintptr_t, text *C.char) {
	callOf(handle).replies <- readReply(C.GoString(text))
}

//export ridgeless_close
func ridgeless_close(handle C.uintptr_t) {
	callOf(handle).close()
	cgo.Handle(handle).Delete()
}

// ridgeless_score takes the handle of an [openedModel], and is its [predictor.scoreAtOnce].
//
//export ridgeless_score
func ridgeless_score(handle C.uintptr_t, x unsafe.Pointer, rows, columns C.size_t, scores unsafe.Pointer) bool {
	values := unsafe.Slice((*float64)(x), rows*columns)
	found := cgo.Handle(handle).Value().(predictor).scoreAtOnce(table.Borrow(int(rows), int(columns), true, values))
	copy(unsafe.Slice((*float64)(scores), len(found)), found)
	return found != nil
}

// ridgeless_release takes the handle of an [openedModel].
//
//export ridgeless_release
func ridgeless_release(handle C.uintptr_t) { cgo.Handle(handle).Delete() }
