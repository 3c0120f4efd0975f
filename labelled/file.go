package labelled

import (
	"archive/zip"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/fit/kernel"
	"github.com/ridgeless/ridgeless/internal/output/atomicfile"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/finite"
)

// format is the latest version of model files. Load opens every one up to it.
const format = 4

// oldestFormat returns the first version that holds the model, so that as many
// releases as can read it rightly do. Version 2 adds codes for missing values,
// covariates and kernels. Version 3 adds labels that the odds decide, and samples without a prediction.
// Version 4 adds the probabilities of multinomial regression, and features made of levels.
func (m *Model) oldestFormat() int {
	if m.features.Sources != nil || slices.ContainsFunc(m.calibrations, func(c calibration) bool { return c.Softmax }) {
		return 4
	}
	if m.nullVectors.Dense != nil || slices.ContainsFunc(m.calibrations, func(c calibration) bool { return c.Decides }) {
		return 3
	}
	if m.terms != nil || m.HasKernel() || slices.ContainsFunc(m.features.Missing, func(code string) bool { return code != "" }) {
		return 2
	}
	return 1
}

// meta is the member meta.json of a model file.
type meta struct {
	Format   int      `json:"format"`
	Features Features `json:"features"`
	Targets  []Output `json:"targets"`
	Settings settings `json:"settings"`

	Covariates   []Term        `json:"covariates,omitempty"`
	Kernel       *kernelMeta   `json:"kernel,omitempty"`
	Calibrations []calibration `json:"calibration,omitempty"` // one for each target

	// Each says that the member of its name is there.
	Ranges      bool `json:"ranges,omitempty"`
	NullVectors bool `json:"null_vectors,omitempty"`
}

type kernelMeta struct {
	Kind    string `json:"kind"`
	Degree  int    `json:"degree,omitempty"`
	Samples int    `json:"samples"`
}

func (k kernelMeta) kernel() estimators.Kernel {
	return estimators.Kernel{Kind: k.Kind, Degree: k.Degree}
}

func (m *Model) meta() meta {
	about := meta{Format: m.oldestFormat(), Features: m.features, Targets: m.outputs, Settings: m.settings, Covariates: m.terms, Calibrations: m.calibrations}
	about.Ranges, about.NullVectors = m.ranges.Dense != nil, m.nullVectors.Dense != nil
	if e := m.linear.Expansion(); e != nil {
		about.Kernel = &kernelMeta{e.Kernel.Kind, e.Kernel.Degree, e.Samples.RawMatrix().Rows}
	}
	return about
}

// valid reports whether the fields agree, which those from a file may not.
func (about meta) valid() bool {
	if k := about.Kernel; k != nil && (k.Kind == "" || k.Samples < 1 || k.kernel().Validate() != nil || k.kernel() != kernel.WithDegree(k.kernel())) {
		return false
	}
	if about.Calibrations != nil && !slices.EqualFunc(about.Calibrations, about.Targets, calibration.suits) {
		return false
	}
	if about.NullVectors && len(about.Covariates) == 0 {
		return false
	}
	return about.Format >= 1 && about.Features.Valid() && len(about.Targets) > 0 &&
		!slices.ContainsFunc(about.Targets, func(o Output) bool { return o.Classes != nil && len(o.Classes) < 2 })
}

func (c calibration) suits(o Output) bool {
	hasOdds := o.Classes != nil && len(c.Slopes) == o.Columns() && len(c.Offsets) == o.Columns()
	hasNone := c.Slopes == nil && c.Offsets == nil && !c.Decides
	softmaxSuits := !c.Softmax || hasOdds && o.Columns() > 1
	return 0 <= c.Count && c.Count <= mostErrors && (hasOdds || hasNone) && softmaxSuits
}

// Save writes the model as a .npz archive, in one step: a failure leaves an older
// file whole. In NumPy, X @ file["weights"] + file["intercept"] gives the scores of a model
// without covariates or a kernel.
func (m *Model) Save(path string) error { return atomicfile.Write(path, m.Write) }

