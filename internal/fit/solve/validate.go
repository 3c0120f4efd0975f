package solve

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A Validation gives the residuals of rows held out of the fit, exactly, for any
// penalty and without refits.
//
// The residuals of a fit are R·y, with R = P + U·diag(μ/(λ + μ))·Uᵀ, where P
// projects on what no weights can fit. Those of the rows g, once they are held
// out, are R_gg⁻¹·(R·y)_g.
type Validation struct {
	// Ties has a number for each target, or is nil. Tune gives targets that share
	// one the penalty of least total error.
	Ties []int
	// Counts says how much each held-out residual counts in the error, in the order of
	// the folds. If it is nil, they count alike.
	Counts []float64

	floor   *floor // nil leaves the choice to the errors alone
	first   *stage
	second  secondStage // may be nil
	batches []batch
	rows    int // in all the batches
}

// Validate prepares to hold out each fold of rows in turn, or with no folds each
// row alone. y is on the samples, with a column for each target. If second is
// not nil, it interpolates what the penalised fit leaves.
func (sp *Spectrum) Validate(s *backend.Scope, y backend.Matrix, folds [][]int, second *Spectrum) (*Validation, error) {
	v := &Validation{first: newStage(s, sp, y)}
	v.batches = batches(folds, v.first.basis)
	v.first.findDoubtful(s, v.batches)
	for _, b := range v.batches {
		v.rows += b.rows.count()
	}
	if second != nil {
		last := newStage(s, second, y)
		last.findDoubtful(s, v.batches)
		v.second = last.after(s, v.first)
	}
	return v, s.Err()
}

// fewResiduals is how many Tune may keep, however small the data.
const fewResiduals = 1 << 16

// A visitor gets the held-out residuals at penalty number k and some that follow, side by
// side, for the rows that start at a position in the order of the folds.
type visitor func(t *backend.Scope, k, position int, residuals backend.Matrix)

// each visits the residuals of every batch at every penalty.
func (v *Validation) each(s *backend.Scope, mus []float64, visit visitor) {
	t := s.Temp()
	defer t.Release()
	shares := v.first.shares(t, mus)
	for rest, position := v.batches, 0; len(rest) > 0; {
		if folds, count := v.leadingSmallFolds(rest); count > 0 {
			position += v.eachOfSmallFolds(s, folds, position, shares, visit)
			rest = rest[count:]
			continue
		}
		v.eachOfPack(s, rest[0], position, shares, visit)
		position += rest[0].rows.count()
		rest = rest[1:]
	}
}

// penaltiesAtOnce returns how many one product serves. They are several where targets are few.
func (v *Validation) penaltiesAtOnce() int {
	along := v.first.along
	mostColumns := max(256, along.Rows/2)
	return max(mostColumns/along.Cols, 1)
}

// eachOfPack visits the residuals of one batch, which starts at a position.
func (v *Validation) eachOfPack(s *backend.Scope, b batch, position int, sh shares, visit visitor) {
	along, targets, atOnce := v.first.along, v.first.along.Cols, v.penaltiesAtOnce()
	ofBatch, ofSome, ofOne := s.Temp(), s.Temp(), s.Temp()
	defer ofBatch.Release()
	f := v.first.pack(ofBatch, b)
	systems, products := f.systems(ofBatch, sh.left), sh.products(ofBatch, f.basis, along)
	addSecond := func(*backend.Scope, int, backend.Matrix) {}
	if v.second != nil {
		addSecond = v.second(ofBatch, f).residuals(ofBatch, f, along, sh)
	}
	for first := 0; first < sh.left.Cols && s.Err() == nil; first += atOnce {
		count := min(atOnce, sh.left.Cols-first)
		inside := products(ofSome, first, first+count)
		for j := range count {
			residuals := inside.ColRange(j*targets, (j+1)*targets)
			if !v.first.exact {
				ofOne.AddScaled(residuals, 1, f.outside)
			}
			residuals = f.solve(ofOne, systems(ofOne, first+j), residuals)
			if b.folds != nil { // a thin rotation gives it more rows than the product has
				addSecond(ofOne, first+j, residuals)
				visit(ofOne, first+j, position, residuals)
			}
			ofOne.Release()
		}
		if b.folds == nil { // the residuals have overwritten the products
			addSecond(ofSome, first, inside)
			visit(ofSome, first, position, inside)
		}
		ofSome.Release()
	}
}

