package settings_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ridgeless/ridgeless/internal/sim/presets"
	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

func TestMain(m *testing.M) { check.Main(m) }

func parse(t rapid.TB, text string, overrides ...string) *settings.Settings {
	t.Helper()
	s, err := settings.Parse("test", text, overrides...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func column(s *settings.Settings, name string) string {
	var values []string
	for _, cell := range s.Cells {
		values = append(values, settings.Format(cell.Values[name]))
	}
	return strings.Join(values, " ")
}

const cases = `
n = 10
gamma = [2, 3]
[[case]]
name = "flat"
[[case]]
name = "steep"
d = 7
covariance = { kind = "ar1", rho = [0.1, 0.2] }
`

func TestGrid(t *testing.T) {
	for _, c := range []struct {
		text, set, column, want string
	}{
		{"n = 100\ngamma = 2.3", "", "d", "230"},
		{"n = [10, 20]\ngamma = [1.5, 2]", "", "d", "15 20 30 40"},
		{"n = 4\nd = [6, 1e9]", "", "gamma", "1.5 250000000"},
		{"n = 10\ngamma = [2, 2.01, 2.0]", "", "d", "20"},
		{"n = 1000\ngamma = { from = 0.1, to = 0.7, steps = 4 }", "", "gamma", "0.1 0.3 0.5 0.7"},
		{"n = 1000\ngamma = { from = 0.1, to = 10, steps = 5, log = true }", "", "gamma", "0.1 0.316227766017 1 3.16227766017 10"},
		{"d = 5\nn = { from = 1, to = 3, steps = 7 }", "", "n", "1 2 3"},
		{"n = 10\nd = [{ from = 1, to = 2, steps = 2 }, 9]", "", "d", "1 2 9"},
		{"n = 1\nd = 1\ncovariance = { kind = 'ar1', rho = [{ from = -0.1, to = 0.2, steps = 4 }, -0.0] }", "", "covariance.rho", "-0.1 0 0.1 0.2"},
		{"n = 1\nd = 1\n[covariance]\nkind = ['identity', 'ar1']\nrho = [0.1, 0.2]", "", "covariance.rho", " 0.1 0.2"},
		{"n = 1\nd = 1\nprior = 'spiked:spikes=1, strength=3'", "", "prior.floor", "1"},
		{"n = 1\nd = 1\nseed = 9007199254740993", "", "seed", "9007199254740993"},
		{"\ufeffn = 1\r\nd = 3\r\n", "", "d", "3"},
		{"model = 'random-features'\nn = 10\nd = 5\ngamma = 4", "", "width", "20"},
		{cases, "", "d", "20 30 7 7"},
		{cases, "", "case", "flat flat steep steep"},
		{"n = 1\nd = 4\n[[case]]\nname = 'a'\ngamma = 3", "", "d", "3"},

		{"n = 10\ngamma = 2", "d=[5,6]", "gamma", "0.5 0.6"},
		{"n = 10\nd = 2", "gamma=3", "d", "30"},
		{"n = 1\nd = 1", "covariance=ar1:rho=0.5 covariance=exponential", "covariance.rho", ""},
		{cases, "gamma=4", "d", "40 40 40"},
		{cases, "covariance.kind=exponential", "covariance.kind", "exponential exponential exponential"},
		{"n = 1\nd = 1\nnoise = 2\nprior.normalize = 'norm'", "model=mixture", "noise", ""},
		{"model = 'random-features'\nn = 10\nd = 5\ngamma = 4", "d=6", "width", "24"},
		{"model = 'random-features'\nn = 10\nd = 5\ngamma = 4", "width=10", "gamma", "2"},
	} {
		if got := column(parse(t, c.text, strings.Fields(c.set)...), c.column); got != c.want {
			t.Errorf("%q with %q: %s is %q, want %q", c.text, c.set, c.column, got, c.want)
		}
	}
}

func TestMethods(t *testing.T) {
	s := parse(t, `
n = 5
d = 9
estimators = ["ridge", "optimal", "descent", "empirical"]
ridge.lambda = [1, "loo"]
optimal = { snr = 2, prior = { kind = "ar1", rho = 0.5 } }
descent = { preconditioner = ["identity", "glasso"], steps = 0 }
empirical = { covariance = ["diagonal", "glasso"], alpha = [0.1, 0.2] }`)
	var keys []string
	for _, method := range s.Cells[0].Methods {
		keys = append(keys, method.Key)
	}
	const descent = "descent.method=gradient descent.preconditioner=%s descent.start=zero descent.steps=0 %sestimator=descent"
	want := []string{
		"estimator=ridge ridge.lambda=1",
		"estimator=ridge ridge.lambda=loo",
		"estimator=optimal optimal.prior.kind=ar1 optimal.prior.rho=0.5 optimal.snr=2",
		fmt.Sprintf(descent, "identity", ""),
		fmt.Sprintf(descent, "glasso", "empirical.alpha=0.1 "),
		fmt.Sprintf(descent, "glasso", "empirical.alpha=0.2 "),
		"empirical.covariance=diagonal empirical.cv=loo estimator=empirical",
		"empirical.alpha=0.1 empirical.covariance=glasso empirical.cv=loo estimator=empirical",
		"empirical.alpha=0.2 empirical.covariance=glasso empirical.cv=loo estimator=empirical",
	}
	if !slices.Equal(keys, want) {
		t.Fatalf("the methods are\n%s", strings.Join(keys, "\n"))
	}
	if m := s.Cells[0].ModelMethods(); m[0].Interpolates() || !m[2].Interpolates() || m[3].Interpolates() || m[5].Estimates()[0].Alpha != 0.2 {
		t.Errorf("the model gets %+v", m)
	}
	if want := []string{"ridge.lambda", "descent.preconditioner", "empirical.covariance", "empirical.alpha"}; !slices.Equal(s.Axes, want) {
		t.Errorf("the axes are %v", s.Axes)
	}
}

func TestBadSettings(t *testing.T) {
	const sized, thousand = "n = 5\nd = 9\n", " = { from = 1, to = 1000, steps = 1000 }\n"
	for _, c := range []struct{ text, set, want string }{
		{sized + "repaets = 3", "", `unknown key "repaets"; did you mean "repeats"?`},
		{sized + "rho = 0.5", "", `did you mean "covariance.rho"?`},
		{sized + "[covarience]\nkind = 'ar1'", "", `did you mean "covariance.kind"?`},
		{sized + "[ridge]\nlambda = 1\nnoise = 2", "", `unknown key "ridge.noise"; did you mean "noise"?`},
		{sized + "gama = { from = 1, to = 2, steps = 2 }", "", `unknown key "gama"; did you mean "gamma"?`},
		{sized + "[[cases]]\nname = 'a'", "", `did you mean "case"?`},
		{sized + "estimators = ['minnorm']", "", `did you mean "min-norm"?`},
		{sized + "estimators = ['svm']", "", `the linear model has no estimator "svm"`},
		{sized + "estimators = []", "", "estimators is an empty list"},
		{"n = 0\nd = 3", "", "n takes a whole number from 1 to 10,000,000, not 0"},
		{"n = 2.5\nd = 3", "", "not 2.5"},
		{"n = '5'\nd = 3", "", `not "5"`},
		{"n = [[5]]\nd = 3", "", "not a list"},
		{"d = 3", "", "n is missing"},
		{"n = 3", "", "gamma or d is missing"},
		{sized + "gamma = 2", "", "not both"},
		{"n = 3\ngamma = 0.1", "", "give d = 0"},
		{"n = 3\ngamma = 1e300", "", "must be from 1 to"},
		{sized + "noise = nan", "", "noise takes a finite number, not NaN"},
		{sized + "covariance.kind = 'ar1'", "", "covariance.rho is missing"},
		{sized + "covariance.kind = 'inverse'", "", "covariance.kind takes identity, ar1"},
		{sized + "covariance.rho = 0.5", "", "covariance.rho does not apply"},
		{sized + "optimal.prior.rho = 0.5", "", "optimal.prior.rho does not apply"},
		{sized + "covariance = { kind = 'file', path = 'absent.csv' }", "", `there is no file "absent.csv"`},
		{sized + "model = 'mixture'\nnoise = 2", "", "noise does not apply to the mixture model"},
		{sized + "model = 'mixture'\ncenter.direction = 'botom'", "", `did you mean "bottom"?`},
		{sized + "ridge = 0.1", "", "ridge is a table, with keys such as ridge.lambda"},
		{sized + "noise = { from = 0, to = 1, steps = 3, log = true }", "", "needs positive ends"},
		{sized + "noise = { from = 0, to = 1, step = 3 }", "", `did you mean "steps"?`},
		{sized + "noise = { from = 0, to = 1 }", "", "a range is written"},
		{sized + "noise = { from = 0, to = 1, steps = 1e9 }", "", "a range of 1,000,000,000 steps is too long"},
		{"n" + thousand + "d" + thousand + "noise" + thousand, "", "a grid of 1,000,000,000 cells, and the limit is 100,000"},
		{sized + "repeats = 9999999", "", "the sweep is too large"},
		{sized + "[[case]]\nnoise = 1", "", "needs a name"},
		{sized + "[[case]]\nname = 'a'\n[[case]]\nname = 'a'", "", `two [[case]] tables have the name "a"`},
		{sized + "[[case]]\nname = 'a'\nwidth = 3", "", `case "a": width does not apply to the linear model`},
		{sized + "[case]\nname = 'a'", "", "write [[case]]"},
		{sized + "plot.formats = ['gif']", "", "svg, png or pdf"},
		{sized + "noise = 0,5", "", "not valid TOML at line 3"},
		{sized + "n = 6", "", "not valid TOML"},
		{sized + "noise = " + strings.Repeat("[", 1<<20), "", "not valid TOML"},
		{sized, "case=[{name='a'}]", "only at the top level of the file"},
		{sized, "prior=['identity','ar1:rho=0.5']", "a list holds kinds alone"},
		{sized, "nois=1", `in the overrides: unknown key "nois"; did you mean "noise"?`},
		{sized, "noise", "KEY=VALUE"},
		{sized, "estimators=[ridge]", "is not a TOML value"},
		{sized, "covariance.rho=0.5", "covariance.rho does not apply"},
	} {
		_, err := settings.Parse("test", c.text, strings.Fields(c.set)...)
		if !errors.Is(err, badinput.Err) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%.80q with %q: got %v, want one line with %q", c.text, c.set, err, c.want)
		}
	}
}

func TestAnOptionWithoutEffectGetsANotice(t *testing.T) {
	const text = "n = 5\nd = 9\nridge.lambda = 1"
	if s := parse(t, text, "estimators=optimal"); s.Notices != nil {
		t.Errorf("dropping an estimator gave %q", s.Notices)
	}
	if s := parse(t, text, "descent.steps=3"); len(s.Notices) != 1 || !strings.Contains(s.Notices[0], "descent.steps has no effect") {
		t.Errorf("the notices are %q", s.Notices)
	}
}

func TestFilesAreKeyedByTheirNumbers(t *testing.T) {
	folder := t.TempDir()
	for name, content := range map[string]string{
		"a.csv": "3\n4\n", "b.csv": "3.0,4.0\r\n", "c.csv": "3\n5\n",
		"a.toml": "model = 'mixture'\nn = 1\nd = 2\ncenter.direction = ['a.csv', 'b.csv', 'c.csv', 'top', 2]",
	} {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	s, err := settings.Load(filepath.Join(folder, "a.toml"))
	if err != nil {
		t.Fatal(err)
	}
	if len(s.Cells) != 4 || strings.Contains(s.Cells[0].Key, "a.csv") {
		t.Fatalf("%d cells, the first of them %s", len(s.Cells), s.Cells[0].Key)
	}
	for k, center := range map[int]string{0: "{Norm:5 Direction:file Rank:0 Vector:[3 4]}", 3: "{Norm:1 Direction:rank Rank:2 Vector:[]}"} {
		if got := fmt.Sprintf("%+v", s.Cells[k].Population); !strings.Contains(got, center) {
			t.Errorf("cell %d has the settings %s", k, got)
		}
	}
	checkRoundTrip(t, s)
}

func checkRoundTrip(t rapid.TB, s *settings.Settings) {
	t.Helper()
	again := parse(t, s.TOML())
	if again.TOML() != s.TOML() || !slices.Equal(again.Columns, s.Columns) || !reflect.DeepEqual(again.Plot, s.Plot) || len(again.Cells) != len(s.Cells) {
		t.Fatalf("these settings\n%s\ncame back as\n%s", s.TOML(), again.TOML())
	}
	for i, cell := range s.Cells {
		other := again.Cells[i]
		if other.Key != cell.Key || !reflect.DeepEqual(other.Values, cell.Values) ||
			!slices.EqualFunc(other.Methods, cell.Methods, func(a, b settings.Method) bool { return a.Key == b.Key }) {
			t.Fatalf("cell %v came back as %v", cell.Values, other.Values)
		}
	}
}

func TestPresetsRoundTrip(t *testing.T) {
	for _, name := range presets.Names() {
		s, err := settings.Load(name)
		if err != nil || s.Notices != nil {
			t.Fatalf("%s: %v", name, err)
		}
		checkRoundTrip(t, s)
	}
}

func TestResolvedSettingsRoundTrip(t *testing.T) {
	overrides := []string{"d=[3,4]", "gamma=2.5", "model=mixture", "model=['linear','mixture']", "estimators=ridge", "covariance=exponential",
		"covariance=spiked:spikes=1,strength=2", "sampler=['auto','direct']", "repeats=[1,2]", "plot.logx=false", "ridge.lambda=[1e-20,'loo']"}
	rapid.Check(t, func(t *rapid.T) {
		set := rapid.SliceOfN(rapid.SampledFrom(overrides), 0, 5).Draw(t, "overrides")
		set = append(set, fmt.Sprintf("seed=%d", rapid.Int64().Draw(t, "seed")))
		if noise := rapid.Float64Range(0, 1e300).Draw(t, "noise"); !slices.Contains(set, "model=mixture") {
			set = append(set, fmt.Sprintf("noise=%e", noise))
		}
		s, err := parse(t, cases, set...).WithOwn([]settings.Own{{Name: "my " + rapid.String().Draw(t, "name"), Version: "1"}})
		if err != nil {
			t.Fatal(err)
		}
		checkRoundTrip(t, s)
	})
}

func FuzzParse(f *testing.F) {
	f.Add(cases, "d=3")
	for _, name := range presets.Names() {
		preset, _ := presets.Find(name)
		f.Add(preset.Text, "n=[1,2]")
	}
	f.Fuzz(func(t *testing.T, text, override string) {
		if strings.Contains(text+override, "path") || strings.Contains(text+override, "/dev") {
			t.Skip("it would read the machine's files")
		}
		s, err := settings.Parse("test", text, override)
		if err == nil {
			checkRoundTrip(t, s)
		} else if !errors.Is(err, badinput.Err) {
			t.Fatal(err)
		}
	})
}

func TestAPresetThatHidesAFileSaysSo(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("descent", []byte("n = 3\nd = 5"), 0o666); err != nil {
		t.Fatal(err)
	}
	if s, err := settings.Load("descent"); err != nil || len(s.Notices) != 1 || !strings.Contains(s.Notices[0], "./descent") {
		t.Errorf("got %+v, %v", s, err)
	}
	if s, err := settings.Load("./descent"); err != nil || s.Cells[0].N != 3 {
		t.Errorf("got %+v, %v", s, err)
	}
}
