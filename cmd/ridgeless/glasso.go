package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

type glassoCommand struct {
	request job.Glasso
	reading job.Reading
	out     string
}

func newGlassoCommand() *cli.Command {
	g := new(glassoCommand)
	out := &cli.StringFlag{Name: "out", Destination: &g.out, Value: "precision.mtx", Usage: "the `FILE` to write"}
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
		Flags:     slices.Concat(flagsOf(&g.request), []cli.Flag{out}, flagsOf(&g.reading)),
	}
}

func (g *glassoCommand) run(c *cli.Context) error {
	path := c.Args().First()
	if err := requireFlag(c, "alpha"); err != nil {
		return err
	}
	if err := cmp.Or(g.request.Check(), checkOutput(g.out, path), outfile.Precision.Check(g.out)); err != nil {
		return err
	}
	if g.request.Precomputed && g.request.NoCenter {
		return badinput.Errorf("--no-center is for samples, and --precomputed takes none")
	}
	if g.request.Precomputed {
		g.reading.Missing = append(g.reading.Missing, "") // a covariance of -9 is no code
	}
	runner, err := newRunner(c)
	if err != nil {
		return err
	}
	data, err := g.reading.Open(c.Context, runner, path, roles.Options{NoTargets: true}) // so that a sample without a phenotype stays
	if err != nil {
		return err
	}
	defer data.Close()
	theta, err := g.estimate(c, runner, data)
	err = cmp.Or(data.X.Err(), err)
	if column, ok := errors.AsType[*glasso.ColumnError](err); ok {
		name := phrase.Printable(data.Layout.Name(column.Column))
		return badinput.Errorf("%s: column %s %s; --ignore drops a column", path, name, column.Fault)
	}
	if err != nil {
		return err
	}
	return g.write(c, data, theta)
}

// write saves the matrix, and prints a summary.
func (g *glassoCommand) write(c *cli.Context, data *roles.Data, theta *glasso.Precision) error {
	n, d := data.X.Dims()
	sizeInFile, sizeInSummary := fmt.Sprintf("n %d, ", n), fmt.Sprintf("n         %d\n", n)
	if g.request.Precomputed {
		sizeInFile, sizeInSummary = "", ""
	}
	comments := []string{fmt.Sprintf("graphical lasso of the %s: %salpha %v, tol %v, breach %v", g.subject(), sizeInFile, g.request.Alpha, g.request.Tol, theta.Breach)}
	for j := range d {
		comments = append(comments, fmt.Sprintf("feature %d: %s", j+1, phrase.Printable(data.Layout.Name(j))))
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
`, sizeInSummary, d, data.Layout, g.subject(), g.request.Alpha, theta.AlphaMax, theta.Edges(), pairs, percent, theta.Breach, g.out)
	return err
}

// subject names S.
func (g *glassoCommand) subject() string {
	name := "covariances"
	if g.request.Standardize {
		name = "correlations"
	}
	if g.request.Precomputed {
		name = "given " + name
	}
	if g.request.NoCenter {
		name = "uncentred " + name
	}
	return name
}

func (g *glassoCommand) estimate(c *cli.Context, runner job.Runner, data *roles.Data) (*glasso.Precision, error) {
	if g.request.Precomputed {
		s, err := data.Symmetric(c.Context)
		if err != nil {
			return nil, err
		}
		return g.request.FromCovariance(c.Context, runner, s)
	}
	if err := data.X.CheckComplete(c.Context); err != nil {
		return nil, err
	}
	if n, _ := data.X.Dims(); n == 1 && !g.request.NoCenter {
		return nil, badinput.Errorf("one sample has no covariance about its mean: see --transpose and --no-center")
	}
	symmetric, err := data.LooksSymmetric()
	if err != nil {
		return nil, err
	}
	if symmetric && !c.IsSet("precomputed") {
		return nil, badinput.Errorf("%s is a symmetric matrix; give --precomputed if it holds covariances or correlations, and --precomputed=false if its rows are samples", c.Args().First())
	}
	return g.request.FromSamples(c.Context, runner, data.X)
}
