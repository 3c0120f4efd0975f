package covariance

import (
	"errors"
	"fmt"
	"math"

	"github.com/ridgeless/ridgeless/backend"
)

// Kinds lists the families.
var Kinds = []Kind{
	{Name: "identity", build: func(member) (Matrix, error) { return Identity, nil }},
	{Name: "ar1", build: autoregressive, Parameters: []Parameter{{Name: "rho", Required: true}}},
	{Name: "equicorrelated", build: equicorrelated, Parameters: []Parameter{{Name: "rho", Required: true}}},
	{Name: "exponential", build: exponential},
	{Name: "strong-weak", build: strongWeak, Parameters: []Parameter{{Name: "strong", Default: 1}, {Name: "weak", Default: 1}, {Name: "fraction", Default: 0.5}}},
	{Name: "spiked", build: spiked, Parameters: []Parameter{{Name: "spikes", Required: true, Integer: true}, {Name: "strength", Required: true}, {Name: "floor", Default: 1}}},
	{Name: "power-law", build: powerLaw, Parameters: []Parameter{{Name: "exponent", Required: true}, {Name: "log_exponent"}}},
	{Name: "quantiles", build: quantiles, File: true},
	{Name: "file", build: fromFile, File: true},
	{Name: "inverse", build: inverseOfSigma, PriorOnly: true},
	{Name: "power", build: powerOfSigma, PriorOnly: true, Parameters: []Parameter{{Name: "exponent", Required: true}}},
	{Name: "eigen", build: eigenspaceOfSigma, PriorOnly: true, Parameters: []Parameter{{Name: "first", Default: 1, Integer: true}, {Name: "last", Required: true, Integer: true}}},
}

// A member is a spec whose parameters are all present, at one dimension.
type member struct {
	s      *backend.Scope
	values map[string]float64
	file   *File
	d      int
	sigma  Matrix // beside a prior
}

func autoregressive(m member) (Matrix, error) {
	rho := m.values["rho"]
	switch {
	case math.Abs(rho) >= 1:
		return Identity, fmt.Errorf("rho must lie strictly between -1 and 1, not %v", rho)
	case rho == 0 || m.d == 1:
		return Identity, nil
	}
	return Matrix{ar1{m.d, rho}, 1}, nil
}

func exponential(m member) (Matrix, error) {
	d := m.d
	return newCurve(d, func(j int) float64 { return math.Log1p(float64(j+1) / float64(d-j)) }), nil
}

func strongWeak(m member) (Matrix, error) {
	fraction := m.values["fraction"]
	if fraction < 0 || fraction > 1 {
		return Identity, fmt.Errorf("fraction must lie between 0 and 1, not %v", fraction)
	}
	strong := min(int(float64(m.d)*fraction*(1+1e-12)), m.d) // so that 0.29 of 100 is 29
	return Steps(Step{strong, m.values["strong"]}, Step{m.d - strong, m.values["weak"]}), nil
}

func spiked(m member) (Matrix, error) {
	spikes := m.values["spikes"]
	if spikes < 0 || spikes > float64(m.d) {
		return Identity, fmt.Errorf("spikes must lie between 0 and d = %d, not %v", m.d, spikes)
	}
	return Steps(Step{int(spikes), m.values["strength"]}, Step{m.d - int(spikes), m.values["floor"]}), nil
}

func powerLaw(m member) (Matrix, error) {
	const mostListed = 1 << 22
	d, exponent, logExponent := m.d, m.values["exponent"], m.values["log_exponent"]
	at := func(j int) float64 {
		value := math.Pow(float64(j+1), -exponent)
		if logExponent != 0 {
			value *= math.Pow(math.Log(float64(j+2)), -logExponent)
		}
		return value
	}
	switch {
	case exponent == 0 && logExponent == 0:
		return Identity, nil
	case exponent*logExponent >= 0:
		return newCurve(d, at), nil
	case d > mostListed:
		return Identity, fmt.Errorf("a power law whose exponents have opposite signs is not monotone, which limits d to %d", mostListed)
	}
	entries := make([]float64, d)
	for j := range entries {
		entries[j] = at(j)
	}
	return Diagonal(entries), nil
}

func fromFile(m member) (Matrix, error) { return m.file.matrix(m.s, m.d) }

var errNoInverse = errors.New("the covariance is singular, so it has no inverse and no negative power")

func inverseOfSigma(m member) (Matrix, error) {
	if m.sigma.Singular() {
		return Identity, errNoInverse
	}
	return m.sigma.Inverse(), nil
}

func powerOfSigma(m member) (Matrix, error) {
	exponent := m.values["exponent"]
	switch {
	case m.sigma.spectral(m.d) == nil:
		return Identity, needsEigenvectors("power")
	case exponent < 0 && m.sigma.Singular():
		return Identity, errNoInverse
	}
	return m.sigma.Power(exponent), nil
}

func eigenspaceOfSigma(m member) (Matrix, error) {
	known, first, last := m.sigma.spectral(m.d), m.values["first"], m.values["last"]
	switch {
	case known == nil:
		return Identity, needsEigenvectors("eigen")
	case first < 1 || last < first || last > float64(m.d):
		return Identity, fmt.Errorf("first and last must be ranks in order between 1 and d = %d, not %v and %v", m.d, first, last)
	case first == 1 && last == float64(m.d):
		return Identity, nil
	}
	return known.projector(int(first)-1, int(last)), nil
}

func needsEigenvectors(kind string) error {
	return fmt.Errorf("%s needs a covariance whose eigenvectors are known, not an estimate", kind)
}