// Write writes the content of the file that [Model.Save] makes.
func (m *Model) Write(w io.Writer) error {
	archive := zip.NewWriter(w)
	add := func(name string, write func(io.Writer) error) error {
		member, err := archive.CreateHeader(&zip.FileHeader{Name: name, Method: zip.Store})
		if err != nil {
			return err
		}
		return write(member)
	}
	err := add("meta.json", func(w io.Writer) error { return json.NewEncoder(w).Encode(m.meta()) })
	arrays := m.arrays()
	if buffer, ok := w.(*bytes.Buffer); ok { // or it would double, and copy the weights
		buffer.Grow(sizeOf(arrays))
	}
	for _, a := range arrays {
		if err == nil && len(a.values) > 0 {
			err = add(a.name+".npy", func(w io.Writer) error { return npy.Write(w, a.values, npy.C, a.shape...) })
		}
	}
	return cmp.Or(err, archive.Close())
}

// Load reads a model that this or any earlier version saved.
func Load(path string) (*Model, error) {
	m, err := load(path)
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	if err != nil {
		return nil, badinput.Errorf("%s: %w", path, err)
	}
	return m, nil
}

func load(path string) (*Model, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	return Read(file, info.Size())
}

// Read returns the model in the content of a file that [Model.Save] wrote.
func Read(content io.ReaderAt, size int64) (*Model, error) {
	archive, err := zip.NewReader(content, size)
	if err != nil || !slices.ContainsFunc(archive.File, func(member *zip.File) bool { return member.Name == "meta.json" }) {
		return nil, errors.New("not a model that ridgeless wrote, or one that is cut short")
	}
	r := &reader{archive: archive, size: size}
	about, err := r.meta()
	if err != nil {
		return nil, err
	}
	m := &Model{
		linear: r.scorer(about), calibrations: r.calibrations(about),
		features: about.Features, outputs: about.Targets, terms: about.Covariates, settings: about.Settings,
	}
	if about.Settings.Impute != "" {
		m.means = r.read("means", about.Features.Count)
	}
	if about.Ranges {
		m.ranges = newRanges(r.matrix("ranges", rowsOfRanges, about.Features.Count+countRows(about.Covariates)))
	}
	if about.NullVectors {
		m.nullVectors.Dense = r.matrix("null_vectors", countRows(about.Covariates)+1, len(about.Targets))
	}
	if r.err != nil {
		return nil, r.err
	}
	return m, nil
}

// A reader reads the members of a model's file until one fails.
type reader struct {
	archive *zip.Reader
	size    int64
	err     error
}

func (r *reader) meta() (about meta, err error) {
	content, err := r.member("meta.json")
	if err != nil {
		return about, err
	}
	err = json.Unmarshal(content, &about) // which reads the format even if a later one changes the rest
	switch {
	case about.Format > format:
		return about, fmt.Errorf("the model has format %d, and this version of ridgeless reads up to %d: use a newer one", about.Format, format)
	case err != nil:
		return about, fmt.Errorf("meta.json is damaged: %w", err)
	case !about.valid():
		return about, errors.New("meta.json does not describe a model")
	}
	return about, nil
}

func (r *reader) array(name string, shape ...int) ([]float64, error) {
	content, err := r.member(name + ".npy")
	if err != nil {
		return nil, err
	}
	header, values, err := npy.Read(bytes.NewReader(content), int64(len(content)))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", name, err)
	case !slices.Equal(header.Shape, shape):
		return nil, fmt.Errorf("%s has the shape %v, and meta.json calls for %v", name, header.Shape, shape)
	case slices.ContainsFunc(values, finite.Not):
		return nil, fmt.Errorf("%s holds a value that is not finite", name)
	case header.Fortran && len(shape) == 2:
		values = mat.DenseCopyOf(mat.NewDense(shape[1], shape[0], values).T()).RawMatrix().Data
	}
	return values, nil
}

func (r *reader) member(name string) ([]byte, error) {
	const most = 16 << 30
	return npy.Unpack(r.archive, name, r.size, func(length int64) error {
		if length > most {
			return fmt.Errorf("%s is over 16 GiB, which is the limit", name)
		}
		return nil
	})
}
