package format

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/dustin/go-humanize"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/ridgeless/ridgeless/internal/data/npy"
	"github.com/ridgeless/ridgeless/internal/data/record"
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/option"
)

// SplitKey splits FILE.npz:KEY and FILE.xlsx:SHEET. The key is empty for any other path.
func SplitKey(path string) (file, key string) {
	at := strings.LastIndex(path, ":")
	extension := strings.ToLower(filepath.Ext(path[:max(at, 0)]))
	if _, err := os.Stat(path); err == nil || !slices.Contains([]string{".npz", ".xlsx", ".xlsm"}, extension) {
		return path, ""
	}
	return path[:at], path[at+1:]
}

// Open reads the file at path. FILE.npz:KEY picks one array of an archive, and "-" is standard input.
func Open(ctx context.Context, path string, opts Options) (f *File, err error) {
	name, key := SplitKey(path)
	file := os.Stdin
	if name == "-" {
		path = "standard input"
	} else if file, err = os.Open(name); err != nil {
		return nil, table.InFile(name, err)
	}
	defer func() {
		if err != nil {
			_ = file.Close() // it was only read
		}
	}()
	info, err := file.Stat()
	if err != nil {
		return nil, table.InFile(path, err)
	}
	watches := table.Watch(path, file, info)
	if f, err = parse(ctx, file, info, key, opts); err != nil {
		return nil, watches.Explain(table.InFile(path, err))
	}
	f.attach(path, watches, file.Close, opts)
	return f, watches.Check()
}

func parse(ctx context.Context, file *os.File, info fs.FileInfo, key string, opts Options) (f *File, err error) {
	content := io.NewSectionReader(file, 0, info.Size())
	if !info.Mode().IsRegular() {
		content, err = opts.gather(file, opts.Memory)
		if err != nil {
			return nil, err
		}
	}
	if begins(content, "\x1f\x8b") {
		unpacked, err := gzip.NewReader(content)
		if err == nil {
			content, err = opts.gather(unpacked, npy.MaxUnpacked(content.Size()))
		}
		if err != nil {
			return nil, fmt.Errorf("cannot unpack it: %w", err)
		}
	}
	if key != "" && !begins(content, zipMagic) {
		return nil, errors.New("not a .npz archive or an .xlsx workbook")
	}
	for _, format := range binaryFormats {
		if begins(content, format.magic) {
			return format.parse(ctx, input{content, file.Name(), key}, opts)
		}
	}
	return parseText(ctx, content, opts)
}

func parseText(ctx context.Context, content *io.SectionReader, opts Options) (*File, error) {
	if opts.inParts(content) {
		parts := &Parts{content: content, options: opts}
		text, err := parts.read(opts.Skip + record.HeadRecords)
		if err != nil {
			return nil, err
		}
		if textFormatOf(text, opts) == nil {
			return parts.first(ctx, text)
		}
	}
	text, err := opts.decode(content)
	if err != nil {
		return nil, err
	}
	if format := textFormatOf(text, opts); format != nil {
		return format.parse(ctx, text, opts)
	}
	return parseDelimited(ctx, text, opts)
}

func begins(content io.ReaderAt, magic string) bool {
	start := make([]byte, len(magic))
	_, err := content.ReadAt(start, 0)
	return err == nil && string(start) == magic
}

// gather reads a stream of unknown length into memory, where for a moment it lies twice.
func (opts Options) gather(stream io.Reader, limit int64) (*io.SectionReader, error) {
	content, err := io.ReadAll(io.LimitReader(stream, min(limit, opts.Memory/2)+1))
	size := int64(len(content))
	switch {
	case err != nil:
		return nil, err
	case size > limit:
		return nil, npy.ErrExpands
	case size > opts.Memory/2:
		return nil, option.Errorf("it holds more than %s, half of the memory%v", humanize.IBytes(uint64(opts.Memory/2)),
			option.Advicef(" (%v)", option.Memory))
	}
	return inMemory(content), nil
}

func inMemory(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// decode returns the content as UTF-8.
func (opts Options) decode(content *io.SectionReader) (string, error) {
	if err := opts.afford(content.Size()); err != nil {
		return "", err
	}
	raw := make([]byte, content.Size())
	if _, err := io.ReadFull(io.NewSectionReader(content, 0, content.Size()), raw); err != nil {
		return "", err
	}
	var decoder transform.Transformer = transform.Nop
	if opts.Encoding != "" {
		encoding, err := htmlindex.Get(opts.Encoding)
		if err != nil {
			return "", option.Errorf("%v %q is unknown; examples are windows-1252, utf-16le and shift_jis", option.Encoding, opts.Encoding)
		}
		decoder = encoding.NewDecoder()
	}
	if opts.Encoding != "" || len(raw) > 0 && raw[0] >= utf8.RuneSelf { // else there is no mark, and a copy is saved
		var err error
		raw, _, err = transform.Bytes(unicode.BOMOverride(decoder), raw)
		if err != nil {
			return "", err
		}
	}
	if bytes.IndexByte(raw, 0) >= 0 || !utf8.Valid(raw) {
		return "", option.Errorf("not UTF-8 text, .npy, .npz, .xlsx, Parquet or PLINK; export another format as CSV%v",
			option.Advicef("; for other text, name its encoding, as in %v", option.Encoding.Set("windows-1252")))
	}
	return unsafe.String(unsafe.SliceData(raw), len(raw)), nil
}
