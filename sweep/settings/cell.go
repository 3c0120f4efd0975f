package settings

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/sim/model"
)

// newCell completes v with the sizes that follow from it, and builds its cell.
func (doc *document) newCell(v Values) (Cell, error) {
	fromGamma, formulas := v["gamma"] != nil, formulasIn(v)
	if !model.KindOf(v.Word("model")).SizedByFile {
		if err := completeSizes(v); err != nil {
			return Cell{}, err
		}
	}
	if err := followAll(v, nil); err != nil {
		return Cell{}, err
	}
	order := doc.orderOf(v)
	inner, err := model.ReadCell(v, model.Inputs{Files: doc.filesIn(v, order), Samples: doc.readSamples})
	if err != nil {
		return Cell{}, err
	}
	if risk, has := v["risk"]; has {
		v[columnOf("risk")] = risk
		delete(v, "risk")
	}
	return Cell{
		Cell: inner, Seed: v["seed"].(int64), Repeats: v.Count("repeats"), Values: v, Formulas: formulas,
		Key: doc.keyOf(v, order, "gamma", "sampler", "repeats"), fromGamma: fromGamma, order: order,
	}, nil
}

// completeSizes finds gamma from the size that it stands for, or that size from gamma.
func completeSizes(v Values) error {
	kind := model.KindOf(v.Word("model"))
	size, base := kind.Size, kind.Base
	if err := follow(v, nil, base, size, "gamma"); err != nil {
		return err
	}
	switch {
	case v[base] == nil:
		return fmt.Errorf("%s is missing: the %s model needs it, and gamma or %s", base, kind.Name, size)
	case v[size] == nil && v["gamma"] == nil:
		return fmt.Errorf("gamma or %s is missing", size)
	case v[size] != nil && v["gamma"] != nil:
		return fmt.Errorf("give gamma or %s, not both", size)
	case v[size] != nil:
		v["gamma"] = v.Number(size) / v.Number(base)
		return nil
	}
	count := math.Floor(v.Number("gamma") * v.Number(base) * (1 + 1e-12))
	if count < 1 || count > keys.MaxFeatures {
		return fmt.Errorf("gamma = %v and %s = %v give %s = %v, which must be from 1 to %s", v["gamma"], base, v[base], size, count, humanize.Comma(keys.MaxFeatures))
	}
	v[size] = int64(count)
	return nil
}

// newMethod completes v with the options that follow another setting, and builds its method in a cell.
func (doc *document) newMethod(cell *Cell, v Values) (m Method, err error) {
	formulas := formulasIn(v)
	if err := followAll(v, cell.Values); err != nil {
		return m, err
	}
	if i := slices.IndexFunc(doc.own, func(own Own) bool { return own.Name == v["estimator"] }); i >= 0 {
		m = doc.own[i].method(v)
	} else {
		m.Method, err = model.KindOf(cell.Model).ReadMethod(v, doc.filesIn(v, cell.order))
		m.Values, m.Key = v, doc.keyOf(v, cell.order)
	}
	m.Formulas = formulas
	return m, err
}

// implied are the values that a stored trial has under the keys that it does not name.
var implied = Values{"precision": "double", model.PriorLength: "random", "svm.lambda": 0.0}

// keyOf spells out values for the store, with the hash of a file in place of its
// path. Stores outlive releases, so this spelling must never change.
func (doc *document) keyOf(v Values, order string, except ...string) string {
	var parts []string
	for _, name := range slices.Sorted(maps.Keys(v)) {
		switch file := doc.files[sourceIn(v, order, v.Word(name))]; {
		case name == samplesPath:
			parts = append(parts, name+"="+doc.samples[sourceOf(v)].hash)
		case keys.Table(name) == samplesTable: // that hash tells how the file was read too
		case file != nil:
			parts = append(parts, name+"="+file.hash)
		case !slices.Contains(except, name) && v[name] != implied[name]:
			parts = append(parts, fmt.Sprintf("%s=%v", name, v[name]))
		}
	}
	return strings.Join(parts, " ")
}
