package reduce

import (
	"cmp"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/fit/problem"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
)

// A kernelFit is a fit with its samples as the kernel sees them.
type kernelFit struct {
	*problem.Fit
	expansion *kernel.Expansion
	table     *kernel.Table
	rest      chain
}

func newKernelFit(s *backend.Scope, f *problem.Fit, k kernel.Kernel, rest chain) kernelFit {
	e := &kernel.Expansion{
		Kernel: kernel.WithDegree(kernel.Kernel{Kind: k.Kind, Degree: k.Degree}),
		Center: make([]float64, f.D),
		Scales: slices.Repeat([]float64{1}, f.D),
	}
	if f.Intercept || k.Kind != kernel.Polynomial { // distances only gain digits from it
		copy(e.Center, f.Means)
	}
	copy(e.Scales, f.Scales)
	t := s.Temp()
	defer t.Release()
	e.Samples = t.ToGonum(gram.Whole(t, f.Data.X()))
	kernel.Place(e, e.Samples)
	return kernelFit{f, e, kernel.NewTable(k.Kind, e.Samples), rest}
}

// fitKernel fits each target at its γ.
func fitKernel(s *backend.Scope, plain *problem.Fit, rest chain) (*problem.Result, error) {
	f := newKernelFit(s, plain, plain.Kernel, rest)
	gammas := slices.Repeat([]float64{f.Kernel.Gamma}, len(f.Report.Targets))
	if f.Kernel.Gamma == 0 {
		if err := f.tuneGammas(s, gammas); err != nil {
			return nil, err
		}
	}
	all := blankResult(plain)
	for _, targets := range holdout.Members(holdout.Numbered(gammas)) {
		some, err := f.at(s, gammas[targets[0]], ofTargets(plain, targets))
		if err != nil {
			return nil, err
		}
		place(all, some, targets)
	}
	f.expansion.Gammas, f.expansion.Coefficients = gammas, all.Weights
	all.Weights, all.Expansion = nil, f.expansion
	return all, nil
}

// at fits a problem at one γ. The result has a coefficient for each sample in place of the weights of X.
func (f kernelFit) at(s *backend.Scope, gamma float64, p problem.Problem) (*problem.Result, error) {
	k := f.expansion.Kernel
	k.Gamma = gamma
	m, err := f.byMatrix(s, k, p)
	if m == nil && err == nil {
		m, err = f.byFeatures(s, k, p)
	}
	if err := cmp.Or(s.Err(), err); err != nil {
		return nil, err
	}
	for target := range m.Targets {
		m.Targets[target].Gamma = gamma
	}
	return m, nil
}

// byMatrix fits ridge at a given λ to the kernel matrix itself. It returns nil for any other problem.
func (f kernelFit) byMatrix(s *backend.Scope, k kernel.Kernel, p problem.Problem) (*problem.Result, error) {
	if problem.GivenLambda(p.Rule) == 0 || f.Parts != nil || f.Weights != nil || f.table.IsMostlyCopies() {
		return nil, nil
	}
	p.Standardize = f.Standardize // for the check of the columns' sizes
	fit, err := p.Prepare()
	if err != nil {
		return nil, err
	}
	t := s.Temp()
	defer t.Release()
	matrix, err := f.table.Matrix(t, k)
	if err != nil {
		return nil, err
	}
	return fit.SolveKernel(t, matrix), nil
}

// byFeatures fits any problem to a factor of the kernel matrix.
func (f kernelFit) byFeatures(s *backend.Scope, k kernel.Kernel, p problem.Problem) (*problem.Result, error) {
	t := s.Temp()
	defer t.Release()
	factor, err := f.table.Factor(t, k, f.Intercept)
	if err != nil {
		return nil, err
	}
	p.Kernel = kernel.Kernel{}
	m, err := f.rest.fitTo(t, factor.Features, p)
	if err != nil {
		return nil, err
	}
	_, rank := factor.Features.Dims()
	coefficients, offsets := factor.Coefficients(t, m.Weights.Slice(0, rank, 0, len(m.Intercepts)))
	m.Weights = stacked(coefficients, m.Weights, rank)
	floats.Add(m.Intercepts, offsets)
	return m, nil
}

// stacked returns the rows of top and then those of m from the given one on.
func stacked(top, m *mat.Dense, from int) *mat.Dense {
	rows, columns := m.Dims()
	if from == rows {
		return top
	}
	var both mat.Dense
	both.Stack(top, m.Slice(from, rows, 0, columns))
	return &both
}

// twinsUnderKernel returns the near copies among the rows of tall data. No row has the
// leverage to give its copy away in a linear fit to those, but under a kernel it has.
func twinsUnderKernel(s *backend.Scope, f *problem.Fit) []int {
	if f.Kernel.Kind == "" || f.N <= f.D {
		return nil
	}
	return newKernelFit(s, f, kernel.Kernel{Kind: kernel.Laplace}, nil).table.Twins(s)
}
