package roles

import (
	"cmp"
	"context"
	"regexp"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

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
	if err != nil && adviceOnFlags.MatchString(err.Error()) {
		err = badinput.Errorf("%s", adviceOnFlags.ReplaceAllString(err.Error(), ""))
	}
	return m, err
}

// The flags that say how to read a file are for the data alone.
var adviceOnFlags = regexp.MustCompile(`(;[^;]* | \()--[a-z].*$`)

func readNamed(path string) (Named, error) {
	ctx := context.Background()
	data, err := Open(ctx, path, Options{Dialect: Dialect{Header: HeaderIfText}, Missing: []string{""}, EmptyColumns: true})
	if err != nil {
		return Named{}, err
	}
	defer data.Close()
	x := data.X
	if n, d := x.Dims(); 16*int64(n)*int64(d) > defaultMemory {
		return Named{}, badinput.Errorf("%s: a %d × %d matrix is too large to hold", path, n, d)
	}
	if err := x.CheckComplete(ctx); err != nil {
		return Named{}, err
	}
	values, err := x.Dense()
	return Named{Values: values, path: path, rows: data.RowNames, columns: data.Layout.Names}, cmp.Or(x.Err(), err)
}
