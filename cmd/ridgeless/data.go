package main

import (
	"cmp"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
)

const dataHelp = `DATA has a sample in each row. It is CSV or TSV, .xlsx (FILE.xlsx:SHEET picks a
sheet), Parquet, .npy, .npz (FILE.npz:KEY picks an array), PLINK's .bed, ARFF,
or sparse: LIBSVM, Matrix Market or SciPy's .npz. Any may be gzipped. A gene
table, such as GCT or a GEO series matrix, needs --transpose. A column is given
by its name or, in a file without names, by its number from 1.`

var oneDataFile = arguments(1, 1, "one DATA: a file of samples")

// studyCommand is what fit and compare share.
type studyCommand struct {
	reading       job.Reading
	plot, heldOut string
	json          bool
}

func (s *studyCommand) outputFlags(plotHelp string) []cli.Flag {
	return []cli.Flag{
		&cli.StringFlag{Name: "held-out", Destination: &s.heldOut, Usage: "write each sample's held-out prediction to this CSV `FILE`"},
		&cli.StringFlag{Name: "plot", Destination: &s.plot, Usage: plotHelp + " in this .svg, .png or .pdf `FILE`"},
		&cli.BoolFlag{Name: "json", Destination: &s.json, Usage: "print the result as JSON"},
	}
}

// checkFiles refuses a file that must not be written, among the plot, --held-out
// and the other outputs, of which any may be empty.
func (s *studyCommand) checkFiles(path string, columns job.Roles, e estimators.Estimator, outputs ...string) error {
	inputs := []string{path, columns.TargetFile, columns.CovariateFile}
	for _, file := range []*covariance.File{e.Covariance.File, e.Prior.File} {
		if file != nil {
			inputs = append(inputs, file.Name)
		}
	}
	outputs = append(outputs, s.plot, s.heldOut)
	return cmp.Or(checkOutputs(outputs, inputs), checkPlot(s.plot), outfile.HeldOut.Check(s.heldOut))
}

// withData reads DATA, and keeps it open while use runs.
func (s *studyCommand) withData(c *cli.Context, request job.Request, use func(job.Runner, *roles.Data, job.Data) error) error {
	runner, err := newRunner(c)
	if err != nil {
		return err
	}
	file, err := s.reading.Open(c.Context, runner, c.Args().First(), request.FileOptions())
	if err != nil {
		return err
	}
	defer file.Close()
	data, err := request.DataOf(file, runner.Notify)
	if err != nil {
		return err
	}
	return use(runner.Beside(file), file, data)
}
