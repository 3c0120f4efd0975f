// Package page writes a sweep's report as one HTML page that needs no network.
package page

import (
	_ "embed"
	"html/template"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/output/progress"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/sweep/internal/figure"
	"github.com/ridgeless/ridgeless/sweep/settings"
	"github.com/ridgeless/ridgeless/sweep/summary"
)

// Beyond these a browser grows slow.
const (
	mostPanels = 48
	mostRows   = 2000
)

//go:embed page.html
var source string

var layout = template.Must(template.New("page").Funcs(template.FuncMap{"duration": progress.Duration}).Parse(source))

// A Page is a report that is ready to write.
type Page struct {
	Title    string
	Status   string
	Problems []string
	Figures  []section
	Panels   bool // the figures are wide
	Header   []cell
	Rows     [][]cell
	AllRows  int
	Settings string
	Hardware []summary.Usage
}

type section struct {
	Title string
	SVG   template.HTML
}

type cell struct {
	Text    string
	Numeric bool
}

// New lays out the page. The status and the problems are lines of plain text.
func New(t *summary.Table, plotter *figure.Plotter, status string, problems []string) (*Page, error) {
	p := &Page{Title: t.Settings.Plot.Title, Status: status, Problems: problems, AllRows: len(t.Rows), Settings: t.Settings.TOML(), Hardware: t.Usage}
	columns := []string{plotter.Column()}
	for _, column := range []string{"risk", "bias", "variance"} {
		if column != columns[0] && plotter.Has(column) {
			columns = append(columns, column)
		}
	}
	for _, column := range columns {
		f := plotter.Of(column, mostPanels)
		var svg strings.Builder
		if err := f.Write(&svg, "svg"); err != nil {
			return nil, err
		}
		// The plot has escaped its own text.
		p.Figures = append(p.Figures, section{plotter.Label(column), template.HTML(svg.String()[strings.Index(svg.String(), "<svg"):])})
		p.Panels = p.Panels || len(f.Panels) > 1
	}
	p.fillTable(t)
	return p, nil
}

// Write writes the page as HTML.
func (p *Page) Write(w io.Writer) error { return layout.Execute(w, p) }

// fillTable leaves out empty columns, and parameters that are the same everywhere.
func (p *Page) fillTable(t *summary.Table) {
	p.Rows = make([][]cell, min(len(t.Rows), mostRows))
	for _, column := range t.Columns() {
		texts, numeric := map[string]bool{}, true
		for i := range t.Rows {
			if value := t.Rows[i].Value(column); text(value) != "" {
				_, isWord := value.(string)
				texts[settings.Format(value)], numeric = true, numeric && !isWord
			}
		}
		isSetting := slices.Contains(t.Settings.Columns[3:], column) // the first three are n, d and gamma
		dull := isSetting || (column == "failed" && texts["0"])
		if len(texts) == 0 || (len(texts) == 1 && dull) {
			continue
		}
		p.Header = append(p.Header, cell{column, numeric})
		spell := text
		if isSetting { // rounded, rho = 0.99999 would read as 1
			spell = settings.Format
		}
		for i := range p.Rows {
			p.Rows[i] = append(p.Rows[i], cell{spell(t.Rows[i].Value(column)), numeric})
		}
	}
}

// text rounds a number for the eye.
func text(value any) string {
	if number, ok := value.(float64); ok && finite.Is(number) {
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 4, 64), 64)
		if math.Abs(number) >= 1000 && math.Abs(number) < 1e15 {
			rounded = math.Round(number)
		}
		value = rounded
	}
	return settings.Format(value)
}
