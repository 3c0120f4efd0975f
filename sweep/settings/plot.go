package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/output/plot"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Plot is the [plot] table. An empty or nil field leaves the choice open.
type Plot struct {
	X, Y, Z, Panels        string // columns; Z is the colour of a heat map
	Title                  string
	XLabel, YLabel, ZLabel string
	LogX, LogY, LogZ       *bool
	XLim, YLim, ZLim       Ends
	Formats                []string
	Slope                  bool // fit a power law to each series
}

// Ends are those of an axis.
type Ends struct{ Low, High *float64 }

var plotKeys = slices.Concat(
	keysTaking(keys.Takes{Text: true}, "plot.title", "plot.x", "plot.y", "plot.z", "plot.panels", "plot.xlabel", "plot.ylabel", "plot.zlabel"),
	keysTaking(keys.Takes{Flag: true}, "plot.logx", "plot.logy", "plot.logz", "plot.slope"),
	keysTaking(keys.Takes{Real: true, Words: []string{"auto"}}, "plot.xlim", "plot.ylim", "plot.zlim"),
	keysTaking(keys.Takes{Words: plot.Formats}, "plot.formats"),
)

func keysTaking(takes keys.Takes, names ...string) []keys.Key {
	return lists.Map(names, func(name string) keys.Key { return keys.Key{Name: name, Takes: takes} })
}

func (s *Settings) readPlot() error {
	given := Values{}
	for _, k := range plotKeys {
		if values := s.resolved.top[k.Name]; values != nil {
			given[k.Name] = values[0]
		}
	}
	for _, axis := range []string{"plot.x", "plot.y", "plot.z", "plot.panels"} {
		column := given.Word(axis)
		if strings.Contains(column, ".") && slices.Contains(keyNames, column) && !slices.Contains(s.Columns, column) {
			s.Notices = append(s.Notices, fmt.Sprintf("%s has no effect: this sweep has no %s", axis, column))
			delete(given, axis)
		}
	}
	s.Plot = Plot{
		X: given.Word("plot.x"), Y: given.Word("plot.y"), Z: given.Word("plot.z"), Panels: given.Word("plot.panels"), Title: given.Word("plot.title"),
		XLabel: given.Word("plot.xlabel"), YLabel: given.Word("plot.ylabel"), ZLabel: given.Word("plot.zlabel"),
		LogX: optional[bool](given["plot.logx"]), LogY: optional[bool](given["plot.logy"]), LogZ: optional[bool](given["plot.logz"]),
		Slope: given.Flag("plot.slope"),
	}
	s.Plot.Formats = lists.Map(s.resolved.top["plot.formats"], Format)
	var errs [3]error
	s.Plot.XLim, errs[0] = s.readEnds("x", s.Plot.LogX)
	s.Plot.YLim, errs[1] = s.readEnds("y", s.Plot.LogY)
	s.Plot.ZLim, errs[2] = s.readEnds("z", s.Plot.LogZ)
	return cmp.Or(errs[:]...)
}

func (s *Settings) readEnds(axis string, log *bool) (Ends, error) {
	values := s.resolved.top["plot."+axis+"lim"]
	if values == nil || len(values) == 1 && values[0] == "auto" {
		return Ends{}, nil
	}
	refusal := fmt.Errorf(`plot.%slim takes a low end and a higher one, such as [0, 5] or [0, "auto"]`, axis)
	if len(values) != 2 {
		return Ends{}, refusal
	}
	ends := Ends{optional[float64](values[0]), optional[float64](values[1])}
	if ends.Low != nil && ends.High != nil && *ends.Low >= *ends.High {
		return Ends{}, refusal
	}
	if log != nil && *log && !ends.Positive() {
		return Ends{}, fmt.Errorf("plot.%slim must be above 0 on a log axis: change it, or set plot.log%[1]s = false", axis)
	}
	return ends, nil
}

// Positive reports whether the ends that are given suit a log axis.
func (e Ends) Positive() bool { return (e.Low == nil || *e.Low > 0) && (e.High == nil || *e.High > 0) }

// optional returns nil for a value of another type.
func optional[T any](value any) *T {
	if typed, ok := value.(T); ok {
		return &typed
	}
	return nil
}
