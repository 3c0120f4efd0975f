package rule

func init() {
	add(Definition{
		Name:    "min-variance",
		Summary: "the exact fit that noise disturbs least",
		For:     Data | Linear,
		Traits:  Traits{Targets: Numbers, Takes: Options{Covariance: true}},
		Stages:  func(k Known) []Stage { return []Stage{{k.Precision, Interpolate}} },
		Suits:   covarianceMatters,
	})
}

// covarianceMatters reports whether a Σ is given, or its diagonal estimate would
// set an interpolator apart from min-norm.
func covarianceMatters(s Study) bool { return s.Given.Covariance || s.D >= s.N && !s.Standardize }
