package estimate

import (
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/operator/covariance"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// ParseSpec reads KIND, KIND:NAME=VALUE,… or the name of a file, whose values it leaves unread.
// Its errors name the given option.
func ParseSpec(role option.Option, text string) (covariance.Spec, error) {
	kind, list, _ := strings.Cut(text, ":")
	if text != "" && !slices.Contains(SpecKinds(), kind) {
		return covariance.Spec{Kind: "file", File: &covariance.File{Name: text}}, nil
	}
	spec := covariance.Spec{Kind: kind}
	if path, ok := strings.CutPrefix(list, "path="); ok {
		if !slices.ContainsFunc(covariance.Kinds, func(k covariance.Kind) bool { return k.Name == kind && k.File }) {
			return spec, badinput.Errorf("%s %s reads no file; for a matrix or its diagonal, give the file's name alone", role, kind)
		}
		spec.File = &covariance.File{Name: path}
		return spec, nil
	}
	for setting := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' }) {
		name, number, _ := strings.Cut(setting, "=")
		name = strings.TrimSpace(name)
		value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if err != nil {
			return spec, badinput.Errorf("%s %s: %q is not NAME=NUMBER, as in ar1:rho=0.5", role, kind, setting)
		}
		if _, given := spec.Parameters[name]; given {
			return spec, badinput.Errorf("%s %s: %s is given twice", role, kind, name)
		}
		if spec.Parameters == nil {
			spec.Parameters = map[string]float64{}
		}
		spec.Parameters[name] = value
	}
	return spec, nil
}

// SpecKinds lists the families of covariances, and the estimates.
func SpecKinds() (kinds []string) {
	for _, kind := range covariance.Kinds {
		kinds = append(kinds, kind.Name)
	}
	return append(kinds, Kinds...)
}