// Residuals returns the held-out residuals, target by target, and within a target
// in the order of the folds. They are NaN where rounding has left no answer. The
// second stage, like the first, is fitted without the fold.
func (v *Validation) Residuals(s *backend.Scope, mu float64) []float64 {
	t := s.Temp()
	defer t.Release()
	all := t.New(v.rows, v.first.y.Cols)
	v.each(t, []float64{mu}, func(u *backend.Scope, _, position int, residuals backend.Matrix) {
		u.Copy(all.RowRange(position, position+residuals.Rows), residuals)
	})
	return t.Values(all)
}

// Best returns for each target the index of the best penalty.
func (v *Validation) Best(s *backend.Scope, mus []float64) []int {
	return v.best(v.errors(s, mus, backend.Matrix{}))
}

// errors returns the mean squared held-out residual for each target and penalty. It
// copies the residuals to kept, unless that is empty.
func (v *Validation) errors(s *backend.Scope, mus []float64, kept backend.Matrix) [][]float64 {
	t, targets := s.Temp(), v.first.y.Cols
	defer t.Release()
	sums, total := t.Zeros(targets, len(mus)), float64(v.rows)
	var counts backend.Matrix
	if v.Counts != nil {
		counts, total = t.FromVector(v.Counts), floats.Sum(v.Counts)
	}
	v.each(t, mus, func(u *backend.Scope, k, position int, e backend.Matrix) {
		end, counted := position+e.Rows, e
		if v.Counts != nil {
			counted = u.Hadamard(e, counts.RowRange(position, end))
		}
		u.AddScaled(stacked(sums, len(mus)).RowRange(k*targets, k*targets+e.Cols), 1/total, u.Columns(backend.Dot, counted, e).T())
		if !kept.Empty() {
			u.Copy(kept.Slice(position, end, k*targets, k*targets+e.Cols), e)
		}
	})
	return slices.Collect(slices.Chunk(t.Values(sums.T()), len(mus)))
}

// Tune returns the mean squared held-out residual for each target and penalty,
// and for each target the index of the best penalty and its residuals.
func (v *Validation) Tune(s *backend.Scope, mus []float64) (errors [][]float64, best []int, residuals [][]float64) {
	t, targets := s.Temp(), v.first.y.Cols
	defer t.Release()
	// Where the residuals of all penalties take little room, keeping them spares a second pass.
	var kept backend.Matrix
	if columns := targets * len(mus); len(mus) == 1 || columns <= max(v.first.basis.width/4, fewResiduals/v.rows) {
		kept = t.New(v.rows, columns)
	}
	errors = v.errors(t, mus, kept)
	best = v.best(errors)

	chosen := t.New(v.rows, targets)
	switch {
	case kept.Empty() && v.second == nil && v.batches[0].folds == nil:
		v.residualsAlone(t, lists.Pick(mus, best), chosen)
	case kept.Empty():
		v.chosenResiduals(t, mus, best, chosen)
	default:
		columns := make([]int, targets)
		for target, k := range best {
			columns[target] = k*targets + target
		}
		t.Gather(kept, columns, chosen)
	}
	return errors, best, slices.Collect(slices.Chunk(t.Values(chosen), v.rows))
}

// residualsAlone sets each column of out to the residuals at that target's own penalty. With
// one stage, and rows that are held out alone, two products serve all the targets.
func (v *Validation) residualsAlone(s *backend.Scope, mus []float64, out backend.Matrix) {
	t, left := s.Temp(), v.first.left(s, mus...)
	for _, b := range v.batches {
		f, residuals := v.first.pack(t, b), b.rows.of(t, out)
		t.Copy(residuals, f.outside)
		t.Gemm(1, f.basis, t.Hadamard(v.first.along, left), 1, residuals)
		t.DivideBy(residuals, f.diagonals(t, left))
		t.Release()
	}
}

// chosenResiduals sets each column of out to the residuals at that target's best penalty.
func (v *Validation) chosenResiduals(s *backend.Scope, mus []float64, best []int, out backend.Matrix) {
	var used []float64
	var users [][]int
	for k, mu := range mus {
		var targets []int
		for target := range best {
			if best[target] == k {
				targets = append(targets, target)
			}
		}
		if targets != nil {
			used, users = append(used, mu), append(users, targets)
		}
	}
	v.each(s, used, func(t *backend.Scope, k, position int, e backend.Matrix) {
		for j := range e.Cols / len(best) {
			for _, target := range users[k+j] {
				t.Copy(out.Slice(position, position+e.Rows, target, target+1), e.Col(j*len(best)+target))
			}
		}
	})
}
