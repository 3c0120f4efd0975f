package model

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// center is the settings of the mixture's θ.
type center struct {
	Norm      float64
	Direction string    // "top", "bottom", "rank", "random" or "file"
	Rank      int       // of an eigenvector of Σ, largest first, from 1
	Vector    []float64 // the content of the file
}

var (
	directions = []string{"top", "bottom", "random"}
	centerKeys = []keys.Key{
		{Name: "center.direction", Takes: keys.Takes{Words: directions, Whole: true, Least: 1, Most: keys.MaxFeatures, File: true}, Default: []any{"top"}},
		keys.Real("center.norm").If(centerIsFile),
		keys.Real("center.norm").WithDefault(1.0).If(func(v keys.Values) bool { return !centerIsFile(v) }),
	}
)

func centerIsFile(v keys.Values) bool {
	direction := v.Word("center.direction")
	return direction != "" && !slices.Contains(directions, direction)
}

// readCenter gives a vector from a file its own length, unless v has a norm.
func readCenter(v keys.Values, files keys.Files) (center, error) {
	c := center{Direction: v.Word("center.direction"), Rank: v.Count("center.direction")}
	if c.Rank > 0 {
		c.Direction = "rank"
	}
	if centerIsFile(v) {
		vector, err := files.Vector(c.Direction)
		if err != nil {
			return c, fmt.Errorf("center.direction: %w", err)
		}
		c.Direction, c.Vector = "file", vector
		if v["center.norm"] == nil {
			v["center.norm"] = floats.Norm(vector, 2)
		}
	}
	c.Norm = v.Number("center.norm")
	return c, nil
}

// at returns, in d dimensions, the rank from 0 of the eigenvector that θ lies along,
// or θ itself if it is from a file.
func (c center) at(d int) (rank int, theta []float64, err error) {
	if err := checkSize("center.norm", c.Norm); err != nil {
		return 0, nil, err
	}
	switch c.Direction {
	case "bottom":
		rank = d - 1
	case "rank":
		if c.Rank > d {
			return 0, nil, badinput.Errorf("center.direction is the rank %d, but there are d = %d eigenvectors", c.Rank, d)
		}
		rank = c.Rank - 1
	case "file":
		length := floats.Norm(c.Vector, 2)
		if len(c.Vector) != d {
			return 0, nil, badinput.Errorf("center.direction has %d entries, but d = %d", len(c.Vector), d)
		}
		if !(length > 0 && length < math.Inf(1)) {
			return 0, nil, badinput.Errorf("center.direction has the length %v, so it gives no direction", length)
		}
		theta = floats.ScaleTo(make([]float64, d), c.Norm/length, c.Vector)
	}
	return rank, theta, nil
}
