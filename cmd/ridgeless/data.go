package main

import (
	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/cpu"
	"github.com/ridgeless/ridgeless/internal/data/datafile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

const dataHelp = `DATA has a sample in each row. It is CSV or TSV, .xlsx (FILE.xlsx:SHEET picks a
sheet), Parquet, .npy, .npz (FILE.npz:KEY picks an array), PLINK's .bed, ARFF,
or sparse: LIBSVM, Matrix Market or SciPy's .npz. Any may be gzipped. A gene
table, such as GCT or a GEO series matrix, needs --transpose. A column is given
by its name or, in a file without names, by its number from 1.`

var oneDataFile = arguments(1, 1, "one DATA: a file of samples")

// dataFlags say how to read DATA.
type dataFlags struct {
	datafile.Options
	header, noHeader   bool
	delimiter, decimal string
}

func (f *dataFlags) flags() []cli.Flag {
	return []cli.Flag{
		&cli.GenericFlag{Name: "features", Value: repeated(&f.Features), Usage: "keep only the columns that fit this `PATTERN`, such as 'x*' (repeatable)"},
		&cli.GenericFlag{Name: "ignore", Value: repeated(&f.Ignore), Usage: "drop this `COLUMN`, or those that fit a pattern; with --transpose, a row or a column (repeatable)"},
		&cli.StringFlag{Name: "id", Destination: &f.ID, Usage: "the `COLUMN` that names the samples"},
		&cli.GenericFlag{Name: "missing", Value: repeated(&f.Missing), Usage: "the file's own `TEXT` for a missing value, such as -9; '' says that numbers which look like such a code are meant (repeatable)"},
		&cli.BoolFlag{Name: "transpose", Destination: &f.Transpose, Usage: "read the features from rows, and the samples from columns"},
		&cli.BoolFlag{Name: "header", Destination: &f.header, Usage: "the first row names the columns (default: tell from the file)"},
		&cli.BoolFlag{Name: "no-header", Destination: &f.noHeader, Usage: "the first row is data"},
		&cli.IntFlag{Name: "skip", Destination: &f.Skip, Usage: "drop `N` lines from the top of the file"},
		&cli.StringFlag{Name: "delimiter", Destination: &f.delimiter, Usage: "the `CHARACTER` between fields, or tab or space (default: tell from the file)"},
		&cli.StringFlag{Name: "decimal", Destination: &f.decimal, Usage: "the decimal `MARK`, . or , (default: tell from the file)"},
		&cli.StringFlag{Name: "encoding", Destination: &f.Encoding, Usage: "the `NAME` of a text encoding, such as windows-1252 (default UTF-8, or as a byte-order mark says)"},
	}
}

// open reads a file as the flags ask, and prints what was assumed about it. The
// caller checks the features, and closes the data.
func (f *dataFlags) open(c *cli.Context, path string) (*datafile.Data, error) {
	if err := refuseBoth(c, "header", "no-header"); err != nil {
		return nil, err
	}
	options, err := f.options()
	if err != nil {
		return nil, err
	}
	options.Positive = c.String("positive")
	options.EmptyColumns = c.IsSet("covariance") || c.IsSet("prior") || c.IsSet("snr") // whose meaning depends on d
	options.Memory, err = hostMemory(c)
	if err != nil {
		return nil, err
	}
	data, err := datafile.Open(c.Context, path, options)
	if err != nil {
		return nil, err
	}
	printNotices(c, data.Notices)
	return data, nil
}

func (f *dataFlags) options() (datafile.Options, error) {
	options := f.Options
	if f.header {
		options.Header = datafile.HeaderPresent
	} else if f.noHeader {
		options.Header = datafile.HeaderAbsent
	}
	switch f.delimiter {
	case "":
	case "tab", `\t`:
		options.Delimiter = '\t'
	case "space":
		options.Delimiter = ' '
	case ",", ";", "|", ":", "\t", " ":
		options.Delimiter = f.delimiter[0]
	default:
		return options, badinput.Errorf("--delimiter takes one of , ; | : tab space, not %q", f.delimiter)
	}
	switch f.decimal {
	case "":
	case ".", ",":
		options.Decimal = f.decimal[0]
	default:
		return options, badinput.Errorf("--decimal takes . or , and not %q", f.decimal)
	}
	if f.Skip < 0 {
		return options, badinput.Errorf("--skip takes a number of lines, not %d", f.Skip)
	}
	return options, nil
}

// hostMemory returns the bytes that --memory allows, or else those that are free.
func hostMemory(c *cli.Context) (int64, error) {
	options, err := computeOptions(c)
	if err != nil {
		return 0, err
	}
	host := cpu.New(cpu.Options{Memory: options.Memory})
	return host.Device().Memory, host.Close()
}
