package settings

import (
	"maps"
	"math"

	"github.com/ridgeless/ridgeless/internal/sim/model"
)

// Vary returns a cell and a method like those given, but with another number
// under one of their keys. They need not lie on the grid. A key that takes whole
// numbers gets the nearest.
func (s *Settings) Vary(cell *Cell, method *Method, key string, number float64) (*Cell, *Method, error) {
	var value any = number
	if k, _ := find(allKeys, key); k.Whole && !k.Real {
		value = int64(math.Round(number))
	}
	kind := model.KindOf(cell.Model)
	if method.Values[key] != nil {
		v := maps.Clone(method.Values)
		v[key] = value
		varied, err := s.resolved.newMethod(kind, v, cell.order)
		return cell, &varied, err
	}
	v := maps.Clone(cell.Values)
	if key == "gamma" || cell.fromGamma && key != kind.Size {
		delete(v, kind.Size)
	} else {
		delete(v, "gamma")
	}
	if risk, has := v[columnOf("risk")]; has {
		v["risk"] = risk
	}
	v[key] = value
	varied, err := s.resolved.newCell(v)
	return &varied, method, err
}

// FromGamma reports whether the cell's size was given as gamma.
func (c Cell) FromGamma() bool { return c.fromGamma }

// Ratio returns gamma as it came out, once the size was rounded.
func (c Cell) Ratio() float64 {
	kind := model.KindOf(c.Model)
	return c.Values.Number(kind.Size) / c.Values.Number(kind.Base)
}
