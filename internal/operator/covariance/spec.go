package covariance

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// A Spec names a family of covariance matrices and one member of it, at any
// dimension. Its zero value is the identity.
type Spec struct {
	Kind       string
	Parameters map[string]float64 // those left out take their defaults
	File       *File              // for the kinds that read one
}

// A Kind describes a family, for those who read settings.
type Kind struct {
	Name       string
	Parameters []Parameter
	File       bool // it needs a File, under the key "path"
	PriorOnly  bool // it is a function of the covariance of the features

	build func(member) (Matrix, error)
}

// A Parameter is one number of a family.
type Parameter struct {
	Name     string
	Default  float64
	Required bool
	Integer  bool
}

// String describes the member in full, with a digest of its file. Random draws
// are keyed by it, so it must not change.
func (spec Spec) String() string {
	kind, _ := spec.kind()
	text := kind.Name
	for _, p := range kind.Parameters {
		text += fmt.Sprintf(" %s=%v", p.Name, spec.value(p))
	}
	if kind.File && spec.File != nil {
		text += " " + spec.File.digest()
	}
	return text
}

// Covariance returns the member as the covariance of d features, and refuses it if it
// is singular. It uses s only to decompose a file.
func (spec Spec) Covariance(s *backend.Scope, d int) (Matrix, error) {
	sigma, err := spec.Semidefinite(s, d)
	if err == nil && sigma.Singular() {
		return Identity, badinput.Errorf("covariance: it is singular, and this estimator needs its inverse")
	}
	return sigma, err
}

// Semidefinite returns the member as the covariance of d features. It may be singular.
func (spec Spec) Semidefinite(s *backend.Scope, d int) (Matrix, error) {
	return spec.matrix(s, "covariance", d, Identity)
}

// Prior returns the member as the covariance of d weights, beside the covariance
// sigma of the features. It may be singular.
func (spec Spec) Prior(s *backend.Scope, d int, sigma Matrix) (Matrix, error) {
	return spec.matrix(s, "prior", d, sigma)
}

// matrix checks the spec and builds it.
func (spec Spec) matrix(s *backend.Scope, role string, d int, sigma Matrix) (Matrix, error) {
	kind, known := spec.kind()
	if !known || kind.PriorOnly && role != "prior" {
		return Identity, badinput.Errorf("%q is not a kind of %s", kind.Name, role)
	}
	values, err := spec.values(kind)
	if err != nil {
		return Identity, badinput.Errorf("%s: %w", role, err)
	}
	a, err := kind.build(member{s, values, spec.File, d, sigma})
	if err == nil {
		err = checkRange(a, d)
	}
	if err != nil && s.Err() == nil {
		return Identity, badinput.Errorf("%s: %w", role, err)
	}
	return a, s.Err()
}

func (spec Spec) kind() (Kind, bool) {
	name := cmp.Or(spec.Kind, "identity")
	for _, kind := range Kinds {
		if kind.Name == name {
			return kind, true
		}
	}
	return Kind{Name: name}, false
}

func (spec Spec) value(p Parameter) float64 {
	if value, given := spec.Parameters[p.Name]; given {
		return value
	}
	return p.Default
}

// values returns every parameter of the kind.
func (spec Spec) values(kind Kind) (map[string]float64, error) {
	values := map[string]float64{}
	for _, p := range kind.Parameters {
		_, given := spec.Parameters[p.Name]
		value := spec.value(p)
		switch {
		case p.Required && !given:
			return nil, fmt.Errorf("%s needs %s", kind.Name, p.Name)
		case finite.Not(value):
			return nil, fmt.Errorf("%s must be finite, not %v", p.Name, value)
		case p.Integer && value != math.Round(value):
			return nil, fmt.Errorf("%s must be a whole number, not %v", p.Name, value)
		}
		values[p.Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(spec.Parameters)) {
		if _, known := values[name]; !known {
			return nil, fmt.Errorf("%s has no parameter %s", kind.Name, name)
		}
	}
	if kind.File && spec.File == nil {
		return nil, fmt.Errorf("%s needs a path", kind.Name)
	}
	return values, nil
}

// checkRange refuses eigenvalues that are negative, or whose products would
// leave the range of float64.
func checkRange(a Matrix, d int) error {
	const limit = 1e60
	known := a.spectral(d)
	if known == nil {
		return nil
	}
	top, bottom := known.eigenvalue(0), known.eigenvalue(d-1)
	switch {
	case bottom < 0:
		return fmt.Errorf("it is not positive definite: its smallest eigenvalue is %.3g", bottom)
	case top == 0:
		return errors.New("it is all zeros")
	}
	for _, value := range []float64{top, bottom} {
		if size := raise(value, a.power); value != 0 && !(size >= 1/limit && size <= limit) {
			return fmt.Errorf("it has the eigenvalue %.3g, outside the range %g to %g", size, 1/limit, limit)
		}
	}
	return nil
}
