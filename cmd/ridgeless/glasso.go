package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/urfave/cli/v2"
	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/data/datafile"
	"github.com/ridgeless/ridgeless/internal/operator/gram"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

type glassoCommand struct {
	data                               dataFlags
	options                            glasso.Options
	out                                string
	noCenter, standardize, precomputed bool
}

func newGlassoCommand() *cli.Command {
	g := new(glassoCommand)
	flags := []cli.Flag{
		&cli.Float64Flag{Name: "alpha", Destination: &g.options.Alpha, Usage: "the penalty `A`, in the units of S: the larger, the fewer edges"},
		&cli.Float64Flag{Name: "tol", Destination: &g.options.Tol, Value: glasso.DefaultTol, Usage: "the largest breach of the optimality conditions, as a `SHARE` of alpha"},
		&cli.StringFlag{Name: "out", Destination: &g.out, Value: "precision.mtx", Usage: "the `FILE` to write"},
		&cli.BoolFlag{Name: "no-center", Destination: &g.noCenter, Usage: "do not subtract the columns' means"},
		&cli.BoolFlag{Name: "standardize", Destination: &g.standardize, Usage: "work on correlations; the result is then in those units"},
		&cli.BoolFlag{Name: "precomputed", Destination: &g.precomputed, Usage: "DATA is S itself: a matrix of covariances or correlations"},
	}
	return &cli.Command{
		Name:      "glasso",
		ArgsUsage: "DATA --alpha A",
		Usage:     "Estimate a sparse precision matrix",
		Description: `Estimate a sparse precision matrix by the graphical lasso, and write it in
Matrix Market form. It minimises

    −log det Θ + tr(SΘ) + α Σ_{i≠j} |Θ_ij|

for the covariance S of the columns, with divisor n. The result is positive
definite, and meets the optimality conditions to within tol × α.

` + dataHelp,
		UsageText: "ridgeless glasso genes.csv --standardize --alpha 0.3 --out precision.mtx\nridgeless glasso correlations.csv --precomputed --alpha 0.1",
		Before:    oneDataFile,
		Action:    g.run,
		Flags:     append(flags, g.data.flags()...),
	}
}

func (g *glassoCommand) run(c *cli.Context) error {
	path := c.Args().First()
	if err := requireFlag(c, "alpha"); err != nil {
		return err
	}
	if !(g.options.Tol > 0) { // the library takes 0 for the default
		return badinput.Errorf("--tol must be above 0, not %g", g.options.Tol)
	}
	if err := cmp.Or(g.options.Validate(), checkOutput(g.out, path), outfile.Precision.Check(g.out)); err != nil {
		return err
	}
	if g.precomputed && g.noCenter {
		return badinput.Errorf("--no-center is for samples, and --precomputed takes none")
	}
	if g.precomputed {
		g.data.Missing = append(g.data.Missing, "") // a covariance of -9 is no code
	}
	g.data.NoTargets = true // so that a sample without a phenotype stays
	data, err := g.data.open(c, path)
	if err != nil {
		return err
	}
	defer data.Close()
	estimate := g.fromSamples
	if g.precomputed {
		estimate = g.fromCovariance
	}
	theta, err := estimate(c, data)
	err = cmp.Or(data.X.Err(), err)
	if column, ok := errors.AsType[*glasso.ColumnError](err); ok {
		name := datafile.Printable(data.Layout.Name(column.Column))
		return badinput.Errorf("%s: column %s %s; --ignore drops a column", path, name, column.Fault)
	}
	if err != nil {
		return err
	}
	return g.write(c, data, theta)
}

// write saves the matrix, and prints a summary.
func (g *glassoCommand) write(c *cli.Context, data *datafile.Data, theta *glasso.Precision) error {
	n, d := data.X.Dims()
	sizeInFile, sizeInSummary := fmt.Sprintf("n %d, ", n), fmt.Sprintf("n         %d\n", n)
	if g.precomputed {
		sizeInFile, sizeInSummary = "", ""
	}
	comments := []string{fmt.Sprintf("graphical lasso of the %s: %salpha %v, tol %v, breach %v", g.subject(), sizeInFile, g.options.Alpha, g.options.Tol, theta.Breach)}
	for j := range d {
		comments = append(comments, fmt.Sprintf("feature %d: %s", j+1, datafile.Printable(data.Layout.Name(j))))
	}
	err := outfile.Precision.Write(g.out, func(w io.Writer) error { return theta.WriteMatrixMarket(w, comments) })
	if err != nil {
		return err
	}
	pairs := d * (d - 1) / 2
	percent := 100 * float64(theta.Edges()) / float64(max(pairs, 1))
	_, err = fmt.Fprintf(c.App.Writer, `%sd         %d
features  %v
matrix    %s
alpha     %v (edges begin under %.3g)
edges     %d of %d (%.3g%%)
breach    %.2g of alpha
written   %s
`, sizeInSummary, d, data.Layout, g.subject(), g.options.Alpha, theta.AlphaMax, theta.Edges(), pairs, percent, theta.Breach, g.out)
	return err
}

