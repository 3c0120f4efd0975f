package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/ridgeless/ridgeless/internal/job"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// flagsOf returns the flags that fill some of package job's requests.
func flagsOf(requests ...any) []cli.Flag { return lists.Map(job.Declarations(requests...), flagOf) }

func flagOf(d job.Declaration) cli.Flag {
	switch field := d.Value.(type) {
	case *bool:
		return &cli.BoolFlag{Name: d.Flag, Usage: d.Help, Destination: field}
	case *job.Negated:
		return &cli.BoolFlag{Name: d.Flag, Usage: d.Help, Destination: (*bool)(field)}
	case *string:
		return &cli.StringFlag{Name: d.Flag, Usage: d.Help, Destination: field, Value: d.Default}
	case *int:
		return &cli.IntFlag{Name: d.Flag, Usage: d.Help, Destination: field, Value: defaultOf[int](d)}
	case *uint64:
		return &cli.Uint64Flag{Name: d.Flag, Usage: d.Help, Destination: field, Value: defaultOf[uint64](d)}
	case *job.Number:
		return &cli.Float64Flag{Name: d.Flag, Usage: d.Help, Destination: (*float64)(field), Value: defaultOf[float64](d)}
	case **job.Number: // stays nil unless the flag is given
		return &cli.Float64Flag{Name: d.Flag, Usage: d.Help, Action: func(_ *cli.Context, value float64) error {
			*field = new(job.Number(value))
			return nil
		}}
	case *[]string:
		return &cli.GenericFlag{Name: d.Flag, Usage: d.Help, Value: repeated(field)}
	case *job.Names:
		return &cli.GenericFlag{Name: d.Flag, Usage: d.Help, Value: commaSeparated((*[]string)(field))}
	}
	panic(fmt.Sprintf("no flag takes the %T of --%s", d.Value, d.Flag))
}

func defaultOf[T any](d job.Declaration) (value T) {
	_, _ = fmt.Sscan(d.Default, &value) // without a default it stays zero
	return value
}

func nameOf(flag cli.Flag) string { return flag.Names()[0] }

func takesValue(flag cli.Flag) bool { return flag.(cli.DocGenerationFlag).TakesValue() }

// isRepeatable reports whether a flag's value is a [list].
func isRepeatable(flag cli.Flag) bool {
	_, isList := flag.(*cli.GenericFlag)
	return isList
}

// spellings returns the ways to write a flag. Its name takes two dashes even if it is one letter.
func spellings(flag cli.Flag) []string {
	aliases := lists.Map(flag.Names()[1:], func(alias string) string { return "-" + alias })
	return append(aliases, "--"+nameOf(flag))
}

// findFlag returns the flag with that spelling, or nil.
func findFlag(flags []cli.Flag, spelling string) cli.Flag {
	for _, flag := range flags {
		if slices.Contains(spellings(flag), spelling) {
			return flag
		}
	}
	return nil
}

// globalFlags returns the flags that every command takes.
func globalFlags(app *cli.App) []cli.Flag {
	return slices.DeleteFunc(slices.Clone(app.Flags), func(flag cli.Flag) bool { return flag == cli.VersionFlag })
}

// A list is the value of a flag that adds to a slice each time that it is given.
// The slice flags of package cli split at commas either all or none.
type list[T any] struct {
	values *[]T
	split  func(string) []string
	parse  func(string) (T, error)
}

func (l list[T]) String() string { return "" }

func (l list[T]) Set(text string) error {
	for _, part := range l.split(text) {
		value, err := l.parse(part)
		if err != nil {
			return fmt.Errorf("%q is not a whole number", part)
		}
		*l.values = append(*l.values, value)
	}
	return nil
}

// repeated takes each value whole, with its commas and spaces.
func repeated(values *[]string) cli.Generic { return list[string]{values, whole, verbatim} }

func commaSeparated(values *[]string) cli.Generic { return list[string]{values, atCommas, verbatim} }

func commaSeparatedInts(values *[]int) cli.Generic { return list[int]{values, atCommas, strconv.Atoi} }

func whole(text string) []string { return []string{text} }

func atCommas(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' })
}

func verbatim(text string) (string, error) { return text, nil }

// requireFlag stands in for cli's Required, which prints the whole help.
func requireFlag(c *cli.Context, name string) error {
	if !c.IsSet(name) {
		return badinput.Errorf("%s needs --%s", c.Command.Name, name)
	}
	return nil
}

func refuseBoth(c *cli.Context, one, other string) error {
	if c.IsSet(one) && c.IsSet(other) {
		return badinput.Errorf("give --%s or --%s, not both", one, other)
	}
	return nil
}

// explainBadValue rewords an error of package flag, which writes a flag with one dash.
func explainBadValue(_ *cli.Context, err error, _ bool) error {
	rewording := strings.NewReplacer(" for flag -", " for --", " for -", " for --", ": parse error", "")
	return badinput.Errorf("%s", rewording.Replace(err.Error()))
}
