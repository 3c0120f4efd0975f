package labelled

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
)

// Lines are grown at three sites, but not every line at each, so that to adjust for the site sets a line's rows apart.
func TestCopiesAreFoundBesideAnUnbalancedCovariate(t *testing.T) {
	const lines, sites = 30, 3
	for _, d := range []int{60, 400} {
		rng, markers, effects := rand.New(rand.NewPCG(1, uint64(d))), gaussian(lines, d, 2), gaussian(lines, 1, 3)
		var values, y []float64
		var ofLine, ofSite []string
		for plot := range lines * sites {
			line, site := plot/sites, plot%sites
			if rng.Float64() < 0.15 {
				continue
			}
			values = append(values, markers.RawRowView(line)...)
			y = append(y, effects.At(line, 0)+3*float64(site)+0.1*rng.NormFloat64())
			ofLine, ofSite = append(ofLine, fmt.Sprint(line)), append(ofSite, fmt.Sprint(site))
		}
		data := Data{X: mat.NewDense(len(y), d, values), Targets: []Target{{Name: "y", Values: y}}, Covariates: []Covariate{{Name: "site", Labels: ofSite}}}
		e := estimators.Estimator{Lambda: new(0.5)}
		_, found := mustFit(t, data, e, Options{})
		data.Groups = ofLine
		_, declared := mustFit(t, data, e, Options{})
		wantNear(t, fmt.Sprint("the error at d = ", d), *found.Targets[0].RMSE, *declared.Targets[0].RMSE)
	}
}
