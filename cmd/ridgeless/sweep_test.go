//go:build unix

package main

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

const longTrials = 150

// longSweep is a run that can be caught in the act, after a shell's commands.
func longSweep(t *testing.T, out, first string, flags ...string) (*exec.Cmd, *bytes.Buffer) {
	cmd := exec.CommandContext(t.Context(), "sh", append([]string{"-c", first + "\nexec ridgeless sweep - \"$@\"", "sh", "--out", out}, flags...)...)
	cmd.Stdin = strings.NewReader("n = 40\nd = [30, 400, 900]\nrepeats = 50\ncovariance = 'ar1:rho=0.5'\nplot.formats = 'svg'")
	log := new(bytes.Buffer)
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	return cmd, log
}

func finishSweep(t *testing.T, out string, flags ...string) {
	t.Helper()
	if cmd, log := longSweep(t, out, "", flags...); cmd.Wait() != nil {
		t.Fatalf("the sweep failed:\n%s", log)
	}
}

func storedTrials(out string) (count int) {
	logs, _ := filepath.Glob(filepath.Join(out, "trials.store", "*"))
	for _, log := range logs {
		content, _ := os.ReadFile(log)
		count += bytes.Count(content, []byte("\n"))
	}
	return count
}

func awaitTrials(t *testing.T, out string, count int) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); storedTrials(out) < min(count, longTrials); time.Sleep(time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the store has %d trials, not %d", storedTrials(out), count)
		}
	}
}

func TestLongRuns(t *testing.T) {
	unbroken := t.TempDir()
	finishSweep(t, unbroken)
	wantUnbroken := func(t *testing.T, out string) {
		t.Helper()
		for _, name := range []string{"trials.csv", "summary.csv"} {
			want, _ := os.ReadFile(filepath.Join(unbroken, name))
			if got, err := os.ReadFile(filepath.Join(out, name)); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s is not that of an unbroken run: %v", name, err)
			}
		}
	}
	finishEachOnce := func(t *testing.T, out string) {
		t.Helper()
		finishSweep(t, out)
		if got := storedTrials(out); got != longTrials {
			t.Errorf("the store has %d trials, want %d", got, longTrials)
		}
		wantUnbroken(t, out)
	}

	t.Run("kill -9", func(t *testing.T) {
		out, random := t.TempDir(), rand.New(rand.NewPCG(1, 2))
		for stored := 0; stored < longTrials; stored = storedTrials(out) {
			cmd, _ := longSweep(t, out, "")
			awaitTrials(t, out, stored+random.IntN(25))
			time.Sleep(time.Duration(random.IntN(5000)) * time.Microsecond)
			_ = cmd.Process.Kill() // it may have ended
			_ = cmd.Wait()
		}
		finishEachOnce(t, out)
	})

	t.Run("interrupt", func(t *testing.T) {
		out := t.TempDir()
		cmd, log := longSweep(t, out, "", "--set", "repeats=5000", "--set", "d=30")
		awaitTrials(t, out, 1)
		_ = cmd.Process.Signal(os.Interrupt)
		if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 130 || !strings.Contains(log.String(), "running it again finishes the rest") {
			t.Errorf("%v:\n%s", cmd.ProcessState, log)
		}
		finishSweep(t, out)
		wantUnbroken(t, out)
	})

	// A limit on the size of files cuts a write short, as a full disk does.
	t.Run("full disk", func(t *testing.T) {
		out := t.TempDir()
		fill := func(complaint string) {
			t.Helper()
			cmd, log := longSweep(t, out, "ulimit -f 16")
			if _ = cmd.Wait(); cmd.ProcessState.ExitCode() != 1 || !strings.Contains(log.String(), complaint) {
				t.Errorf("%v:\n%s", cmd.ProcessState, log)
			}
		}
		fill("cannot save a trial")
		finishEachOnce(t, out)
		fill("cannot write " + filepath.Join(out, "trials.csv"))
		wantUnbroken(t, out)
	})

	t.Run("two processes on one shard", func(t *testing.T) {
		out := t.TempDir()
		twin, log := longSweep(t, out, "", "--shard", "0/2")
		finishSweep(t, out, "--shard", "0/2")
		if twin.Wait() != nil {
			t.Fatalf("the twin failed:\n%s", log)
		}
		finishSweep(t, out, "--shard", "1/2")
		wantUnbroken(t, out)
	})
}
