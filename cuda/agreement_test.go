package cuda_test

import (
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

// runIn runs the command in a folder, and returns what it printed on stderr.
func runIn(t *testing.T, folder string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	command := exec.Command(needCommand(t), args...)
	command.Dir, command.Stderr = folder, &stderr
	if err := command.Run(); err != nil {
		t.Fatalf("%v: %v\n%s", args, err, &stderr)
	}
	return stderr.String()
}

var number = regexp.MustCompile(`-?\d+(\.\d+)?(e[-+]\d+)?`)

// wantAgreement requires the command to write the same file on both backends, but
// that numbers may differ by a tolerance, which is relative for those above 1.
func wantAgreement(t *testing.T, tolerance float64, file string, args ...string) {
	t.Helper()
	linesFrom := func(name string) []string {
		folder := t.TempDir()
		if said := runIn(t, folder, append(args, "--backend", name)...); !strings.Contains(said, "backend: "+name) {
			t.Fatalf("it did not run on %s: %s", name, said)
		}
		text, err := os.ReadFile(filepath.Join(folder, file))
		if err != nil {
			t.Fatal(err)
		}
		return strings.Split(string(text), "\n")
	}
	got, want := linesFrom("cuda"), linesFrom("cpu")
	if len(got) != len(want) || len(want) < 3 {
		t.Fatalf("%s has %d lines, and %d from the CPU", file, len(got), len(want))
	}
	worst := 0.0
	for i := range want {
		if difference := distance(got[i], want[i]); difference <= tolerance {
			worst = max(worst, difference)
		} else {
			t.Errorf("line %d of %s differs by %.1e:\ncuda: %s\n cpu: %s", i+1, file, difference, got[i], want[i])
		}
	}
	t.Logf("%d lines, which differ by at most %.1e", len(want)-1, worst)
}

// distance returns the largest difference between the numbers of two lines, which
// is infinite if anything else differs.
func distance(a, b string) (largest float64) {
	if number.ReplaceAllString(a, "#") != number.ReplaceAllString(b, "#") {
		return math.Inf(1)
	}
	others := number.FindAllString(b, -1)
	for i, text := range number.FindAllString(a, -1) {
		x, _ := strconv.ParseFloat(text, 64)
		y, _ := strconv.ParseFloat(others[i], 64)
		largest = max(largest, math.Abs(x-y)/max(math.Abs(y), 1))
	}
	return largest
}

func TestSweepsAgreeWithTheCPU(t *testing.T) {
	needCommand(t)
	folder, _ := filepath.Abs("testdata/sweeps")
	sweeps, err := os.ReadDir(folder)
	if err != nil {
		t.Fatal(err)
	}
	for _, sweep := range sweeps {
		t.Run(sweep.Name(), func(t *testing.T) {
			t.Parallel()
			wantAgreement(t, 1e-9, "out/trials.csv", "sweep", filepath.Join(folder, sweep.Name()), "--out", "out")
		})
	}
}

func TestFitsAgreeWithTheCPU(t *testing.T) {
	// arrays writes correlated features and a target, and returns their paths.
	arrays := func(n, d string) (x, y string) {
		folder := t.TempDir()
		runIn(t, folder, "simulate", "autoregressive", "--set", "n="+n, "--set", "d="+d, "--out", ".", "--backend", "cpu")
		return filepath.Join(folder, "X.npy"), filepath.Join(folder, "y.npy")
	}
	for _, shape := range [][2]string{{"30", "80"}, {"80", "12"}} {
		x, y := arrays(shape[0], shape[1])
		for _, options := range []string{
			"--estimator ridge --standardize",
			"--estimator min-norm",
			"--estimator optimal --covariance ar1:rho=0.5 --prior ar1:rho=0.3",
			"--estimator empirical --covariance ledoit-wolf",
		} {
			t.Run(shape[0]+"×"+shape[1]+" "+options, func(t *testing.T) {
				wantAgreement(t, 1e-9, "weights.csv", append([]string{"fit", x, "--y", y, "--weights", "weights.csv"}, strings.Fields(options)...)...)
			})
		}
		t.Run(shape[0]+"×"+shape[1]+" glasso", func(t *testing.T) {
			wantAgreement(t, 1e-7, "precision.mtx", "glasso", x, "--alpha", "0.2", "--tol", "1e-9")
		})
	}
}

func TestTheQuickStartAgreesWithTheCPU(t *testing.T) {
	needCommand(t)
	const mostCondition = 1e6 // of a Gram matrix that is inverted, as those near d = n are
	wantAgreement(t, check.Rounding(40, mostCondition), "out/trials.csv", "sweep", "double-descent", "--set", "n=40", "--set", "repeats=2", "--out", "out")
}

func TestAFitOfWheatAgreesWithTheCPU(t *testing.T) {
	needCommand(t)
	wheat, _ := filepath.Abs("../../shared/data/wheat.csv")
	header, err := os.ReadFile(wheat)
	if err != nil {
		t.Skip("the public data is absent")
	}
	target, _, _ := strings.Cut(string(header), ",")
	wantAgreement(t, 1e-9, "weights.csv", "fit", wheat, "--target", strings.Trim(target, `"`), "--weights", "weights.csv")
}