// subject names S.
func (g *glassoCommand) subject() string {
	name := "covariances"
	if g.standardize {
		name = "correlations"
	}
	if g.precomputed {
		name = "given " + name
	}
	if g.noCenter {
		name = "uncentred " + name
	}
	return name
}

func (g *glassoCommand) fromSamples(c *cli.Context, data *datafile.Data) (*glasso.Precision, error) {
	if err := data.X.CheckComplete(c.Context); err != nil {
		return nil, err
	}
	n, d := data.X.Dims()
	if n == 1 && !g.noCenter {
		return nil, badinput.Errorf("one sample has no covariance about its mean: see --transpose and --no-center")
	}
	symmetric, err := data.LooksSymmetric()
	if err != nil {
		return nil, err
	}
	if symmetric && !c.IsSet("precomputed") {
		return nil, badinput.Errorf("%s is a symmetric matrix; give --precomputed if it holds covariances or correlations, and --precomputed=false if its rows are samples", c.Args().First())
	}
	return g.solve(c, n, d, func(s *backend.Scope, options glasso.Options) (*glasso.Precision, error) {
		source := gram.Source(data.X)
		if !g.noCenter {
			source = gram.Centered(source)
		}
		x := gram.Collect(s, source)
		if err := data.X.Err(); err != nil {
			return nil, err
		}
		if g.standardize {
			s.NormalizeColumns(x, x, 1/math.Sqrt(float64(n))) // a mean square of 1
		}
		return glasso.Fit(s, x, options)
	})
}

func (g *glassoCommand) fromCovariance(c *cli.Context, data *datafile.Data) (*glasso.Precision, error) {
	covariance, err := data.Symmetric(c.Context)
	if err != nil {
		return nil, err
	}
	if g.standardize {
		toCorrelations(covariance)
	}
	d := covariance.SymmetricDim()
	theta, err := g.solve(c, d, d, func(s *backend.Scope, options glasso.Options) (*glasso.Precision, error) {
		return glasso.FitCovariance(s, covariance, options)
	})
	if errors.Is(err, glasso.ErrNoConvergence) {
		err = fmt.Errorf("%w; a matrix with negative eigenvalues has a solution only at a large enough alpha", err)
	}
	return theta, err
}

// toCorrelations leaves alone a variance that is not positive, which the solver refuses.
func toCorrelations(covariance *mat.SymDense) {
	deviations := make([]float64, covariance.SymmetricDim())
	for j := range deviations {
		deviations[j] = 1
		if variance := covariance.At(j, j); variance > 0 {
			deviations[j] = math.Sqrt(variance)
		}
		for i := range j + 1 {
			covariance.SetSym(i, j, covariance.At(i, j)/deviations[i]/deviations[j])
		}
	}
}

// solve runs fit on the backend that suits an input of n × d.
func (g *glassoCommand) solve(c *cli.Context, n, d int, fit func(*backend.Scope, glasso.Options) (*glasso.Precision, error)) (theta *glasso.Precision, err error) {
	memory, err := hostMemory(c)
	if err != nil {
		return nil, err
	}
	// Only the data must fit for certain. The rest follows the largest component,
	// which the solver checks as soon as it is known.
	cost := glasso.Cost(n, d)
	cost.Memory = 8 * int64(n) * int64(d)
	selection, err := selectBackend(c, cost)
	if err != nil {
		return nil, err
	}
	defer selection.Close()
	bar := progress.Start(c.App.ErrWriter, "glasso", 1)
	defer bar.Close()
	options := g.options
	options.Memory = max(memory-cost.Memory, 1)
	options.Progress = func(share float64) { bar.Add(share, "") }
	err = backend.Run(c.Context, selection.Backends[0], 0, func(s *backend.Scope) error {
		theta, err = fit(s, options)
		return err
	})
	return theta, err
}
