package roles

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

func (d *Data) takeFeatures(s *sheet, opts Options) error {
	columns, err := chosenColumns(s, opts)
	if err != nil {
		return err
	}
	var levels []int
	if opts.Layout != nil {
		if columns, err = locate(*opts.Layout, s, columns); err != nil {
			return err
		}
		levels = modelsLevels(*opts.Layout, columns)
		s.readLetters(lists.Without(columns, levels), opts.Missing)
	} else {
		if levels, err = s.columnsOfLevels(opts.Levels); err != nil {
			return err
		}
		columns = lists.Without(columns, levels)
		s.readLetters(lists.Without(columns, s.identifiers(columns)), opts.Missing)
		if columns, err = s.dropStrays(columns, levels, opts.Features != nil); err != nil {
			return err
		}
	}
	sources := columns
	if len(columns) == s.Cols && slices.IsSorted(columns) {
		columns = nil
	}
	d.X = s.codes.Matrix(s.Table, columns, opts.Layout)
	if s.Genotypes != nil { // two bits hold no other code
		d.X.SkipCodeSearch()
	}
	d.Layout = layoutOf(s, columns)
	d.Layout.Missing = s.codes.Remembered()
	if len(levels) > 0 {
		d.expandLevels(s, sources, levels, opts.Layout)
	}
	if opts.Layout == nil && !slices.Contains(levels, sources[0]) {
		s.noticeCounter(sources[0])
	}
	return nil
}

// chosenColumns returns the columns that the options leave for features, in ascending order.
func chosenColumns(s *sheet, opts Options) ([]int, error) {
	for _, pattern := range opts.Ignore {
		ignored, err := s.match(pattern, option.Ignore)
		if err != nil && (s.ID == "" || !strings.EqualFold(pattern, s.ID)) { // the rows' names are no feature anyway
			return nil, err
		}
		s.use(ignored...)
	}
	var kept []int
	for _, pattern := range opts.Features {
		matches, err := s.match(pattern, option.Features)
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

func layoutOf(s *sheet, columns []int) table.Layout {
	l := table.Layout{Count: s.Cols, Names: s.Names, ID: s.ID, Width: s.Cols, Columns: columns, FirstNumber: s.FirstNumber, Sparse: s.Sparse}
	if s.Transposed && !slices.Contains(s.Names, s.ID) {
		l.ID = "" // it headed the features' names
	}
	if s.Genotypes != nil {
		l.Alleles = s.Genotypes.Alleles
	}
	if columns != nil {
		l.Count, l.Names, l.Alleles = len(columns), lists.Pick(s.Names, columns), lists.Pick(l.Alleles, columns)
	}
	return l
}

// genotypeLetters are those of R/qtl for a cross of two lines, with the copies of the allele B in each.
var genotypeLetters = map[string]string{"A": "0", "H": "1", "B": "2", "-": ""}

// readLetters reads the columns of such letters as genotypes, if they are most of some columns and none of those has numbers.
func (s *sheet) readLetters(columns []int, missing []string) {
	if len(columns) == 0 || !s.MayHoldText() || len(lists.Intersection(columns, s.TextColumns())) < len(columns) {
		return
	}
	hasLetter, hasOther := false, map[int]bool{}
	s.EachCell(columns, func(i, j int) {
		cell := s.Text(i, j)
		copies, isGenotype := genotypeLetters[cell]
		hasLetter = hasLetter || copies != ""
		if !isGenotype && table.IsText(cell) && !slices.Contains(missing, cell) {
			hasOther[j] = true
		}
	})
	if !hasLetter || 2*len(hasOther) >= len(columns) {
		return
	}
	columns = slices.DeleteFunc(slices.Clone(columns), func(j int) bool { return hasOther[j] })
	s.Rewrite(columns, func(cell string) string {
		if slices.Contains(missing, cell) {
			return ""
		}
		return genotypeLetters[cell]
	})
	s.Noticef("read the genotypes A, H and B as 0, 1 and 2")
}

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
		s.Noticef("some indices are none of the model's, and get no weight: %s", phrase.Abridge(lists.Map(unseen, s.Name)))
	}
}
