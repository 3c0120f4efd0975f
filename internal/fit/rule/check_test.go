package rule

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
)

func TestADefinitionThatCannotRunIsRefused(t *testing.T) {
	stages := func(list ...Stage) func(Known) []Stage { return func(Known) []Stage { return list } }
	bySolver := func(change func(*Definition)) func(*Definition) {
		return func(d *Definition) {
			d.Stages, d.Solver = nil, &Solver{Fit: widestMargin, Cost: hardMarginCost}
			change(d)
		}
	}
	path := func(*backend.Scope, Samples) (Path, error) { return nil, nil }
	for cause, spoil := range map[string]func(*Definition){
		"a summary":                        func(d *Definition) { d.Summary = "" },
		"the name is taken":                func(d *Definition) { d.Name = "ridge" },
		"the kind of its targets":          func(d *Definition) { d.Targets = 0 },
		"either stages or a solver":        func(d *Definition) { d.Stages = nil },
		"estimates a covariance":           func(d *Definition) { d.Estimate = "diagonal" },
		"not invariant":                    func(d *Definition) { d.RotationInvariant, d.Takes.Prior = true, true },
		"a soft margin needs":              func(d *Definition) { d.Soft = &Solver{} },
		"stages fit numbers":               func(d *Definition) { d.Targets = Labels },
		"but its stages use":               func(d *Definition) { d.Stages = stages(Stage{Precision, Interpolate}) },
		"true weights to start":            func(d *Definition) { d.FromTruth = true },
		"on data, stages must be":          func(d *Definition) { d.Stages = stages(Stage{Identity, Filter{Kind: Shrinkage}}) },
		"on simulated labels, stages must": func(d *Definition) { d.For, d.Stages = Mixture, stages() },
		"needs a cost":                     bySolver(func(d *Definition) { d.Solver.Cost = nil }),
		"the name of its setting":          bySolver(func(d *Definition) { d.Solver.Fit, d.Solver.Path = nil, path }),
		"takes lambda exactly":             bySolver(func(d *Definition) { d.Takes.Lambda = true }),
		"gets no prior":                    bySolver(func(d *Definition) { d.Takes.Prior = true }),
		"gets a covariance":                bySolver(func(d *Definition) { d.Takes.Covariance = true }),
		"on simulated labels, a path": bySolver(func(d *Definition) {
			d.For, d.Targets, d.Solver = Mixture, Labels, &Solver{Path: path, Tunes: "k", Cost: hardMarginCost, Unsigned: true}
		}),
		"in the linear model": bySolver(func(d *Definition) { d.For = Mixture }),
	} {
		t.Run(cause, func(t *testing.T) {
			d := Definition{Name: "new", Summary: "a rule", For: Data, Traits: Traits{Targets: Numbers}, Stages: stages(Stage{Identity, Interpolate})}
			if err := d.check(); err != nil {
				t.Fatal(err)
			}
			spoil(&d)
			defer func() {
				if reason := fmt.Sprint(recover()); !strings.Contains(reason, cause) {
					t.Errorf("got %s", reason)
				}
			}()
			add(d)
		})
	}
}
