package labelled

import (
	"context"
	"errors"
	"slices"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// Rows whose neighbours predict each other may be a series in time, or only a sorted table.
// The numbers cannot tell, so this file adds the errors of the first reading to those of the second.

// addSeriesErrors adds the errors of the same fit with Estimator.Series.
func (p problem) addSeriesErrors(ctx context.Context, r *Report, e estimators.Estimator) error {
	p.givenFolds, p.Progress, e = nil, nil, asSeries(e)
	f, err := p.fitAndAssess(ctx, e)
	if err != nil {
		return noticeNoSeriesErrors(ctx, &r.Notices, err)
	}
	for k, target := range p.report(e, f.model, f.outerFolds).Targets {
		r.Targets[k].SeriesRMSE, r.Targets[k].SeriesError = target.RMSE, target.Error
	}
	return nil
}

// addSeriesScores adds the scores of the same comparison with Estimator.Series.
func (p problem) addSeriesScores(ctx context.Context, c *Comparison, candidates []estimators.Estimator, names []string, options CompareOptions) error {
	ranked := lists.Filter(lists.Positions(len(names)), func(k int) bool { return c.scores[names[k]] != nil })
	p.givenFolds, p.structure, p.notices = nil, estimators.Structure{}, nil
	series, err := p.compare(ctx, lists.Map(lists.Pick(candidates, ranked), asSeries), lists.Pick(names, ranked), options)
	if err != nil {
		return noticeNoSeriesErrors(ctx, &c.Notices, err)
	}
	for k, ranking := range c.Targets {
		ranking.addSeriesScores(series.Targets[k])
	}
	if c.Overall != nil {
		c.Overall.addSeriesScores(*series.Overall)
	}
	return nil
}

func (r Ranking) addSeriesScores(series Ranking) {
	for _, scored := range series.Entries {
		at := slices.IndexFunc(r.Entries, func(e Entry) bool { return e.Estimator == scored.Estimator })
		if at < 0 {
			continue
		}
		switch entry := &r.Entries[at]; r.Measure {
		case RMSE:
			entry.SeriesRMSE = new(scored.Score)
		case ErrorRate:
			entry.SeriesError = new(scored.Score)
		case Relative:
			entry.SeriesRelative = new(scored.Score)
		}
	}
}

func asSeries(e estimators.Estimator) estimators.Estimator {
	e.Series, e.Structure = true, nil
	return e
}

// noticeNoSeriesErrors turns a refusal of stretches, which nobody asked for, into a notice. It returns any other error.
func noticeNoSeriesErrors(ctx context.Context, notices *[]string, err error) error {
	if !errors.Is(err, badinput.Err) {
		return err
	}
	*notices = append(*notices, option.SpellingOf(ctx).Sprintf("there is no error on held-out stretches: %v", err))
	return nil
}
