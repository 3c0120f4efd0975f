package roles

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// widestDense is the width up to which empty columns cost too little to be left out.
const widestDense = 1 << 16

// pickSparseColumns settles which columns of a sparse matrix count: the model's, or else those that are worth a weight.
func (s *sheet) pickSparseColumns(opts Options) error {
	model := opts.Layout
	if model == nil {
		occurring := s.Store.(table.Sparse).Occurring()
		if s.Cols > widestDense && s.Cols > 2*len(occurring) && !opts.EmptyColumns {
			s.occurring = occurring
			s.Noticef("only %d of its %d columns have an entry, and the others are left out", len(occurring), s.Cols)
		}
		return nil
	}
	if err := s.fitWidthTo(*model); err != nil {
		return table.InFile(s.Path, err)
	}
	if model.Sparse {
		s.occurring = slices.Sorted(slices.Values(model.Columns))
		s.noticeUnseen(s.Store.(table.Sparse).Occurring())
	}
	return nil
}

// fitWidthTo gives a LIBSVM file the first index and the width of a model. Any other must have the model's width.
func (s *sheet) fitWidthTo(model table.Layout) error {
	hasModelsWidth := s.Cols == model.Width || !model.Sparse && s.Cols == model.Count
	switch {
	case !s.OpenEnded && hasModelsWidth:
	case !s.OpenEnded:
		return option.Errorf("it has %s of %s, and the model was fitted to %d; %v exchanges the two", phrase.Count(s.Rows, "sample"), phrase.Count(s.Cols, "feature"), model.Width, option.Transpose)
	case !model.Sparse && s.Cols > max(model.Width, widestDense):
		return fmt.Errorf("it has the index %s, and the model has %s", s.Name(s.Cols-1), phrase.Count(model.Count, "feature"))
	case !model.Sparse:
		s.Cols = max(s.Cols, model.Count)
	case s.FirstNumber < model.FirstNumber:
		return errors.New("it has an index 0, and the model was fitted to indices from 1")
	default:
		store := s.Store.(table.Sparse)
		store.Base = model.FirstNumber
		s.Store, s.FirstNumber, s.Cols = store, model.FirstNumber, model.Width
	}
	return nil
}

// noticeUnseen tells of the columns of new samples that the model does not have.
func (s *sheet) noticeUnseen(columns []int) {
	if s.occurring == nil {
		if columns[len(columns)-1] >= s.Cols {
			s.Noticef("indices above %d did not occur in fitting, and get no weight", s.FirstNumber+s.Cols-1)
		}
		return
	}
	if unseen := lists.Without(columns, s.occurring); len(unseen) > 0 {
		s.Noticef("some indices are none of the model's, and get no weight: %s", phrase.AbridgeFunc(len(unseen), func(k int) string { return s.Name(unseen[k]) }))
	}
}
