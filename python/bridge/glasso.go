package main

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/labelled"
)

type glassoRequest struct {
	job.Glasso
	compute
	X     features `json:"X"` // S in float64, if it is precomputed
	Names []string `json:"names"`
}

// A glassoResult has the precision matrix in compressed columns.
type glassoResult struct {
	Starts   array   `json:"starts"`
	Rows     array   `json:"rows"`
	Values   array   `json:"values"`
	Location array   `json:"location"`
	Breach   float64 `json:"breach"`
	AlphaMax float64 `json:"alpha_max"`
}

func graphicalLasso(c *call, r glassoRequest) (any, error) {
	runner, err := c.runner(r.compute)
	if err != nil {
		return nil, err
	}
	x := r.X.matrix()
	if err := errors.Join(r.Check(), x.CheckComplete(c.ctx)); err != nil {
		return nil, err
	}
	_, d := x.Dims()
	location := make([]float64, d)
	if !r.NoCenter && !r.Precomputed {
		if location, err = x.Means(c.ctx); err != nil {
			return nil, err
		}
	}
	var theta *glasso.Precision
	if r.Precomputed {
		theta, err = r.FromCovariance(c.ctx, runner, mat.NewSymDense(d, valuesOf[float64](r.X.Values)))
	} else {
		theta, err = r.FromSamples(c.ctx, runner, x)
	}
	if column, ok := errors.AsType[*glasso.ColumnError](err); ok {
		return nil, badinput.Errorf("column %s %s", labelled.Features{Names: r.Names}.Name(column.Column), column.Fault)
	}
	if err != nil {
		return nil, err
	}
	return glassoResult{
		Starts: lend(&c.lent, theta.Start), Rows: lend(&c.lent, theta.Index), Values: lend(&c.lent, theta.Value),
		Location: lend(&c.lent, location), Breach: theta.Breach, AlphaMax: theta.AlphaMax,
	}, nil
}

func savePrecision(_ *call, r fileRequest) (any, error) {
	return done{}, outfile.Precision.Write(r.Path, r.write)
}
