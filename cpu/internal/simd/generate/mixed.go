package main

import (
	"fmt"

	"github.com/ridgeless/ridgeless/backend"
)

const (
	mixedTileSignature = "(k int, a *float32, lda int, b *float32, c *float64, ldc int)"
	narrowSignature    = "(cols int, src *float64, lds int, scale *float64, dst *float32, ldd int)"
)

// panels returns pointers to the first panels of a packed argument.
func panels(f *function, name, stride string, count int) []integer {
	pointers, bytes := []integer{f.argument(name)}, f.argument(stride)
	f.emit(f.sum(bytes, bytes, bytes), f.sum(bytes, bytes, bytes)) // four to a value
	for i := 1; i < count; i++ {
		pointers = append(pointers, f.integer())
		f.emit(f.sum(pointers[i], pointers[i-1], bytes))
	}
	f.release(bytes)
	return pointers
}

// mixedTile is tile in float32, on packed factors. It widens its sums to add them to c.
func mixedTile(f *function, vectors int) {
	sums := make([][]vector, f.tileCols)
	for j := range sums {
		sums[j] = f.zeros(vectors)
	}
	spare := f.used
	k, a, b := f.argument("k"), panels(f, "a", "lda", vectors), f.argument("b")
	column := f.vectors(vectors)
	factors := f.vectors(min(2, f.registers-f.used))
	steps := func(unroll int) func() {
		return func() {
			for p := range unroll {
				for i, v := range column {
					f.emit(f.load(v, f.at(a[i], p)))
				}
				for j := range sums {
					factor := factors[j%len(factors)]
					f.emit(f.loadFactor32(factor, address{base: b, offset: f.at(b, p).offset + 4*j}))
					for i, v := range column {
						f.emit(f.addScaled32(sums[j][i], v, factor))
					}
				}
			}
			f.advance(unroll*f.lanes, append(a, b)...)
		}
	}
	prefetchBetweenSteps(f, 2*vectors, k, 4, steps(4))
	f.repeat(k, 4, steps(4))
	f.repeat(k, 1, steps(1))
	f.used = spare
	addWidened(f, sums)
}

// prefetchBetweenSteps is prefetchTile with a stretch of steps after each column, while k
// lasts. A mixed tile is twice as tall, and all of it at once would hold up the loads of the factors.
func prefetchBetweenSteps(f *function, vectors int, k integer, unroll int, steps func()) {
	const stretch = 32
	c, ldc, columns, left := f.argument("c"), f.stride("ldc"), f.integer(), f.integer()
	f.emit(f.move(columns, fmt.Sprint("$", f.tileCols)))
	f.repeat(columns, 1, func() {
		prefetchColumn(f, c, vectors)
		tooFew := f.label("tooFew")
		f.emit(f.sum(c, c, ldc), f.jumpIfLess(k, stretch, tooFew))
		f.emit(f.increase(k, -stretch), f.move(left, fmt.Sprint("$", stretch)))
		f.repeat(left, unroll, steps)
		f.place(tooFew)
	})
	f.release(c, ldc, columns, left)
}

func addWidened(f *function, sums [][]vector) {
	c, ldc := f.argument("c"), f.stride("ldc")
	halves, old := f.vectors(2), f.vector()
	for _, column := range sums {
		for i, v := range column {
			f.emit(f.widen(halves[0], halves[1], v))
			for h, half := range halves {
				f.emit(f.load(old, f.at(c, 2*i+h)))
				f.do(add, half, half, old)
				f.emit(f.store(f.at(c, 2*i+h), half))
			}
		}
		f.emit(f.sum(c, c, ldc))
	}
}

// narrow prefetches the columns that a call to follow it is likely to take.
func narrow(f *function) {
	f.useConstants()
	cols, scale, src, lds := f.argument("cols"), f.argument("scale"), f.argument("src"), f.stride("lds")
	dst := panels(f, "dst", "ldd", f.tileVectors)
	eightColumns, ahead := f.copyOf(lds), f.integer()
	f.emit(f.toBytes(eightColumns))
	factor, rounder, v := f.vector(), f.vector(), f.vector()
	f.set(rounder, 0x3p51*backend.MixedGrain)
	f.repeat(cols, 1, func() {
		f.emit(f.broadcast(factor, address{base: scale}), f.sum(ahead, src, eightColumns))
		for i := range 2 * f.tileVectors {
			if i*f.lanes%8 == 0 {
				f.emit(f.prefetch(f.at(ahead, i)))
			}
			f.emit(f.load(v, f.at(src, i)))
			f.do(mul, v, v, factor)
			f.do(add, v, v, rounder)
			f.do(sub, v, v, rounder)
			f.emit(f.storeNarrowed(address{base: dst[i/2], offset: i % 2 * 4 * f.lanes}, v))
		}
		f.emit(f.sum(src, src, lds))
		f.advance(1, scale)
		f.advance(f.lanes, dst...)
	})
}
