package relay

import (
	"strings"
	"sync"
	"testing"
)

func TestAWorkersPanicReachesTheCaller(t *testing.T) {
	var panics Panic
	panics.Raise() // there is none yet
	var workers sync.WaitGroup
	workers.Go(func() {
		defer panics.Catch()
		panic("wrong shape")
	})
	workers.Wait()
	defer func() {
		cause, _ := recover().(string)
		if !strings.Contains(cause, "wrong shape") || !strings.Contains(cause, "relay_test.go") {
			t.Errorf("recovered %q, want the cause and its place", cause)
		}
	}()
	panics.Raise()
}
