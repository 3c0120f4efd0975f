package settings

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/util/finite"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// A converter turns what TOML holds into the values of keys.
type converter struct {
	folder string // where relative paths start
	own    []Own  // whose options are keys too
	made   int    // values so far
}

// values expands a value, a range, or a list of either.
func (c *converter) values(k keys.Key, raw any) ([]any, error) {
	items, isList := raw.([]any)
	if !isList {
		items = []any{raw}
	} else if (k.Text || k.Flag) && keys.Table(k.Name) == "plot" {
		return nil, refuse(k, raw)
	} else if len(items) == 0 && (k.Name != estimatorsKey.Name || c.own == nil) {
		return nil, fmt.Errorf("%s is an empty list", k.Name)
	}
	values := []any{}
	for _, item := range items {
		points := []any{item}
		if table, ok := item.(map[string]any); ok && (k.Real || k.Whole) {
			var err error
			if points, err = expandTable(table, k); err != nil {
				return nil, fmt.Errorf("%s: %w", k.Name, err)
			}
		}
		c.made += len(points)
		if c.made > maxValues {
			return nil, fmt.Errorf("%s: the lists and ranges hold more than %s values", k.Name, humanize.Comma(maxValues))
		}
		for _, point := range points {
			value, err := c.value(k, point)
			if err != nil {
				return nil, err
			}
			values = append(values, value)
		}
	}
	return append(values[:0], lists.Distinct(values)...), nil // an empty list is not a missing one
}

func (c *converter) value(k keys.Key, raw any) (any, error) {
	switch raw := raw.(type) {
	case formula:
		return raw, nil
	case bool:
		if k.Flag {
			return raw, nil
		}
	case string:
		if k.Text || slices.Contains(k.Words, raw) {
			return raw, nil
		}
		if k.File {
			return c.path(k, raw)
		}
	case int64:
		if k.Real {
			return float64(raw), nil
		}
		if k.Whole && k.Least <= raw && raw <= k.Most {
			return raw, nil
		}
	case float64:
		if k.Real && finite.Is(raw) {
			return raw + 0, nil // without a negative zero
		}
		if k.Whole && raw == math.Trunc(raw) && math.Abs(raw) <= 1<<53 {
			return c.value(k, int64(raw))
		}
	}
	return nil, refuse(k, raw)
}

// Words, paths and quoted text are matched too, so that the points within them are passed over.
var tokenOfValue = regexp.MustCompile(`"(\\.|[^"])*"|'[^']*'|[^\s,=\[\]{}]+`)

var numberWithPoint = regexp.MustCompile(`^([-+]?)(\d*)\.(\d*)([eE][-+]?\d+)?$`)

// withZeros writes the numbers .5 and 1. of a command line as TOML wants them.
func withZeros(value string) string {
	return tokenOfValue.ReplaceAllStringFunc(value, func(token string) string {
		parts := numberWithPoint.FindStringSubmatch(token)
		if parts == nil || parts[2]+parts[3] == "" {
			return token
		}
		sign, whole, fraction, exponent := parts[1], parts[2], parts[3], parts[4]
		return sign + cmp.Or(whole, "0") + "." + cmp.Or(fraction, "0") + exponent
	})
}

// path makes a path absolute, so that the resolved settings work from anywhere.
func (c *converter) path(k keys.Key, given string) (string, error) {
	path := given
	if !filepath.IsAbs(path) {
		path = filepath.Join(c.folder, path)
	}
	if _, err := os.Stat(path); err != nil {
		if k.Words != nil {
			return "", refuse(k, given)
		}
		return "", fmt.Errorf("%s: there is no file %q", k.Name, path)
	}
	return filepath.Abs(path)
}

func refuse(k keys.Key, raw any) error {
	wanted := slices.Clone(k.Words)
	if k.Real {
		wanted = append(wanted, "a finite number")
	}
	if k.Whole && k.Most == math.MaxInt64 {
		wanted = append(wanted, "a whole number")
	} else if k.Whole {
		wanted = append(wanted, fmt.Sprintf("a whole number from %d to %s", k.Least, humanize.Comma(k.Most)))
	}
	if k.File {
		wanted = append(wanted, "the path of a file")
	}
	if k.Text {
		wanted = append(wanted, "text in quotes")
	}
	if k.Flag {
		wanted = append(wanted, "true", "false")
	}
	given, hint := Format(raw), ""
	switch raw := raw.(type) {
	case string:
		given, hint = strconv.Quote(raw), Suggest(raw, k.Words)
	case float64:
		given = fmt.Sprint(raw)
	case []any:
		given = "a list"
	case map[string]any:
		given = "a table"
	}
	return fmt.Errorf("%s takes %s, not %s%s", k.Name, listOf(wanted, "or"), given, hint)
}

// A span is a range of values, written { from, to, steps, log }.
type span struct {
	from, to float64
	steps    int
	log      bool
}

func readSpan(table map[string]any) (span, error) {
	fields := []string{"from", "to", "steps", "log"}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if !slices.Contains(fields, name) {
			return span{}, fmt.Errorf("a range has the keys from, to, steps and log, not %q%s", name, Suggest(name, fields))
		}
	}
	from, hasFrom := Number(table["from"])
	to, hasTo := Number(table["to"])
	steps, hasSteps := Number(table["steps"])
	log, hasLog := table["log"].(bool)
	switch {
	case !hasFrom || !hasTo || !hasSteps || !hasLog && table["log"] != nil:
		return span{}, fmt.Errorf("a range is written { from = 0.2, to = 5, steps = 25, log = true }, where only log may be left out")
	case steps < 1 || steps != math.Trunc(steps) || steps == 1 && from != to:
		return span{}, fmt.Errorf("a range takes a whole number of steps, at least 2, not %v", steps)
	case steps > maxCells:
		return span{}, fmt.Errorf("a range of %s steps is too long: a grid may have %s cells", humanize.Commaf(steps), humanize.Comma(maxCells))
	case log && !(from > 0 && to > 0):
		return span{}, fmt.Errorf("a range with log = true needs positive ends, not %v and %v", from, to)
	}
	return span{from, to, int(steps), log}, nil
}

// point returns the value at step i. The conversions forbid fused operations, so that
// every processor finds the same grid.
func (s span) point(i int) float64 {
	before, after := float64(s.steps-1-i), float64(i)
	switch {
	case after == 0:
		return s.from
	case before == 0:
		return s.to
	case s.log:
		return math.Exp((float64(before*math.Log(s.from)) + float64(after*math.Log(s.to))) / (before + after))
	}
	x := (float64(before*s.from) + float64(after*s.to)) / (before + after)
	if math.Abs(x) < 1e-14*math.Abs(s.to-s.from) {
		return 0 // what rounding left of it
	}
	return x
}

// rounded keeps 12 significant digits, on which every processor agrees.
func rounded(x float64) float64 {
	x, _ = strconv.ParseFloat(strconv.FormatFloat(x, 'g', 12, 64), 64)
	return x
}

// expandTable returns the points of a range, or the one formula that a table holds.
func expandTable(table map[string]any, k keys.Key) ([]any, error) {
	if table["of"] != nil && keys.Table(k.Name) != "plot" {
		f, err := readFormula(table)
		return []any{f}, err
	}
	s, err := readSpan(table)
	if err != nil {
		return nil, err
	}
	points := make([]any, s.steps)
	for i := range points {
		x := rounded(s.point(i))
		if k.Whole {
			x = math.Round(x)
		}
		points[i] = x
	}
	return points, nil
}

// listOf returns "a, b or c".
func listOf(items []string, conjunction string) string {
	last := len(items) - 1
	if last < 1 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
}
