package format

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/lists"
	"github.com/ridgeless/ridgeless/internal/util/option"
	"github.com/ridgeless/ridgeless/internal/util/phrase"
)

func isARFF(text string, opts Options) bool {
	return opts.Skip == 0 && hasPrefixInAnyCase(record.FirstLine(text, "%"), "@relation")
}

// An attribute is the type of a column of an ARFF file.
type attribute struct {
	numeric bool
	labels  []string // of a nominal attribute, sorted
	omitted string   // what a sparse row means by leaving it out
}

// An arffFile is Weka's format: a declaration of each column, and then a line for each sample.
type arffFile struct {
	*frame
	attributes []attribute
	implied    []int // the columns in which an omitted cell is not 0
	samples    []record.Record
	tokens     []string // of the present line
}

func parseARFF(ctx context.Context, text string, opts Options) (*File, error) {
	a := new(arffFile)
	if err := a.readDeclarations(ctx, text, opts); err != nil {
		return nil, err
	}
	read := a.readDense
	if !opts.Dense && slices.ContainsFunc(a.samples, func(sample record.Record) bool { return sample.Text[0] == '{' }) {
		read = a.readSparse
	}
	f, err := read(ctx)
	if err != nil {
		return nil, err
	}
	f.Line = func(i, _ int) int { return a.samples[i].Line }
	f.declareCategories(lists.Map(a.attributes, func(declared attribute) int { return len(declared.labels) }))
	return f, nil
}

