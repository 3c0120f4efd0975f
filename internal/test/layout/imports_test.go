// Package layout tests the repository as a whole: the direction of its imports,
// and the names that its makefiles use.
package layout

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const (
	root   = "../../.."
	module = "github.com/ridgeless/ridgeless/"
)

// A package may import only those of its own layer, and of the layers listed before it.
// Its layer is the one that names the nearest folder around it.
var layers = [][]string{
	{"internal/util"},
	{"backend"},
	{"cpu", "cuda"},
	{"backend/auto"},
	{"internal/output"},

	{"estimators/covariance/glasso"},
	{"internal/operator"},
	{"internal/data/npy", "internal/data/table"},
	{"sweep/theory"},

	{"internal/fit"},
	{"estimators/descent"},
	{"internal/fit/rule"},
	{"internal/fit/holdout"},
	{"internal/fit/bands", "internal/fit/kernel"},
	{"internal/fit/problem"},
	{"internal/fit/reduce"},
	{"estimators"},
	{"labelled"},

	{"internal/data/parquet", "internal/data/record"},
	{"internal/data/guess"},
	{"internal/data/format"},
	{"internal/data/roles"},
	{"internal/sim/population"},
	{"internal/sim/risk"},
	{"internal/sim/plan"},
	{"internal/sim"},
	{"sweep"},
	{"internal/job"},
	{"bench"},
	{"cmd", "python"},

	{"estimators/gram", "estimators/covariance"}, // for users alone
	{"examples", "internal/test"},
}

// layerOf returns the index of a package's layer, or -1 if it has none.
func layerOf(path string) int {
	layer, longest := -1, 0
	for index, folders := range layers {
		for _, folder := range folders {
			if strings.HasPrefix(path+"/", module+folder+"/") && len(folder) > longest {
				layer, longest = index, len(folder)
			}
		}
	}
	return layer
}

type listed struct {
	ImportPath, Dir string
	Imports, Deps   []string
}

// list returns the packages that match some patterns, which start from the root.
func list(t *testing.T, patterns ...string) (packages []listed) {
	t.Helper()
	command := exec.Command("go", append([]string{"list", "-json=ImportPath,Dir,Imports,Deps"}, patterns...)...)
	command.Dir, command.Stderr = root, t.Output()
	output, err := command.Output()
	if err != nil {
		t.Fatalf("go list %v: %v", patterns, err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		// Go's cache of test results sees only the files that this process has read.
		if _, err := os.ReadDir(p.Dir); err != nil {
			t.Fatal(err)
		}
		packages = append(packages, p)
	}
	return packages
}

func TestImportsPointOneWay(t *testing.T) {
	for _, p := range list(t, "./...") {
		name, layer := strings.TrimPrefix(p.ImportPath, module), layerOf(p.ImportPath)
		if layer < 0 {
			t.Errorf("%s is in no layer", name)
			continue
		}
		for _, imported := range p.Imports {
			if layerOf(imported) > layer {
				t.Errorf("%s imports %s, of a later layer", name, strings.TrimPrefix(imported, module))
			}
		}
	}
}

func TestHeavyLibrariesAreLinkedOnlyWhereNeeded(t *testing.T) {
	const workbooks, plots, graphs = "github.com/xuri/excelize", "gonum.org/v1/plot", "gorgonia.org/gorgonia"
	unwanted := map[string][]string{
		"labelled":      {workbooks, plots, graphs, module + "internal/data/parquet"},
		"cmd/ridgeless": {graphs},
	}
	for _, p := range list(t, "./...") {
		name := strings.TrimPrefix(p.ImportPath, module)
		for _, library := range unwanted[name] {
			if slices.ContainsFunc(p.Deps, func(path string) bool { return strings.HasPrefix(path, library) }) {
				t.Errorf("%s links %s", name, library)
			}
		}
	}
}
