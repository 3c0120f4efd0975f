// Package sweep runs Monte Carlo sweeps: it simulates a grid of settings, keeps
// every finished trial in a folder, and writes tables and plots there.
//
// Settings come from package settings, and results are those of package summary.
package sweep

import (
	"cmp"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// Options say how and where a sweep runs. None of them changes a draw.
type Options struct {
	Out        string // the folder; by default results/NAME
	Compute    auto.Options
	Shard      Shard
	Estimators []Estimator // your own, which run beside those of the settings
	Log        io.Writer   // for progress and notices; nil shows none
}

// A Shard is share Index, from 0, out of Count. Its zero value is the whole sweep.
type Shard struct{ Index, Count int }

// ParseShard reads I/N.
func ParseShard(text string) (Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	i, indexErr := strconv.Atoi(index)
	n, countErr := strconv.Atoi(count)
	if indexErr != nil || countErr != nil || i < 0 || i >= n {
		return Shard{}, badinput.Errorf("a shard is I/N with I from 0 to N-1, such as 0/4, not %q", text)
	}
	return Shard{i, n}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Count) }

// A Result says where a sweep stands. A trial is one draw of one cell.
type Result struct {
	Table *summary.Table // nil if no tables were written, as after a shard that was not the last

	Figure   plot.Figure // the main plot, if there is a table
	Failures []string    // a line for each cell and method that has failed

	Trials   int // in the sweep, or in the shard
	Computed int // by this call, with some result
	Missing  int
	Failed   int // with an estimator that failed, which the next run tries again
	Outdated int // with a result that an earlier release defined otherwise, which the next run replaces
}

// folderOf returns the folder that the options give a sweep.
func (o Options) folderOf(s *settings.Settings) folder {
	return folder(cmp.Or(o.Out, filepath.Join("results", s.Name)))
}

func (o Options) logf(format string, args ...any) {
	if o.Log != nil {
		fmt.Fprintf(o.Log, format+"\n", args...)
	}
}

func (o Options) logLines(lines []string) {
	for _, line := range lines {
		o.logf("%s", line)
	}
}

// adopt returns the settings with the options' estimators as their own.
func (o Options) adopt(s *settings.Settings) (*settings.Settings, error) {
	if o.Shard != (Shard{}) {
		if _, err := ParseShard(o.Shard.String()); err != nil {
			return nil, err
		}
	}
	for _, notice := range s.Notices {
		o.logf("notice: %s", notice)
	}
	if len(o.Estimators) == 0 {
		for _, own := range s.Own {
			o.logf("notice: %s is left out, because it is a function of another program", own.Name)
		}
	}
	var own []settings.Own
	for _, e := range o.Estimators {
		if (e.Fit == nil) == (e.FitTrial == nil) {
			return nil, badinput.Errorf("the estimator %q needs either Fit or FitTrial", e.Name)
		}
		if e.Version == "" && o.Shard.Count > 1 {
			return nil, badinput.Errorf("the estimator %q needs a Version, for shards to share their trials", e.Name)
		}
		own = append(own, e.inSettings(s))
	}
	return s.WithOwn(own)
}
