package main

import (
	"encoding/json"
	"fmt"
	"math"
	"strconv"

	"github.com/urfave/cli/v2"
)

func printJSON(c *cli.Context, value any) error {
	encoder := json.NewEncoder(c.App.Writer)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

func printNotices(c *cli.Context, notices []string) {
	for _, notice := range notices {
		fmt.Fprintln(c.App.ErrWriter, "notice:", notice)
	}
}

// rounded writes a number for people, and nothing for nil.
func rounded(value *float64) string {
	switch {
	case value == nil:
		return ""
	case *value >= math.MaxFloat64:
		return "inf"
	}
	return strconv.FormatFloat(*value, 'g', 4, 64)
}
