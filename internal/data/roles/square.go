package roles

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/dense"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// overFeatures returns the rows that belong to the features, in their order, or nil
// if the file is not a square matrix.
func (d *Data) overFeatures() *table.Matrix {
	l := d.Layout
	if rows := l.Positions(d.RowNames); rows != nil {
		return d.X.Rows(rows)
	}
	switch n, _ := d.X.Dims(); n {
	case l.Count:
		return d.X
	case l.Width:
		return d.X.Rows(l.Columns)
	}
	return nil
}

// Symmetric returns the file as a symmetric matrix over its features. Entries that
// differ by rounding are averaged.
func (d *Data) Symmetric(ctx context.Context) (*mat.SymDense, error) {
	const rounding = 1e-5 // single precision, or six printed digits
	if err := d.X.CheckComplete(ctx); err != nil {
		return nil, err
	}
	square := d.overFeatures()
	if square == nil {
		n, _ := d.X.Dims()
		return nil, badinput.Errorf("%s is %d × %d, and a covariance is square", d.path, n, d.Layout.Count)
	}
	m, err := square.Dense()
	if err != nil {
		return nil, err
	}
	for i := range d.Layout.Count {
		for j := i + 1; j < d.Layout.Count; j++ {
			upper, lower := m.At(i, j), m.At(j, i)
			scale := math.Sqrt(math.Abs(m.At(i, i))) * math.Sqrt(math.Abs(m.At(j, j)))
			if math.Abs(upper-lower) > rounding*scale {
				return nil, badinput.Errorf("%s is not symmetric: it has %v and %v for %s and %s", d.path, upper, lower, phrase.Printable(d.Layout.Name(i)), phrase.Printable(d.Layout.Name(j)))
			}
			m.Set(i, j, upper+(lower-upper)/2)
		}
	}
	return mat.NewSymDense(d.Layout.Count, m.RawMatrix().Data), nil
}

// LooksSymmetric reports whether checked data mirrors itself, as samples all but never do.
func (d *Data) LooksSymmetric() (bool, error) {
	square := d.overFeatures()
	if square == nil {
		return false, nil
	}
	return square.LooksSymmetric()
}

// A Named is a square matrix or a vector over some features, with the names that its file gives.
type Named struct {
	Values *mat.Dense

	path          string
	rows, columns []string // either may be nil
}

// Features returns the names of the features, or nil if the file has none.
func (m Named) Features() []string {
	switch rows, columns := m.Values.Dims(); {
	case rows*columns == 1: // a heading may well say what the number is
		return nil
	case columns == 1, m.columns == nil && rows == columns:
		return m.rows
	}
	return m.columns
}

// Over returns the entries of some features, in their order. The owner of their names is for
// messages. Without names on both sides, the entries stay in the order of the file's columns.
func (m Named) Over(features []string, owner string) (*mat.Dense, error) {
	own := m.Features()
	if features == nil {
		features = own
	}
	wanted := table.Layout{Names: features}
	rows, columns := wanted.Positions(m.rows), wanted.Positions(m.columns)
	if rows == nil && columns == nil && own != nil {
		_, absent := wanted.Find(own)
		if onlyPositions := len(absent) == len(features) && (areNumbered(own) || areNumbered(features)); onlyPositions {
			return m.Over(nil, owner)
		}
		return nil, badinput.Errorf("%s lacks %d of the %d features of %s (%s); mend its names, or delete them to pair by order",
			m.path, len(absent), len(features), owner, phrase.Abridge(absent))
	}
	height, width := m.Values.Dims()
	if height == width && rows == nil {
		rows = columns
	} else if height == width && columns == nil {
		columns = rows
	}
	values := m.Values
	if rows != nil && !slices.Equal(rows, lists.Positions(height)) {
		values = dense.PickRows(values, rows)
	}
	if columns != nil && !slices.Equal(columns, lists.Positions(width)) {
		values = dense.PickColumns(values, columns)
	}
	return values, nil
}

// areNumbered reports whether names only count, as V1, V2, … or 0, 1, … do.
func areNumbered(names []string) bool {
	stem := strings.TrimRight(names[0], "0123456789")
	first, err := strconv.Atoi(names[0][len(stem):])
	numbered := func(j int) string { return stem + strconv.Itoa(first+j) }
	return err == nil && first <= 1 && slices.Equal(names, lists.Generate(len(names), numbered))
}

// ReadMatrix reads a square matrix or a vector over the features. If both have names,
// the entries are picked by name.
func ReadMatrix(path string, features []string) (*mat.Dense, error) {
	m, err := ReadNamed(path)
	if err != nil {
		return nil, err
	}
	return m.Over(features, "the data")
}

// ReadNamed reads a file that holds only numbers, and perhaps names for its rows and its
// columns. A one-dimensional array becomes a single column.
func ReadNamed(path string) (Named, error) {
	m, err := readNamed(path)
	if err == nil {
		return m, nil
	}
	// The options that say how to read a file are for the data alone.
	if plain := option.Spelling(option.None).Of(err); plain != err.Error() {
		return m, badinput.Errorf("%s", plain)
	}
	return m, err
}

func readNamed(path string) (Named, error) {
	ctx := context.Background()
	data, err := Open(ctx, path, Options{Dialect: format.Dialect{Header: format.HeaderIfText}, Missing: []string{""}, EmptyColumns: true})
	if err != nil {
		return Named{}, err
	}
	defer data.Close()
	x := data.X
	if n, d := x.Dims(); 16*int64(n)*int64(d) > format.DefaultMemory {
		return Named{}, badinput.Errorf("%s: a %d × %d matrix is too large to hold", path, n, d)
	}
	if err := x.CheckComplete(ctx); err != nil {
		return Named{}, err
	}
	values, err := x.Dense()
	return Named{Values: values, path: path, rows: data.RowNames, columns: data.Layout.Names}, cmp.Or(x.Err(), err)
}
