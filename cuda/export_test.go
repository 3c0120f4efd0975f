package cuda

import (
	"github.com/ridgeless/ridgeless/backend"
)

// QuerySVD asks for the workspace of an SVD too large to run.
func QuerySVD(s *backend.Scope, n int) error {
	p := planner{stream: s.Stream.(*stream), anywhere: s.New(1, 1)}
	return p.ask("SVD", n, n, 0, p.svd)
}

// Waits returns how often the host has waited for the lane under a scope.
func Waits(s *backend.Scope) int { return s.Stream.(*stream).lane.waits }
