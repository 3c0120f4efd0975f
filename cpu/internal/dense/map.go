package dense

import "github.com/ridgeless/ridgeless/backend"

// Fill sets every entry of a to value.
func (t *Team) Fill(a Matrix, value float64) {
	if size := a.Rows * a.Cols; size > 0 && size <= tileSize && a.RowStride == 1 && (a.Cols == 1 || a.packed()) {
		fill(a.Data[a.Offset:][:size], value)
		return
	}
	t.Copy(a, Matrix{Data: []float64{value}, Rows: a.Rows, Cols: a.Cols})
}

// Map sets each entry of out to op of the same entries of a and b.
func (t *Team) Map(op backend.Op, alpha float64, a Matrix, beta float64, b, out Matrix) {
	if op == backend.Linear && alpha == 0 {
		alpha, a, beta = beta, b, 0
	}
	single := op == backend.Linear && beta == 0
	switch {
	case op == backend.Constant || single && alpha == 0:
		t.Fill(out, alpha)
	case single && alpha == 1:
		t.Copy(out, a)
	case single || op > backend.Constant:
		t.mapTiles(op, alpha, a, beta, a, out)
	default:
		t.mapTiles(op, alpha, a, beta, b, out)
	}
}

// mapTiles computes a Map that is neither a fill nor a copy.
func (t *Team) mapTiles(op backend.Op, alpha float64, a Matrix, beta float64, b, out Matrix) {
	if out.runsAcross() {
		a, b, out = a.T(), b.T(), out.T()
	}
	if a.packed() && b.packed() && out.packed() {
		a, b, out = a.flat(), b.flat(), out.flat()
	}
	m := mapping{op, alpha, beta, a, b, out}
	if size := out.Rows * out.Cols; size > tileSize {
		t.mapShared(m)
	} else if size > 0 {
		m.apply(window{0, out.Rows, 0, out.Cols}, t.solo)
	}
}

// A mapping is the arguments of Map.
type mapping struct {
	op          backend.Op
	alpha, beta float64
	a, b, out   Matrix
}

func (t *Team) mapShared(m mapping) {
	cost := moveCost
	if m.op > backend.Constant {
		cost *= 10
	}
	t.worth(m.out.Rows*m.out.Cols*cost).eachTile(m.out.Rows, m.out.Cols, tileHeight(m.a, m.b), tileSize, m.apply)
}

// mapSlots is how many of a thread's buffers a Map may use.
const mapSlots = 3

// apply computes one tile of the output.
func (m *mapping) apply(w window, solo *Team) {
	x, z := solo.contiguous(0, w.of(m.a)), w.of(m.out)
	if m.out.RowStride != 1 {
		z = solo.buffer(2, z.Rows, z.Cols)
	}
	scalesColumns := m.op == backend.Product && m.alpha == 1 && m.beta == 0 && m.b.RowStride == 0 && m.b.ColStride == 1
	if scalesColumns {
		kernels.ScaleColumns(z.Rows, z.Cols, x.pointer(0, 0), x.ColStride, m.b.pointer(0, w.j0), z.pointer(0, 0), z.ColStride)
	} else {
		y := solo.contiguous(1, w.of(m.b))
		for j := range z.Cols {
			mapColumn(m.op, m.alpha, x.column(j), m.beta, y.column(j), z.column(j))
		}
	}
	if m.out.RowStride != 1 {
		copyBlock(w.of(m.out), z)
	}
}

func mapColumn(op backend.Op, alpha float64, a []float64, beta float64, b, out []float64) {
	switch {
	case op == backend.Linear && beta == 0:
		kernels.Affine(len(out), alpha, &a[0], 0, &out[0])
	case op == backend.Linear:
		kernels.Linear(len(out), alpha, &a[0], beta, &b[0], &out[0])
	case op == backend.Product:
		kernels.Product(len(out), alpha, &a[0], beta, &b[0], &out[0])
	case op == backend.Quotient:
		kernels.Quotient(len(out), alpha, &a[0], beta, &b[0], &out[0])
	case op == backend.Clamp:
		kernels.Clamp(len(out), alpha, &a[0], beta, &b[0], &out[0])
	case op == backend.ReLU:
		for i, x := range a {
			out[i] = max(alpha*x, 0)
		}
	default:
		for i, x := range a {
			out[i] = op.Eval(alpha, x, beta, b[i])
		}
	}
}

// Scan adds rho times column j-1 to column j, for j = 1, 2, … in turn.
func (t *Team) Scan(rho float64, a Matrix) {
	if a.Empty() {
		return
	}
	t = t.worth(a.Rows * a.Cols * moveCost)
	height := evenly(a.Rows, min(tileHeight(a), tileSize/2, max(a.Rows/t.threads+1, 64)), 8)
	t.Split(a.Rows, height, func(from, to int, solo *Team) {
		// Tiles share a column, which carries the sum over.
		for first, width := 0, tileSize/height; first+1 < a.Cols; first += width - 1 {
			tile := a.Slice(from, to, first, min(first+width, a.Cols))
			x := solo.contiguous(0, tile)
			for j := 1; j < x.Cols; j++ {
				kernels.Linear(x.Rows, 1, x.pointer(0, j), rho, x.pointer(0, j-1), x.pointer(0, j))
			}
			if a.RowStride != 1 {
				copyBlock(tile, x)
			}
		}
	})
}
