package settings

import (
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// keepUsed returns the keys of a layer that had an effect.
func (s *Settings) keepUsed(doc *document, given layer, used map[string]bool) (layer, error) {
	kept := layer{}
	for _, name := range doc.names() {
		if given[name] == nil {
			continue
		}
		if used[name] || keys.Table(name) == "plot" || name == columnsKey.Name {
			kept[name] = given[name]
		} else if err := s.checkUnused(doc, name); err != nil {
			return nil, err
		}
	}
	return kept, nil
}

// checkUnused refuses a key that had no effect, unless it is an option of an absent
// estimator, or an override changed the model or the kind that it belongs to.
func (s *Settings) checkUnused(doc *document, name string) error {
	k, isBuiltIn := find(allKeys, name)
	_, isOption := find(optionKeys, name)
	kind := keys.Table(name) + ".kind"
	overridden := func(key string) bool { return doc.overridden[key] != nil }
	ownerOverridden := overridden("model") || overridden(kind) || overridden(k.Beside.Name)
	isPriorOfOptimal := keys.Table(name) == "optimal.prior" && s.has("estimator", "optimal")
	switch {
	case !isBuiltIn, ownerOverridden && !overridden(name):
		return nil
	case k.Beside.Name != "" && (s.has(k.Beside.Name, nil) || s.modelTakes(name)):
		return fmt.Errorf("%s applies only where %s is %s", name, k.Beside.Name, listOf(k.Beside.Words, "or"))
	case isOption && !isPriorOfOptimal:
		if overridden(name) || !overridden(estimatorsKey.Name) {
			s.Notices = lists.Distinct(append(s.Notices, name+" has no effect: none of the estimators uses it"))
		}
		return nil
	case isFamily(keys.Table(name)) && name != kind && (isOption || s.modelTakes(name)):
		return fmt.Errorf("%s does not apply: it is no parameter of the %s in use", name, kind)
	}
	return fmt.Errorf("%s does not apply to the %s model", name, s.Cells[len(s.Cells)-1].Model)
}

// modelTakes reports whether a key belongs to the model of some cell.
func (s *Settings) modelTakes(name string) bool {
	return slices.ContainsFunc(model.Kinds, func(kind model.Kind) bool {
		_, takes := find(kind.Keys, name)
		return takes && s.has("model", kind.Name)
	})
}

// has reports whether a cell or a method has the value under a key; nil stands for any.
func (s *Settings) has(name string, value any) bool {
	matches := func(v Values) bool { return v[name] != nil && (value == nil || v[name] == value) }
	var searched *Method // cells share their lists of methods
	for _, cell := range s.Cells {
		if matches(cell.Values) {
			return true
		}
		if &cell.Methods[0] != searched && slices.ContainsFunc(cell.Methods, func(m Method) bool { return matches(m.Values) }) {
			return true
		}
		searched = &cell.Methods[0]
	}
	return false
}

// describe fills in the columns and the axes.
func (s *Settings) describe(grids []*grid) {
	for _, name := range lists.Distinct(slices.Concat([]string{"n", "d", "gamma", caseTable}, s.resolved.names())) {
		varies := slices.ContainsFunc(grids, func(g *grid) bool { return g.used[name] && len(g.given[name]) > 1 })
		severalCases := name == caseTable && len(grids) > 1
		if severalCases || (varies && name != estimatorsKey.Name) {
			s.Axes = append(s.Axes, columnOf(name))
		}
		if name != "sampler" && name != "repeats" && s.has(columnOf(name), nil) { // the tables give what these two came to
			s.Columns = append(s.Columns, columnOf(name))
		}
	}
}

// columnOf returns the name of a key in the tables, where "risk" is a result.
func columnOf(name string) string {
	if name == "risk" {
		return "risk.kind"
	}
	return name
}
