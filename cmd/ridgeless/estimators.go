package main

import (
	"fmt"
	"strings"

	"github.com/ridgeless/ridgeless/estimators"
)

// estimatorsHelp lists the estimators, each with the flags that it takes.
func estimatorsHelp() string {
	help := "Estimators:"
	for _, kind := range estimators.Kinds {
		var flags []string
		for _, option := range []struct {
			flag  string
			taken bool
		}{
			{"--lambda", kind.Lambda}, {"--l1-ratio", kind.L1Ratio}, {"--snr", kind.SNR}, {"--covariance", kind.Covariance}, {"--prior", kind.Prior},
			{"--cost", kind.C}, {"--threshold", kind.Threshold}, {"--kernel", kind.Kernel}, {"--band", kind.Bands},
		} {
			if option.taken {
				flags = append(flags, option.flag)
			}
		}
		help += fmt.Sprintf("\n  %-16s %s", kind.Name, kind.Summary)
		if flags != nil {
			help += " (" + strings.Join(flags, ", ") + ")"
		}
	}
	return help
}
