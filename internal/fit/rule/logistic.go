package rule

import (
	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/internal/fit/glm"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
)

func init() {
	add(Definition{
		Name:    "logistic",
		Summary: "logistic regression with a penalty on ‖w‖², multinomial for more than two classes",
		For:     Data | Mixture | Teacher,
		Traits:  Traits{Targets: Labels, Takes: Options{Lambda: true, L1Ratio: true}, RotationInvariant: true},
		Solver:  byNewton(Solver{Path: logisticPath, LossName: "log loss", OneStep: true, Cost: glm.Cost}),
		Limits:  Limits{Classifier: logisticLimit},
		L1:      l1Solver("log loss", sparseLogisticPath),
		Keys:    []keys.Key{penaltyKey("logistic").WithDefault("oracle")},
		Read:    readPenalty,
		Suits:   func(s Study) bool { return s.Classes },
	})
}

func logisticPath(s *backend.Scope, samples Samples) (Path, error) {
	const curvature = 0.25 // at even odds
	path := newNewtonPath(s, samples, curvature)
	path.oneStep = true
	if samples.Classes {
		path.add(glm.Multinomial{}, samples.Y...)
		return path, nil
	}
	for _, labels := range samples.Y {
		path.add(glm.Logistic{}, labels)
	}
	return path, nil
}

func sparseLogisticPath(s *backend.Scope, samples Samples) (Path, error) {
	if samples.Classes {
		return newL1Path(s, samples, glm.Multinomial{})
	}
	return newL1Path(s, samples, glm.Logistic{})
}
