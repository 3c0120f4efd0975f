//go:build !amd64

package npy

// widenEights converts all whole groups of eight.
func widenEights(dst []float64, src []float32) {
	for i := 0; i+8 <= len(dst); i += 8 {
		to, from := (*[8]float64)(dst[i:]), (*[8]float32)(src[i:])
		to[0], to[1], to[2], to[3] = float64(from[0]), float64(from[1]), float64(from[2]), float64(from[3])
		to[4], to[5], to[6], to[7] = float64(from[4]), float64(from[5]), float64(from[6]), float64(from[7])
	}
}
