// Package phrase writes counts, names and lists of names for messages.
package phrase

import (
	"fmt"
	"strconv"
	"strings"
)

// Count writes a number of things, such as "1 row" or "2 rows".
func Count(count int, thing string) string {
	if count != 1 {
		thing += "s"
	}
	return fmt.Sprint(count, " ", thing)
}

// Quote shows a user's text on one short line.
func Quote(text string) string {
	const most = 40
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most]) + "…"
	}
	return strconv.Quote(text)
}

// Abridge lists the first and last of some names, on one line.
func Abridge(names []string) string {
	return AbridgeFunc(len(names), func(j int) string { return names[j] })
}

// AbridgeFunc lists the first and last of so many names, and asks only for those.
func AbridgeFunc(count int, name func(int) string) string {
	const each = 3
	var shown []string
	for j := 0; j < count; j++ {
		if j == each && count > 2*each+1 {
			shown, j = append(shown, "…"), count-each
		}
		shown = append(shown, Printable(name(j)))
	}
	return strings.Join(shown, ", ")
}

// Printable returns a name as it is, or quoted if it would upset a line of a terminal.
func Printable(name string) string {
	if quoted := Quote(name); name == "" || quoted[1:len(quoted)-1] != name {
		return quoted
	}
	return name
}
