package npy

// widenEights converts all whole groups of eight, with the SSE2 that every amd64 has.
// It reads a group before it writes it.
//
//go:noescape
func widenEights(dst []float64, src []float32)
