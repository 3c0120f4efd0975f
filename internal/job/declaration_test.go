package job

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/estimators/covariance/glasso"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/labelled"
)

var update = flag.Bool("update", false, "rewrite the manual's table of options")

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func code(text string) string {
	if text == "" {
		return ""
	}
	return "`" + text + "`"
}

var placeholder = regexp.MustCompile("`(.*)`")

func tableRow(d Declaration, command string) string {
	usage := "--" + d.Flag
	if word := placeholder.FindStringSubmatch(d.Help); word != nil {
		usage += " " + word[1]
	}
	meaning := command + d.Help
	if d.Default != "" {
		meaning += " (default " + d.Default + ")"
	}
	return fmt.Sprintf("| %s | %s | %s |\n", code(usage), code(strings.TrimSuffix(d.InPython(), "=")), meaning)
}

func optionsTable() string {
	shared := Declarations(new(Request))
	table := "| Flag | Python | Meaning |\n|---|---|---|\n"
	for _, part := range []struct {
		command      string
		declarations []Declaration
	}{
		{"", shared},
		{"`fit`: ", Declarations(new(Fit))[len(shared):]},
		{"`compare`: ", Declarations(new(Compare))[len(shared):]},
	} {
		for _, d := range part.declarations {
			table += tableRow(d, part.command)
		}
	}
	return table
}

func TestTheManualHasTheTableOfOptions(t *testing.T) {
	const path, start, end = "../../docs/fitting.md", "<!-- options -->\n", "<!-- end of options -->\n"
	page := read(t, path)
	before, rest, _ := strings.Cut(page, start)
	_, after, found := strings.Cut(rest, end)
	want := before + start + "\n" + optionsTable() + "\n" + end + after
	switch {
	case !found:
		t.Errorf("%s lacks the lines %q and %q", path, start, end)
	case *update:
		if err := os.WriteFile(path, []byte(want), 0o644); err != nil {
			t.Fatal(err)
		}
	case page != want:
		t.Errorf("the table in %s is stale: run go test ./internal/job -update", path)
	}
}

func TestTheDefaultsAreTheLibrarys(t *testing.T) {
	kind, _ := estimators.Estimator{}.Kind()
	defaults := map[string]any{"folds": labelled.DefaultFolds, "tol": glasso.DefaultTol, "precision": estimators.Double, "estimator": kind.Name, "seed": 1}
	for _, d := range Declarations(new(Fit), new(Compare), new(Glasso)) {
		if want := fmt.Sprint(defaults[d.Flag]); d.Default != "" && d.Default != want {
			t.Errorf("--%s has the default %s, want %s", d.Flag, d.Default, want)
		}
	}
}

func TestMessagesNameOnlyDeclaredOptions(t *testing.T) {
	flags := []string{option.Out.Name, option.Overrides.Name} // a sweep's
	for _, d := range Declarations(new(Fit), new(Compare), new(Compute), new(Reading)) {
		flags = append(flags, d.Flag)
	}
	names := regexp.MustCompile(`Option\{Name: "(.*?)"`).FindAllStringSubmatch(read(t, "../util/option/option.go"), -1)
	if len(names) == 0 {
		t.Fatal("found no option")
	}
	for _, name := range names {
		if !slices.Contains(flags, name[1]) {
			t.Errorf("there is no flag --%s", name[1])
		}
	}
}
