package roles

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
	"github.com/ridgeless/ridgeless/internal/data/table"
	"github.com/ridgeless/ridgeless/internal/util/badinput"
)

const defaultMemory = 16 << 30

// A request is what a reader needs to know to make a sheet.
type request struct {
	Dialect
	transpose    bool
	id           string
	claimed      []string // columns that the user gave another role than feature or name
	features     []string // that the user picked
	layout       *table.Layout
	samples      int         // in a file of targets, how many rows to expect; else 0
	sampleNames  []string    // and what they may be called
	individuals  individuals // and their FID and IID, if they are PLINK's
	joins        bool        // a file of targets may show that a doubtful first row holds the samples' names
	missing      []string
	parts        bool
	emptyColumns bool
	memory       int64
}

// afford refuses work that needs more memory than there is.
func (r request) afford(need int64) error {
	if need <= r.memory {
		return nil
	}
	return badinput.Errorf("reading it needs %s of memory, and there is %s (--memory); only a plain .npy or .bed file is read piece by piece",
		humanize.IBytes(uint64(need)), humanize.IBytes(uint64(r.memory)))
}

// SplitKey splits FILE.npz:KEY and FILE.xlsx:SHEET. The key is empty for any other path.
func SplitKey(path string) (file, key string) {
	at := strings.LastIndex(path, ":")
	extension := strings.ToLower(filepath.Ext(path[:max(at, 0)]))
	if _, err := os.Stat(path); err == nil || !slices.Contains([]string{".npz", ".xlsx", ".xlsm"}, extension) {
		return path, ""
	}
	return path[:at], path[at+1:]
}

// open reads a file of any format, which it knows by its content.
func open(ctx context.Context, path string, r request) (*sheet, error) {
	name, key := SplitKey(path)
	file, err := openFile(name)
	if err != nil {
		return nil, table.InFile(name, err)
	}
	if file == os.Stdin {
		path = "standard input"
	}
	s, err := readFile(ctx, file, path, key, r)
	if err != nil {
		_ = file.Close() // it was only read
		return nil, err
	}
	s.attach(path, r.transpose, file.Close)
	return s, nil
}

// attach tells a sheet that has been parsed which file it is.
func (s *sheet) attach(path string, transpose bool, release func() error) {
	if transpose && !s.Transposed { // a sparse matrix is turned as it is read
		s.Transpose()
	}
	s.Path, s.close = path, release
	if s.headerDoubt != nil {
		s.headerDoubt = table.InFile(path, s.headerDoubt)
	}
	if s.labels != nil {
		s.labels.Path = path
	}
	for i, notice := range s.Notices {
		s.Notices[i] = path + ": " + notice
	}
}

func openFile(name string) (*os.File, error) {
	if name == "-" {
		return os.Stdin, nil
	}
	return os.Open(name)
}

// readFile parses a file, and from then on watches it.
func readFile(ctx context.Context, file *os.File, path, key string, r request) (*sheet, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, table.InFile(path, err)
	}
	watched := table.Watch(path, file, info)
	s, err := parse(ctx, file, info, key, r)
	if err != nil {
		return nil, watched.Explain(table.InFile(path, err))
	}
	s.Watches = watched
	return s, watched.Check()
}

func parse(ctx context.Context, file *os.File, info fs.FileInfo, key string, r request) (s *sheet, err error) {
	content := io.NewSectionReader(file, 0, info.Size())
	if !info.Mode().IsRegular() {
		content, err = r.gather(file, r.memory)
		if err != nil {
			return nil, err
		}
	}
	if begins(content, "\x1f\x8b") {
		unpacked, err := gzip.NewReader(content)
		if err == nil {
			content, err = r.gather(unpacked, npy.MaxUnpacked(content.Size()))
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
			return format.parse(ctx, input{content, file.Name(), key}, r)
		}
	}
	return parseText(ctx, content, r)
}

func parseText(ctx context.Context, content *io.SectionReader, r request) (*sheet, error) {
	if r.inParts(content) {
		parts := &partReader{content: content}
		text, err := parts.next(r, r.Skip+mostProbed)
		if err != nil {
			return nil, err
		}
		if textFormatOf(text, r) == nil {
			s, err := parseDelimited(ctx, text, r)
			if err == nil {
				s.rest = parts
			}
			return s, err
		}
	}
	text, err := r.decode(content)
	if err != nil {
		return nil, err
	}
	if format := textFormatOf(text, r); format != nil {
		return format.parse(ctx, text, r)
	}
	return parseDelimited(ctx, text, r)
}

func begins(content io.ReaderAt, magic string) bool {
	start := make([]byte, len(magic))
	_, err := content.ReadAt(start, 0)
	return err == nil && string(start) == magic
}

// gather reads a stream of unknown length into memory, where for a moment it lies twice.
func (r request) gather(stream io.Reader, limit int64) (*io.SectionReader, error) {
	content, err := io.ReadAll(io.LimitReader(stream, min(limit, r.memory/2)+1))
	size := int64(len(content))
	switch {
	case err != nil:
		return nil, err
	case size > limit:
		return nil, npy.ErrExpands
	case size > r.memory/2:
		return nil, fmt.Errorf("it holds more than %s, half of the memory (--memory)", humanize.IBytes(uint64(r.memory/2)))
	}
	return inMemory(content), nil
}

func inMemory(content []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content)))
}

// decode returns the content as UTF-8.
func (r request) decode(content *io.SectionReader) (string, error) {
	if err := r.afford(content.Size()); err != nil {
		return "", err
	}
	raw := make([]byte, content.Size())
	if _, err := io.ReadFull(io.NewSectionReader(content, 0, content.Size()), raw); err != nil {
		return "", err
	}
	var decoder transform.Transformer = transform.Nop
	if r.Encoding != "" {
		encoding, err := htmlindex.Get(r.Encoding)
		if err != nil {
			return "", fmt.Errorf("--encoding %q is unknown; examples are windows-1252, utf-16le and shift_jis", r.Encoding)
		}
		decoder = encoding.NewDecoder()
	}
	if r.Encoding != "" || len(raw) > 0 && raw[0] >= utf8.RuneSelf { // else there is no mark, and a copy is saved
		var err error
		raw, _, err = transform.Bytes(unicode.BOMOverride(decoder), raw)
		if err != nil {
			return "", err
		}
	}
	if bytes.IndexByte(raw, 0) >= 0 || !utf8.Valid(raw) {
		return "", errors.New("not UTF-8 text, .npy, .npz, .xlsx, Parquet or PLINK; export another format as CSV; for other text, name its encoding, as in --encoding windows-1252")
	}
	return unsafe.String(unsafe.SliceData(raw), len(raw)), nil
}
