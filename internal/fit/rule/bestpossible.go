package rule

func init() {
	add(Definition{
		Name:      "best-possible",
		Summary:   "the true weights, then min-variance of the noise",
		For:       Linear,
		Traits:    Traits{Targets: Numbers, Takes: Options{Covariance: true}},
		FromTruth: true,
		Stages:    func(k Known) []Stage { return []Stage{{k.Precision, Interpolate}} },
	})
}
