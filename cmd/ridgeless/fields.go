package main

import "strings"

// inFlags turns the fields that the library's errors and notices name into the flags that set them.
var inFlags = strings.NewReplacer(
	"Estimator.Covariates", "--covariate",
	"Estimator.Series", "--series",
	"Estimator.Standardize", "--standardize",
	"Estimator.Structure", "--independent",
	"Data.Folds", "folds from --fold",
	"Options.BalanceClasses", "--class-weight balanced",
	"Options.Classify", "--classify",
	"Options.Impute", "--impute mean",
	"Options.Positive", "--positive",
	"Options.Out", "--out",
	"in the overrides:", "--set:",
).Replace
