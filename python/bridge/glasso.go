package main

import (
	"errors"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cpu"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/labelled"
)

type glassoRequest struct {
	compute
	X           features `json:"X"`
	Names       []string `json:"names"`
	Alpha       number   `json:"alpha"`
	Tol         number   `json:"tol"`
	Centered    bool     `json:"assume_centered"`
	Precomputed bool     `json:"precomputed"` // X is S, in float64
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
	options := glasso.Options{Alpha: float64(r.Alpha), Tol: float64(r.Tol)}
	if options.Tol == 0 { // the library takes 0 for the default
		return nil, badinput.Errorf("tol must be above 0")
	}
	x := r.X.matrix()
	if err := errors.Join(options.Validate(), x.CheckComplete(c.ctx)); err != nil {
		return nil, err
	}
	n, d := x.Dims()
	// Only the data must fit for certain. The solver checks the rest as soon as it is known.
	cost := glasso.Cost(n, d)
	cost.Memory = 8 * int64(n) * int64(d)
	memory, err := r.hostMemory()
	if err != nil {
		return nil, err
	}
	options.Memory = max(memory-cost.Memory, 1)

	source, location := gram.Source(x), make([]float64, d)
	if !r.Centered && !r.Precomputed {
		source = gram.Centered(x)
		location, err = x.Means(c.ctx)
		if err != nil {
			return nil, err
		}
	}
	var theta *glasso.Precision
	err = c.run(r.compute, "glasso", cost, func(b backend.Backend, advance func(float64)) error {
		options.Progress = advance
		return backend.Run(c.ctx, b, 0, func(s *backend.Scope) (err error) {
			if r.Precomputed {
				theta, err = glasso.FitCovariance(s, mat.NewSymDense(d, valuesOf[float64](r.X.Values)), options)
			} else {
				theta, err = glasso.Fit(s, gram.Collect(s, source), options)
			}
			return err
		})
	})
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

// hostMemory returns the bytes that are allowed, or else those that are free.
func (r compute) hostMemory() (int64, error) {
	options, err := r.options()
	if err != nil {
		return 0, err
	}
	host := cpu.New(cpu.Options{Memory: options.Memory})
	return host.Device().Memory, host.Close()
}
