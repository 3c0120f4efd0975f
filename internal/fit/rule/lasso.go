package rule

import (
	"fmt"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

func init() {
	add(Definition{
		Name:    "lasso",
		Summary: "least squares with a penalty on ‖w‖₁, which sets most weights to 0; also the elastic net",
		For:     Data | Linear,
		Traits:  Traits{Targets: Numbers, Takes: Options{Lambda: true, L1Ratio: true}},
		Solver:  l1Solver("", lassoPath),
		Limits:  Limits{Regression: lassoLimit},
		Keys: []keys.Key{
			penaltyKey("lasso").WithDefault("oracle"),
			keys.Real("lasso.l1_ratio").WithDefault(1.0),
		},
		Read:  readLasso,
		Suits: func(Study) bool { return true },
	})
}

func readLasso(k *Known, files keys.Files) error {
	err := readPenalty(k, files)
	ratio := k.Options.Number("lasso.l1_ratio")
	k.Settings.L1Ratio = &ratio
	switch {
	case !(0 < ratio && ratio <= 1):
		return fmt.Errorf("lasso.l1_ratio must be above 0 and at most 1, but is %v", ratio)
	case k.Lambda == Choice{} && ratio < 1:
		return fmt.Errorf("lasso.lambda must be above 0 where lasso.l1_ratio is below 1")
	}
	return err
}

func lassoPath(s *backend.Scope, samples Samples) (Path, error) {
	lambda := samples.Settings.Lambda
	switch ratio := samples.Settings.l1Ratio(); {
	case ratio == 0:
		return nil, badinput.Errorf("the lasso needs an %v above 0: without an L1 part it is ridge", option.L1Ratio)
	case ratio < 1 && lambda != nil && *lambda == 0:
		return nil, badinput.Errorf("the elastic net needs a %v above 0", option.Lambda)
	}
	return newL1Path(s, samples, glm.Squared{})
}
