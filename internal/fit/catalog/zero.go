package catalog

func init() {
	add(Definition{
		Name:    "zero",
		Summary: "no weights at all, as a baseline",
		For:     Data | Linear | RandomFeatures | Subsets,
		Stages:  func(Known) []Stage { return nil },
	})
}
