package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
)

// A formula is a setting that follows another, written { of, power, times }.
type formula struct {
	of           string
	power, times float64
}

func readFormula(table map[string]any) (formula, error) {
	given := map[string]any{"power": 1.0, "times": 1.0}
	maps.Copy(given, table)
	of, hasLeader := given["of"].(string)
	power, hasPower := Number(given["power"])
	times, hasFactor := Number(given["times"])
	if !hasLeader || !hasPower || !hasFactor || len(given) > 3 {
		return formula{}, errors.New(`a setting that follows another is written { of = "n", power = 1.5, times = 2 }, where power and times may be left out`)
	}
	return formula{of, power, times}, nil
}

// String spells the formula for a legend, as in "2·n^1.5".
func (f formula) String() string {
	text := f.of
	if f.times != 1 {
		text = Format(f.times) + "·" + text
	}
	if f.power != 1 {
		text += "^" + Format(f.power)
	}
	return text
}

func (f formula) toml() string {
	return fmt.Sprintf("{ of = %s, power = %s, times = %s }", quote(f.of), Format(f.power), Format(f.times))
}

// formulasIn returns the values that follow another, or nil if there are none.
func formulasIn(v Values) (formulas Values) {
	for name, value := range v {
		if _, follows := value.(formula); follows {
			if formulas == nil {
				formulas = Values{}
			}
			formulas[name] = value
		}
	}
	return formulas
}

// follow replaces the named formulas in v by their numbers. What they follow is in v, or else in the cell.
func follow(v, cell Values, names ...string) error {
	for _, name := range names {
		f, follows := v[name].(formula)
		if !follows {
			continue
		}
		delete(v, name) // so that a circle ends
		if err := follow(v, cell, f.of); err != nil {
			return err
		}
		leader, known := Number(cmp.Or(v[f.of], cell[f.of]))
		if !known {
			return fmt.Errorf("%s follows %q, which has no number here that is known before it", name, f.of)
		}
		k, isBuiltIn := find(allKeys, name)
		if !isBuiltIn {
			k = keys.Real(name)
		}
		number := rounded(f.times * math.Pow(leader, f.power))
		if !k.Real {
			number = math.Floor(number)
		}
		var err error
		if v[name], err = new(converter).value(k, number); err != nil {
			return fmt.Errorf("%w, which is %v at %s = %s", err, f, f.of, Format(leader))
		}
	}
	return nil
}

func followAll(v, cell Values) error {
	return follow(v, cell, slices.Sorted(maps.Keys(formulasIn(v)))...)
}
