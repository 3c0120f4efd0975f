package backend_test

import (
	"slices"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/cpu"
)

func TestNamedSteps(t *testing.T) {
	b := cpu.New(cpu.Options{})
	defer b.Close()
	s := backend.NewScope(b.Start(t.Context(), 1))
	defer s.Close()

	a, column := s.FromValues(2, 2, []float64{4, -2, 0, 16}), s.FromVector([]float64{2, 0})
	changed := func(change func(backend.Matrix)) backend.Matrix {
		m := s.Clone(a)
		change(m)
		return m
	}
	for name, c := range map[string]struct {
		got  backend.Matrix
		want []float64
	}{
		"Add":           {s.Add(a, column), []float64{6, -2, 2, 16}},
		"Sub":           {s.Sub(a, column.T()), []float64{2, -4, 0, 16}},
		"Div":           {s.Div(a, column), []float64{2, 0, 0, 0}},
		"Scaled":        {s.Scaled(0.5, a), []float64{2, -1, 0, 8}},
		"Reciprocal":    {s.Reciprocal(a), []float64{0.25, -0.5, 0, 0.0625}},
		"Sqrt":          {s.Sqrt(a), []float64{2, 0, 0, 4}},
		"Signs":         {s.Signs(a), []float64{1, -1, 1, 1}},
		"PickColumns":   {s.PickColumns(a, []int{1, 1, 0}), []float64{0, 16, 0, 16, 4, -2}},
		"PickRows":      {s.PickRows(a, []int{1}), []float64{-2, 16}},
		"Submatrix":     {s.Submatrix(a, []int{1, 0}, []int{0}), []float64{-2, 4}},
		"ColumnSums":    {s.ColumnSums(a), []float64{2, 16}},
		"ColumnSquares": {s.ColumnSquares(a), []float64{20, 256}},
		"MultiplyBy":    {changed(func(m backend.Matrix) { s.MultiplyBy(m, column) }), []float64{8, 0, 0, 0}},
		"DivideBy":      {changed(func(m backend.Matrix) { s.DivideBy(m, column.T()) }), []float64{2, -1, 0, 0}},
		"Apply":         {changed(func(m backend.Matrix) { s.Apply(m, backend.ReLU, -1, m) }), []float64{0, 2, 0, 0}},
		"CopyScaled":    {changed(func(m backend.Matrix) { s.CopyScaled(m, 2, a.T()) }), []float64{8, 0, -4, 32}},
	} {
		if got := s.Values(c.got); !slices.Equal(got, c.want) {
			t.Errorf("%s gave %v, want %v", name, got, c.want)
		}
	}
}
