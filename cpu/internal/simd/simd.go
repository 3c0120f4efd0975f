// Package simd holds the innermost loops of the CPU backend: in assembly for
// AVX-512, AVX2 and NEON, and in Go for any processor. The kernels check no
// bounds. Strides count values, and matrices are column-major.
package simd

//go:generate go run ./generate

import (
	"fmt"
	"os"
	"strings"
	"sync"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// Variable names the environment variable that forces a set of kernels.
const Variable = "RIDGELESS_KERNEL"

// A Tile sets a block of c to alpha·a·b + beta·c, and with beta = 0 does not read
// it. Column p of a starts at p·lda, and entry (p, j) of b is at p·bStep + j·bStride.
type Tile func(k int, alpha float64, a *float64, lda int, b *float64, bStep, bStride int, beta float64, c *float64, ldc int)

// A SolveTile sets a block x to x·l⁻ᵀ, for a lower triangular l.
type SolveTile func(l *float64, ldl int, x *float64, ldx int)

// DrawBatch divides the n of Philox and BoxMuller.
const DrawBatch = 32

// Kernels are the loops for one instruction set.
type Kernels struct {
	Name  string
	Lanes int // values in a vector, a power of two

	// Lanes divides TileCols, which divides TileRows.
	TileRows, TileCols int
	// Tiles[i] computes (i+1)·Lanes rows of TileCols columns.
	Tiles []Tile
	// SolveTiles[i] solves a tile of that shape.
	SolveTiles []SolveTile
	// ScaleColumns sets dst = src·diag(scale).
	ScaleColumns func(rows, cols int, src *float64, lds int, scale, dst *float64, ldd int)
	// Transpose sets dst = srcᵀ. Lanes divides the rows and cols of src.
	Transpose func(rows, cols int, src *float64, lds int, dst *float64, ldd int)

	// MixedTiles[i] computes 2·(i+1)·Lanes rows of TileCols columns.
	MixedTiles []MixedTile
	Narrow     Narrow

	// Affine sets out = alpha·a + beta. Like the next two it rounds every
	// product, so that all instruction sets agree to the bit.
	Affine func(n int, alpha float64, a *float64, beta float64, out *float64)
	// Linear sets out = alpha·a + beta·b.
	Linear func(n int, alpha float64, a *float64, beta float64, b, out *float64)
	// Product sets out = alpha·a·b + beta.
	Product func(n int, alpha float64, a *float64, beta float64, b, out *float64)
	// Quotient sets out = alpha·a/b, and 0 where b is 0. It ignores beta.
	Quotient func(n int, alpha float64, a *float64, beta float64, b, out *float64)
	// Clamp sets out to a, limited to [alpha·b, beta·b].
	Clamp func(n int, alpha float64, a *float64, beta float64, b, out *float64)
	// AbsMax sets y, which has no sign, to max(y, |x|). NaN spreads.
	AbsMax func(n int, x, y *float64)

	// Axpy adds alpha·x to y.
	Axpy func(n int, alpha float64, x, y *float64)
	// Dot returns xᵀ·y.
	Dot func(n int, x, y *float64) float64
	// Axpy4 adds a·factors to y, for an a of four columns.
	Axpy4 func(n int, a *float64, lda int, factors, y *float64)
	// Dot4 sets dots = aᵀ·x, for an a of four columns.
	Dot4 func(n int, a *float64, lda int, x, dots *float64)
	// AxpyDot4 is Axpy4 and Dot4 in one pass over a.
	AxpyDot4 func(n int, a *float64, lda int, factors, y, x, dots *float64)
	// Axpy4Dot4 is Axpy4 on a and Dot4 on b, side by side, so that one fills the
	// time in which the other waits for memory.
	Axpy4Dot4 func(n int, a *float64, lda int, factors, y, b *float64, ldb int, x, dots *float64)

	// Philox sets u and v to the two uniform numbers of the block whose counter is
	// (pair, column). keys is from [RoundKeys].
	Philox func(n int, keys, pairs, columns *uint64, u, v *float64)
	// BoxMuller sets out[2i] and out[2i+1] to the Gaussians of u[i] and v[i].
	BoxMuller func(n int, u, v, out *float64)
}

// RoundKeys returns the two words of the key in each round of Philox.
func RoundKeys(key uint64) (keys [20]uint64) {
	for round := range uint32(10) {
		keys[2*round] = uint64(uint32(key) + round*0x9E3779B9)
		keys[2*round+1] = uint64(uint32(key>>32) + round*0xBB67AE85)
	}
	return keys
}

// Supported returns the kernels that this processor can run, the fastest first.
func Supported() []*Kernels { return append(accelerated(), &portable) }

// Chosen returns the kernels that [Variable] names, or else the fastest. They have
// been checked against the portable ones, which come with any error.
var Chosen = sync.OnceValues(func() (*Kernels, error) { return choose(Supported(), os.Getenv(Variable)) })

func choose(supported []*Kernels, name string) (*Kernels, error) {
	var names []string
	for _, k := range supported {
		if name != "" && !strings.EqualFold(name, k.Name) {
			names = append(names, k.Name)
			continue
		}
		if err := k.check(); err != nil {
			return &portable, fmt.Errorf("%w; set %s=portable to go on without it", err, Variable)
		}
		return k, nil
	}
	return &portable, badinput.Errorf("%s is %q, but this processor runs only %s", Variable, name, strings.Join(names, ", "))
}
