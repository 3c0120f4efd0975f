package sweep_test

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/auto"
	"github.com/ridgeless/ridgeless/sweep"
)

// heapWatcher is a log that notes the most live memory at any of its lines.
type heapWatcher struct{ most uint64 }

func (w *heapWatcher) Write(line []byte) (int, error) {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // which empties the pools that the first has spared
	runtime.ReadMemStats(&stats)
	w.most = max(w.most, stats.HeapAlloc)
	return len(line), nil
}

// copyFirstTrial stores a folder's only trial again, as each of the repeats below count, the last first.
func copyFirstTrial(t *testing.T, out string, count int) {
	logs, _ := filepath.Glob(filepath.Join(out, "trials.store", "*"))
	_, record, _ := strings.Cut(strings.TrimSpace(read(t, logs[0])), " ")
	var lines []byte
	for repeat := count - 1; repeat >= 0; repeat-- {
		text := strings.Replace(record, `"repeat":0`, fmt.Sprintf(`"repeat":%d`, repeat), 1)
		lines = fmt.Appendf(lines, "%08x %s\n", crc32.ChecksumIEEE([]byte(text)), text)
	}
	if err := os.WriteFile(logs[0], lines, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestMemoryHardlyGrowsWithTheRepeats(t *testing.T) {
	const text, stored, more = "n = 2\nd = 4\nestimators = ['min-norm']", 30_000, 5000
	var few, many heapWatcher
	out := t.TempDir()
	run(t, sweep.Options{Out: out, Log: &few}, text, "repeats=1")
	copyFirstTrial(t, out, stored)
	result := run(t, sweep.Options{Out: out, Log: &many}, text, fmt.Sprint("repeats=", stored+more))
	if each := (float64(many.most) - float64(few.most)) / (stored + more); each > 16 {
		t.Errorf("each repeat takes %.0f bytes", each)
	}
	trials := rows(t, out, "trials.csv")
	if result.Computed != more || len(trials) != stored+more {
		t.Fatalf("%d trials computed, and %d listed", result.Computed, len(trials))
	}
	for i, trial := range trials {
		if trial.number("repeat") != float64(i) || (trial["risk"] == trials[0]["risk"]) != (i < stored) {
			t.Fatalf("row %d is %v", i, trial)
		}
	}
}

func TestTablesThatCannotFitAreRefusedAtOnce(t *testing.T) {
	out := filepath.Join(t.TempDir(), "new")
	s := parse(t, "n = 2\nd = 4\nestimators = ['min-norm']\nrepeats = 10_000_000")
	_, err := sweep.Run(t.Context(), s, sweep.Options{Out: out, Compute: auto.Options{Memory: 48 << 20}})
	refusal, ok := errors.AsType[*backend.OutOfMemoryError](err)
	if _, statErr := os.Stat(out); !ok || refusal.Need <= 48<<20 || statErr == nil {
		t.Errorf("got %v, and for the folder %v", err, statErr)
	}
}
