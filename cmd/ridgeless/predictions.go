package main

import (
	"cmp"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/labelled"
)

// A predictionTable is the layout of what predict prints and --held-out writes: the
// samples' names, the predictions, and then what is added to each output.
type predictionTable struct {
	id            string // the heading of the names; empty if there are none
	outputs       []labelled.Output
	intervals     bool
	scores        bool
	probabilities bool
}

// An uncertainty has the ends of some predictions' intervals, and their probabilities, if the table asks for them.
type uncertainty struct {
	low, high     *mat.Dense
	probabilities []*mat.Dense
}

func headingOfNames(file *roles.Data) string {
	if file.RowNames == nil {
		return ""
	}
	return cmp.Or(file.Layout.ID, "id")
}

func (t predictionTable) header() (names []string) {
	if t.id != "" {
		names = append(names, t.id)
	}
	for _, output := range t.outputs {
		names = append(names, output.Name)
	}
	for _, output := range t.outputs {
		if output.Classes == nil && t.intervals {
			names = append(names, output.Name+"_low", output.Name+"_high")
		}
		if output.Classes != nil && t.scores {
			for _, name := range output.ColumnNames() {
				names = append(names, name+"_score")
			}
		}
		if t.probabilities {
			for _, class := range output.Classes {
				names = append(names, output.Name+"_"+class+"_probability")
			}
		}
	}
	return names
}

func (t predictionTable) writeRows(out *table.Writer, names []string, predictions *labelled.Predictions, extra uncertainty) {
	var cells []any
	add := func(values ...float64) {
		for _, value := range values {
			cells = append(cells, value)
		}
	}
	for i := range predictions.Scores.RawMatrix().Rows {
		cells = cells[:0]
		if names != nil {
			cells = append(cells, names[i])
		}
		for _, target := range predictions.Targets {
			if target.Labels != nil {
				cells = append(cells, target.Labels[i])
			} else {
				add(target.Values[i])
			}
		}
		scores := predictions.Scores.RawRowView(i)
		for k, output := range t.outputs {
			if output.Classes == nil && t.intervals {
				add(extra.low.At(i, k), extra.high.At(i, k))
			}
			if output.Classes != nil && t.scores {
				add(scores[:output.Columns()]...)
			}
			if output.Classes != nil && t.probabilities {
				add(extra.probabilities[k].RawRowView(i)...)
			}
			scores = scores[output.Columns():]
		}
		out.Row(cells...)
	}
}
