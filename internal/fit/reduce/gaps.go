package reduce

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/problem"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/fit/solve"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// fitParts fits each part to its own rows.
func fitParts(s *backend.Scope, f *problem.Fit, rest chain) (*problem.Result, error) {
	x := f.Data.X()
	rotated, err := inBasisOfRows(s, f)
	if err != nil {
		return nil, err
	}
	if rotated != nil {
		x = rotated
	}
	all := blankResult(f)
	for _, part := range f.Parts {
		some, err := rest.fitTo(s, gram.Rows(x, part.Rows), ofPart(f, part))
		if err != nil {
			return nil, &problem.TargetError{Target: part.Targets[0], Rows: len(part.Rows), Err: err}
		}
		spread(some.Targets, part.Rows, f.N)
		place(all, some, part.Targets)
	}
	if rotated == nil {
		return all, nil
	}
	return inOwnColumns(s, f, rotated, all)
}

// inBasisOfRows returns wide data in the basis of its own rows, where the parts share one Gram
// matrix and cost nothing that grows with d. It is nil where a rotation would change the
// fit, gain little, or hide a dependence among the rows in its rounding.
func inBasisOfRows(s *backend.Scope, f *problem.Fit) (gram.Source, error) {
	const worstCondition = 1e10
	keepsFit := f.Rule.RotationInvariant && !f.Standardize && f.Bands == nil
	if !keepsFit || f.D <= 2*f.N {
		return nil, nil
	}
	design := f.Design(f.Covariates)
	spectrum, err := design.Spectrum(covariance.Identity)
	if err != nil {
		return nil, err
	}
	rank, values := spectrum.Rank(), spectrum.Values
	if rank == 0 || rank < design.Rows() || values[0] > worstCondition*values[rank-1] {
		return nil, nil
	}
	return spectrum.Coordinates(s), nil
}

// inOwnColumns turns a fit to rotated data into that to X. The weights lie in the span of the
// rows, so they are the least that give the same scores on all rows.
func inOwnColumns(s *backend.Scope, f *problem.Fit, rotated gram.Source, fitted *problem.Result) (*problem.Result, error) {
	if f.Covariates != nil {
		rotated = gram.Beside(rotated, gram.Resident(s.FromGonum(f.Covariates)))
	}
	columns, targets := fitted.Weights.Dims()
	solution := rule.Solution{Weights: gram.Host(targets, columns, fitted.Weights.RawMatrix().Data), Biases: fitted.Intercepts}
	scores := s.ToGonum(solution.Scores(s, rotated))
	if err := s.Err(); err != nil {
		return nil, err
	}
	result, err := chain{}.fit(problem.Problem{
		Data: f.Data, Y: scores, Rule: rule.Default("min-norm"), Intercept: f.Intercept, Covariates: f.Covariates,
		Quick: true, Structure: new(holdout.Structure),
	})
	if err != nil {
		return nil, err
	}
	if f.Rule.Solver == nil {
		fitted.Solver = result.Solver // the route that X took
	}
	result.Report = fitted.Report
	return result, nil
}

// ofPart returns the problem with all that it has for each row or target cut down to a part.
func ofPart(f *problem.Fit, part problem.Part) problem.Problem {
	p, rows := f.Problem, part.Rows
	p.Y = dense.PickRows(dense.PickColumns(f.Y, part.Targets), rows)
	p.Ties = lists.Pick(p.Ties, part.Targets)
	p.Covariates, p.SampleWeights = dense.PickRows(p.Covariates, rows), nil
	if part.Weights != nil {
		p.SampleWeights = mat.NewDense(len(rows), 1, part.Weights)
	}
	p.Groups, p.Folds, p.Ranks = lists.Pick(p.Groups, rows), lists.Pick(p.Folds, rows), lists.Pick(p.Ranks, rows)
	p.Structure = new(f.Report.Structure.OnRows(rows))
	p.Structure.Relations = solve.Orthonormal(p.Structure.Relations, f.Intercept)
	return p
}

// spread puts the held-out residuals of a fit to some rows among n rows.
func spread(targets []problem.Target, rows []int, n int) {
	for k := range targets {
		t := &targets[k]
		t.Residuals = lists.Spread(t.Residuals, rows, n, math.NaN())
		t.Baseline = lists.Spread(t.Baseline, rows, n, math.NaN())
		t.Weights = lists.Spread(t.Weights, rows, n, 0)
	}
}

// usedRows returns the rows that some part has.
func usedRows(f *problem.Fit) (rows []int) {
	for _, part := range f.Parts {
		rows = append(rows, part.Rows...)
	}
	slices.Sort(rows)
	return slices.Compact(rows)
}

func hasKernelAndUnusedRows(f *problem.Fit) bool {
	return f.Kernel.Kind != "" && f.Parts != nil && len(usedRows(f)) < f.N
}

// fitUsedRows fits without the rows that no target has, which would else reach a kernel's centre, scales and γ.
func fitUsedRows(s *backend.Scope, f *problem.Fit, rest chain) (*problem.Result, error) {
	rows := usedRows(f)
	p := ofPart(f, problem.Part{Targets: allTargets(f), Rows: rows})
	p.SampleWeights = dense.PickRows(f.SampleWeights, rows)
	result, err := rest.fitTo(s, gram.Rows(f.Data.X(), rows), p)
	if err != nil {
		return nil, err
	}
	spread(result.Targets, rows, f.N)
	result.Structure = f.Report.Structure
	result.Notices = lists.Distinct(slices.Concat(f.Report.Notices, result.Notices))
	return result, nil
}
