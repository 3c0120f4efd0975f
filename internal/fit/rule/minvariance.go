package rule

func init() {
	add(Definition{
		Name:    "min-variance",
		Summary: "the exact fit that noise disturbs least",
		For:     Data | Linear,
		Traits:  Traits{Targets: Numbers, Takes: Options{Covariance: true}},
		Stages:  func(k Known) []Stage { return []Stage{{k.Precision, Interpolate}} },
		Suits:   covarianceIsGiven,
	})
}

func covarianceIsGiven(s Study) bool { return s.Given.Covariance }
