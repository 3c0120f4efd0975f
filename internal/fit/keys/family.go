package keys

import (
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// Files reads the matrix or the vector at a path that the settings name.
type Files func(path string) (*covariance.File, error)

// Vector reads a file of one row or one column.
func (read Files) Vector(path string) ([]float64, error) {
	file, err := read(path)
	if err != nil {
		return nil, err
	}
	switch rows, cols := file.Values.Dims(); {
	case rows == 1:
		return mat.Row(nil, 0, file.Values), nil
	case cols == 1:
		return mat.Col(nil, 0, file.Values), nil
	default:
		return nil, fmt.Errorf("%s holds a %d × %d matrix, not a vector", file.Name, rows, cols)
	}
}

// Covariance returns the keys of a table that picks a Σ, by default the identity.
func Covariance(table string) []Key { return family(table, false, []any{"identity"}) }

// OptionalCovariance returns the keys of a Σ that has no default.
func OptionalCovariance(table string) []Key { return family(table, false, nil) }

// Prior returns the keys of a Φ, which may also be a function of Σ.
func Prior(table string) []Key { return family(table, true, []any{"identity"}) }

// OptionalPrior returns the keys of a Φ that has no default.
func OptionalPrior(table string) []Key { return family(table, true, nil) }

func family(table string, prior bool, byDefault []any) []Key {
	kindKey := Key{Name: table + ".kind", Default: byDefault, Family: true}
	var parameters []Key
	for _, kind := range covariance.Kinds {
		if kind.PriorOnly && !prior {
			continue
		}
		kindKey = kindKey.Or(kind.Name)
		for _, parameter := range kind.Parameters {
			k := Real(table + "." + parameter.Name).WithDefault(parameter.Default)
			if parameter.Integer {
				k = Whole(k.Name, 0, MaxFeatures).WithDefault(int64(parameter.Default))
			}
			k.Required = parameter.Required
			parameters = append(parameters, k.When(kindKey.Name, kind.Name))
		}
		if kind.File {
			parameters = append(parameters, File(table+".path").Needed().When(kindKey.Name, kind.Name))
		}
	}
	return append([]Key{kindKey}, parameters...)
}

// Spec returns the matrix that a table of such keys picks.
func (v Values) Spec(table string, files Files) (spec covariance.Spec, err error) {
	spec.Kind = v.Word(table + ".kind")
	for name, value := range v {
		if number, ok := AsNumber(value); ok && Table(name) == table {
			if spec.Parameters == nil {
				spec.Parameters = map[string]float64{}
			}
			spec.Parameters[LastPart(name)] = number
		}
	}
	if path := v.Word(table + ".path"); path != "" {
		if spec.File, err = files(path); err != nil {
			return spec, fmt.Errorf("%s.path: %w", table, err)
		}
	}
	return spec, nil
}
