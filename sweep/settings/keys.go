package settings

import (
	"math"
	"slices"

	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/fit/rule"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Limits on the size of a sweep.
const (
	maxFileBytes = 32 << 20
	maxValues    = 1_000_000 // in all lists and ranges
	maxCells     = 100_000
	maxRows      = 1_000_000  // of summary.csv
	maxResults   = 10_000_000 // rows of trials.csv
	maxSamples   = 10_000_000
)

// cellKeys are in the order of the grid, whose last key varies fastest. Each model has its own.
var cellKeys, cellNames = modelKeys()

func modelKeys() (all []keys.Key, names []string) {
	var models []string
	var groups [][]keys.Key
	for _, kind := range model.Kinds {
		models, groups = append(models, kind.Name), append(groups, only(kind.Keys, "model", kind.Name))
	}
	sizes := []keys.Key{
		keys.Choice("model", models...),
		keys.Whole("n", 1, maxSamples).Needed(),
		keys.Whole("d", 1, keys.MaxFeatures).If(takesSize),
		keys.Real("gamma").If(takesSize),
	}
	draws := []keys.Key{
		keys.Whole("seed", math.MinInt64, math.MaxInt64).WithDefault(int64(1)),
		keys.Choice("sampler", "auto", "direct"),
		keys.Key{Name: "precision"}.Or("double", model.Mixed), // with no default, so that only a sweep that sets it has its column
		keys.Whole("repeats", 1, maxResults).WithDefault(int64(10)),
	}
	groups = slices.Concat([][]keys.Key{sizes}, groups, [][]keys.Key{draws})
	return slices.Concat(groups...), keys.Names(groups...)
}

func takesSize(v Values) bool { return !model.KindOf(v.Word("model")).SizedByFile }

// estimatorsKey lists the estimators of a cell, and optionKeys are their options.
var (
	estimatorsKey           = keys.Key{Name: "estimators"}.Or(rule.Names(everyModel())...)
	optionKeys, optionNames = estimatorKeys()
)

func everyModel() (use rule.Use) {
	for _, kind := range model.Kinds {
		use |= kind.Estimators
	}
	return use
}

func estimatorKeys() (all []keys.Key, names []string) {
	var groups [][]keys.Key
	for _, d := range rule.All(everyModel()) {
		groups = append(groups, only(d.Keys, "estimator", d.Name))
	}
	return slices.Concat(groups...), keys.Names(groups...)
}

// only returns keys that apply only where the named one has the word.
func only(list []keys.Key, name, word string) []keys.Key {
	return lists.Map(list, func(k keys.Key) keys.Key { return k.When(name, word) })
}

var (
	allKeys  = slices.Concat(cellKeys, []keys.Key{estimatorsKey, columnsKey}, optionKeys, plotKeys)
	keyNames = slices.Concat(cellNames, []string{estimatorsKey.Name, columnsKey.Name}, optionNames, keys.Names(plotKeys))
)

// isFamily reports whether a table picks a covariance matrix.
func isFamily(table string) bool {
	kind, _ := find(allKeys, table+".kind")
	return kind.Family
}

func find(list []keys.Key, name string) (keys.Key, bool) {
	if i := slices.IndexFunc(list, func(k keys.Key) bool { return k.Name == name }); i >= 0 {
		return list[i], true
	}
	return keys.Key{}, false
}
