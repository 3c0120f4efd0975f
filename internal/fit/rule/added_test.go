package rule

// This file is all that it takes to add an estimator. docs/architecture.md shows it.
func init() {
	add(Definition{
		Name:    "half-bayes",
		Summary: "ridge at λ = 1/2, in the metric of the prior",
		For:     Data | Linear,
		Traits:  Traits{Targets: Numbers, Takes: Options{Prior: true}},
		Stages:  func(k Known) []Stage { return []Stage{{k.Prior, RidgeAt(Choice{Value: 0.5})}} },
	})
}
