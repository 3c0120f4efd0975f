package format

import (
	"context"
	"io"
	"unsafe"

	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
)

// partBytes is about how much of a text is held at a time under Options.InParts.
const partBytes = 4 << 20

// A Parts cuts a text into parts that end with a record.
type Parts struct {
	content *io.SectionReader
	options Options
	offset  int64
	lines   int  // that have been read
	grid    grid // how the first part was written
	path    string
	watches table.Watches
}

// inParts reports whether the content can be cut at line ends, which UTF-16 cannot, and is worth it.
func (opts Options) inParts(content *io.SectionReader) bool {
	isUTF16 := begins(content, "\xff\xfe") || begins(content, "\xfe\xff")
	return opts.InParts && !opts.Transpose && opts.Encoding == "" && !isUTF16 && content.Size() > partBytes
}

// read returns a part with at least so many lines, unless the text ends before.
func (p *Parts) read(fewestLines int) (string, error) {
	left := p.content.Size() - p.offset
	for size := min(partBytes, left); ; size = min(2*size, left) {
		if err := p.options.afford(2 * size); err != nil {
			return "", err
		}
		raw := make([]byte, size)
		if _, err := io.ReadFull(io.NewSectionReader(p.content, p.offset, size), raw); err != nil {
			return "", err
		}
		end, count := record.LastStart(unsafe.String(unsafe.SliceData(raw), len(raw)))
		if size == left {
			end = len(raw)
		} else if count < fewestLines {
			continue
		}
		p.offset += int64(end)
		p.lines += count
		return p.options.decode(inMemory(raw[:end]))
	}
}

// first parses the first part, which settles how the others are read.
func (p *Parts) first(ctx context.Context, text string) (*File, error) {
	body, err := splitText(text, p.options)
	if err != nil {
		return nil, err
	}
	f, g, err := body.findGrid(p.options)
	if err != nil {
		return nil, err
	}
	p.grid, f.Rest = *g, p
	p.grid.rows = nil
	return f, g.fill(ctx, f)
}

// Next returns the next part, or nil at the end.
func (p *Parts) Next(ctx context.Context) (*File, error) {
	f, err := p.parseNext(ctx)
	switch {
	case err != nil:
		return nil, p.watches.Explain(table.InFile(p.path, err))
	case f == nil:
		return nil, p.watches.Check()
	}
	f.Path, f.Watches = p.path, p.watches
	return f, nil
}

func (p *Parts) parseNext(ctx context.Context) (*File, error) {
	g := p.grid
	for g.rows == nil {
		if p.offset == p.content.Size() {
			return nil, nil
		}
		line := p.lines + 1
		text, err := p.read(1)
		if err != nil {
			return nil, err
		}
		if g.rows, _, err = record.Split(text, line, 0); err != nil {
			return nil, err
		}
	}
	f := newFile(0, 0, nil)
	return f, g.fill(ctx, f)
}
