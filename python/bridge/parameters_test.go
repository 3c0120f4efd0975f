package main

import (
	"cmp"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

var dataclassField = regexp.MustCompile(`(?m)^    ([a-z]\w*): .* = (.*)$`)

// pythonDefaults returns the default of each parameter of the estimators in some modules.
// Of two classes that share a parameter, the first counts.
func pythonDefaults(t *testing.T, modules ...string) map[string]string {
	t.Helper()
	defaults := map[string]string{}
	for _, module := range modules {
		source, err := os.ReadFile("../ridgeless/" + module + ".py")
		if err != nil {
			t.Fatal(err)
		}
		for _, field := range dataclassField.FindAllStringSubmatch(string(source), -1) {
			defaults[field[1]] = cmp.Or(defaults[field[1]], field[2])
		}
	}
	return defaults
}

// scikit-learn finds an estimator's parameters in its signature, so Python must list them.
func TestPythonsParametersAreTheDeclaredOptions(t *testing.T) {
	want := map[string]string{"covariate_columns": "None", "levels": "None", "missing": "None", "probability": "False", "progress": "True"} // Python's own
	for _, d := range job.Declarations(new(job.Fit), new(job.Compute)) {
		switch d.Value.(type) {
		case *bool:
			want[d.JSON] = "False"
		case *job.Negated:
			want[d.JSON] = "True"
		default:
			want[d.JSON] = "None"
		}
		if d.Default != "" {
			want[d.JSON] = strconv.Quote(d.Default)
		}
	}
	delete(want, "")         // the command's own
	delete(want, "classify") // the class says it
	if got := pythonDefaults(t, "_base", "_linear", "_regressors", "_classifier"); !maps.Equal(got, want) {
		t.Errorf("Python has\n%v\nand package job declares\n%v", got, want)
	}
}

func TestAnOptionIsSpelledAsItsParameter(t *testing.T) {
	var got []string
	for _, o := range []option.Option{
		option.Lambda, option.Series, option.Covariate, option.Classify, option.Out,
		option.Impute.Set("mean"), option.Missing.Set("-9"), option.Missing.Set(""), option.Transpose,
	} {
		got = append(got, asParameter(o))
	}
	want := `penalty|series=True|covariates=|ridgeless.Classifier|out=|impute="mean"|missing=-9|missing=()|`
	if got := strings.Join(got, "|"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
