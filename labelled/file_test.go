package labelled

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/test/check"
)

func writeFile(t *testing.T, content []byte) string {
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

// Users hold files like these, so they must never be written again. The scores are NumPy's.
func TestModelsOfEveryFormatOpen(t *testing.T) {
	for name, c := range map[string]struct {
		sample, label string
		scores        []float64
	}{
		"format1/named.npz":       {"d,kind,b,a,c\n3,u,2,1,NA\n", "v", []float64{0.7919792208276728, -0.3285389386925654, 0.2642881583143001, -0.9357492196217346}},
		"format1/unnamed.npz":     {"1,99,2,3\n", "", []float64{7.044444444444444}},
		"format1/few-indices.npz": {"0 1:3 5:9 100000000:2\n", "", []float64{1.8484848484848488}},
		"format2/codes.npz":       {"b,a\nn.d.,-1\n", "", []float64{3.875}},
		"format1/sparse.npz":      {"0 1:4 2:1\n", "-1", []float64{-1.972972972972973}},
	} {
		t.Run(name, func(t *testing.T) {
			model, err := Load(filepath.Join("testdata", name))
			if err != nil {
				t.Fatal(err)
			}
			file, err := roles.Open(t.Context(), writeFile(t, []byte(c.sample)), roles.Options{Layout: new(model.Features())})
			if err != nil {
				t.Fatal(err)
			}
			defer file.Close()
			p := mustPredict(t, model, file.X)
			for k, want := range c.scores {
				wantNear(t, "a score", p.Scores.At(0, k), want)
			}
			if label := strings.Join(p.Targets[len(p.Targets)-1].Labels, ""); label != c.label {
				t.Errorf("the label is %q, want %q", label, c.label)
			}
		})
	}
}

// edited returns a model of format 1 with one member changed, or left out if it becomes nil.
func edited(t *testing.T, name string, edit func(content []byte) []byte) []byte {
	old, err := zip.OpenReader("testdata/format1/named.npz")
	if err != nil {
		t.Fatal(err)
	}
	defer old.Close()
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, member := range old.File {
		content, _ := fs.ReadFile(old, member.Name)
		if member.Name == name {
			content = edit(content)
		}
		if content != nil {
			w, _ := archive.Create(member.Name)
			w.Write(content)
		}
	}
	archive.Close()
	return file.Bytes()
}

func TestDamagedModelsAreRefused(t *testing.T) {
	inMeta := func(old, text string) []byte {
		return edited(t, "meta.json", func(content []byte) []byte { return bytes.Replace(content, []byte(old), []byte(text), 1) })
	}
	intercept := func(values ...float64) []byte {
		var array bytes.Buffer
		npy.Write(&array, values, npy.C, len(values))
		return edited(t, "intercept.npy", func([]byte) []byte { return array.Bytes() })
	}
	whole := inMeta("", "")
	for cause, content := range map[string][]byte{
		"not a model":                  []byte("a,b\n1,2\n"),
		"cut short":                    whole[:len(whole)-30],
		"has format 5":                 inMeta(`"format":1`, `"format":5,"features":7`),
		"meta.json is damaged":         inMeta("{", "["),
		"exceeded max depth":           inMeta("{", strings.Repeat("[", 1<<16)),
		"does not describe a model":    inMeta(`"count":4`, `"count":4000000000000`),
		"meta.json does not describe":  inMeta(`"format":1`, `"format":2,"kernel":{"kind":"polynomial","samples":3}`),
		"has no coefficients.npy":      inMeta(`"format":1`, `"format":2,"kernel":{"kind":"rbf","samples":3}`),
		"has no covariate_weights.npy": inMeta(`"format":1`, `"format":2,"covariates":[{"name":"age"}]`),
		"has no ranges.npy":            inMeta(`"format":1`, `"format":1,"ranges":true`),
		"describe a model":             inMeta(`"format":1`, `"format":3,"null_vectors":true`),
		"has no means.npy":             edited(t, "means.npy", func([]byte) []byte { return nil }),
		"has the shape [1]":            intercept(1),
		"not finite":                   intercept(1, 2, 3, math.NaN()),
	} {
		_, err := Load(writeFile(t, content))
		wantRefusal(t, err, cause)
	}
}

// The scores and the half-widths are NumPy's, by the formulas of docs/files.md.
func TestModelsWithCovariatesAndKernelsOpen(t *testing.T) {
	for name, want := range map[string][2]float64{
		"covariates.npz": {9.933074140934512, 2.586971580358589},
		"kernel.npz":     {10.065801829127688, 3.4018049567680766},
	} {
		path := filepath.Join("testdata", "format2", name)
		model, err := Load(path)
		check.OK(t, err)
		covariates := []Covariate{{Name: "age", Values: []float64{40}}, {Name: "site", Labels: []string{"west"}}}
		p, err := model.Predict(t.Context(), check.Backend(t), check.Rows([]float64{3, 2}), covariates...)
		check.OK(t, err)
		widths, err := model.HalfWidths(0.75)
		check.OK(t, err)
		wantNear(t, "the score", p.Scores.At(0, 0), want[0])
		wantNear(t, "the half-width", widths[0], want[1])
		if (model.Weights() == nil) != (name == "kernel.npz") {
			t.Errorf("%s has the weights %v", name, model.Weights())
		}
	}
	old, err := Load("testdata/format1/unnamed.npz")
	check.OK(t, err)
	_, err = old.HalfWidths(0.5)
	wantRefusal(t, err, "fit it again")
}

func TestAModelTakesTheOldestFormatThatHoldsIt(t *testing.T) {
	for path, want := range map[string]string{"testdata/format1/named.npz": `"format":1`, "testdata/format2/codes.npz": `"format":2`, "testdata/format3/decided.npz": `"format":3`} {
		model, err := Load(path)
		if err != nil {
			t.Fatal(err)
		}
		saved := writeFile(t, nil)
		if err := model.Save(saved); err != nil {
			t.Fatal(err)
		}
		if content, _ := os.ReadFile(saved); !bytes.Contains(content, []byte(want)) {
			t.Errorf("%s was saved without %s", path, want)
		}
	}
}

// The scores, the odds and the distances are NumPy's, by the formulas of docs/files.md.
func TestModelsWhoseOddsDecideOpen(t *testing.T) {
	model, err := Load("testdata/format3/decided.npz")
	check.OK(t, err)
	x := check.Rows([]float64{1, 0}, []float64{1.5, 0}, []float64{0, 0}, []float64{30, 0})
	p, err := model.Predict(t.Context(), check.Backend(t), x, Covariate{Name: "site", Labels: []string{"u", "u", "w", "v"}})
	check.OK(t, err)
	wantNear(t, "the number", p.Scores.At(0, 0), 0.9758371387015716)
	wantNear(t, "the score", p.Scores.At(1, 1), -0.02245577188389386)
	wantNear(t, "its log-odds", model.Decisions(p.Scores)[1].At(1, 0), 0.09084023265279349)
	if labels := strings.Join(p.Targets[1].Labels, " "); labels != "no yes no yes" || p.Targets[0].has(2) || !slices.Equal(p.Outside, []int{3}) {
		t.Errorf("got %v and the labels %s, with the rows %v outside", p.Targets[0].Values, labels, p.Outside)
	}
}

func TestOlderModelsStillLabelByTheirScores(t *testing.T) {
	model, err := Load("testdata/format2/odds.npz")
	check.OK(t, err)
	p := mustPredict(t, model, check.Rows([]float64{1.5, 0}, []float64{30, 0}))
	probabilities, err := model.Probabilities(p.Scores)
	check.OK(t, err)
	if p.Targets[0].Labels[0] != "no" || probabilities[0].At(0, 1) < 0.5 || p.Notices != nil {
		t.Errorf("got %q at the probability %v, with the notices %q", p.Targets[0].Labels[0], probabilities[0].At(0, 1), p.Notices)
	}
}
