package settings

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/sim/model"
)

// A grid walks the product of the lists of one case, and notes the keys it meets.
type grid struct {
	given    layer
	used     map[string]bool // the given keys that applied
	defaults layer           // those taken, shared by all cases; nil where they differ from cell to cell
}

var errTooLarge = errors.New("too large")

// expand turns a document into its grid.
func expand(name string, doc *document) (*Settings, error) {
	cases := doc.cases
	if len(cases) == 0 {
		cases = []namedLayer{{layer: layer{}}}
	}
	defaults := layer{"plot.title": {name}, "plot.formats": {"svg", "png"}}
	grids := make([]*grid, len(cases))
	for i, c := range cases {
		grids[i] = &grid{given: doc.top.under(c.layer), used: map[string]bool{}, defaults: defaults}
	}
	if err := checkCellCount(grids); err != nil {
		return nil, err
	}

	s := &Settings{Name: name, Own: doc.own, resolved: &document{own: doc.own, files: doc.files, samples: doc.samples}}
	used, rows, results := map[string]bool{}, 0, 0
	for i, c := range cases {
		err := grids[i].eachCell(doc, func(cell Cell) error {
			if c.name != "" {
				cell.Values[caseTable] = c.name
			}
			s.Cells = append(s.Cells, cell)
			rows, results = rows+len(cell.Methods), results+len(cell.Methods)*cell.Repeats
			if rows > maxRows || results > maxResults {
				return fmt.Errorf("the sweep is too large: cells × estimators and their options may come to %s, and with the repeats to %s",
					humanize.Comma(maxRows), humanize.Comma(maxResults))
			}
			return nil
		})
		var kept layer
		if err == nil {
			kept, err = s.keepUsed(doc, c.layer, grids[i].used)
		}
		if c.name != "" {
			if err != nil {
				return nil, fmt.Errorf("case %q: %w", c.name, err)
			}
			s.resolved.cases = append(s.resolved.cases, namedLayer{c.name, kept})
		} else if err != nil {
			return nil, err
		}
		maps.Copy(used, grids[i].used)
	}
	top, err := s.keepUsed(doc, replacedNowhere(doc.top, grids), used)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(defaults, func(_ string, values []any) bool { return values == nil })
	s.resolved.top = defaults.under(top)
	s.describe(grids)
	s.Notices, s.Doubt = append(s.Notices, doc.sampleNotices()...), doc.sampleDoubt()
	if err := s.readPlot(); err != nil {
		return nil, err
	}
	if err := s.readDetails(); err != nil {
		return nil, err
	}
	return s, nil
}

// replacedNowhere drops from the top layer the sizes that every case gives in another way.
func replacedNowhere(top layer, grids []*grid) layer {
	top = maps.Clone(top)
	maps.DeleteFunc(top, func(name string, _ []any) bool {
		return !slices.ContainsFunc(grids, func(g *grid) bool { return g.given[name] != nil })
	})
	return top
}

// checkCellCount refuses a large grid before any of it is built.
func checkCellCount(grids []*grid) error {
	count, bound := 0, 0.0
	for _, g := range grids {
		product := 1.0
		for _, name := range cellNames {
			product *= float64(max(len(g.given[name]), 1))
		}
		bound += product
	}
	for _, g := range grids {
		// Any other error comes again, and is named with its case.
		err := g.walk(cellKeys, Values{}, func(Values) error {
			count++
			if count > maxCells {
				return errTooLarge
			}
			return nil
		})
		if err == errTooLarge {
			return fmt.Errorf("the lists multiply to a grid of %s cells, and the limit is %s", humanize.Commaf(bound), humanize.Comma(maxCells))
		}
	}
	return nil
}

// walk visits each way to add values for a list of keys to v. The visitor must clone what it keeps.
func (g *grid) walk(list []keys.Key, v Values, visit func(Values) error) error {
	for len(list) > 0 && list[0].Applies != nil && !list[0].Applies(v) {
		list = list[1:]
	}
	if len(list) == 0 {
		return visit(v)
	}
	k := list[0]
	if k.Required && g.given[k.Name] == nil {
		if kind := v.Word(keys.Table(k.Name) + ".kind"); kind != "" {
			return fmt.Errorf("%s is missing: the kind %s needs it", k.Name, kind)
		}
		if k.Beside.Name != "" {
			return fmt.Errorf("%s is missing: the %s %s needs it", k.Name, k.Beside.Name, v.Word(k.Beside.Name))
		}
		return fmt.Errorf("%s is missing", k.Name)
	}
	values := g.take(k.Name, k.Default)
	if values == nil {
		return g.walk(list[1:], v, visit)
	}
	defer delete(v, k.Name)
	for _, v[k.Name] = range values {
		if err := g.walk(list[1:], v, visit); err != nil {
			return err
		}
	}
	return nil
}

// take returns the values of a key that applies.
func (g *grid) take(name string, fallback []any) []any {
	if values := g.given[name]; values != nil {
		g.used[name] = true
		return values
	}
	if earlier, seen := g.defaults[name]; !seen {
		g.defaults[name] = fallback
	} else if !slices.Equal(earlier, fallback) {
		g.defaults[name] = nil
	}
	return fallback
}

func (g *grid) eachCell(doc *document, visit func(Cell) error) error {
	type identity struct {
		key, sampler string
		repeats      int
	}
	seen := map[identity]bool{} // two values of gamma may round to one d
	type setting struct{ model, order string }
	methods := map[setting][]Method{}
	return g.walk(cellKeys, Values{}, func(v Values) error {
		cell, err := doc.newCell(maps.Clone(v))
		id := identity{cell.Key, cell.Sampler, cell.Repeats}
		if err != nil || seen[id] {
			return err
		}
		seen[id] = true
		in := setting{cell.Model, cell.order}
		if methods[in] == nil || slices.ContainsFunc(methods[in], func(m Method) bool { return m.Formulas != nil }) {
			if methods[in], err = g.methods(doc, &cell); err != nil {
				return err
			}
		}
		cell.Methods = methods[in]
		return visit(cell)
	})
}

// methods returns those of a cell. Unless an option follows a setting, they are the same in all cells of its model.
func (g *grid) methods(doc *document, cell *Cell) (methods []Method, err error) {
	add := func(v Values) error {
		if len(methods) == maxCells {
			return fmt.Errorf("the options of the estimators multiply to more than %s", humanize.Comma(maxCells))
		}
		method, err := doc.newMethod(cell, maps.Clone(v))
		methods = append(methods, method)
		return err
	}
	kind := model.KindOf(cell.Model)
	var usual []any
	for _, name := range kind.Usual {
		usual = append(usual, name)
	}
	known, builtIn := rule.Names(kind.Estimators), g.take(estimatorsKey.Name, usual)
	if err := checkOwn(doc.own, builtIn); err != nil {
		return nil, err
	}
	for _, name := range builtIn {
		if !slices.Contains(known, name.(string)) {
			return nil, fmt.Errorf("the %s model has no estimator %q: it has %s", kind.Name, name, listOf(known, "and"))
		}
		if err := g.walk(optionKeys, Values{"estimator": name}, add); err != nil {
			return nil, err
		}
	}
	for _, own := range doc.own {
		options := keysTaking(keys.Takes{}, g.given.optionsOf(own)...)
		if err := g.walk(options, Values{"estimator": own.Name}, add); err != nil {
			return nil, err
		}
	}
	if methods == nil {
		return nil, errors.New("estimators is an empty list")
	}
	return methods, nil
}
