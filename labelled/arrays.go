package labelled

import (
	"cmp"
	"errors"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/estimators"
)

// An array is a member of a model file. One without values is left out.
type array struct {
	name   string
	values []float64
	shape  []int
}

func vector(name string, values []float64) array { return array{name, values, []int{len(values)}} }

// rowsOf returns rows [first, end) of a matrix whose rows lie packed.
func rowsOf(name string, m *mat.Dense, first, end int) array {
	raw := m.RawMatrix()
	return array{name, raw.Data[first*raw.Cols : end*raw.Cols], []int{end - first, raw.Cols}}
}

// whole returns all rows of such a matrix, which may be nil.
func whole(name string, m *mat.Dense) array {
	if m == nil {
		return array{}
	}
	return rowsOf(name, m, 0, m.RawMatrix().Rows)
}

// arrays returns all members but meta.json.
func (m *Model) arrays() (arrays []array) {
	name, linear := "weights", m.linear.RawWeights()
	if e := m.linear.Expansion(); e != nil {
		name, linear = "coefficients", e.Coefficients
		arrays = []array{
			whole("samples", e.Samples), vector("center", e.Center), vector("scales", e.Scales), vector("gamma", e.Gammas),
		}
	}
	end, _ := linear.Dims()
	split := end - countRows(m.terms)
	return append(arrays,
		rowsOf(name, linear, 0, split), rowsOf("covariate_weights", linear, split, end),
		vector("intercept", m.Intercepts()), vector("means", m.means), m.errorsArray(),
		whole("ranges", m.ranges.Dense), whole("null_vectors", m.nullVectors.Dense),
	)
}

// sizeOf returns a little more than the bytes that some arrays take in an archive.
func sizeOf(arrays []array) int {
	const headers = 1 << 13 // with room for what the archive has yet to flush
	size := headers
	for _, a := range arrays {
		size += 8 * len(a.values)
	}
	return size
}

// errorsArray has a column for each target, with zeros below its own count.
func (m *Model) errorsArray() array {
	rows, targets := mostCounted(m.calibrations), len(m.calibrations)
	values := make([]float64, rows*targets)
	for k, c := range m.calibrations {
		for i, size := range c.errors {
			values[i*targets+k] = size
		}
	}
	return array{"errors", values, []int{rows, targets}}
}

func mostCounted(calibrations []calibration) int {
	return slices.MaxFunc(calibrations, func(a, b calibration) int { return cmp.Compare(a.Count, b.Count) }).Count
}

// read returns the named array. It is nil after a failure, and for an empty shape, which has no member.
func (r *reader) read(name string, shape ...int) (values []float64) {
	if r.err == nil && shape[0] > 0 {
		values, r.err = r.array(name, shape...)
	}
	return values
}

// matrix returns the named array as a matrix. It is nil after a failure.
func (r *reader) matrix(name string, rows, columns int) *mat.Dense {
	if values := r.read(name, rows, columns); r.err == nil {
		return mat.NewDense(rows, columns, values)
	}
	return nil
}

// scorer reads the weights, or a kernel's expansion. It is nil after a failure.
func (r *reader) scorer(about meta) *estimators.Model {
	d, columns, covariates := about.Features.Count, countColumns(about.Targets), countRows(about.Covariates)
	name, rows := "weights", d
	if about.Kernel != nil {
		name, rows = "coefficients", about.Kernel.Samples
	}
	values := append(r.read(name, rows, columns), r.read("covariate_weights", covariates, columns)...)
	intercepts := r.read("intercept", columns)
	if r.err != nil {
		return nil
	}
	linear := mat.NewDense(rows+covariates, columns, values)
	if about.Kernel == nil {
		return estimators.NewModel(linear, intercepts)
	}
	e := estimators.Expansion{
		Kernel: about.Kernel.kernel(), Coefficients: linear,
		Gammas: r.read("gamma", columns), Center: r.read("center", d), Scales: r.read("scales", d),
	}
	e.Samples = r.matrix("samples", rows, d)
	if r.err == nil && slices.Min(e.Gammas) <= 0 {
		r.err = errors.New("gamma holds a value that is not positive")
	}
	if r.err != nil {
		return nil
	}
	return estimators.NewKernelModel(e, intercepts)
}

// calibrations returns one for each target, with its errors. Those of an older file are empty.
func (r *reader) calibrations(about meta) []calibration {
	calibrations := about.Calibrations
	if calibrations == nil {
		return make([]calibration, len(about.Targets))
	}
	values := r.read("errors", mostCounted(calibrations), len(calibrations))
	if r.err != nil {
		return nil
	}
	for k := range calibrations {
		for i := range calibrations[k].Count {
			calibrations[k].errors = append(calibrations[k].errors, values[i*len(calibrations)+k])
		}
	}
	return calibrations
}
