package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func peakMiB(t *testing.T, args ...string) int64 {
	if build, ok := debug.ReadBuildInfo(); ok && slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector multiplies the memory")
	}
	debug.FreeOSMemory() // a child starts with the peak of its parent, so that is reset
	_ = os.WriteFile("/proc/self/clear_refs", []byte("5"), 0)
	cmd := exec.Command("ridgeless", append(args, "--backend", "cpu", "--threads", "2")...)
	if err := cmd.Run(); err != nil {
		t.Fatal(err)
	}
	return cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss >> 10
}

func writeText(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "data")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func writeGaussian(t *testing.T, seed, n, d int) string {
	var content bytes.Buffer
	check.OK(t, npy.Write(&content, check.Gaussian(seed, n, d).RawMatrix().Data, npy.C, n, d))
	return writeText(t, content.String())
}

// The scores of all rows at once would take 229 MiB, and their copies as much again.
func TestPredictHoldsABlockOfRows(t *testing.T) {
	const classes, rows = 300, 100_000
	var samples strings.Builder
	for i := range 2 * classes {
		fmt.Fprintf(&samples, "%d,%d,c%d\n", i%17, i%23, i/2)
	}
	_, model := fitFile(t, writeText(t, "a,b,y\n"+samples.String()), "--target", "y", "--lambda", "1")
	if peak := peakMiB(t, "predict", model, writeText(t, "a,b\n"+strings.Repeat("1,2\n", rows))); peak > 220 {
		t.Errorf("it took %d MiB", peak)
	}
}

func TestALargeIndexCostsNothing(t *testing.T) {
	model := filepath.Join(t.TempDir(), "model.npz")
	data := writeText(t, "1 1:1\n2 100000000:1\n0 7:0\n") // y = x₁ + 2x₁₀₀₀₀₀₀₀₀
	fitting := peakMiB(t, "fit", data, "--lambda", "0", "--out", model)
	if size := len(textOf(t, model)); fitting > 220 || size > 2000 {
		t.Errorf("it took %d MiB, and the model has %d bytes", fitting, size)
	}
	got := firstFields(stdoutOf(t, "predict", model, writeText(t, "1:3 5:9 100000000:2\n")))
	if fmt.Sprintf("%.9f", got) != "[7.000000000]" {
		t.Errorf("got %v", got)
	}
}

func TestManyTargetsRunInTheMemoryThatTheyAskFor(t *testing.T) {
	const n, d, targets, mebibytes = 100, 1000, 20_000, 700
	peak := peakMiB(t, "fit", writeGaussian(t, 1, n, d), "--y", writeGaussian(t, 2, n, targets), "--json", "--out", filepath.Join(t.TempDir(), "model.npz"), "--memory", fmt.Sprint(mebibytes, "MiB"))
	if peak > mebibytes {
		t.Errorf("it took %d MiB", peak)
	}
}

func TestAStandardizedLassoRunsInTheMemoryThatItAsksFor(t *testing.T) {
	const n, d = 200, 18_000
	fit := []string{
		"fit", writeGaussian(t, 1, n, d), "--y", writeGaussian(t, 2, n, 1),
		"--estimator", "lasso", "--standardize", "--out", filepath.Join(t.TempDir(), "model.npz"),
	}
	refusal, _ := exec.Command("ridgeless", append(fit, "--backend", "cpu", "--memory", "60MiB")...).CombinedOutput()
	var needed int64
	_, err := fmt.Sscanf(string(refusal), "ridgeless: not enough memory on cpu: %d MiB needed", &needed)
	check.OK(t, err)
	if peak := peakMiB(t, append(fit, "--memory", fmt.Sprint(needed+1, "MiB"))...); peak > needed+1 {
		t.Errorf("it asked for %d MiB, and took %d", needed, peak)
	}
}

func TestACovariateOfManyLevelsStaysWithinTheMemory(t *testing.T) {
	table := func(n, levels int, memory string) []string {
		text, noise := new(strings.Builder), check.Gaussian(1, n, 2)
		text.WriteString("x,site,y\n")
		for i := range n {
			fmt.Fprintf(text, "%v,s%d,%v\n", noise.At(i, 0), i%levels, noise.At(i, 1))
		}
		return []string{"fit", writeText(t, text.String()), "--target", "y", "--covariate", "site", "--out", filepath.Join(t.TempDir(), "model.npz"), "--memory", memory}
	}
	if output, _ := exec.Command("ridgeless", append(table(2000, 1000, "100MiB"), "--backend", "cpu")...).CombinedOutput(); !bytes.Contains(output, []byte("not enough memory")) {
		t.Errorf("1000 levels give %s", output)
	}
	if peak := peakMiB(t, table(7000, 200, "220MiB")...); peak > 220 {
		t.Errorf("200 levels took %d MiB", peak)
	}
}

func TestGOGCTurnsTheCollectorOff(t *testing.T) {
	sweep := exec.Command("ridgeless", "sweep", "double-descent", "--set", "n=20", "--set", "repeats=100", "--backend", "cpu", "--out", t.TempDir())
	sweep.Env = append(os.Environ(), "GOGC=off", "GODEBUG=gctrace=1")
	output, err := sweep.CombinedOutput()
	check.OK(t, err)
	if bytes.Contains(output, []byte("gc 1 @")) {
		t.Error("it collected garbage")
	}
}
