package rule

import (
	"errors"
	"fmt"
	"slices"
)

// check returns the reason why a definition cannot run where it says that it does.
func (d *Definition) check() error {
	_, taken := Find(d.Name, d.For)
	switch {
	case d.Name == "" || d.Summary == "" || d.For == 0:
		return errors.New("it needs a name, a summary and a place to run")
	case taken:
		return errors.New("the name is taken")
	case d.Targets != Numbers && d.Targets != Labels:
		return errors.New("it must state the kind of its targets")
	case (d.Stages == nil) == (d.Solver == nil):
		return errors.New("it needs either stages or a solver")
	case d.Estimate != "" && !d.Takes.Covariance:
		return errors.New("it estimates a covariance that it does not take")
	case d.RotationInvariant && (d.Takes.Covariance || d.Takes.Prior):
		return errors.New("a rule that takes a matrix is not invariant under rotation")
	case d.Soft != nil && d.Targets != Labels:
		return errors.New("a soft margin needs labels")
	case d.Stages != nil:
		return d.checkStages()
	case d.Soft != nil:
		return errors.Join(d.checkSolver(d.Solver), d.checkSolver(d.Soft))
	}
	return d.checkSolver(d.Solver)
}

func (d *Definition) checkStages() error {
	known := NewKnown()
	known.Lambda.By = LeaveOneOut // which tells the caller's λ from a fixed one, as Truth does for δ
	stages := d.Stages(known)
	var used Options
	for _, stage := range stages {
		used.Lambda = used.Lambda || stage.Filter.Choice == known.Lambda
		used.SNR = used.SNR || stage.Filter.Choice == known.SNR
		used.Covariance = used.Covariance || stage.Metric == known.Precision
		used.Prior = used.Prior || stage.Metric == known.Prior
	}
	switch {
	case d.Targets != Numbers:
		return errors.New("stages fit numbers")
	case used != d.Takes:
		return fmt.Errorf("it states the options %+v, but its stages use %+v", d.Takes, used)
	case d.FromTruth && d.For != Linear:
		return errors.New("only the linear model has true weights to start from")
	case d.For&Data != 0 && !hasHeldOutFormula(stages):
		return errors.New("on data, stages must be a penalty with at most one interpolation after it: give a solver")
	case d.For&(Mixture|Teacher) != 0 && !isPlainRidge(stages):
		return errors.New("on simulated labels, stages must be ridge or min-norm: give a solver")
	}
	return nil
}

// hasHeldOutFormula reports whether the held-out residuals of some stages need no refits.
func hasHeldOutFormula(stages []Stage) bool {
	if len(stages) == 2 && stages[1].Filter.Interpolates() {
		stages = stages[:1]
	}
	return len(stages) == 0 || len(stages) == 1 && stages[0].Filter.IsPenalty()
}

func isPlainRidge(stages []Stage) bool {
	return len(stages) == 1 && stages[0].Metric == Identity && slices.Contains([]FilterKind{Interpolation, Ridge}, stages[0].Filter.Kind)
}

func (d *Definition) checkSolver(solver *Solver) error {
	places := Data | Mixture | Teacher
	if d.Targets == Numbers {
		places = Data | Linear
	}
	switch {
	case (solver.Fit == nil) == (solver.Path == nil) || solver.Cost == nil:
		return errors.New("a solver needs a cost, and either a fit or a path")
	case (solver.Path == nil) != (solver.Tunes == ""):
		return errors.New("a path and the name of its setting go together")
	case d.Takes.Lambda != (solver.Tunes == "lambda"):
		return errors.New("a solver takes lambda exactly if its path tunes that")
	case solver.Convex && !d.Takes.Lambda:
		return errors.New("a convex solver has a path over lambda")
	case d.Takes.SNR || d.Takes.Prior || d.FromTruth:
		return errors.New("a solver gets no prior, snr or true weights")
	case d.Takes.Covariance && d.Targets != Labels:
		return errors.New("only a solver of labels gets a covariance")
	case d.For&(Mixture|Teacher) != 0 && solver.Path != nil && (d.Takes.Covariance || solver.Unsigned):
		return errors.New("on simulated labels, a path gets no covariance, and must tell the classes apart")
	case d.For&^places != 0:
		return errors.New("in a sweep, a solver of labels runs in the mixture and teacher models, and one of numbers in the linear model")
	}
	return nil
}
