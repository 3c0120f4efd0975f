package outfile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"slices"

	"github.com/ridgeless/ridgeless/internal/output/table"
	"github.com/ridgeless/ridgeless/internal/util/memo"
)

// These kinds get a mark as they are written. No mark may ever change, or the files of
// earlier releases would be refused.
var (
	Weights     = paddedTable("a table of weights", 23)
	HeldOut     = paddedTable("a table of held-out predictions", 27)
	BenchTable  = paddedTable("a table of timings", 29)
	BenchRecord = Kind{name: "a record of timings", mark: memo.Regexp(`^\{\n  ` + jsonMark), addMark: editing(markJSON)}
	Plot        = Kind{name: "a plot", mark: memo.Regexp(plotMark), atEnd: true, addMark: editing(markPlot)}
	SweepPage   = Kind{name: "a sweep's report", mark: memo.Regexp(pageMark + `$`), atEnd: true, addMark: editing(markPage)}
)

// These kinds are marked by a header that is theirs alone.
var (
	Model        = headed("a model", `PK\x03\x04(?s:.{26})meta\.json\{"format":\d+,"features":\{`)
	Precision    = headed("a precision matrix", `%%MatrixMarket .*\n% graphical lasso of the [a-z ]+: (n \d+, )?alpha \S+, tol `)
	Settings     = headed("a record of settings", `# The resolved settings of a ridgeless sweep`)
	SweepSummary = headed("a sweep's summary", `.*,estimator,sampler,repeats,failed,`)
	SweepTrials  = headed("a sweep's table of trials", `.*,estimator,sampler,repeat,risk,`)
	SweepTimings = headed("a sweep's table of timings", `.*,sampler,repeat,seconds,backend,`)
)

// EarlySweepPage is the report of a release that marked neither it nor the plots beside it.
var EarlySweepPage = headed("a sweep's report", `<!doctype html>\n(.*\n){4}<link rel="icon" href="data:,">\n<title>.*\n<style>\nbody \{ font: 15px/1\.5 system-ui, sans-serif; color: #1a1a1a;`)

const (
	jsonMark = `"written_by": "ridgeless",`
	plotMark = "A plot written by ridgeless"
	pageMark = "<!-- A report written by ridgeless -->\n"
)

func headed(name, header string) Kind {
	return Kind{name: name, mark: memo.Regexp("^" + header)}
}

// paddedTable returns a kind of CSV file. CSV has no comments, and a further line or column
// would change what programs read. So the mark is in the spelling of the first number, which
// is padded with zeros to more decimals than any float64 needs.
func paddedTable(name string, decimals int) Kind {
	mark := fmt.Sprintf(`\.\d{%d}0{%d}(e[-+]\d+)?[,\n]`, table.MostDecimals, decimals-table.MostDecimals)
	return Kind{name: name, mark: memo.Regexp(mark), addMark: func(content Content) Content {
		return func(w io.Writer) error { return content(table.Padded{Writer: w, Decimals: decimals}) }
	}}
}

// editing adds a mark to a file that is small enough to hold in memory.
func editing(mark func(file []byte) []byte) func(Content) Content {
	return func(content Content) Content {
		return func(w io.Writer) error {
			var file bytes.Buffer
			if err := content(&file); err != nil {
				return err
			}
			_, err := w.Write(mark(file.Bytes()))
			return err
		}
	}
}

// markJSON gives an indented object a new first key.
func markJSON(file []byte) []byte { return insert(file, len("{"), "\n  "+jsonMark) }

func markPage(file []byte) []byte { return append(file, pageMark...) }

// markPlot adds a comment near the end, where it moves none of the objects that a PDF
// finds by their offsets.
func markPlot(file []byte) []byte {
	switch {
	case bytes.HasPrefix(file, []byte("\x89PNG")):
		return insert(file, len(file)-len(pngChunk("IEND", "")), pngChunk("tEXt", "Comment\x00"+plotMark))
	case bytes.HasPrefix(file, []byte("%PDF")):
		return insert(file, bytes.LastIndex(file, []byte("startxref")), "% "+plotMark+"\n")
	}
	return insert(file, bytes.LastIndex(file, []byte("</svg>")), "<!-- "+plotMark+" -->\n")
}

func pngChunk(kind, data string) string {
	chunk := append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), kind+data...)
	return string(binary.BigEndian.AppendUint32(chunk, crc32.ChecksumIEEE([]byte(kind+data))))
}

func insert(file []byte, at int, text string) []byte { return slices.Insert(file, at, []byte(text)...) }
