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
	k, _ := find(allKeys, key)
	_, isWhole := method.Values[key].(int64)
	var value any = number
	if (k.Whole || isWhole) && !k.Real {
		value = int64(math.Round(number))
	}
	options := maps.Clone(method.Values)
	maps.Copy(options, method.Formulas)
	if options[key] != nil {
		options[key] = value
	} else {
		varied, err := s.resolved.newCell(cell.given(key, value))
		varied.Separable = cell.Separable
		if err != nil || method.Formulas == nil {
			return &varied, method, err
		}
		cell = &varied
	}
	varied, err := s.resolved.newMethod(cell, options)
	return cell, &varied, err
}

// given returns the cell's settings as they were given, but for the value of one key.
func (c Cell) given(key string, value any) Values {
	v, size := maps.Clone(c.Values), model.KindOf(c.Model).Size
	maps.Copy(v, c.Formulas)
	if key == "gamma" || c.fromGamma && key != size {
		delete(v, size)
	} else {
		delete(v, "gamma")
	}
	if risk, has := v[columnOf("risk")]; has {
		v["risk"] = risk
	}
	v[key] = value
	return v
}

// FromGamma reports whether the cell's size was given as gamma.
func (c Cell) FromGamma() bool { return c.fromGamma }

// Ratio returns gamma as it came out, once the size was rounded.
func (c Cell) Ratio() float64 {
	kind := model.KindOf(c.Model)
	return c.Values.Number(kind.Size) / c.Values.Number(kind.Base)
}
