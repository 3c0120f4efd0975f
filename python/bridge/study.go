package main

import (
	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/labelled"
)

// A study is the data of a fit or a comparison.
type study struct {
	X                features `json:"X"`
	Names            []string `json:"names"`
	Levels           factors  `json:"levels"`
	Missing          []string `json:"missing"`
	Targets          []column `json:"targets"`
	Covariates       []column `json:"covariates"`
	SampleWeight     *array   `json:"sample_weight"`
	Groups           []string `json:"groups"`
	FoldLabels       []string `json:"fold_labels"`
	CovarianceMatrix *array   `json:"covariance_matrix"`
	PriorMatrix      *array   `json:"prior_matrix"`
}

// A column has a number or a label for each sample.
type column struct {
	Name   string   `json:"name"`
	Values *array   `json:"values"`
	Labels []string `json:"labels"`
}

func columnsAs[T labelled.Target | labelled.Covariate](columns []column) (converted []T) {
	for _, c := range columns {
		converted = append(converted, T(labelled.Target{Name: c.Name, Values: valuesOf[float64](c.Values), Labels: c.Labels, Exact: true}))
	}
	return converted
}

// factors are the columns of X that hold levels, by their positions.
type factors map[int]struct {
	Labels []string `json:"labels"`
	Codes  *array   `json:"codes"`
}

func (f factors) borrow() map[int]*table.Factor {
	borrowed := map[int]*table.Factor{}
	for j, factor := range f {
		borrowed[j] = &table.Factor{Labels: factor.Labels, Codes: valuesOf[int32](factor.Codes)}
	}
	return borrowed
}

func (s study) data() job.Data {
	x, codes := s.X.matrix().WithCodes(s.Missing, nil)
	_, d := x.Dims()
	x, layout := x.WithLevels(labelled.Features{Count: d, Width: d, Names: s.Names, Missing: codes}, s.Levels.borrow(), nil)
	data := labelled.Data{
		X:             x,
		Features:      layout,
		Targets:       columnsAs[labelled.Target](s.Targets),
		Covariates:    columnsAs[labelled.Covariate](s.Covariates),
		SampleWeights: valuesOf[float64](s.SampleWeight),
		Groups:        s.Groups,
		Folds:         s.FoldLabels,
	}
	return job.Data{Data: data, Covariance: s.CovarianceMatrix.dense(), Prior: s.PriorMatrix.dense()}
}

type headingsRequest struct {
	Headings []string `json:"headings"`
}

// headingsOfSamples returns those that people give to a column of the samples' names.
func headingsOfSamples(_ *call, r headingsRequest) (any, error) {
	return lists.Filter(r.Headings, guess.HeadsSamples), nil
}
