package settings

import (
	"testing"

	"github.com/ridgeless/ridgeless/internal/util/option"
)

func TestTheReadersOptionsAreSpelledAsKeys(t *testing.T) {
	for o, want := range map[option.Option]string{
		option.Transpose:       "data.transpose",
		option.NoHeader:        "data.header = false",
		option.Independent:     "data.independent = true",
		option.Missing.Set(""): `data.missing = ""`,
		option.Skip.Set("2"):   "data.skip = 2",
		option.Memory:          "",
	} {
		if got := inKeys(o); got != want {
			t.Errorf("%v: got %q, want %q", o, got, want)
		}
	}
}
