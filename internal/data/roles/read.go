// Package roles reads samples from files, and gives each column its role: feature, target,
// name, group, fold, weight or covariate. It joins files of targets and covariates to the samples.
package roles

import (
	"cmp"
	"context"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// Options say how to read a file, and which of its columns to use. A column is
// given by its name or, where the file has no names, by its number from 1.
type Options struct {
	format.Dialect
	Transpose bool     // each row of the file is a feature
	Features  []string // patterns of the columns to keep; none keeps all
	Ignore    []string // columns, or patterns of columns, to drop
	Levels    []string // columns, or patterns of columns, that give a feature for each of their levels
	ID        string   // the column that names the samples; in a transposed file, see guess.NoID too
	Group     string   // the column that ties samples together

	Fold       string   // the column of the user's own folds
	Weight     string   // the column of the samples' weights
	Covariates []string // columns or patterns; ":levels" after one takes its numbers for names
	// CovariateFile holds covariates: all its columns, unless Covariates names some of them.
	CovariateFile string
	Independent   bool // make no group of a sample that has several rows in another file

	Targets    []string // columns of TargetFile if there is one, else of the file itself
	TargetFile string
	NoTargets  bool   // read none, even where the format has a place for one
	Positive   string // a label, even if it is spelled as a missing value is

	// Missing are the file's own codes for a missing value. A sample with no
	// target is left out. A number that only looks like a code is refused, unless
	// the empty code says that it is meant as a number.
	Missing []string

	Layout       *table.Layout // asks for the very features that a model was fitted to
	EmptyColumns bool          // keep those of a LIBSVM file, however many
	InParts      bool          // hold only the start of a long text; [Data.EachBlock] reads the rest
	Memory       int64         // bytes that reading may hold; 0 means 16 GiB
}

// Data is the content of a file. Close it after the last use of X.
type Data struct {
	X          *table.Matrix
	Layout     table.Layout
	RowNames   []string // nil if the samples have none
	Targets    []Target
	Groups     []string  // those of Options.Group, joined with the samples if some have several rows; or nil
	Folds      []string  // nil without Options.Fold
	Weights    []float64 // nil without Options.Weight
	Covariates []Covariate
	FileRows   []int            // the row of the file that each sample is, from 0; nil if none was left out or repeated
	Notices    []option.Message // what was assumed or passed over
	Held       int64            // bytes of memory that X takes
	GroupDoubt error            // asks about an identifier that repeats, before any row is held out alone; or nil

	path    string
	options Options
	rest    *format.Parts // nil unless more parts follow
	close   func() error
}

// Close releases the file, which a large X is read from on demand.
func (d *Data) Close() error { return d.close() }

// Open reads the file at path, but leaves [table.Matrix.Check] to the caller, who can
// first see whether the job will fit. FILE.npz:KEY picks one array of an archive,
// and "-" is standard input.
func Open(ctx context.Context, path string, opts Options) (*Data, error) {
	if opts.Layout != nil {
		opts.Layout = new(opts.Layout.OfSources())
		opts.Missing = slices.Concat(opts.Layout.Missing, opts.Missing)
	}
	file, err := format.Open(ctx, path, opts.forReader())
	if err != nil {
		return nil, err
	}
	if opts.Transpose && opts.ID == guess.NoID {
		opts.ID = ""
	}
	data := &Data{path: file.Path, options: opts, rest: file.Rest, close: file.Close}
	if err := data.assign(ctx, file, opts); err != nil {
		_ = file.Close() // it was only read
		return nil, file.Watches.Explain(err)
	}
	return data, nil
}

// forReader returns what a reader needs for the samples' own file.
func (o Options) forReader() format.Options {
	hints := guess.Hints{ID: o.ID, Columns: slices.Concat(o.Ignore, o.Levels, o.roleNames()), Model: o.Layout}
	if o.TargetFile == "" {
		hints.Columns = append(hints.Columns, o.Targets...)
	}
	if o.Layout != nil {
		hints.Columns = append(hints.Columns, o.Layout.Targets...)
	}
	return format.Options{
		Dialect: o.Dialect, Transpose: o.Transpose, Missing: o.Missing, Hints: hints,
		EmptyColumns: o.EmptyColumns, InParts: o.InParts, Memory: o.memory(),
		Provisional: o.Transpose && o.TargetFile != "",
	}
}

func (o Options) memory() int64 { return cmp.Or(o.Memory, format.DefaultMemory) }

// assign gives every column of a file, and of those beside it, its role.
func (d *Data) assign(ctx context.Context, file *format.File, opts Options) (err error) {
	s, err := samplesOf(file, opts)
	if err != nil {
		return err
	}
	f := files{samples: s, targets: s}
	defer func() {
		for _, s := range f.all() {
			err = cmp.Or(s.Err(), err)
		}
	}()
	if opts.TargetFile != "" {
		if f.targets, err = openBeside(ctx, s, opts.TargetFile, option.TargetFile, opts); err != nil {
			return err
		}
		defer f.targets.Close()
		if err := s.settleDoubts(f.targets, opts); err != nil {
			return err
		}
	} else if s.ownTargets != nil && len(opts.Targets) == 0 {
		f.targets = s.ownTargets
	}
	opts.Ignore = s.ignored
	if opts.CovariateFile != "" {
		if f.covariates, err = openCovariates(ctx, s, opts); err != nil {
			return err
		}
		defer f.covariates.Close()
	}
	if err := f.takeID(opts); err != nil {
		return err
	}
	if err := d.takeTargets(f, opts); err != nil {
		return err
	}
	if err := d.takeFeatures(s, opts); err != nil {
		return err
	}
	d.RowNames, d.FileRows, d.Held = s.RowNames, s.FileRows, s.Held
	for _, file := range f.all() {
		for _, notice := range file.Notices {
			d.Notices = appendNew(d.Notices, option.Messagef("%s: %v", file.Path, notice))
		}
	}
	if f.targets == s && s.Names != nil {
		d.Layout.Targets = lists.Map(d.Targets, func(target Target) string { return target.Name })
	}
	return nil
}

// samplesOf returns the sheet of the samples' own file, in which every row is a sample.
func samplesOf(file *format.File, opts Options) (*sheet, error) {
	s := newSheet(file, opts)
	if s.Sparse {
		if err := s.pickSparseColumns(opts); err != nil {
			return nil, err
		}
	}
	s.recognisePLINK(opts, guess.Hints{})
	s.dropNonSamples(opts)
	return s, nil
}

// appendNew appends a notice, unless it has been given.
func appendNew(notices []option.Message, notice option.Message) []option.Message {
	if slices.ContainsFunc(notices, func(given option.Message) bool { return given.String() == notice.String() }) {
		return notices
	}
	return append(notices, notice)
}

// takeID names the rows by the column that the user or the model gives. One of the sheets must have it.
func (f files) takeID(opts Options) error {
	s := f.samples
	if opts.ID == "" {
		if opts.Layout != nil && opts.Layout.ID != "" {
			_ = s.nameRows(opts.Layout.ID) // new samples need no names
		}
		return nil
	}
	err := s.nameRows(opts.ID)
	for _, other := range f.all()[1:] {
		if other.Names != nil && other.nameRows(opts.ID) == nil && s.RowNames != nil {
			err = nil
		}
	}
	return err
}

// A Block is some samples that follow one another.
type Block struct {
	X          *table.Matrix
	RowNames   []string
	Covariates []Covariate
	Notices    []option.Message // that no earlier block, nor the Data, had
}

// EachBlock visits all samples of the file in order, at most so many at a time. It
// takes the place of any other use of X.
func (d *Data) EachBlock(ctx context.Context, rows int, visit func(Block) error) error {
	told := slices.Clone(d.Notices)
	for part := d; ; {
		before := len(told)
		for _, notice := range part.Notices {
			told = appendNew(told, notice)
		}
		if err := part.eachBlock(rows, told[before:], visit); err != nil || d.rest == nil {
			return err
		}
		file, err := d.rest.Next(ctx)
		if file == nil {
			return err
		}
		part = new(Data)
		if err := part.assign(ctx, file, d.options); err != nil {
			return err
		}
	}
}

func (d *Data) eachBlock(rows int, notices []option.Message, visit func(Block) error) error {
	n, _ := d.X.Dims()
	for first := 0; first < n; first += rows {
		end := min(first+rows, n)
		block := Block{X: d.X.Slice(first, end), Notices: notices}
		if d.RowNames != nil {
			block.RowNames = d.RowNames[first:end]
		}
		block.Covariates = lists.Map(d.Covariates, func(c Covariate) Covariate { return c.rows(first, end) })
		if err := visit(block); err != nil {
			return err
		}
		notices = nil
	}
	return nil
}
