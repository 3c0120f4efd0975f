package estimators_test

import (
	"math"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestNISTCertifiedCoefficients(t *testing.T) {
	for name, digits := range map[string]float64{
		"Norris": 10, "Pontius": 10, "Longley": 10, "NoInt1": 14, "NoInt2": 14,
		"Wampler1": 8, "Wampler2": 10, "Wampler3": 8, "Wampler4": 7, "Wampler5": 5, "Filip": 6,
	} {
		t.Run(name, func(t *testing.T) {
			certified, rows := readNIST(t, name)
			e, d := estimators.Estimator{Lambda: new(0.0), NoIntercept: strings.HasPrefix(name, "NoInt")}, len(certified)
			if !e.NoIntercept {
				d--
			}
			x := check.Entries(len(rows), d, func(i, j int) float64 {
				if len(rows[i]) > 2 {
					return rows[i][j+1]
				}
				return math.Pow(rows[i][1], float64(j+1))
			})
			model := fit(t, e, x, check.Rows(rows...).ColView(0))
			wantRank(t, model, d)
			asListed := check.Rows(rows...).Slice(0, len(rows), 1, len(rows[0]))
			for _, m := range []*estimators.Model{model, fit(t, e, asListed, check.Rows(rows...).ColView(0))} {
				if notices := m.Structure.Notices(nil); notices != nil {
					t.Errorf("a structure was found: %q", notices)
				}
			}
			got, worst := append(model.Intercepts(), model.Weights().RawMatrix().Data...), 0.0
			for k, value := range got[len(got)-len(certified):] {
				worst = max(worst, math.Abs(value/certified[k]-1))
			}
			if t.Logf("%.1f digits", -math.Log10(worst)); !(-math.Log10(worst) >= digits) {
				t.Errorf("want %v digits", digits)
			}
		})
	}
}

// readNIST returns the certified coefficients, and the rows with the target first.
func readNIST(t *testing.T, name string) (certified []float64, rows [][]float64) {
	text, err := os.ReadFile("../../shared/data/nist/" + name + ".dat")
	if os.IsNotExist(err) {
		t.Skip("the NIST data is absent")
	}
	check.OK(t, err)
	numbers := func(line string) (values []float64) {
		for field := range strings.FieldsSeq(line) {
			value, err := strconv.ParseFloat(field, 64)
			check.OK(t, err)
			values = append(values, value)
		}
		return values
	}
	for _, match := range regexp.MustCompile(`(?m)^\s+B\d+\s+(\S+)`).FindAllStringSubmatch(string(text), -1) {
		certified = append(certified, numbers(match[1])...)
	}
	for _, line := range strings.Split(string(text), "\n")[60:] {
		if row := numbers(line); row != nil {
			rows = append(rows, row)
		}
	}
	return certified, rows
}