func (a *arffFile) readDeclarations(ctx context.Context, text string, opts Options) error {
	b := budget{Options: opts}
	if err := b.spend(2, record.Size(text)); err != nil { // with the attributes, or a line's tokens
		return err
	}
	var names []string
	inData := false
	err := record.EachLine(ctx, text, func(r record.Record) error {
		switch line := strings.TrimSpace(r.Text); {
		case line[0] == '%':
		case inData:
			a.samples = append(a.samples, record.Record{Text: line, Line: r.Line})
		case hasPrefixInAnyCase(line, "@relation"):
		case hasPrefixInAnyCase(line, "@data"):
			inData = true
		default:
			name, err := a.declare(line)
			names = append(names, name)
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	if names == nil || a.samples == nil {
		return errors.New("the ARFF file is empty or cut short: it needs attributes, @data and samples")
	}
	a.frame = newFrame(b, names, len(a.samples))
	return nil
}

func (a *arffFile) declare(line string) (name string, err error) {
	tokens, err := arffTokens(nil, line)
	if err != nil {
		return "", err
	}
	if len(tokens) < 3 || !strings.EqualFold(tokens[0], "@attribute") {
		return "", fmt.Errorf("%s is not @attribute NAME TYPE", phrase.Quote(line))
	}
	var declared attribute
	switch kind := strings.ToLower(tokens[2]); {
	case kind == "numeric", kind == "real", kind == "integer":
		declared = attribute{numeric: true, omitted: "0"}
	case kind == "string", kind == "date":
	case kind == openBrace && len(tokens) > 4 && tokens[len(tokens)-1] == closeBrace:
		declared = attribute{labels: tokens[3 : len(tokens)-1], omitted: tokens[3]}
		slices.Sort(declared.labels)
	default:
		return "", fmt.Errorf("the type of %s is not numeric, real, integer, string, date or {LABELS}", phrase.Quote(tokens[1]))
	}
	if declared.omitted != "0" {
		a.implied = append(a.implied, len(a.attributes))
	}
	a.attributes = append(a.attributes, declared)
	return tokens[1], nil
}

func (a *arffFile) readDense(ctx context.Context) (*File, error) {
	if err := a.spend(int64(a.rows)*int64(len(a.names)), 8); err != nil {
		return nil, err
	}
	values := make([]float64, a.rows*len(a.names))
	err := a.eachCell(ctx, func(i, j int, value float64) { values[j*a.rows+i] = value })
	if err != nil {
		return nil, err
	}
	return a.denseFile(values, false)
}

func (a *arffFile) readSparse(ctx context.Context) (*File, error) {
	if a.Transpose {
		return nil, option.Errorf("a sparse ARFF file has a sample on each line, so %v does not apply", option.Transpose)
	}
	most := a.rows * len(a.implied)
	for _, sample := range a.samples {
		most += strings.Count(sample.Text, ",") + 1
	}
	if err := a.spend(int64(most), table.EntryBytes); err != nil {
		return nil, err
	}
	entries := make([]table.Entry, 0, most)
	var found table.Specials
	err := a.eachCell(ctx, func(i, j int, value float64) {
		if value != 0 {
			entries = append(entries, table.Entry{Row: int32(i), Index: int32(j), Value: value})
			found |= table.SpecialsIn([]float64{value})
		}
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, byColumnThenRow)
	f := newSparseFile(len(a.names), table.Sparse{Rows: a.rows, Entries: entries})
	f.Names = a.names
	f.SetSpecials(found)
	f.Text = a.cells(func(i, j int) float64 {
		at, isWritten := slices.BinarySearchFunc(entries, table.Entry{Row: int32(i), Index: int32(j)}, byColumnThenRow)
		if !isWritten {
			return 0
		}
		return entries[at].Value
	})
	return f, nil
}

// eachCell visits all cells but the zeros that a sparse row leaves out.
func (a *arffFile) eachCell(ctx context.Context, visit func(i, j int, value float64)) error {
	for i, sample := range a.samples {
		err := a.splitRow(sample.Text, func(j int, cell string) error {
			value, err := a.value(i, j, cell)
			visit(i, j, value)
			return err
		})
		if err != nil {
			return fmt.Errorf("line %d: %w", sample.Line, err)
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	return nil
}

func (a *arffFile) splitRow(line string, take func(j int, cell string) error) (err error) {
	a.tokens, err = arffTokens(a.tokens[:0], line)
	switch {
	case err != nil:
		return err
	case slices.Contains(a.tokens[min(1, len(a.tokens)):], openBrace):
		return errors.New("a sample's weight in braces is not read; make it an attribute")
	case line[0] == '{':
		return a.splitSparseRow(a.tokens[1:], take)
	case len(a.tokens) != len(a.attributes):
		return fmt.Errorf("it has %s, and the file declares %s", phrase.Count(len(a.tokens), "value"), phrase.Count(len(a.attributes), "attribute"))
	}
	for j, cell := range a.tokens {
		if err := take(j, cell); err != nil {
			return err
		}
	}
	return nil
}

// splitSparseRow reads what follows the brace of {INDEX VALUE, …}.
func (a *arffFile) splitSparseRow(tokens []string, take func(j int, cell string) error) error {
	if len(tokens)%2 == 0 || slices.Index(tokens, closeBrace) != len(tokens)-1 {
		return errors.New("it is not {INDEX VALUE, …}, or is cut short")
	}
	var written []int
	for pair := range slices.Chunk(tokens[:len(tokens)-1], 2) {
		j, err := strconv.Atoi(pair[0])
		if err != nil || j < 0 || j >= len(a.attributes) {
			return fmt.Errorf("%s is no index from 0 to %d", phrase.Quote(pair[0]), len(a.attributes)-1)
		}
		if err := take(j, pair[1]); err != nil {
			return err
		}
		written = append(written, j)
	}
	slices.Sort(written)
	if lists.Repeats(written) {
		return errors.New("an index comes twice")
	}
	for _, j := range a.implied {
		if _, isWritten := slices.BinarySearch(written, j); isWritten {
			continue
		}
		if err := take(j, a.attributes[j].omitted); err != nil {
			return err
		}
	}
	return nil
}

func (a *arffFile) value(i, j int, cell string) (float64, error) {
	declared := a.attributes[j]
	if _, isLabel := slices.BinarySearch(declared.labels, cell); declared.labels != nil && !isLabel && cell != "?" {
		return 0, fmt.Errorf("%s is none of the labels of %s (%s)", phrase.Quote(cell), phrase.Quote(a.names[j]), phrase.Abridge(declared.labels))
	}
	value := table.ParseCell(cell, '.')
	if math.Abs(value) < 1<<53 && (declared.numeric || table.Label(value) == cell) {
		return value, nil
	}
	return a.putText(i, j, strings.TrimSpace(cell))
}

// A text holds no NUL, so these differ from any token in quotes.
const openBrace, closeBrace = "\x00{", "\x00}"

var arffEscapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t", `\\`, `\`, `\'`, `'`, `\"`, `"`, `\%`, `%`)

// arffTokens appends the words of a line. Commas and spaces both set them apart, and % begins a comment.
func arffTokens(tokens []string, line string) ([]string, error) {
	for {
		line = strings.TrimLeft(line, ", \t")
		if line == "" || line[0] == '%' {
			return tokens, nil
		}
		end := 1
		switch line[0] {
		case '{':
			tokens = append(tokens, openBrace)
		case '}':
			tokens = append(tokens, closeBrace)
		case '\'', '"':
			for ; end < len(line) && line[end] != line[0]; end++ {
				if line[end] == '\\' {
					end++
				}
			}
			if end >= len(line) {
				return nil, errors.New("a quote is never closed")
			}
			tokens, end = append(tokens, arffEscapes.Replace(line[1:end])), end+1
		default:
			for end < len(line) && strings.IndexByte(", \t{}%", line[end]) < 0 {
				end++
			}
			tokens = append(tokens, line[:end])
		}
		line = line[end:]
	}
}
