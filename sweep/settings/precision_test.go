package settings_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/check"
	"github.com/ridgeless/ridgeless/sweep/settings"
)

func TestOnlyMixedPrecisionEntersAKey(t *testing.T) {
	unset, err := settings.Parse("unset", "n = 10\nd = 20\n")
	check.OK(t, err)
	both, err := settings.Parse("both", "n = 10\nd = 20\nprecision = [\"double\", \"mixed\"]\n")
	check.OK(t, err)
	plain, double, mixed := unset.Cells[0].Key, both.Cells[0].Key, both.Cells[1].Key
	if strings.Contains(plain, "precision") || double != plain || !strings.Contains(mixed, "precision=mixed") {
		t.Errorf("the keys are %q, %q and %q", plain, double, mixed)
	}
	if slices.Contains(unset.Columns, "precision") || !slices.Contains(both.Columns, "precision") {
		t.Errorf("the columns are %v and %v", unset.Columns, both.Columns)
	}
}
