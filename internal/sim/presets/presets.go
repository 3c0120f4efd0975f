// Package presets holds the sweeps that come with ridgeless, as commented TOML.
package presets

import (
	"embed"
	"slices"
	"strings"
)

//go:embed *.toml
var files embed.FS

// A Preset is the settings of a sweep.
type Preset struct {
	Name    string
	Summary string // its first comment
	Text    string
}

// Names lists the presets: the quick start, then by paper.
func Names() []string {
	return []string{
		"double-descent",
		"weak-features", "strong-features", "autoregressive", "exponential", "correlated-prior", "hard-prior", "random-features",
		"descent",
		"misspecified", "negative-ridge", "covariate-shift", "scaling-laws", "early-stopping", "label-noise", "multiple-descent",
		"mixture-large-rank", "mixture-spiked", "mixture-small-rank", "mixture-robust", "proliferation",
		"logistic-inflation", "separability", "max-margin", "flipped-losses", "lasso-path", "exact-recovery", "heavy-noise",
		"million-features",
	}
}

// Find returns the preset of a name.
func Find(name string) (Preset, bool) {
	if !slices.Contains(Names(), name) {
		return Preset{}, false
	}
	text, err := files.ReadFile(name + ".toml")
	if err != nil {
		panic(err)
	}
	first, _, _ := strings.Cut(string(text), "\n")
	return Preset{Name: name, Summary: strings.TrimSpace(strings.TrimPrefix(first, "#")), Text: string(text)}, true
}
