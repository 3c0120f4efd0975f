package kernel

import (
	"math"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// Parse reads KIND or KIND:NAME=NUMBER,… Its errors name the given option.
func Parse(role option.Option, text string) (Kernel, error) {
	kind, settings, _ := strings.Cut(text, ":")
	k := Kernel{Kind: kind}
	for _, setting := range strings.FieldsFunc(settings, func(r rune) bool { return r == ',' }) {
		name, number, _ := strings.Cut(setting, "=")
		value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		name = strings.TrimSpace(name)
		switch {
		case err == nil && name == "gamma" && value > 0 && k.Gamma == 0:
			k.Gamma = value
		case err == nil && name == "degree" && value >= 1 && value == math.Trunc(value) && k.Degree == 0:
			k.Degree = int(min(value, math.MaxInt32))
		default:
			return k, badinput.Errorf("%s %s takes a positive gamma=NUMBER and a whole degree=NUMBER, each once at most, and not %q", role, kind, setting)
		}
	}
	return k, k.Validate()
}
