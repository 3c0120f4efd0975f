package estimators

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// A Kernel replaces the inner product of two samples. Its Kind is "rbf" for
// exp(−γ·‖x − x′‖²), "laplace" for exp(−γ·‖x − x′‖), or "polynomial" for
// (γ·⟨x, x′⟩ + 1)^Degree. A Gamma of 0 is tuned for each target. The zero value is no kernel.
type Kernel = kernel.Kernel

// A kernelFit is a fit with its samples as the kernel sees them.
type kernelFit struct {
	*fit
	expansion *Expansion
	table     *kernel.Table
}

func (data *Data) newKernelFit(s *backend.Scope, f *fit, k Kernel) kernelFit {
	e := &Expansion{Kernel: kernel.WithDegree(Kernel{Kind: k.Kind, Degree: k.Degree}), Center: make([]float64, f.d), Scales: slices.Repeat([]float64{1}, f.d)}
	if !f.NoIntercept || k.Kind != kernel.Polynomial { // distances only gain digits from it
		copy(e.Center, f.columns.means)
	}
	copy(e.Scales, f.scales)
	t := s.Temp()
	defer t.Release()
	e.Samples = t.ToGonum(gram.Whole(t, data.plain.x))
	e.place(e.Samples)
	return kernelFit{f, e, kernel.NewTable(t, k.Kind, e.Samples)}
}

// fitKernel fits the estimator to a factor of the kernel matrix.
func (data *Data) fitKernel(s *backend.Scope, plain *fit) (*Model, error) {
	f := data.newKernelFit(s, plain, plain.Kernel)
	gammas := slices.Repeat([]float64{f.Kernel.Gamma}, len(f.report.Targets))
	if f.Kernel.Gamma == 0 {
		if err := f.tuneGammas(s, gammas); err != nil {
			return nil, err
		}
	}
	all := f.blankModel()
	for _, targets := range holdout.Members(holdout.Numbered(gammas)) {
		m, err := f.at(s, gammas[targets[0]], f.forTargets(targets), pickColumns(f.given, targets))
		if err != nil {
			return nil, err
		}
		all.take(m, targets)
	}
	f.expansion.Gammas, f.expansion.Coefficients = gammas, all.weights
	all.weights, all.expansion = nil, f.expansion
	return all, nil
}

// at fits e at one γ. The model has a coefficient for each sample in place of the weights of X.
func (f kernelFit) at(s *backend.Scope, gamma float64, e Estimator, y mat.Matrix) (*Model, error) {
	t := s.Temp()
	defer t.Release()
	factor, err := f.factor(t, gamma)
	if err != nil {
		return nil, err
	}
	e.Kernel = Kernel{}
	m, err := e.FitSource(t, factor.Features, y)
	if err != nil {
		return nil, err
	}
	_, rank := factor.Features.Dims()
	coefficients, offsets := factor.Coefficients(t, m.weights.Slice(0, rank, 0, len(m.intercepts)))
	m.weights = stacked(coefficients, m.weights, rank)
	floats.Add(m.intercepts, offsets)
	for k := range m.Targets {
		m.Targets[k].Gamma = gamma
	}
	return m, t.Err()
}

func (f kernelFit) factor(s *backend.Scope, gamma float64) (*kernel.Factor, error) {
	k := f.expansion.Kernel
	k.Gamma = gamma
	factor, err := f.table.Factor(s, k, !f.NoIntercept)
	return factor, cmp.Or(s.Err(), err)
}

// tuneGammas sets each target's γ to that of least held-out error, among powers of 2
// times the usual one. A classifier takes the γ that suits ridge on its labels.
func (f kernelFit) tuneGammas(s *backend.Scope, gammas []float64) error {
	const always, farthest = 4, 12 // exponents of 2
	if !f.canValidate() {
		return f.cannotTune("the kernel's gamma", ": give its value")
	}
	e := f.forTargets(f.allTargets())
	e.Quick = false
	if f.definition.Solver != nil {
		e.Name, e.C = "ridge", nil
	}
	ties, usual := f.tied(), f.table.UsualGamma()
	best, least := make([]int, len(ties)), slices.Repeat([]float64{math.Inf(1)}, len(ties))
	tried := map[int]bool{}
	try := func(exponent int) error {
		if tried[exponent] {
			return nil
		}
		tried[exponent] = true
		m, err := f.at(s, math.Ldexp(usual, exponent), e, f.given)
		if errors.Is(err, badinput.Err) && exponent != 0 { // a far γ may overflow, or tell nothing apart
			return nil
		}
		if err != nil {
			return err
		}
		for tie, targets := range ties {
			total := 0.0
			for _, k := range targets {
				total += math.Pow(m.Targets[k].RMSE(), 2)
			}
			if total < least[tie]*(1-1e-6) { // a gain within rounding must not decide
				best[tie], least[tie] = exponent, total
			}
		}
		return nil
	}
	for _, stride := range []int{-2, 2} {
		for exponent := 0; abs(exponent) <= always || abs(exponent) <= farthest && slices.Contains(best, exponent-stride); exponent += stride {
			if err := try(exponent); err != nil {
				return err
			}
		}
	}
	for _, exponent := range slices.Clone(best) {
		if err := cmp.Or(try(exponent-1), try(exponent+1)); err != nil {
			return err
		}
	}
	for tie, targets := range ties {
		for _, k := range targets {
			gammas[k] = math.Ldexp(usual, best[tie])
		}
	}
	return nil
}

func abs(value int) int { return max(value, -value) }

// repeatsUnderKernel returns the rows of tall data that repeat others. No row has the
// leverage to give its copy away in a linear fit to those, but under a kernel it has.
func (data *Data) repeatsUnderKernel(s *backend.Scope, plain *fit) ([]int, error) {
	t := s.Temp()
	defer t.Release()
	f := data.newKernelFit(t, plain, Kernel{Kind: kernel.Laplace}) // whose matrix is singular only through copies
	factor, err := f.factor(t, f.table.UsualGamma())
	if err != nil {
		return nil, err
	}
	found, err := NewData(t, factor.Features).FindStructure(Estimator{NoIntercept: f.NoIntercept, Groups: f.Groups}, f.given)
	return found.Repeats, err
}
