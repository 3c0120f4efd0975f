package format

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/parquet"
)

// An input is a file that is ready to be parsed.
type input struct {
	content *io.SectionReader // unpacked, if it was gzipped
	name    string
	key     string // the array or the sheet that was asked for
}

const zipMagic, emptyZipMagic = "PK\x03\x04", "PK\x05\x06"

// binaryFormats are known by their first bytes.
var binaryFormats = []struct {
	magic string
	parse func(context.Context, input, Options) (*File, error)
}{
	{npy.Magic, func(_ context.Context, in input, opts Options) (*File, error) { return parseArray(in.content, opts) }},
	{zipMagic, parseZip},
	{emptyZipMagic, parseZip},
	{plinkMagic, parsePLINK},
	{parquet.Magic, parseParquet},
	{"\xd0\xcf\x11\xe0", func(context.Context, input, Options) (*File, error) {
		return nil, errors.New("an .xls workbook, or one with a password; save it as .xlsx without one, or as CSV")
	}},
}

// A textFormat is known by its first lines. Any other text is a delimited table.
type textFormat struct {
	recognises func(text string, opts Options) bool
	parse      func(ctx context.Context, text string, opts Options) (*File, error)
}

var textFormats = []textFormat{
	{isMatrixMarket, parseMatrixMarket},
	{isARFF, parseARFF},
	{isSeriesMatrix, parseSeriesMatrix},
	{isGCT, parseGCT},
	{isPLINKTable, parsePLINKTable},
	{isLIBSVM, parseLIBSVM},
}

// textFormatOf returns nil for a delimited table.
func textFormatOf(text string, opts Options) *textFormat {
	for k, format := range textFormats {
		if format.recognises(text, opts) {
			return &textFormats[k]
		}
	}
	return nil
}

// parseZip tells the formats that are ZIP archives by their members.
func parseZip(ctx context.Context, in input, opts Options) (*File, error) {
	archive, err := zip.NewReader(in.content, in.content.Size())
	if err != nil {
		return nil, fmt.Errorf("the archive is damaged or cut short: %w", err)
	}
	has := func(name string) bool {
		return slices.ContainsFunc(archive.File, func(member *zip.File) bool { return member.Name == name })
	}
	switch {
	case has("_rels/.rels"), has("xl/workbook.xml"):
		return parseWorkbook(ctx, archive, in, opts)
	case has("format.npy") && has("shape.npy") && has("data.npy") && in.key == "":
		return parseSciPy(archive, in, opts)
	}
	return parseArchive(archive, in, opts)
}

func hasPrefixInAnyCase(text, prefix string) bool {
	return len(text) >= len(prefix) && strings.EqualFold(text[:len(prefix)], prefix)
}
