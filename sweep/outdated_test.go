package sweep_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/sweep"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

// revision0 is a folder as the first release wrote it. Never write it again.
const revision0 = "testdata/revision-0"

// redefined reports whether a row of that folder means another number today.
func redefined(r row) bool {
	switch r["case"] {
	case "tuned":
		return r["estimator"] == "empirical" || r["ridge.lambda"] == "loo" && r["risk.kind"] == "expected"
	case "spikes":
		return r["estimator"] == "ridge" && r.number("covariance.strength") == 1e16
	case "quantiles":
		return r["d"] == "5"
	}
	return false
}

func report(t *testing.T, out string) (result *sweep.Result, log string) {
	t.Helper()
	var text strings.Builder
	result, err := sweep.Report(t.Context(), sweep.Options{Out: out, Log: &text})
	if err != nil {
		t.Fatal(err)
	}
	return result, text.String()
}

func TestOutdatedTrialsOpenButNeverMix(t *testing.T) {
	out, old := t.TempDir(), rows(t, revision0, "trials.csv")
	if err := os.CopyFS(out, os.DirFS(revision0)); err != nil {
		t.Fatal(err)
	}
	resume := func(o sweep.Options) *sweep.Result {
		s, err := settings.Load(filepath.Join(revision0, "sweep.toml"))
		if err != nil {
			t.Fatal(err)
		}
		result, err := sweep.Run(t.Context(), s, o)
		if err != nil {
			t.Fatal(err)
		}
		return result
	}
	// kept returns the rows that have the very numbers of the first release.
	kept := func() (same []row) {
		now := rows(t, out, "trials.csv")
		for _, r := range old {
			numbers := func(r row) string {
				return fmt.Sprint(r["case"], r["estimator"], r["ridge.lambda"], r["risk"], r["tuned"])
			}
			if slices.ContainsFunc(now, func(other row) bool { return numbers(other) == numbers(r) }) {
				same = append(same, r)
			}
		}
		return same
	}
	sound := len(slices.DeleteFunc(slices.Clone(old), redefined))

	result, log := report(t, out)
	if result.Outdated != 8 || result.Missing != 0 || len(kept()) != len(old) || strings.Count(log, "outdated: ") != 5 || !strings.Contains(log, "computes them again") {
		t.Errorf("the report has %d of %d rows, the result %+v and the log\n%s", len(kept()), len(old), result, log)
	}

	first := resume(sweep.Options{Out: out, Shard: sweep.Shard{Index: 0, Count: 2}}).Computed
	result, _ = report(t, out)
	if first == 0 || result.Outdated != 8-first || result.Missing != result.Outdated || slices.ContainsFunc(kept(), redefined) {
		t.Errorf("after a shard that computed %d trials, the result is %+v and the old rows are %v", first, result, kept())
	}

	if rest := resume(sweep.Options{Out: out}).Computed; first+rest != 8 || len(kept()) != sound || len(rows(t, out, "trials.csv")) != len(old) {
		t.Errorf("%d trials were computed again, and %d of %d sound rows are as they were", first+rest, len(kept()), sound)
	}
	if again := resume(sweep.Options{Out: out}); again.Computed+again.Outdated != 0 {
		t.Errorf("a further run gave %+v", again)
	}
}

// revision1 is a folder whose splits cut through copies of a row, in one of its two files. Never write it again.
const revision1 = "testdata/revision-1"

func TestSplitsThroughCopiesAreOutdated(t *testing.T) {
	out := t.TempDir()
	if err := os.CopyFS(out, os.DirFS(revision1)); err != nil {
		t.Fatal(err)
	}
	result, log := report(t, out)
	old := rows(t, out, "trials.csv")
	if result.Outdated != 2 || result.Missing != 0 || len(old) != 4 || !strings.Contains(log, "shown as an earlier release") {
		t.Fatalf("the report has %d rows, the result %+v and the log\n%s", len(old), result, log)
	}
	s, err := settings.Load(filepath.Join(out, "sweep.toml"))
	if err == nil {
		result, err = sweep.Run(t.Context(), s, sweep.Options{Out: out})
	}
	if err != nil || result.Computed != 2 {
		t.Fatalf("the sweep gave %+v, %v", result, err)
	}
	for k, r := range rows(t, out, "trials.csv") {
		if kept := r["risk"] == old[k]["risk"]; kept != strings.HasSuffix(r["data.path"], "distinct.csv") {
			t.Errorf("the risk of %s went from %s to %s", r["data.path"], old[k]["risk"], r["risk"])
		}
	}
}
