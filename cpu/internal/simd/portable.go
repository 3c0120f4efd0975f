package simd

import (
	"math"
	"unsafe"

	"github.com/ridgeless/ridgeless/backend"
)

var portable = portableKernels(2, 4, 4)

// portableKernels returns kernels in Go, with tiles of any even number of rows,
// and columns in fours. They also define what the assembly of that shape must do.
func portableKernels(lanes, tileRows, tileCols int) Kernels {
	k := Kernels{
		Name: "portable", Lanes: lanes, TileRows: tileRows, TileCols: tileCols,
		ScaleColumns: scaleColumns, Transpose: transpose,
		Narrow: portableNarrow(tileRows/lanes, 2*lanes),
		Affine: affine, Linear: linear, Product: product, Quotient: quotient, Clamp: clamp, AbsMax: absMax,
		Axpy: axpy, Dot: dot, Axpy4: axpy4, Dot4: dot4, AxpyDot4: axpyDot4, Axpy4Dot4: axpy4Dot4,
		Philox: philox, BoxMuller: boxMuller,
	}
	for rows := lanes; rows <= tileRows; rows += lanes {
		k.SolveTiles = append(k.SolveTiles, func(l *float64, ldl int, x *float64, ldx int) { solveTile(rows, tileCols, l, ldl, x, ldx) })
		k.MixedTiles = append(k.MixedTiles, portableMixedTile(rows/lanes, 2*lanes, tileCols))
		k.Tiles = append(k.Tiles, func(k int, alpha float64, a *float64, lda int, b *float64, bStep, bStride int, beta float64, c *float64, ldc int) {
			for j := 0; j < tileCols; j += 4 {
				for i := 0; i < rows; i += 2 {
					tile2x4(k, alpha, at(a, i), lda, at(b, j*bStride), bStep, bStride, beta, at(c, i+j*ldc), ldc)
				}
			}
		})
	}
	return k
}

func at(p *float64, i int) *float64 { return (*float64)(unsafe.Add(unsafe.Pointer(p), 8*i)) }

func tile2x4(k int, alpha float64, a *float64, lda int, b *float64, bStep, bStride int, beta float64, c *float64, ldc int) {
	var s00, s01, s02, s03, s10, s11, s12, s13 float64
	for p := range k {
		a0, a1, row := *at(a, p*lda), *at(a, p*lda+1), at(b, p*bStep)
		b0, b1, b2, b3 := *row, *at(row, bStride), *at(row, 2*bStride), *at(row, 3*bStride)
		s00, s01, s02, s03 = s00+a0*b0, s01+a0*b1, s02+a0*b2, s03+a0*b3
		s10, s11, s12, s13 = s10+a1*b0, s11+a1*b1, s12+a1*b2, s13+a1*b3
	}
	for i, sum := range [...]float64{s00, s10, s01, s11, s02, s12, s03, s13} {
		if entry := at(c, i%2+i/2*ldc); beta == 0 {
			*entry = alpha * sum
		} else {
			*entry = float64(alpha*sum) + float64(beta**entry)
		}
	}
}

func solveTile(rows, cols int, l *float64, ldl int, x *float64, ldx int) {
	for j := range cols {
		for i := range rows {
			*at(x, i+j*ldx) /= *at(l, j+j*ldl)
		}
		for later := j + 1; later < cols; later++ {
			axpy(rows, -*at(l, later+j*ldl), at(x, j*ldx), at(x, later*ldx))
		}
	}
}

func scaleColumns(rows, cols int, src *float64, lds int, scale, dst *float64, ldd int) {
	for j := range cols {
		for i := range rows {
			*at(dst, i+j*ldd) = *at(src, i+j*lds) * *at(scale, j)
		}
	}
}

func transpose(rows, cols int, src *float64, lds int, dst *float64, ldd int) {
	for j := range cols {
		for i := range rows {
			*at(dst, j+i*ldd) = *at(src, i+j*lds)
		}
	}
}

func affine(n int, alpha float64, a *float64, beta float64, out *float64) {
	for i := range n {
		*at(out, i) = float64(alpha**at(a, i)) + beta
	}
}

func linear(n int, alpha float64, a *float64, beta float64, b, out *float64) {
	for i := range n {
		*at(out, i) = float64(alpha**at(a, i)) + float64(beta**at(b, i))
	}
}

func product(n int, alpha float64, a *float64, beta float64, b, out *float64) {
	for i := range n {
		*at(out, i) = float64(alpha**at(a, i)**at(b, i)) + beta
	}
}

func quotient(n int, alpha float64, a *float64, _ float64, b, out *float64) {
	for i := range n {
		*at(out, i) = backend.Quotient.Eval(alpha, *at(a, i), 0, *at(b, i))
	}
}

func absMax(n int, x, y *float64) {
	for i := range n {
		*at(y, i) = max(*at(y, i), math.Abs(*at(x, i)))
	}
}

func clamp(n int, alpha float64, a *float64, beta float64, b, out *float64) {
	for i := range n {
		*at(out, i) = min(max(*at(a, i), alpha**at(b, i)), beta**at(b, i))
	}
}

func axpy(n int, alpha float64, x, y *float64) {
	for i := range n {
		*at(y, i) += alpha * *at(x, i)
	}
}

func dot(n int, x, y *float64) float64 {
	sum := 0.0
	for i := range n {
		sum += *at(x, i) * *at(y, i)
	}
	return sum
}

func axpy4(n int, a *float64, lda int, factors, y *float64) {
	for j := range 4 {
		axpy(n, *at(factors, j), at(a, j*lda), y)
	}
}

func dot4(n int, a *float64, lda int, x, dots *float64) {
	for j := range 4 {
		*at(dots, j) = dot(n, at(a, j*lda), x)
	}
}

func axpyDot4(n int, a *float64, lda int, factors, y, x, dots *float64) {
	axpy4Dot4(n, a, lda, factors, y, a, lda, x, dots)
}

func axpy4Dot4(n int, a *float64, lda int, factors, y, b *float64, ldb int, x, dots *float64) {
	axpy4(n, a, lda, factors, y)
	dot4(n, b, ldb, x, dots)
}

func philox(n int, keys, pairs, columns *uint64, u, v *float64) {
	first := unsafe.Slice(keys, 2)
	key := backend.Key(first[0] | first[1]<<32)
	for i, pair := range unsafe.Slice(pairs, n) {
		column := unsafe.Slice(columns, n)[i]
		block := backend.Philox(key, [4]uint32{uint32(pair), uint32(pair >> 32), uint32(column), uint32(column >> 32)})
		for half, to := range [2]*float64{u, v} {
			*at(to, i) = (float64(uint64(block[2*half+1])<<20|uint64(block[2*half])>>12) + 0.5) / (1 << 52)
		}
	}
}

func boxMuller(n int, u, v, out *float64) {
	for i := range n {
		radius := math.Sqrt(-2 * math.Log(*at(u, i)))
		sin, cos := math.Sincos(2 * math.Pi * *at(v, i))
		*at(out, 2*i), *at(out, 2*i+1) = radius*cos, radius*sin
	}
}
