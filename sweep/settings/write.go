package settings

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// TOML returns the settings with their defaults, overrides and ranges written
// out. Loading it gives the same cells. No value in it spans two lines.
func (s *Settings) TOML() string {
	var out strings.Builder
	out.WriteString("# The resolved settings of a ridgeless sweep.\n")
	names, tables := s.resolved.names(), []string{""}
	for _, name := range names {
		tables = append(tables, keys.Table(name))
	}
	for _, table := range lists.Distinct(tables) {
		heading := table != ""
		for _, name := range names {
			if values := s.resolved.top[name]; values != nil && keys.Table(name) == table {
				if heading {
					fmt.Fprintf(&out, "\n[%s]\n", table)
					heading = false
				}
				fmt.Fprintf(&out, "%s = %s\n", keys.LastPart(name), spell(name, values))
			}
		}
	}
	for _, c := range s.resolved.cases {
		fmt.Fprintf(&out, "\n[[%s]]\nname = %s\n", caseTable, quote(c.name))
		for _, name := range names {
			if values := c.layer[name]; values != nil {
				fmt.Fprintf(&out, "%s = %s\n", name, spell(name, values))
			}
		}
	}
	for _, own := range s.Own {
		fmt.Fprintf(&out, "\n[[%s]] # a function of the program that ran the sweep\nname = %s\nversion = %s\n", ownTable, quote(own.Name), quote(own.Version))
	}
	return out.String()
}

func spell(name string, values []any) string {
	items := make([]string, len(values))
	for i, value := range values {
		switch value := value.(type) {
		case string:
			items[i] = quote(value)
		case formula:
			items[i] = value.toml()
		default:
			items[i] = Format(value)
		}
	}
	if len(items) == 1 && !slices.Contains([]string{estimatorsKey.Name, "plot.formats"}, name) {
		return items[0]
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// quote returns a basic string of TOML, which is JSON's but for the character DEL.
func quote(text string) string {
	var out strings.Builder
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.ReplaceAll(strings.TrimSuffix(out.String(), "\n"), "\x7f", `\u007f`)
}
