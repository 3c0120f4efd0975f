package roles

import (
	"context"
	"io"
	"slices"
	"unsafe"

	"github.com/ridgeless/ridgeless/internal/data/table"
)

// partBytes is about how much of a text is held at a time under Options.InParts.
const partBytes = 4 << 20

// A partReader cuts a text into parts that end with a record.
type partReader struct {
	content *io.SectionReader
	offset  int64
	lines   int // that have been read
}

// inParts reports whether the content can be cut at line ends, which UTF-16 cannot, and is worth it.
func (r request) inParts(content *io.SectionReader) bool {
	isUTF16 := begins(content, "\xff\xfe") || begins(content, "\xfe\xff")
	return r.parts && !r.transpose && r.Encoding == "" && !isUTF16 && content.Size() > partBytes
}

// next returns a part with at least so many lines, unless the text ends before.
func (p *partReader) next(r request, fewestLines int) (string, error) {
	left := p.content.Size() - p.offset
	for size := min(partBytes, left); ; size = min(2*size, left) {
		if err := r.afford(2 * size); err != nil {
			return "", err
		}
		raw := make([]byte, size)
		if _, err := io.ReadFull(io.NewSectionReader(p.content, p.offset, size), raw); err != nil {
			return "", err
		}
		end, count := lastRecordStart(unsafe.String(unsafe.SliceData(raw), len(raw)))
		if size == left {
			end = len(raw)
		} else if count < fewestLines {
			continue
		}
		p.offset += int64(end)
		p.lines += count
		return r.decode(inMemory(raw[:end]))
	}
}

// lastRecordStart returns the offset of a text's last record, and the number of lines before it.
func lastRecordStart(text string) (offset, linesBefore int) {
	open := false
	for number, span := range lines(text) {
		if !open {
			offset, linesBefore = span[0], number-1
		}
		open = endsInQuotes(text[span[0]:span[1]], open)
	}
	return offset, linesBefore
}

// nextSheet reads the next rows of a table as its first ones were read. It returns nil at the end.
func (p *partReader) nextSheet(ctx context.Context, first *sheet, r request) (*sheet, error) {
	t := *first.grid
	t.rows = nil
	for t.rows == nil {
		if p.offset == p.content.Size() {
			return nil, nil
		}
		firstLine := p.lines + 1
		text, err := p.next(r, 1)
		if err != nil {
			return nil, err
		}
		t.rows, _, err = splitRecords(text, firstLine, 0)
		if err != nil {
			return nil, err
		}
	}
	s := newSheet(0, 0, nil)
	s.Path, s.Watches = first.Path, first.Watches
	return s, t.fill(ctx, s)
}

// A Block is some samples that follow one another.
type Block struct {
	X          *table.Matrix
	RowNames   []string
	Covariates []Covariate
	Notices    []string // that no earlier block, nor the Data, had
}

// EachBlock visits all samples of the file in order, at most so many at a time. It
// takes the place of any other use of X.
func (d *Data) EachBlock(ctx context.Context, rows int, visit func(Block) error) error {
	first, told := d.firstPart, slices.Clone(d.Notices)
	for part := d; ; {
		notices := slices.DeleteFunc(slices.Clone(part.Notices), func(notice string) bool { return slices.Contains(told, notice) })
		told = append(told, notices...)
		if err := part.eachBlock(rows, notices, visit); err != nil || first == nil {
			return err
		}
		s, err := first.rest.nextSheet(ctx, first, d.options.request())
		if err != nil {
			return first.Watches.Explain(table.InFile(first.Path, err))
		}
		if s == nil {
			return first.Watches.Check()
		}
		part = new(Data)
		if err := part.fill(ctx, s, d.options); err != nil {
			return err
		}
	}
}

func (d *Data) eachBlock(rows int, notices []string, visit func(Block) error) error {
	n, _ := d.X.Dims()
	for first := 0; first < n; first += rows {
		end := min(first+rows, n)
		block := Block{X: d.X.Slice(first, end), Notices: notices}
		if d.RowNames != nil {
			block.RowNames = d.RowNames[first:end]
		}
		for _, c := range d.Covariates {
			block.Covariates = append(block.Covariates, c.rows(first, end))
		}
		if err := visit(block); err != nil {
			return err
		}
		notices = nil
	}
	return nil
}
