package labelled

import (
	"github.com/ridgeless/ridgeless/estimators"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

// OtherFeatures names the band of the features that are in none of those given.
const OtherFeatures = "other features"

// Bands returns a band of the data's features for each pattern: a name, a shell pattern
// such as "snp*", or a range FIRST:LAST. Features without names go by their numbers.
func Bands(data Data, patterns ...string) (bands []estimators.Band, err error) {
	features := data.layout()
	for _, pattern := range patterns {
		band := estimators.Band{Name: pattern, Columns: features.Match(pattern)}
		if band.Columns == nil {
			return nil, badinput.Errorf("the band %q fits no feature; there are %v", pattern, features)
		}
		bands = append(bands, band)
	}
	return bands, nil
}

// A BandChoice is the λ that a band was fitted with.
type BandChoice struct {
	Name   string  `json:"name"`
	Lambda float64 `json:"lambda"`
}

func bandChoices(bands []estimators.Band, lambdas []float64) (choices []BandChoice) {
	for b, lambda := range lambdas {
		choice := BandChoice{OtherFeatures, lambda}
		if b < len(bands) {
			choice.Name = bands[b].Name
		}
		choices = append(choices, choice)
	}
	return choices
}
