package rule

func init() {
	add(Definition{
		Name:    "min-bias",
		Summary: "the exact fit whose weights are smallest under the prior",
		For:     Data | Linear,
		Traits:  Traits{Targets: Numbers, Takes: Options{Prior: true}},
		Stages:  func(k Known) []Stage { return []Stage{{k.Prior, Interpolate}} },
		Suits:   func(s Study) bool { return s.Given.Prior && s.Wide },
	})
}
