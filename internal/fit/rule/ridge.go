package rule

import "github.com/ridgeless/ridgeless/internal/fit/keys"

func init() {
	add(Definition{
		Name:    "ridge",
		Summary: "least squares with a penalty on ‖w‖²",
		For:     Data | Linear | RandomFeatures | Mixture | Teacher | Subsets | Kernel,
		Traits:  Traits{Targets: Numbers, Takes: Options{Lambda: true}, RotationInvariant: true},
		Stages:  func(k Known) []Stage { return []Stage{{Identity, RidgeAt(k.Lambda)}} },
		Keys: []keys.Key{
			keys.Real("ridge.lambda").Or(searches...).WithDefault("oracle"),
			keys.Flag("ridge.negative").When("ridge.lambda", searches...),
		},
		Read:  readLambda,
		Suits: func(Study) bool { return true },
	})
}

var searches = []string{"oracle", "loo", "gcv"}

func readLambda(k *Known, _ keys.Files) error {
	choosers := map[string]Chooser{"": Given, "oracle": Oracle, "loo": LeaveOneOut, "gcv": Generalized}
	k.Lambda = Choice{Value: k.Options.Number("ridge.lambda"), By: choosers[k.Options.Word("ridge.lambda")]}
	k.Lambda.Negative = k.Options.Flag("ridge.negative")
	return nil
}
