// Package testbackend gives numerical tests their backend: the one that
// RIDGELESS_BACKEND names, or the CPU.
package testbackend

import (
	"cmp"
	"context"
	"os"
	"sync"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
)

var open = sync.OnceValues(func() (*auto.Selection, error) {
	return auto.Select(auto.Options{Name: cmp.Or(os.Getenv("RIDGELESS_BACKEND"), "cpu")}, backend.Cost{})
})

// T is what testing.T and rapid.T share.
type T interface {
	Helper()
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

var _ T = testing.TB(nil)

// Get returns the backend, which all tests of a process share. One that is
// named but missing fails the test.
func Get(t T) backend.Backend {
	t.Helper()
	selection, err := open()
	if err != nil {
		t.Fatalf("no backend: %v", err)
	}
	return selection.Backends[0]
}

// Scope returns a scope that lasts as long as the test, and fails the test if
// its stream fails.
func Scope(t T) *backend.Scope {
	t.Helper()
	return ScopeOn(t, Get(t))
}

// ScopeOn is Scope on a given backend.
func ScopeOn(t T, b backend.Backend) *backend.Scope {
	s := backend.NewScope(b.Start(context.Background(), 0))
	t.Cleanup(func() {
		s.Release()
		if err := s.Close(); err != nil {
			t.Errorf("the stream failed: %v", err)
		}
	})
	return s
}
