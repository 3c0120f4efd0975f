package labelled

import (
	"slices"
	"strings"
	"testing"
)

func TestLabelsInAnotherCaseAreOneClass(t *testing.T) {
	target := Target{Name: "y", Labels: []string{"Tumour", "no", "tumour", "NO", "tumour", "no", "TUMOUR"}}
	c, err := code(target, false, "")
	if err != nil || !slices.Equal(c.Classes, []string{"no", "tumour"}) || !slices.Equal(c.values, []float64{1, 0, 1, 0, 1, 0, 1}) {
		t.Errorf("got %+v, %v", c, err)
	}
	if notices := strings.Join(c.notices(nil), "\n"); !strings.Contains(notices, "counted Tumour, NO, TUMOUR") {
		t.Errorf("the notices are %q", notices)
	}
	if c, err := code(target, false, "No"); err != nil || c.Classes[1] != "no" {
		t.Errorf("with a positive label: got %+v, %v", c, err)
	}
}

func TestLabelsWhoseCaseMayCountAreRefused(t *testing.T) {
	for _, labels := range [][]string{{"AA", "Aa", "aa"}, {"M", "F", "m"}, {"AaBb", "aabb", "x"}} {
		_, err := code(Target{Name: "y", Labels: labels}, false, "")
		wantRefusal(t, err, "differ only in case")
	}
}
