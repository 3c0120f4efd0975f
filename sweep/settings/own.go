package settings

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// Own is an estimator that is a function. Settings that were read from a
// file know only its name and version.
type Own struct {
	Name, Version string
	Fit           plan.Function
	Theory        func(cell, options Values) (model.Limit, error) // may be nil
}

// Functions are the names of your own estimators. The settings that they read may have a
// table of options under each name, such as bagged.share = [0.3, 0.6].
type Functions []string

// WithOwn returns the settings with the given estimators in place of s.Own.
func (s *Settings) WithOwn(own []Own) (*Settings, error) {
	if len(own)+len(s.Own) == 0 {
		return s, nil
	}
	doc := *s.resolved
	doc.own = own
	with, err := expand(s.Name, &doc)
	if err != nil {
		return nil, badinput.Errorf("%w", err)
	}
	return with, nil
}

// readOwn takes from the tree the estimators that an earlier run has recorded, and adds the functions.
func readOwn(tree map[string]any, functions Functions) (own []Own, err error) {
	for _, name := range functions {
		own = append(own, Own{Name: name})
	}
	err = eachTable(tree, ownTable, func(name string, table map[string]any) error {
		version, ok := table["version"].(string)
		if !ok || len(table) > 1 {
			return errors.New("it takes a name and a version, both in quotes")
		}
		if !slices.Contains(functions, name) {
			own = append(own, Own{Name: name, Version: version})
		}
		return nil
	})
	return own, err
}

// checkOwn refuses a name that another estimator of the cell has. Other built-in names are
// free, so that a release which adds one breaks no program.
func checkOwn(own []Own, builtIn []any) error {
	taken := slices.Clone(builtIn)
	for _, estimator := range own {
		if estimator.Name == "" || slices.Contains(taken, any(estimator.Name)) {
			return fmt.Errorf("an estimator of your own needs a name that no other has, not %q", estimator.Name)
		}
		taken = append(taken, estimator.Name)
	}
	return nil
}

var optionName = regexp.MustCompile(`^[\w-]+\.[\w-]+$`)

// isOptionOf reports whether a key is an option of one of the estimators. The built-in keys stay what
// they are, and only the table of an estimator takes others.
func isOptionOf(own []Own, name string) bool {
	table := keys.Table(name)
	isOwn := slices.ContainsFunc(own, func(estimator Own) bool { return estimator.Name == table })
	if slices.Contains(estimatorsKey.Words, table) {
		table = name
	}
	isBuiltIn := func(key string) bool { return key == table || strings.HasPrefix(key, table+".") }
	return isOwn && optionName.MatchString(name) && !slices.ContainsFunc(keyNames, isBuiltIn)
}

// ownKey returns the key of an option, which takes any value. Its numbers are whole if all are written so.
func ownKey(name string, raw any) keys.Key {
	items, _ := raw.([]any)
	k := keys.Key{Name: name, Takes: keys.Takes{Text: true, Flag: true, Whole: true, Least: math.MinInt64, Most: math.MaxInt64}}
	for _, item := range append(slices.Clip(items), raw) {
		switch item.(type) {
		case float64, map[string]any:
			k.Real, k.Whole = true, false
		}
	}
	return k
}

// names returns the built-in keys, and then the options of the user's own estimators.
func (doc *document) names() []string {
	given := maps.Clone(doc.top)
	for _, c := range doc.cases {
		maps.Copy(given, c.layer)
	}
	return slices.Concat(keyNames, given.optionsOf(doc.own...))
}

func (l layer) optionsOf(own ...Own) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(l)), func(name string) bool { return !isOptionOf(own, name) })
}

// method returns the estimator under one value of each of its options.
func (own *Own) method(v Values) Method {
	key := "own=" + strconv.Quote(own.Name) + " version=" + strconv.Quote(own.Version)
	for _, name := range slices.Sorted(maps.Keys(v)) {
		if name != "estimator" {
			key += " " + name + "=" + spell(name, []any{v[name]})
		}
	}
	fit := own.Fit
	if fit == nil { // the model must still know that the method needs X itself
		fit = func(*plan.Trial) (plan.Answer, error) {
			return plan.Answer{}, errors.New("it is a function of another program")
		}
	}
	return Method{Method: plan.Method{Estimator: own.Name, Fit: fit}, Values: v, Key: key, own: own}
}

// inCell returns the method as the cell's model takes it. A user's function is then told its settings.
func (m Method) inCell(cell Values) plan.Method {
	inner := m.Method
	if m.own != nil {
		inner.Fit = func(trial *plan.Trial) (plan.Answer, error) {
			trial.Cell, trial.Options = cell, m.options()
			return m.Fit(trial)
		}
	}
	return inner
}

// OwnLimit returns the limit that a user's estimator states for a cell, and whether it has a theory.
func (m Method) OwnLimit(c *Cell) (limit model.Limit, stated bool, err error) {
	if m.own == nil || m.own.Theory == nil {
		return limit, false, nil
	}
	limit, err = m.own.Theory(c.Values, m.options())
	return limit, err == nil, err
}

// options returns the method's options without the name of their table.
func (m Method) options() Values {
	options := Values{}
	for name, value := range m.Values {
		if name != "estimator" {
			options[keys.LastPart(name)] = value
		}
	}
	return options
}
