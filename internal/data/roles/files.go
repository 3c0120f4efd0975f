package roles

import (
	"context"
	"slices"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/data/guess"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// files are the sheets that one reading brings together.
type files struct {
	samples    *sheet
	targets    *sheet // of the targets: another file, samples.ownTargets, or samples itself
	covariates *sheet // nil if there is no such file
}

// all returns each of the sheets once.
func (f files) all() []*sheet {
	return lists.Filter(lists.Distinct([]*sheet{f.samples, f.targets, f.covariates}), func(s *sheet) bool { return s != nil })
}

// openBeside opens a file whose rows are to be joined to the samples of s. Of the dialect
// it shares only what a user's programs would: the encoding and the decimal mark.
func openBeside(ctx context.Context, s *sheet, path string, as option.Option, opts Options) (*sheet, error) {
	hints := guess.Hints{
		ID: opts.ID, Columns: slices.Concat(opts.Targets, opts.roleNames()), Model: opts.Layout,
		Samples: s.Rows, SampleNames: s.RowNames, Individuals: s.individuals(),
	}
	file, err := format.Open(ctx, path, format.Options{
		Dialect: format.Dialect{Encoding: opts.Encoding, Decimal: opts.Decimal},
		Missing: opts.Missing, Dense: true, Memory: opts.memory(), Hints: hints,
	})
	if err != nil {
		return nil, err
	}
	opts.Features = nil
	other := newSheet(file, opts)
	switch isOneRowOfValues := other.Rows == 1 && other.Cols == s.Rows && s.Rows > 1; {
	case other.Sparse:
		err = badinput.Errorf("%s is a LIBSVM file, which cannot serve as %v", other.Path, as)
	case other.Genotypes != nil:
		err = badinput.Errorf("%s: a .bed file cannot serve as %v", other.Path, as)
	case isOneRowOfValues && other.index == nil:
		other.Transpose()
	}
	if err == nil {
		other.recognisePLINK(opts, hints)
		err = other.recogniseIndividuals(hints.Individuals)
	}
	if err != nil {
		_ = other.Close() // it was only read
		return nil, err
	}
	s.Watches = append(s.Watches, other.Watches...)
	return other, nil
}

// join returns the samples that have a row in every file. The targets and the covariates are those that the user named.
func (f files) join(targets []int, covariates []role, opts Options) (selection, error) {
	s := f.samples
	rows := selection{s: lists.Positions(s.Rows)}
	rows[f.targets] = rows[s]
	var ofTargets, ofCovariates joined
	var err error
	if opts.TargetFile != "" {
		j := joiner{samples: s, other: f.targets, targetsGiven: targets != nil, byUser: opts.ID != ""}
		if ofTargets, err = j.join(targets); err != nil {
			return nil, err
		}
		rows = selection{s: ofTargets.samples, f.targets: ofTargets.rows}
	}
	if f.covariates == nil {
		return rows, nil
	}
	if opts.TargetFile != "" && sameFile(f.targets, f.covariates) {
		for j, used := range f.targets.used { // its names
			f.covariates.used[j] = f.covariates.used[j] || used
		}
		rows[f.covariates] = rows[f.targets]
		return rows, nil
	}
	named := slices.ContainsFunc(covariates, func(r role) bool { return r.holder == f.covariates })
	j := joiner{samples: s, other: f.covariates, targetsGiven: named || opts.Layout != nil, ofCovariates: true, byUser: opts.ID != ""}
	if ofCovariates, err = j.join(nil); err != nil {
		return nil, err
	}
	sameName := func(x, y string) bool { return guess.LooseName(x) == guess.LooseName(y) }
	if a, b := ofTargets.unusedNames, ofCovariates.unusedNames; a != nil && b != nil && !slices.EqualFunc(a, b, sameName) {
		return nil, badinput.Errorf("the samples of %s have no names, and %s and %s name their rows differently; put both in the order of the samples", s.Path, f.targets.Path, f.covariates.Path)
	}
	switch added := rows.add(s, f.covariates, ofCovariates.links); {
	case !added:
		return nil, badinput.Errorf("%s and %s both have several rows for a sample, so they do not pair up; put those covariates beside the targets, and name them with %v", f.targets.Path, f.covariates.Path, option.Covariate)
	case len(rows[s]) == 0:
		return nil, badinput.Errorf("no sample of %s has a row in both %s and %s", s.Path, f.targets.Path, f.covariates.Path)
	}
	return rows, nil
}

// sameFile reports whether two sheets were read from the same place.
func sameFile(a, b *sheet) bool {
	_, keyOfA := format.SplitKey(a.Path)
	_, keyOfB := format.SplitKey(b.Path)
	return keyOfA == keyOfB && a.Watches.SameFile(b.Watches)
}
