package model

import (
	"errors"
	"fmt"

	"gonum.org/v1/gonum/floats"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/operator/covariance"
)

// givenWeights is the kind of prior that is w* itself.
const givenWeights = "vector"

func priorKeys() []keys.Key {
	list := keys.Prior("prior")
	list[0] = list[0].Or(givenWeights)
	return append(list, keys.File("prior.path").Needed().When("prior.kind", givenWeights), keys.Choice("prior.normalize", "none", "norm", "signal"), lengthKey)
}

// readWeights reads a given w*. Estimators know only its length: to them Φ = I and r² = ‖w*‖².
func (settings *linearSettings) readWeights(v keys.Values, files keys.Files) (err error) {
	switch {
	case v["signal"] != nil && settings.Signal != 1:
		return errors.New(`signal does not go with prior.kind = "vector", which is w* itself, unscaled`)
	case settings.Normalize != "none":
		return errors.New(`prior.normalize does not go with prior.kind = "vector", which is w* itself, unscaled`)
	}
	delete(v, "signal")
	settings.Weights, err = files.Vector(v.Word("prior.path"))
	if err != nil {
		return fmt.Errorf("prior.path: %w", err)
	}
	settings.Prior, settings.Signal = covariance.Spec{}, floats.Dot(settings.Weights, settings.Weights)
	if settings.Risk == expected { // there is no w* to average over
		settings.Risk = conditional
	}
	return nil
}
