package settings

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/pelletier/go-toml/v2"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/sim/model"
)

// A layer holds the values of dotted keys.
type layer map[string][]any

// A document is a settings file whose keys and values are known to be valid.
type document struct {
	top        layer
	cases      []namedLayer
	own        []Own
	overridden layer
	files      map[fileSource]*inputFile // as they are read
	samples    map[string]*sampleFile    // by sourceOf
}

type namedLayer struct {
	name string
	layer
}

const (
	caseTable = "case"
	ownTable  = "own"
)

func decode(r io.Reader, folder string, functions Functions) (*document, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxFileBytes+1))
	if err != nil {
		return nil, err
	}
	if len(text) > maxFileBytes {
		return nil, fmt.Errorf("settings may take %s, and this file is larger", humanize.IBytes(maxFileBytes))
	}
	var tree map[string]any
	if err := toml.Unmarshal(text, &tree); err != nil {
		return nil, syntaxError(err)
	}

	doc := &document{top: layer{}, overridden: layer{}, files: map[fileSource]*inputFile{}, samples: map[string]*sampleFile{}}
	if doc.own, err = readOwn(tree, functions); err != nil {
		return nil, err
	}
	c := &converter{folder: folder, own: doc.own}
	err = eachTable(tree, caseTable, func(name string, table map[string]any) error {
		given := layer{}
		doc.cases = append(doc.cases, namedLayer{name, given})
		if _, ok := table["plot"]; ok {
			return errors.New("[plot] belongs to the whole sweep, not to a case")
		}
		if _, ok := table[columnsKey.Name]; ok {
			return errors.New("columns belongs to the whole sweep, not to a case")
		}
		return c.flatten(given, "", table)
	})
	if err != nil {
		return nil, err
	}
	return doc, c.flatten(doc.top, "", tree)
}

func syntaxError(err error) error {
	message := strings.Join(strings.Fields(strings.TrimPrefix(err.Error(), "toml: ")), " ")
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, column := located.Position()
		return fmt.Errorf("not valid TOML at line %d, column %d: %s", line, column, message)
	}
	return fmt.Errorf("not valid TOML: %s", message)
}

// eachTable takes an array of named tables out of the tree, and visits each
// without its name.
func eachTable(tree map[string]any, array string, visit func(name string, table map[string]any) error) error {
	tables, ok := tree[array].([]any)
	if !ok && tree[array] != nil {
		return fmt.Errorf("write [[%s]], with two brackets", array)
	}
	delete(tree, array)
	seen := map[string]bool{}
	for i, raw := range tables {
		table, _ := raw.(map[string]any)
		name, _ := table["name"].(string)
		if name == "" {
			return fmt.Errorf("[[%s]] number %d needs a name, in quotes", array, i+1)
		}
		if seen[name] {
			return fmt.Errorf("two [[%s]] tables have the name %q", array, name)
		}
		seen[name] = true
		delete(table, "name")
		if err := visit(name, table); err != nil {
			return fmt.Errorf("%s %q: %w", array, name, err)
		}
	}
	return nil
}

func (c *converter) flatten(into layer, prefix string, table map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		if err := c.assign(into, prefix+name, table[name]); err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) assign(into layer, name string, raw any) (err error) {
	if k, ok := find(allKeys, name); ok {
		into[name], err = c.values(k, raw)
		return err
	}
	if isOptionOf(c.own, name) {
		into[name], err = c.values(ownKey(name, raw), raw)
		return err
	}
	inside := slices.IndexFunc(keyNames, func(full string) bool { return strings.HasPrefix(full, name+".") })
	table, isTable := raw.(map[string]any)
	isRange := table["steps"] != nil && !isOptionOf(c.own, name+".steps")
	unknownTable := len(table) > 0 && !isRange && !strings.Contains(name, ".") // whose keys get the suggestions
	switch {
	case isTable && (inside >= 0 || unknownTable):
		return c.flatten(into, name+".", table)
	case isFamily(name):
		return c.assignFamily(into, name, raw)
	case name == caseTable:
		return errors.New("a [[case]] can be given only at the top level of the file")
	case inside >= 0:
		return fmt.Errorf("%s is a table, with keys such as %s", name, keyNames[inside])
	}
	return fmt.Errorf("unknown key %q%s", name, Suggest(name, append(slices.Clone(keyNames), caseTable)))
}

// assignFamily reads the short forms of a table of a covariance: its kind alone,
// or "ar1:rho=0.5".
func (c *converter) assignFamily(into layer, name string, raw any) error {
	list, _ := raw.([]any)
	for _, item := range list {
		if text, _ := item.(string); strings.Contains(text, ":") {
			return fmt.Errorf("%s: a list holds kinds alone, not %q: set the parameters by their own keys, or give each a [[case]]", name, text)
		}
	}
	text, _ := raw.(string)
	kind, parameters, found := strings.Cut(text, ":")
	if !found {
		return c.assign(into, name+".kind", raw)
	}
	for parameter := range strings.SplitSeq(parameters, ",") {
		if err := c.assignText(into, name+"."+strings.TrimSpace(parameter)); err != nil {
			return err
		}
	}
	return c.assign(into, name+".kind", kind)
}

// assignText reads KEY=VALUE. A word needs no quotes, which a shell would take.
func (c *converter) assignText(into layer, assignment string) error {
	name, text, found := strings.Cut(assignment, "=")
	name, text = strings.TrimSpace(name), strings.TrimSpace(text)
	if !found || text == "" {
		return fmt.Errorf("%q is not of the form KEY=VALUE", assignment)
	}
	var tree map[string]any
	if err := toml.Unmarshal([]byte("value = "+withZeros(text)), &tree); err == nil && len(tree) == 1 {
		return c.assign(into, name, tree["value"])
	}
	if strings.ContainsAny(text[:1], `[{"'`) {
		return fmt.Errorf(`%q is not a TOML value, such as [2, 4] or ["min-norm", "ridge"]`, text)
	}
	return c.assign(into, name, text)
}

// override sets a key for the whole sweep, its cases included.
func (doc *document) override(assignment string) error {
	change := layer{}
	if err := (&converter{own: doc.own}).assignText(change, assignment); err != nil {
		return err
	}
	// A new kind may leave the parameters that were set before it unused.
	maps.DeleteFunc(doc.overridden, func(name string, _ []any) bool { return change[keys.Table(name)+".kind"] != nil })
	maps.Copy(doc.overridden, change)
	for _, c := range doc.cases {
		c.giveWay(change, doc.top.under(c.layer).under(change))
	}
	doc.top = doc.top.under(change)
	return nil
}

// under returns the values of l, but for those that above replaces.
func (l layer) under(above layer) layer {
	merged := maps.Clone(l)
	maps.Copy(merged, above)
	merged.giveWay(above, merged)
	maps.Copy(merged, above)
	return merged
}

// giveWay deletes the keys that above replaces: its own, and the other way to
// give the same size, which depends on the model in context.
func (l layer) giveWay(above, context layer) {
	size := "d"
	for _, kind := range model.Kinds {
		if kind.Size != "d" && slices.Contains(context["model"], any(kind.Name)) {
			size = kind.Size
		}
	}
	for name := range above {
		delete(l, name)
		switch name {
		case size:
			delete(l, "gamma")
		case "gamma":
			delete(l, size)
		}
	}
}
