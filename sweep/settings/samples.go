package settings

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"hash"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/mat"

	"github.com/ridgeless/ridgeless/internal/data/format"
	"github.com/ridgeless/ridgeless/internal/data/roles"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/fit/holdout"
	"github.com/ridgeless/ridgeless/internal/fit/keys"
	"github.com/ridgeless/ridgeless/internal/sim/model"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

// A sampleFile is a file of samples that the settings name.
type sampleFile struct {
	model.Samples
	hash    string // of the numbers, however the file spells them
	notices []string
	doubt   error // about an identifier that repeats
}

// The table that names a file of samples, and the key of its path.
const (
	samplesTable = "data"
	samplesPath  = "data.path"
)

// sourceOf spells out which file a cell reads, and how.
func sourceOf(v Values) string {
	reading := maps.Clone(v)
	maps.DeleteFunc(reading, func(name string, _ any) bool { return keys.Table(name) != samplesTable })
	return fmt.Sprintf("%#v", reading)
}

// readSamples reads each file once.
func (doc *document) readSamples(v Values) (*model.Samples, error) {
	source := sourceOf(v)
	if doc.samples[source] == nil {
		file, err := openSamples(context.Background(), v.Word(samplesPath), readingOf(v))
		if err != nil {
			return nil, errors.New(inKeys.Of(err))
		}
		doc.samples[source] = file
	}
	return &doc.samples[source].Samples, nil
}

// inKeys spells the options of the reader as the keys of a sweep.
var inKeys = option.Spelling(func(o option.Option) string {
	key := samplesTable + "." + o.Name
	switch {
	case o == option.NoHeader:
		return "data.header = false"
	case o == option.Header || o == option.Independent:
		return key + " = true"
	case !slices.Contains(readingKeys, o.Name):
		return ""
	case !o.HasValue:
		return key
	case o.Name == option.Skip.Name:
		return key + " = " + o.Value
	}
	return key + " = " + strconv.Quote(o.Value)
})

var readingKeys = strings.Fields("y target features ignore id group missing transpose skip encoding delimiter decimal")

func readingOf(v Values) roles.Options {
	options := roles.Options{
		Features: patterns(v.Word("data.features")), Ignore: patterns(v.Word("data.ignore")),
		TargetFile: v.Word("data.y"), ID: v.Word("data.id"), Group: v.Word("data.group"), Transpose: v.Flag("data.transpose"),
	}
	options.Independent = v.Flag("data.independent")
	options.Skip, options.Encoding = v.Count("data.skip"), v.Word("data.encoding")
	if v["data.target"] != nil {
		options.Targets = []string{Format(v["data.target"])}
	}
	if v["data.missing"] != nil {
		options.Missing = []string{v.Word("data.missing")}
	}
	options.Header = map[any]format.Header{true: format.HeaderPresent, false: format.HeaderAbsent}[v["data.header"]]
	marks := map[string]byte{",": ',', ";": ';', "|": '|', ":": ':', ".": '.', "tab": '\t', "space": ' '}
	options.Delimiter, options.Decimal = marks[v.Word("data.delimiter")], marks[v.Word("data.decimal")]
	return options
}

func openSamples(ctx context.Context, path string, options roles.Options) (*sampleFile, error) {
	data, err := roles.Open(ctx, path, options)
	if err != nil {
		return nil, err
	}
	defer data.Close()
	if len(data.Targets) != 1 {
		return nil, errors.New("data.target must name one column")
	}
	target := data.Targets[0]
	if target.Values == nil {
		return nil, cmp.Or(target.Doubt, fmt.Errorf("the target %s holds text, and a learning curve needs numbers", phrase.Printable(target.Name)))
	}
	x, gaps, err := filled(ctx, data.X)
	if err != nil {
		return nil, err
	}
	file := &sampleFile{Samples: model.Samples{Path: path, X: x, Y: target.Values, Groups: data.Groups, Independent: options.Independent}}
	if data.GroupDoubt != nil {
		file.doubt = badinput.Errorf("%s", inKeys.Of(data.GroupDoubt))
	}
	file.notices = inKeys.Texts(data.Notices)
	if gaps > 0 {
		file.notices = append(file.notices, fmt.Sprintf("%s: each column's mean over all rows stands in for its missing values, %d in all", path, gaps))
	}
	file.hash = hashOf(&file.Samples)
	return file, nil
}

// patterns splits a list at its commas.
func patterns(list string) []string {
	all := lists.Map(strings.Split(list, ","), strings.TrimSpace)
	return lists.Filter(all, func(pattern string) bool { return pattern != "" })
}

// filled returns the features with their means in place of missing values, and how many those are.
func filled(ctx context.Context, x *table.Matrix) (*mat.Dense, int, error) {
	const mostEntries = 1 << 31
	n, d := x.Dims()
	if float64(n)*float64(d) > mostEntries {
		return nil, 0, fmt.Errorf("%s has %d × %d values, and a sweep holds at most 16 GiB of them", samplesPath, n, d)
	}
	gaps, err := x.Check(ctx)
	if err != nil {
		return nil, 0, err
	}
	means, err := x.Means(ctx)
	if err != nil {
		return nil, 0, err
	}
	whole, err := x.Filled(means).Dense()
	return whole, gaps.Count, cmp.Or(err, x.Err())
}

// hashOf covers all that decides a trial.
func hashOf(samples *model.Samples) string {
	sum, features := sha256.New(), samples.X.RawMatrix().Data
	fmt.Fprintln(sum, len(features), len(samples.Y))
	writeNumbers(sum, features)
	writeNumbers(sum, samples.Y)
	for _, group := range holdout.Numbered(samples.Groups) {
		fmt.Fprintln(sum, group)
	}
	if samples.Independent {
		fmt.Fprintln(sum, "independent")
	}
	return fmt.Sprintf("sha256:%x", sum.Sum(nil))
}

func writeNumbers(sum hash.Hash, numbers []float64) {
	for piece := range slices.Chunk(numbers, 1<<12) {
		_ = binary.Write(sum, binary.LittleEndian, piece) // a hash takes all
	}
}

// sampleNotices returns what was assumed about the files of samples.
func (doc *document) sampleNotices() (notices []string) {
	for _, file := range doc.samples {
		notices = append(notices, file.notices...)
	}
	return lists.SortedSet(notices)
}

// sampleDoubt returns the first question about the files of samples, or nil.
func (doc *document) sampleDoubt() error {
	for _, source := range slices.Sorted(maps.Keys(doc.samples)) {
		if doubt := doc.samples[source].doubt; doubt != nil {
			return doubt
		}
	}
	return nil
}
