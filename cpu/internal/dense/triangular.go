package dense

import (
	"slices"

	"github.com/ridgeless/ridgeless/backend"
)

// Trmm sets b = a·b, reading only the given triangle of a.
func (t *Team) Trmm(triangle backend.Triangle, a, b Matrix) {
	t.triangular(triangleTask{upper: triangle == backend.Upper}, a, b)
}

// Trsm sets b = a⁻¹·b, reading only the given triangle of a.
func (t *Team) Trsm(triangle backend.Triangle, a, b Matrix) {
	t.triangular(triangleTask{upper: triangle == backend.Upper, solve: true}, a, b)
}

type triangleTask struct{ upper, solve bool }

// triangleOrder is the largest triangle that is packed whole.
const triangleOrder = 256

// halve returns where to cut n in two, on the edge of a tile.
func halve(n int) int {
	if n > 96 {
		return roundUp(n/2-12, 24)
	}
	return roundUp(n/2, 8)
}

// triangular halves a, which leaves most of the work to Gemm.
func (t *Team) triangular(task triangleTask, a, b Matrix) {
	n := a.Rows
	if b.Empty() || t.Cancelled() {
		return
	}
	switch {
	case n <= triangleOrder && task.solve && b.Cols == 1:
		task.substitute(a, b, t.solo)
		return
	case n <= triangleOrder:
		t.triangularBlock(task, a, b)
		return
	}
	// The rows of source enter those of target, and not the other way.
	h := halve(n)
	sourceBlock, link, targetBlock := a.Slice(0, h, 0, h), a.Slice(h, n, 0, h), a.Slice(h, n, h, n)
	source, target := b.RowRange(0, h), b.RowRange(h, n)
	if task.upper {
		sourceBlock, link, targetBlock, source, target = targetBlock, a.Slice(0, h, h, n), sourceBlock, target, source
	}
	if task.solve {
		t.triangular(task, sourceBlock, source)
		t.Gemm(-1, link, source, 1, target)
		t.triangular(task, targetBlock, target)
	} else {
		t.triangular(task, targetBlock, target)
		t.Gemm(1, link, source, 1, target)
		t.triangular(task, sourceBlock, source)
	}
}

// triangularBlock packs a once. Each thread then takes strips of b, transposed so
// that a vector holds one unknown of several systems, and works on them in its cache.
func (t *Team) triangularBlock(task triangleTask, a, b Matrix) {
	n, height := a.Rows, kernels.TileRows
	order := roundUp(n, kernels.TileCols)
	packed := t.Scratch(order, order)
	defer t.Release(packed)
	t = t.worth(n * n * b.Cols)
	t.Split(order, 64, func(from, to int, _ *Team) {
		for j := from; j < to; j += kernels.TileCols {
			task.packRows(ColumnMajor(packed.Data[j*order:], kernels.TileCols, order), a, j)
		}
	})
	strips := min(max(b.Cols/(height*4*t.threads), 1), 4)
	t.Split(b.Cols, strips*height, func(from, to int, solo *Team) {
		memory, x := solo.workspace(), b.ColRange(from, to).T()
		pack(memory, x, height, nil)
		for i := 0; i < x.Rows; i += height {
			strip := ColumnMajor(memory[i*n:], height, order)
			// The strip's padding lies over the start of the next one.
			padding, saved := strip.Data[height*n:height*order], memory[(x.Rows+height)*order:]
			copy(saved, padding)
			clear(padding)
			task.applyTo(strip, packed.Data)
			copy(padding, saved)
			rows := min(height, x.Rows-i)
			copyBlock(x.RowRange(i, i+rows), strip.Slice(0, rows, 0, n))
		}
	})
}

// packRows packs the rows of the triangle from j on, padded with the identity.
func (task triangleTask) packRows(panel, a Matrix, j int) {
	width := panel.Rows
	rows := a.RowRange(j, min(j+width, a.Rows))
	if !task.upper {
		pack(panel.Data, rows.ColRange(0, j), width, nil)
	} else if j+width < a.Cols {
		pack(panel.Data[(j+width)*width:], rows.ColRange(j+width, a.Cols), width, nil)
		clear(panel.Data[a.Cols*width : panel.Cols*width])
	}
	corner := panel.Data[j*width:][:width*width]
	clear(corner)
	for i := range width {
		corner[i+i*width] = 1
	}
	for i := range rows.Rows {
		for p := range i + 1 {
			if task.upper {
				corner[p+i*width] = *a.pointer(j+p, j+i)
			} else {
				corner[i+p*width] = *a.pointer(j+i, j+p)
			}
		}
	}
	if task.upper && task.solve { // backwards, an upper triangle is a lower one
		slices.Reverse(corner)
	}
}

// applyTo sets strip to strip·aᵀ or strip·a⁻ᵀ, for the packed triangle a.
func (task triangleTask) applyTo(strip Matrix, packed []float64) {
	height, width, order := strip.Rows, kernels.TileCols, strip.Cols
	tile, solveTile := tileOf(height), solveTileOf(height)
	for done := 0; done < order; done += width {
		j := done
		if task.upper == task.solve {
			j = order - width - done
		}
		panel, x := packed[j*order:], strip.pointer(0, j)
		switch {
		case !task.solve && task.upper:
			tile(order-j, 1, x, height, &panel[j*width], width, 1, 0, x, height)
		case !task.solve:
			tile(j+width, 1, &strip.Data[0], height, &panel[0], width, 1, 0, x, height)
		case task.upper:
			if done > 0 {
				tile(done, -1, strip.pointer(0, j+width), height, &panel[(j+width)*width], width, 1, 1, x, height)
			}
			solveTile(&panel[j*width], width, strip.pointer(0, j+width-1), -height)
		default:
			tile(done, -1, &strip.Data[0], height, &panel[0], width, 1, 1, x, height)
			solveTile(&panel[j*width], width, x, height)
		}
	}
}
