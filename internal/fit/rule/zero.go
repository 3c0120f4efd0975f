package rule

func init() {
	add(Definition{
		Name:    "zero",
		Summary: "no weights at all, as a baseline",
		For:     Data | Linear | RandomFeatures | Subsets | Kernel,
		Traits:  Traits{Targets: Numbers, RotationInvariant: true},
		Stages:  func(Known) []Stage { return nil },
	})
}
