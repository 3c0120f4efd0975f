package main

const tileSignature = "(k int, alpha float64, a *float64, lda int, b *float64, bStep, bStride int, beta float64, c *float64, ldc int)"

// tile keeps a block of the product in registers while it runs along k.
func tile(f *function, vectors int) {
	prefetchTile(f, vectors)
	sums := make([][]vector, f.tileCols)
	for j := range sums {
		sums[j] = f.zeros(vectors)
	}
	spare := f.used
	accumulate(f, sums)
	f.used = spare
	storeTile(f, sums)
}

func prefetchTile(f *function, vectors int) {
	c, ldc := f.argument("c"), f.stride("ldc")
	for range f.tileCols {
		prefetchColumn(f, c, vectors)
		f.emit(f.sum(c, c, ldc))
	}
	f.release(c, ldc)
}

func prefetchColumn(f *function, top integer, vectors int) {
	for offset := 0; offset < 8*f.lanes*vectors; offset += 64 {
		f.emit(f.prefetch(address{base: top, offset: offset}))
	}
}

func accumulate(f *function, sums [][]vector) {
	k, a, lda, b, step := f.argument("k"), f.argument("a"), f.stride("lda"), f.argument("b"), f.stride("bStep")
	offsets := []integer{"", f.stride("bStride")}
	for j := 2; j < f.tileCols; j++ {
		offsets = append(offsets, f.integer())
		f.emit(f.sum(offsets[j], offsets[j-1], offsets[1]))
	}
	column := f.vectors(len(sums[0]))
	factors := f.vectors(min(2, f.registers-f.used))
	update := func() {
		for i, v := range column {
			f.emit(f.load(v, f.at(a, i)))
		}
		for j, offset := range offsets {
			factor := factors[j%len(factors)]
			f.emit(f.loadFactor(factor, address{base: b, index: offset}))
			for i, v := range column {
				f.emit(f.addScaled(sums[j][i], v, factor))
			}
		}
		f.emit(f.sum(a, a, lda), f.sum(b, b, step))
	}
	f.repeat(k, 2, func() { update(); update() })
	f.repeat(k, 1, update)
	f.release(k, a, lda, b, step)
}

// storeTile rounds alpha·sum and beta·c apart, as the edges of a product do in Go.
func storeTile(f *function, sums [][]vector) {
	alpha, beta, old := f.number("alpha"), f.number("beta"), f.vector()
	c, ldc := f.argument("c"), f.stride("ldc")
	write := func(keep bool) {
		for _, column := range sums {
			for i, v := range column {
				f.do(mul, v, v, alpha)
				if keep {
					f.emit(f.load(old, f.at(c, i)))
					f.do(mul, old, old, beta)
					f.do(add, v, v, old)
				}
				f.emit(f.store(f.at(c, i), v))
			}
			f.emit(f.sum(c, c, ldc))
		}
	}
	bits, overwrite := f.argument("beta"), f.label("overwrite")
	f.emit(f.sum(bits, bits, bits), f.jumpIfZero(bits, overwrite)) // doubling drops the sign
	write(true)
	f.emit(f.leave())
	f.place(overwrite)
	write(false)
}

const solveTileSignature = "(l *float64, ldl int, x *float64, ldx int)"

func solveTile(f *function, vectors int) {
	l, ldl, x, ldx := f.argument("l"), f.stride("ldl"), f.argument("x"), f.stride("ldx")
	next, factor := f.copyOf(x), f.vector()
	columns := make([][]vector, f.tileCols)
	for j := range columns {
		columns[j] = f.vectors(vectors)
		for i, v := range columns[j] {
			f.emit(f.load(v, f.at(next, i)))
		}
		f.emit(f.sum(next, next, ldx))
	}
	for j, solved := range columns {
		f.emit(f.broadcast(factor, address{base: l, offset: 8 * j}))
		for i, v := range solved {
			f.do(div, v, v, factor)
			f.emit(f.store(f.at(x, i), v))
		}
		f.emit(f.sum(x, x, ldx))
		for later := j + 1; later < f.tileCols; later++ {
			f.emit(f.broadcast(factor, address{base: l, offset: 8 * later}))
			for i, v := range solved {
				f.do(subProduct, columns[later][i], v, factor)
			}
		}
		f.emit(f.sum(l, l, ldl))
	}
}

// scaleColumns prefetches the columns that a call to follow it is likely to take.
func scaleColumns(f *function) {
	rows, cols, scale := f.argument("rows"), f.argument("cols"), f.argument("scale")
	src, lds, dst, ldd := f.argument("src"), f.stride("lds"), f.argument("dst"), f.stride("ldd")
	eightColumns := f.copyOf(lds)
	f.emit(f.toBytes(eightColumns))
	factor, v := f.vector(), f.vector()
	ahead := f.integer()
	eachColumn := func(body func()) {
		f.repeat(cols, 1, func() {
			f.emit(f.broadcast(factor, address{base: scale}))
			body()
			f.advance(1, scale)
			f.emit(f.sum(src, src, lds), f.sum(dst, dst, ldd))
		})
	}
	move := func(c cursor, from, to integer) {
		if !c.single && c.copy*f.lanes%8 == 0 {
			f.emit(f.sum(ahead, from, eightColumns), f.prefetch(f.at(ahead, c.copy)))
		}
		c.load(v, from)
		f.do(mul, v, v, factor)
		c.store(to, v)
	}
	// The columns of a packed panel are too short for a loop.
	for _, height := range []int{f.tileCols, f.tileVectors * f.lanes} {
		other := f.label("other")
		f.emit(f.jumpIfLess(rows, height, other), f.jumpUnlessLess(rows, height+1, other))
		eachColumn(func() {
			for i := range height / f.lanes {
				move(cursor{f: f, copy: i}, src, dst)
			}
		})
		f.emit(f.leave())
		f.place(other)
	}
	eachColumn(func() {
		left, from, to := f.copyOf(rows), f.copyOf(src), f.copyOf(dst)
		for _, values := range []int{4 * f.lanes, f.lanes, 1} {
			f.repeat(left, values, func() {
				for i := range max(values/f.lanes, 1) {
					move(cursor{f: f, copy: i, single: values == 1}, from, to)
				}
				f.advance(values, from, to)
			})
		}
	})
}

func transpose(f *function) {
	rows, cols := f.argument("rows"), f.argument("cols")
	src, lds, dst, ldd := f.argument("src"), f.stride("lds"), f.argument("dst"), f.stride("ldd")
	square, spare := f.vectors(f.lanes), f.vectors(f.lanes)
	f.repeat(cols, f.lanes, func() {
		left, top, to := f.copyOf(rows), f.copyOf(src), f.copyOf(dst)
		f.repeat(left, f.lanes, func() {
			from := f.copyOf(top)
			for _, v := range square {
				f.emit(f.load(v, f.at(from, 0)), f.sum(from, from, lds))
			}
			code, transposed := f.transpose(square, spare)
			f.emit(code)
			for _, v := range transposed {
				f.emit(f.store(f.at(to, 0), v), f.sum(to, to, ldd))
			}
			f.advance(f.lanes, top)
		})
		for range f.lanes {
			f.emit(f.sum(src, src, lds))
		}
		f.advance(f.lanes, dst)
	})
}
