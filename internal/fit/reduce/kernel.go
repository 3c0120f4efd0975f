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
	"github.com/ridgeless/ridgeless/internal/fit/rule"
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
	return kernelFit{f, e, kernel.NewTable(t, k.Kind, e.Samples), rest}
}

// fitKernel fits the rule to a factor of the kernel matrix.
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
	t := s.Temp()
	defer t.Release()
	factor, err := f.factor(t, gamma)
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
	for k := range m.Targets {
		m.Targets[k].Gamma = gamma
	}
	return m, t.Err()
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

func (f kernelFit) factor(s *backend.Scope, gamma float64) (*kernel.Factor, error) {
	k := f.expansion.Kernel
	k.Gamma = gamma
	factor, err := f.table.Factor(s, k, f.Intercept)
	return factor, cmp.Or(s.Err(), err)
}

// repeatsUnderKernel returns the rows of tall data that repeat others. No row has the
// leverage to give its copy away in a linear fit to those, but under a kernel it has.
func repeatsUnderKernel(s *backend.Scope, plain *problem.Fit) ([]int, error) {
	t := s.Temp()
	defer t.Release()
	f := newKernelFit(t, plain, kernel.Kernel{Kind: kernel.Laplace}, nil) // whose matrix is singular only through copies
	factor, err := f.factor(t, f.table.UsualGamma())
	if err != nil {
		return nil, err
	}
	data := problem.NewData(t, factor.Features)
	found, err := FindStructure(problem.Problem{Data: data, Y: f.Y, Rule: rule.Default("ridge"), Intercept: f.Intercept, Groups: f.Groups})
	return found.Repeats, err
}
