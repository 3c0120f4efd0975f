package plot

import (
	"math"
	"strconv"
	"strings"
)

// A scale maps an axis onto [0, 1]. Its ends are in the axis's own terms: powers
// of ten for a log axis.
type scale struct {
	Axis
	low, high float64
}

// A tick without a label is a minor one.
type tick struct {
	at    float64 // in [0, 1]
	label string
}

func (s scale) position(value float64) float64 {
	return (s.Straighten(value) - s.low) / (s.high - s.low)
}

// newScale covers the firm values, and those of the loose ones that lie near
// them: a limit that runs off to infinity should not flatten the data.
func newScale(axis Axis, firm, loose []float64) scale {
	return scaleWithMargin(axis, firm, loose, 1.0/22)
}

// tightScale covers the values and no more.
func tightScale(axis Axis, values []float64) scale { return scaleWithMargin(axis, values, nil, 0) }

func scaleWithMargin(axis Axis, firm, loose []float64, margin float64) scale {
	s := scale{Axis: axis, low: math.Inf(1), high: math.Inf(-1)}
	if axis.Names != nil {
		s.Log, s.low, s.high = false, -0.6, float64(len(axis.Names))-0.4
		return s
	}
	cover := func(values []float64, from, to float64) {
		for _, value := range values {
			if axis.Ceiling != 0 {
				value = min(value, axis.Ceiling)
			}
			if t := s.Straighten(value); math.Abs(t) < 1e300 && from <= t && t <= to {
				s.low, s.high = min(s.low, t), max(s.high, t)
			}
		}
	}
	cover(firm, math.Inf(-1), math.Inf(1))
	reach := (s.high - s.low) / 3
	if reach > 0 && !axis.Whole {
		cover(loose, s.low-reach, s.high+reach)
	} else {
		cover(loose, math.Inf(-1), math.Inf(1))
	}
	if s.low > s.high {
		s.low, s.high = 0, 1
	}
	s.widen((s.high - s.low) * margin)
	s.fixEnds()
	return s
}

// widen adds a margin, and gives a range too narrow to divide a width of its own.
func (s *scale) widen(margin float64) {
	const tiny = 1e-305
	size := max(math.Abs(s.low), math.Abs(s.high))
	if width := s.high - s.low; width <= 2e-8*size || width < 20*tiny {
		margin = size / 10
		if s.Log || margin < tiny {
			margin = 0.5
		}
	}
	s.low, s.high = s.low-margin, s.high+margin
}

// fixEnds moves the range to the ends that are given.
func (s *scale) fixEnds() {
	end := func(value float64) float64 { return min(max(s.Straighten(value), -1e300), 1e300) }
	width := s.high - s.low
	if s.Low != nil {
		s.low = end(*s.Low)
	}
	if s.High != nil {
		s.high = end(*s.High)
	}
	if s.low >= s.high && s.High == nil {
		s.high = s.low + width
	} else if s.low >= s.high {
		s.low = s.high - width
	}
	s.widen(0)
}

// ticks returns about the given number of labelled ticks.
func (s scale) ticks(want float64) []tick {
	var ticks []tick
	add := func(value float64, label string) {
		const rounding = 1e-9
		at := s.position(value)
		besideZero := s.Log && s.Zero != nil && value != 0 && value < s.Zero.Least*(1-rounding)
		if -rounding <= at && at <= 1+rounding && !besideZero {
			ticks = append(ticks, tick{at, label})
		}
	}
	even := func(low, high float64) {
		step := roundStep((high - low) / want)
		for i := math.Floor(low / step); (i-1)*step <= high && i*step <= math.MaxFloat64; i++ {
			add(i*step, number(i*step))
		}
	}
	if s.Log && s.Zero != nil {
		add(0, "0")
	}
	switch {
	case s.Names != nil:
		for i, name := range s.Names {
			add(float64(i), printable(name)+" ")
		}
	case !s.Log:
		even(s.low, s.high)
	case s.high-s.low < 0.8: // decades
		even(math.Pow(10, s.low), min(math.Pow(10, s.high), math.MaxFloat64))
	default:
		s.eachLogTick(want, add)
	}
	return ticks
}

// eachLogTick visits about the given number of powers of ten. If it skips none, it
// visits their multiples too, and labels 2 and 5 where there is room.
func (s scale) eachLogTick(want float64, visit func(value float64, label string)) {
	decades := s.high - s.low
	step := max(1, roundStep(decades/want))
	number := number
	if s.low <= -4 || s.high >= 5 { // one label needs an exponent, so all get one
		number = scientific
	}
	for power := math.Floor(s.low/step) * step; power <= s.high; power += step {
		decade := math.Pow(10, power)
		visit(decade, number(decade))
		for m := 2.0; m < 10 && step == 1; m++ {
			label := ""
			if (m == 2 || m == 5) && 3*decades < want+2 {
				label = number(m * decade)
			}
			visit(m*decade, label)
		}
	}
}

// roundStep returns the nearest of 1, 2 and 5 times a power of ten.
func roundStep(step float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(step)))
	for _, m := range []float64{1, 2, 5} {
		if step <= 1.5*m*unit {
			return m * unit
		}
	}
	return 10 * unit
}

// number writes a tick's value, with what follows a ^ to be raised.
func number(x float64) string {
	if size := math.Abs(x); size == 0 {
		return "0"
	} else if size < 0.9999e-3 || size > 0.9999e5 {
		return scientific(x)
	}
	return strings.ReplaceAll(strconv.FormatFloat(x, 'g', 12, 64), "-", "−")
}

func scientific(x float64) string {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(x, 'e', 11, 64), "e")
	power, _ := strconv.Atoi(exponent)
	text := "10^" + strconv.Itoa(power)
	mantissa = strings.TrimSuffix(strings.TrimRight(mantissa, "0"), ".")
	if mantissa != "1" {
		text = mantissa + "×" + text
	}
	return strings.ReplaceAll(text, "-", "−")
}
