package estimators

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A TargetError is a failure to fit the rows that one column of y has.
type TargetError struct {
	Target, Rows int
	Err          error
}

func (e *TargetError) Error() string {
	return fmt.Sprintf("target %d has a value in %d of the rows: %v", e.Target+1, e.Rows, e.Err)
}

func (e *TargetError) Unwrap() error { return e.Err }

// A part is the targets that have the same rows with the same weights, and so share a factorisation.
type part struct {
	targets, rows []int
	weights       []float64 // of those rows; nil if none are given
}

// divide sorts the targets into parts, and puts each one's mean in its gaps, where only
// the search for a structure looks. It leaves no parts where all rows count alike.
func (f *fit) divide() error {
	if f.SampleWeights == nil && !floats.HasNaN(f.y.RawMatrix().Data) {
		return nil
	}
	numbers := map[string]int{}
	for k := range f.report.Targets {
		p, key := part{targets: []int{k}}, []byte(nil)
		values, mean := mat.Col(nil, k, f.y), 0.0
		for i, value := range values {
			weight := f.sampleWeight(i, k)
			if math.IsNaN(value) || weight == 0 {
				values[i], weight = math.NaN(), 0
			} else {
				p.rows, p.weights = append(p.rows, i), append(p.weights, weight)
				mean += (value - mean) / float64(len(p.rows))
			}
			key = binary.LittleEndian.AppendUint64(key, math.Float64bits(weight))
		}
		if p.rows == nil {
			return &TargetError{k, 0, badinput.Errorf("there is nothing to fit")}
		}
		for i, value := range values {
			if math.IsNaN(value) {
				f.y.Set(i, k, mean)
			}
		}
		if f.SampleWeights == nil {
			p.weights = nil
		}
		if number, seen := numbers[string(key)]; seen {
			f.parts[number].targets = append(f.parts[number].targets, k)
		} else {
			numbers[string(key)], f.parts = len(f.parts), append(f.parts, p)
		}
	}
	if len(f.parts) == 1 && len(f.parts[0].rows) == f.n {
		f.weights, f.parts = f.parts[0].weights, nil
	}
	return nil
}

// measured returns the rows that each target has, or nil if there are no parts.
func (f *fit) measured() (rows [][]int) {
	if f.parts != nil {
		rows = make([][]int, len(f.report.Targets))
	}
	for _, p := range f.parts {
		for _, k := range p.targets {
			rows[k] = p.rows
		}
	}
	return rows
}

// fitParts fits each part to its own rows.
func (data *Data) fitParts(s *backend.Scope, f *fit) (*Model, error) {
	x := data.plain.x
	rotated, err := f.inBasisOfRows(s)
	if err != nil {
		return nil, err
	}
	if rotated != nil {
		x = rotated
	}
	all := f.blankModel()
	for _, p := range f.parts {
		m, err := f.forPart(p).FitSource(s, gram.Rows(x, p.rows), holdout.PickRows(pickColumns(f.y, p.targets), p.rows))
		if err != nil {
			return nil, &TargetError{p.targets[0], len(p.rows), err}
		}
		p.spread(m.Targets, f.n)
		all.take(m, p.targets)
	}
	if rotated == nil {
		return all, nil
	}
	// The weights lie in the span of the rows, so their scores on all rows determine them.
	if f.Covariates != nil {
		x = gram.Beside(x, gram.Resident(s.FromGonum(f.Covariates)))
	}
	scores, err := all.PredictSource(s, x)
	if err != nil {
		return nil, err
	}
	m, err := data.Fit(Estimator{Name: "min-norm", NoIntercept: f.NoIntercept, Covariates: f.Covariates, Quick: true}, scores)
	if err != nil {
		return nil, err
	}
	if f.definition.Solver == nil {
		all.Solver = m.Solver // the route that X took
	}
	m.Report = all.Report
	return m, nil
}

// inBasisOfRows returns wide data in the basis of its own rows, where the parts share one Gram
// matrix and cost nothing that grows with d. It is nil where a rotation would change the
// fit, gain little, or blur a dependence among the rows.
func (f *fit) inBasisOfRows(s *backend.Scope) (gram.Source, error) {
	const worstCondition = 1e10
	if !f.mayRotate() {
		return nil, nil
	}
	design := f.design(f.Covariates)
	spectrum, err := design.Spectrum(covariance.Identity)
	if err != nil {
		return nil, err
	}
	rank, values := spectrum.Rank(), spectrum.Values
	if rank == 0 || rank < design.Rows() || values[0] > worstCondition*values[rank-1] {
		return nil, nil
	}
	return gram.Resident(s.Hadamard(design.Lift(s, spectrum.U), s.Sqrt(s.FromVector(values)).T())), nil
}

func (f *fit) mayRotate() bool {
	return kindOf(f.definition).Kernel && !f.Standardize && f.Bands == nil && f.d > 2*f.n
}

// forPart returns the estimator with all that it has for each row or target cut down to a part.
func (f *fit) forPart(p part) Estimator {
	e, whole := f.Estimator, f.report.Structure
	e.Covariates, e.SampleWeights = holdout.PickRows(e.Covariates, p.rows), nil
	if p.weights != nil {
		e.SampleWeights = mat.NewDense(len(p.rows), 1, p.weights)
	}
	e.Groups, e.Folds, e.Ties = lists.Pick(e.Groups, p.rows), lists.Pick(e.Folds, p.rows), lists.Pick(e.Ties, p.targets)
	e.ranks = lists.Pick(e.ranks, p.rows)
	e.Structure = &Structure{Repeats: lists.Pick(whole.Repeats, p.rows), Reach: min(whole.Reach, max(len(p.rows)-holdout.Stretches, 0)/4)}
	if whole.Relations != nil {
		e.Structure.Relations = orthonormal(holdout.RelationsOn(whole.Relations, p.rows), !f.NoIntercept)
	}
	return e
}

// spread puts the held-out residuals of a fit to the part's rows among n rows.
func (p part) spread(targets []Target, n int) {
	for k := range targets {
		t := &targets[k]
		t.Residuals, t.Baseline = lists.Spread(t.Residuals, p.rows, n, math.NaN()), lists.Spread(t.Baseline, p.rows, n, math.NaN())
		t.Weights = lists.Spread(t.Weights, p.rows, n, 0)
	}
}

// usedRows returns the rows that some part has.
func (f *fit) usedRows() (rows []int) {
	for _, p := range f.parts {
		rows = append(rows, p.rows...)
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

func (f *fit) hasUnusedRows() bool { return f.parts != nil && len(f.usedRows()) < f.n }

// fitUsedRows fits without the rows that no target has, which would else reach a kernel's centre, scales and γ.
func (data *Data) fitUsedRows(s *backend.Scope, f *fit) (*Model, error) {
	used := part{targets: f.allTargets(), rows: f.usedRows()}
	e := f.forPart(used)
	e.SampleWeights = holdout.PickRows(f.SampleWeights, used.rows)
	m, err := e.FitSource(s, gram.Rows(data.plain.x, used.rows), holdout.PickRows(mat.DenseCopyOf(f.given), used.rows))
	if err != nil {
		return nil, err
	}
	used.spread(m.Targets, f.n)
	m.Structure, m.Notices = f.report.Structure, lists.Distinct(slices.Concat(f.report.Notices, m.Notices))
	return m, nil
}
