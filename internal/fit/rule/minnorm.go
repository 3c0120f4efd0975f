package rule

func init() {
	add(Definition{
		Name:    "min-norm",
		Summary: "the exact fit with the smallest weights",
		For:     Data | Linear | RandomFeatures | Mixture | Teacher | Subsets | Kernel,
		Traits:  Traits{Targets: Numbers, RotationInvariant: true},
		Stages:  func(Known) []Stage { return []Stage{{Identity, Interpolate}} },
		Suits:   func(s Study) bool { return s.Given.Covariance || s.Given.Prior },
	})
}
