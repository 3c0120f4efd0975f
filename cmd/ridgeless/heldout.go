package main

import (
	"io"
	"math"
	"strconv"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/output/outfile"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/labelled"
)

// saveHeldOut writes held-out predictions as predict --scores prints them. Where rows
// without names could not be told apart, their numbers in the file lead them.
func saveHeldOut(path string, file *roles.Data, outputs []labelled.Output, predictions *labelled.Predictions) error {
	if predictions == nil {
		return badinput.Errorf("there are no held-out predictions to write to %s: leave out --held-out or --quick, or give a few folds with --fold", path)
	}
	layout, names := predictionTable{id: headingOfNames(file), outputs: outputs, scores: true}, file.RowNames
	if names == nil && (file.FileRows != nil || math.IsNaN(mat.Sum(predictions.Scores))) {
		layout.id = "row"
		for i := range predictions.Scores.RawMatrix().Rows {
			if file.FileRows != nil {
				i = file.FileRows[i]
			}
			names = append(names, strconv.Itoa(i+1))
		}
	}
	return outfile.HeldOut.Write(path, func(w io.Writer) error {
		out := table.NewWriter(w, layout.header()...)
		layout.writeRows(out, names, predictions, uncertainty{})
		return out.Flush()
	})
}
