package rule

import (
	"fmt"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/estimate"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/sweep/theory"
)

func init() {
	add(Definition{
		Name:    "lda",
		Summary: "the difference of the class means, allowing for correlated features",
		For:     Data | Mixture,
		Traits:  Traits{Targets: Labels, Takes: Options{Covariance: true}},
		Solver: &Solver{
			Fit:    discriminant,
			Method: "means",
			Cost:   func(n, d, _ int) backend.Cost { return passes(4, n, d) },
			Limit:  theory.Classification.LDA,

			RotatesWithCovariance: true,
		},
		Estimate: estimate.LedoitWolf,
		Suits:    func(s Study) bool { return s.Classes && s.Given.Covariance },
	})
}

func discriminant(s *backend.Scope, samples Samples) (Solution, error) {
	sigma, err := samples.Covariance(func() gram.Source { return withinClasses(s, samples) })
	if err != nil {
		return Solution{}, err
	}
	return betweenMeans(s, samples, sigma.Inverse()), nil
}

// withinClasses returns each row less the mean of those that share all its labels.
func withinClasses(s *backend.Scope, samples Samples) gram.Source {
	n, _ := samples.X.Dims()
	classes := map[string]int{}
	var indicators []float64 // n × classes
	for i := range n {
		class := ""
		for _, labels := range samples.Y {
			class += fmt.Sprint(labels[i])
		}
		if _, seen := classes[class]; !seen {
			classes[class] = len(classes)
			indicators = append(indicators, make([]float64, n)...)
		}
		indicators[classes[class]*n+i] = 1
	}
	members := s.FromValues(n, len(classes), indicators)
	shares := s.Div(members, s.ColumnSums(members)).T()
	lessMeans := func(t *backend.Scope, m backend.Matrix) backend.Matrix {
		return t.Sub(m, t.Mul(members, t.Mul(shares, m)))
	}
	return gram.MapRows(samples.X, gram.RowMap{Rows: n, Apply: lessMeans, Transposed: lessMeans})
}
