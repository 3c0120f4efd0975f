package settings_test

import (
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/sweep/settings"
)

func TestASettingFollowsAnother(t *testing.T) {
	for _, c := range []struct{ text, column, want string }{
		{"n = [4, 100]\nd = { of = 'n', power = 1.5, times = 2 }", "d", "16 2000"},
		{"n = [10, 1000]\nd = [{ of = 'n', power = 0.333333333333333333 }, 7]", "d", "2 7 10 7"},
		{"d = [100, 400]\nn = { of = 'd', power = 0.5 }", "gamma", "10 20"},
		{"n = 10\ngamma = [2, 4]\nnoise = { of = 'signal', times = 3 }\nsignal = { of = 'd', power = -1 }", "noise", "0.15 0.075"},
	} {
		s := parse(t, c.text)
		for _, read := range []*settings.Settings{s, parse(t, s.TOML())} {
			if got := column(read, c.column); got != c.want {
				t.Errorf("%q gives %s = %s, want %s", c.text, c.column, got, c.want)
			}
		}
	}
}

func TestAFormulaHoldsBetweenTheCells(t *testing.T) {
	s := parse(t, "n = [4, 100]\nd = { of = 'n', power = 2 }\nestimators = 'ridge'\nridge.lambda = { of = 'd', power = -1 }")
	cell, method, err := s.Vary(&s.Cells[0], &s.Cells[0].Methods[0], "n", 10)
	if err != nil || cell.D != 100 || method.Values["ridge.lambda"] != 0.01 {
		t.Errorf("at n = 10 there are d = %d and %v: %v", cell.D, method.Values, err)
	}
}

func TestAFormulaWithoutANumberIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"n = { of = 'd' }\nd = { of = 'n' }":              `d follows "n", which has no number`,
		"n = 5\nd = { of = 'm' }":                         `d follows "m", which has no number`,
		"n = 5\nd = { of = 'design' }":                    `d follows "design", which has no number`,
		"n = 5\nd = { of = 'n', exponent = 2 }":           "is written { of",
		"n = 5\nd = { of = 'n', power = -1 }":             "not 0, which is n^-1 at n = 5",
		"n = 5\nd = 9\nnoise = { of = 'n', power = 999 }": "noise takes a finite number",
	} {
		if _, err := settings.Parse("test", text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gives %v, want %q", text, err, want)
		}
	}
}
