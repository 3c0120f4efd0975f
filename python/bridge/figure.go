package main

import "github.com/ridgeless/ridgeless/internal/output/plot"

// A figure is a plot, for Python to draw with matplotlib.
type figure struct {
	Title  string     `json:"title"`
	X      plot.Axis  `json:"x"`
	Y      plot.Axis  `json:"y"`
	Z      *plot.Axis `json:"z"`
	Panels []panel    `json:"panels"`
}

type panel struct {
	Title  string      `json:"title"`
	Series []series    `json:"series"`
	Rules  []plot.Rule `json:"rules"`
	Tiles  array       `json:"tiles"` // rows of left, right, bottom, top and value
}

type series struct {
	Name   string `json:"name"`
	Points array  `json:"points"` // rows of x, y and its standard error
	Line   array  `json:"line"`
	Dotted bool   `json:"dotted"`
}

func (c *call) lendFigure(f plot.Figure) figure {
	lent := figure{Title: f.Title, X: f.X, Y: f.Y, Z: f.Z}
	for _, p := range f.Panels {
		var tiles []float64
		for _, t := range p.Tiles {
			tiles = append(tiles, t.Left, t.Right, t.Bottom, t.Top, t.Value)
		}
		part := panel{Title: p.Title, Rules: p.Rules, Tiles: lend(&c.lent, tiles, len(p.Tiles), 5)}
		for _, s := range p.Series {
			part.Series = append(part.Series, series{s.Name, c.lendPoints(s.Points), c.lendPoints(s.Line), s.Dotted})
		}
		lent.Panels = append(lent.Panels, part)
	}
	return lent
}

func (c *call) lendPoints(points []plot.Point) array {
	var values []float64
	for _, p := range points {
		values = append(values, p.X, p.Y, p.YErr)
	}
	return lend(&c.lent, values, len(points), 3)
}
