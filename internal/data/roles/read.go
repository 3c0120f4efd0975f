// Package roles reads samples from delimited text, and from the formats that formats.go lists.
//
// A file first becomes a sheet of rows and columns, whatever its format. The
// options then give each column its role: feature, target, name or group.
package roles

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Options say how to read a file, and which of its columns to use. A column is
// given by its name or, where the file has no names, by its number from 1.
type Options struct {
	Dialect
	Transpose bool     // each row of the file is a feature
	Features  []string // patterns of the columns to keep; none keeps all
	Ignore    []string // columns, or patterns of columns, to drop
	ID        string   // the column that names the samples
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
	Groups     []string  // those of Options.Group, or else the samples, if some have several rows; or nil
	Folds      []string  // nil without Options.Fold
	Weights    []float64 // nil without Options.Weight
	Covariates []Covariate
	FileRows   []int    // the row of the file that each sample is, from 0; nil if none was left out or repeated
	Notices    []string // what was assumed or passed over
	Held       int64    // bytes of memory that X takes
	GroupDoubt error    // asks about an identifier that repeats, before any row is held out alone; or nil

	path      string
	options   Options
	firstPart *sheet // nil unless more parts follow
	close     func() error
}

// Close releases the file, which a large X is read from on demand.
func (d *Data) Close() error { return d.close() }

// Open reads the file at path, but leaves [Matrix.Check] to the caller, who can
// first see whether the job will fit. FILE.npz:KEY picks one array of an archive,
// and "-" is standard input.
func Open(ctx context.Context, path string, opts Options) (*Data, error) {
	if opts.Layout != nil {
		opts.Missing = slices.Concat(opts.Layout.Missing, opts.Missing)
	}
	s, err := open(ctx, path, opts.request())
	if err != nil {
		return nil, err
	}
	data := &Data{path: s.Path, options: opts, close: s.close}
	if err := data.fill(ctx, s, opts); err != nil {
		_ = s.close() // it was only read
		return nil, s.Watches.Explain(err)
	}
	if s.rest != nil {
		data.firstPart = s
	}
	return data, nil
}

func (o Options) request() request {
	r := request{Dialect: o.Dialect, transpose: o.Transpose, id: o.ID, layout: o.Layout, memory: cmp.Or(o.Memory, defaultMemory)}
	r.missing, r.parts, r.emptyColumns = o.Missing, o.InParts, o.EmptyColumns
	r.joins, r.features = o.TargetFile != "", o.Features
	r.claimed = slices.Concat(o.Ignore, o.roleNames())
	if o.TargetFile == "" {
		r.claimed = append(r.claimed, o.Targets...)
	}
	if o.Layout != nil {
		r.claimed = append(r.claimed, o.Layout.Targets...)
	}
	return r
}

func (d *Data) fill(ctx context.Context, s *sheet, opts Options) (err error) {
	ignored := opts.Ignore
	s.recognisePLINK(opts.request())
	opts.Ignore = s.dropNonSamples(slices.Concat(s.annotations, ignored), opts.Layout)
	f := files{samples: s, labels: s}
	if opts.TargetFile != "" {
		if f.labels, err = openBeside(ctx, s, opts.TargetFile, "--y", opts); err != nil {
			return err
		}
		defer f.labels.close()
		reread, err := s.settleHeader(f.labels, opts.Targets)
		if err != nil {
			return err
		}
		if reread {
			opts.Ignore = s.dropNonSamples(ignored, opts.Layout)
		}
	} else if s.labels != nil && len(opts.Targets) == 0 {
		f.labels = s.labels
	}
	if opts.CovariateFile != "" {
		if f.covariates, err = openCovariates(ctx, s, opts); err != nil {
			return err
		}
		defer f.covariates.close()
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
		d.Notices = append(d.Notices, file.Notices...)
	}
	d.Notices = lists.Distinct(d.Notices)
	if f.labels == s {
		d.Layout.Targets = targetNames(s, d.Targets)
	}
	return nil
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

func (d *Data) takeFeatures(s *sheet, opts Options) error {
	columns, err := chosenColumns(s, opts)
	if err != nil {
		return err
	}
	if opts.Layout != nil {
		columns, err = locate(*opts.Layout, s, columns)
		s.readLetters(columns, opts.Missing)
	} else {
		s.readLetters(lists.Without(columns, s.identifiers(columns)), opts.Missing)
		columns, err = s.dropStrays(columns, opts.Features != nil)
	}
	if err != nil {
		return err
	}
	firstColumn := columns[0]
	if len(columns) == s.Cols && slices.IsSorted(columns) {
		columns = nil
	}
	codes := table.NewMissingCodes(opts.Missing, s.Decimal)
	d.X = codes.Matrix(s.Table, columns, opts.Layout)
	if s.genotypes != nil { // two bits hold no other code
		d.X.SkipCodeSearch()
	}
	d.Layout = layoutOf(s, columns)
	d.Layout.Missing = codes.Remembered()
	if opts.Layout == nil {
		s.noticeCounter(firstColumn)
	}
	return nil
}

// chosenColumns returns the columns that the options leave for features, in ascending order.
func chosenColumns(s *sheet, opts Options) ([]int, error) {
	for _, pattern := range opts.Ignore {
		ignored, err := s.match(pattern, "--ignore")
		if err != nil && (s.ID == "" || !strings.EqualFold(pattern, s.ID)) { // the rows' names are no feature anyway
			return nil, err
		}
		for _, j := range ignored {
			s.used[j] = true
		}
	}
	var kept []int
	for _, pattern := range opts.Features {
		matches, err := s.match(pattern, "--features")
		if err != nil {
			return nil, err
		}
		kept = append(kept, matches...)
	}
	columns := s.freeColumns()
	if kept != nil {
		slices.Sort(kept)
		columns = lists.Intersection(columns, kept)
	}
	if len(columns) == 0 {
		return nil, badinput.Errorf("%s: no column is left for the features", s.Path)
	}
	return columns, nil
}

// match returns the columns that a name or a shell pattern picks. A name comes
// first, since it may hold a pattern's characters.
func (s *sheet) match(pattern, flag string) ([]int, error) {
	columns := s.Named(pattern)
	if len(columns) == 0 && strings.ContainsAny(pattern, "*?[") {
		for _, j := range s.allColumns() {
			if table.MatchesPattern(pattern, s.Name(j)) {
				columns = append(columns, j)
			}
		}
	}
	if len(columns) == 0 {
		return nil, s.noSuchColumn(pattern, flag)
	}
	return columns, nil
}
