package settings

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// An inputFile is a matrix or a vector that the settings name.
type inputFile struct {
	covariance.File
	named roles.Named
	hash  string // of the numbers in the order in which they are used, however the file spells them
}

// A fileSource is the path of a file, and that of the file whose names put it in order, if any.
type fileSource struct{ path, order string }

// featureFiles returns the files of a cell or a method that have an entry for each feature.
func featureFiles(v Values) (paths []string) {
	for _, name := range []string{"covariance.path", "prior.path", "center.direction", "test.covariance.path", "optimal.prior.path"} {
		key, _ := find(allKeys, name)
		isPath := v.Word(name) != "" && !slices.Contains(key.Words, v.Word(name))
		if isPath && v.Word(keys.Table(name)+".kind") != "quantiles" {
			paths = append(paths, v.Word(name))
		}
	}
	return paths
}

// orderOf returns the path of a cell's first file that names the features, or "". Its order is the cell's.
func (doc *document) orderOf(v Values) string {
	for _, path := range featureFiles(v) {
		file, err := doc.read(fileSource{path: path}) // a failure comes again, and is then named with its key
		if err == nil && file.named.Features() != nil {
			return path
		}
	}
	return ""
}

// sourceIn returns how a file that some values name is read, in a cell of the given order.
func sourceIn(v Values, order, path string) fileSource {
	if path == order || !slices.Contains(featureFiles(v), path) {
		return fileSource{path: path}
	}
	return fileSource{path, order}
}

// filesIn returns the reader of the files that some values name, in a cell of the given order.
func (doc *document) filesIn(v Values, order string) keys.Files {
	return func(path string) (*covariance.File, error) {
		file, err := doc.read(sourceIn(v, order, path))
		if err != nil {
			return nil, err
		}
		return &file.File, nil
	}
}

// read reads each file once, and puts it in each order once.
func (doc *document) read(source fileSource) (*inputFile, error) {
	if file := doc.files[source]; file != nil {
		return file, nil
	}
	named, err := doc.readNamed(source)
	if err != nil {
		return nil, err
	}
	var features []string
	if source.order != "" {
		features = doc.files[fileSource{path: source.order}].named.Features()
	}
	values, err := named.Over(features, filepath.Base(source.order))
	if err != nil {
		return nil, err
	}
	raw, sum := values.RawMatrix(), sha256.New()
	fmt.Fprintln(sum, max(raw.Rows, raw.Cols), min(raw.Rows, raw.Cols))
	writeNumbers(sum, raw.Data[:raw.Rows*raw.Cols])
	doc.files[source] = &inputFile{
		File:  covariance.File{Name: filepath.Base(source.path), Values: values},
		named: named, hash: fmt.Sprintf("sha256:%x", sum.Sum(nil)),
	}
	return doc.files[source], nil
}

// readNamed returns a file as it is written.
func (doc *document) readNamed(source fileSource) (roles.Named, error) {
	if source.order == "" {
		return roles.ReadNamed(source.path)
	}
	file, err := doc.read(fileSource{path: source.path})
	if err != nil {
		return roles.Named{}, err
	}
	return file.named, nil
}
