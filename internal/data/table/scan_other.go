//go:build !amd64

package table

func inVectors(int) int { return 0 }

func extremesInVectors([]float64) (least, greatest float64) { panic("table: no vectors") }

func distanceInVectors(_ []float64, _, _ []float32) (sum, least, greatest float64) {
	panic("table: no vectors")
}
