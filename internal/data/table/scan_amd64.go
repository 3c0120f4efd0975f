package table

import "golang.org/x/sys/cpu"

// inVectors returns how many of some values the assembly can take. It needs at least one.
func inVectors(count int) int {
	if !cpu.X86.HasAVX2 || !cpu.X86.HasFMA {
		return 0
	}
	return count &^ 15
}

//go:noescape
func extremesInVectors(values []float64) (least, greatest float64)

//go:noescape
func distanceInVectors(values []float64, centers, factors []float32) (sum, least, greatest float64)
