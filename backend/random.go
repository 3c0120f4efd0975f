package backend

import (
	"crypto/sha256"
	"encoding/binary"
	"math"
	"math/bits"
)

// GeneratorVersion changes whenever a key, a row and a column come to mean
// another number. Stored trials are keyed by it.
const GeneratorVersion = 1

// A Distribution has mean 0 and variance 1.
type Distribution int

// The distributions.
const (
	Gaussian Distribution = iota
	Rademacher
	Uniform
)

// A Key names an endless matrix of independent random numbers.
type Key uint64

// Derive returns the key that belongs to label under k.
func (k Key) Derive(label string) Key {
	text := binary.LittleEndian.AppendUint64(make([]byte, 0, 256), uint64(k)) // on the stack, if the label is short
	sum := sha256.Sum256(append(text, label...))
	return Key(binary.LittleEndian.Uint64(sum[:]))
}

// Sample defines entry (row, column) of the matrix that key names. Rows 2p and
// 2p+1 share the Philox block whose counter is (p, column). Backends match it
// exactly, except that Gaussians may differ by 1e-14.
func Sample(dist Distribution, key Key, row, column int) float64 {
	pair, col := uint64(row/2), uint64(column)
	block := Philox(key, [4]uint32{uint32(pair), uint32(pair >> 32), uint32(col), uint32(col >> 32)})
	u := [2]float64{openUnit(block[0], block[1]), openUnit(block[2], block[3])}
	switch dist {
	case Rademacher:
		return math.Copysign(1, u[row%2]-0.5)
	case Uniform:
		return (u[row%2] - 0.5) * math.Sqrt(12)
	}
	sin, cos := math.Sincos(2 * math.Pi * u[1])
	return math.Sqrt(-2*math.Log(u[0])) * [2]float64{cos, sin}[row%2]
}

// openUnit maps the top 52 bits of a word to the midpoint of a cell of (0, 1).
func openUnit(low, high uint32) float64 {
	return (float64((uint64(high)<<32|uint64(low))>>12) + 0.5) / (1 << 52)
}

// Philox is the Philox4x32-10 generator of Salmon, Moraes, Dror and Shaw (2011).
func Philox(key Key, counter [4]uint32) [4]uint32 {
	k0, k1 := uint32(key), uint32(key>>32)
	c0, c1, c2, c3 := counter[0], counter[1], counter[2], counter[3]
	for range 10 {
		high0, low0 := bits.Mul32(0xD2511F53, c0)
		high2, low2 := bits.Mul32(0xCD9E8D57, c2)
		c0, c1, c2, c3 = high2^c1^k0, low2, high0^c3^k1, low0
		k0, k1 = k0+0x9E3779B9, k1+0xBB67AE85
	}
	return [4]uint32{c0, c1, c2, c3}
}
