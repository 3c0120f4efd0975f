// Package settings reads a sweep's TOML, and expands its lists, ranges and cases
// into a grid of cells. It checks keys, types, words and sizes; whether the
// values make sense together is for the model to say.
package settings

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/sim/plan"
	"github.com/ridgeless/ridgeless/internal/sim/presets"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// Settings are a sweep with every default filled in. They are for reading only.
type Settings struct {
	Name  string // of the preset, or of the file without its extension
	Cells []Cell
	Plot  Plot

	Columns []string // the parameters that some cell or method has, in the order of the tables
	Axes    []string // those of them that were given several values
	Details []string // the columns that are computed only because they are asked for
	Own     []Own    // estimators that every cell has besides its built-in ones
	Notices []string // on settings that have no effect
	Doubt   error    // a question about a file of samples, which must be settled before any trial runs

	resolved *document
}

// Values holds parameters under their dotted keys. Each is an int64, a float64,
// a string or a bool.
type Values = keys.Values

// A Cell is one point of the grid.
type Cell struct {
	model.Cell
	Seed    int64
	Repeats int
	Methods []Method
	Values  Values
	Key     string // equal for cells that give the same trials under the same sampler

	Validated bool   // its ridge fits have the columns loo and gcv
	Formulas  Values // the settings that follow another, as they were given

	fromGamma bool   // its size follows from gamma, and not the reverse
	order     string // the path of the file whose names put the features of its other files in order
}

// A Method is an estimator with one value for each of its options.
type Method struct {
	plan.Method
	Values Values // the options, and the name under "estimator"
	Key    string // equal for methods that give the same result in a trial

	Formulas Values // the options that follow another setting, as they were given

	own *Own // nil for a built-in estimator
}

// Load reads the preset or the TOML file that spec names; "-" is the standard
// input. Each override is KEY=VALUE. Its errors match [badinput.Err].
func Load(spec string, overrides ...string) (*Settings, error) {
	return Functions(nil).Load(spec, overrides...)
}

// Load is [Load] for settings that give the functions options.
func (f Functions) Load(spec string, overrides ...string) (*Settings, error) {
	if spec == "-" {
		return f.read(os.Stdin, origin{name: "sweep", label: "standard input"}, overrides)
	}
	if preset, ok := presets.Find(spec); ok {
		s, err := f.Parse(spec, preset.Text, overrides...)
		if info, statErr := os.Stat(spec); err == nil && statErr == nil && !info.IsDir() {
			s.Notices = append(s.Notices, fmt.Sprintf("%s is the preset; for the file of that name, write ./%[1]s", spec))
		}
		return s, err
	}
	file, err := os.Open(spec)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, badinput.Errorf("%q is neither a preset nor a file%s", spec, Suggest(spec, presets.Names()))
	} else if err != nil {
		return nil, badinput.Errorf("%w", err)
	}
	defer file.Close()
	name := strings.TrimSuffix(filepath.Base(spec), filepath.Ext(spec))
	return f.read(file, origin{name: name, label: spec, folder: filepath.Dir(spec)}, overrides)
}

// Parse reads settings from TOML text. Paths in it start from the working directory.
func Parse(name, text string, overrides ...string) (*Settings, error) {
	return Functions(nil).Parse(name, text, overrides...)
}

// Parse is [Parse] for settings that give the functions options.
func (f Functions) Parse(name, text string, overrides ...string) (*Settings, error) {
	return f.read(strings.NewReader(text), origin{name: name, label: name}, overrides)
}

// An origin says where settings came from.
type origin struct {
	name   string
	label  string // for messages
	folder string // where relative paths start
}

func (f Functions) read(r io.Reader, from origin, overrides []string) (*Settings, error) {
	doc, err := decode(r, from.folder, f)
	if err != nil {
		return nil, badinput.Errorf("%s: %w", from.label, err)
	}
	for _, override := range overrides {
		if err := doc.override(override); err != nil {
			return nil, badinput.Errorf("%v: %w", option.Overrides, err)
		}
	}
	s, err := expand(from.name, doc)
	if err != nil {
		return nil, badinput.Errorf("%s: %w", from.label, err)
	}
	return s, nil
}

// ModelMethods returns the cell's methods as its model takes them.
func (c Cell) ModelMethods() []plan.Method {
	methods := make([]plan.Method, len(c.Methods))
	for i, method := range c.Methods {
		methods[i] = method.inCell(c.Values)
		methods[i].ReportsValidation = c.Validated && method.IsRidge()
	}
	return methods
}

// Features returns the size that gamma stands for: d, or the number of random features.
func (c Cell) Features() int { return c.Values.Count(model.KindOf(c.Model).Size) }

// Seen returns the key that counts the features which the cell's estimators see.
func (c Cell) Seen() string {
	if c.Values[model.StudentSize] != nil {
		return model.StudentSize
	}
	return model.KindOf(c.Model).Size
}

// Label tells a cell or a method from the others of the sweep, as in
// "n=200 d=400 covariance.rho=0.5" or "ridge ridge.lambda=0.1".
func (s *Settings) Label(v Values) string {
	var parts []string
	if name, ok := v["estimator"].(string); ok {
		parts = append(parts, name)
	}
	for _, column := range s.Columns {
		if value, ok := v[column]; ok && (column == "n" || column == "d" || slices.Contains(s.Axes, column)) {
			parts = append(parts, column+"="+Format(value))
		}
	}
	return strings.Join(parts, " ")
}

// Format returns a value as the tables spell it.
func Format(value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case float64:
		return table.Number(value)
	}
	return fmt.Sprint(value)
}

// Number returns a numeric value as a float64.
func Number(value any) (float64, bool) { return keys.AsNumber(value) }
