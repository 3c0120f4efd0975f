// Package npy reads and writes NumPy's .npy format, versions 1 to 3.
//
// Errors about a file's content are marked as bad input. They do not name the
// file: the caller does.
package npy

import (
	"encoding/binary"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/ridgeless/ridgeless/internal/util/badinput"
	"github.com/ridgeless/ridgeless/internal/util/lists"
)

// Magic begins every .npy file.
const Magic = "\x93NUMPY"

const (
	maxHeaderBytes = 1 << 16
	maxArrayBytes  = 1 << 50
	maxTextWidth   = 1 << 16
)

// Header describes an array and where its values lie.
type Header struct {
	Shape   []int
	Fortran bool  // the first index varies fastest
	Offset  int64 // of the first value, from the start of the file

	kind     byte // NumPy's letter: f, i, u, b, U or S
	itemSize int
	order    binary.ByteOrder
}

// The header is a Python dictionary literal with these three keys in any order.
var (
	descrEntry   = regexp.MustCompile(`['"]descr['"]\s*:\s*(?:(\[)|['"]([<>|=]?)([^'"\d]+)(\d*)[^'"]*['"])`)
	fortranEntry = regexp.MustCompile(`['"]fortran_order['"]\s*:\s*(True|False)`)
	shapeEntry   = regexp.MustCompile(`['"]shape['"]\s*:\s*\(([^)]*)\)`)
)

// ReadHeader reads the header of a file of size bytes, and checks that the file
// is long enough for the array that it describes. It leaves r at the first value.
func ReadHeader(r io.Reader, size int64) (Header, error) {
	text, offset, err := readDictionary(r)
	if err != nil {
		return Header{}, err
	}
	descr, fortran, shape := descrEntry.FindStringSubmatch(text), fortranEntry.FindStringSubmatch(text), shapeEntry.FindStringSubmatch(text)
	if descr == nil || fortran == nil || shape == nil {
		return Header{}, badinput.Errorf("the .npy header is damaged")
	}
	if descr[1] != "" {
		return Header{}, badinput.Errorf("the array holds records with named fields; save a plain numeric array")
	}
	h := Header{Fortran: fortran[1] == "True", Offset: offset, order: binary.LittleEndian}
	if descr[2] == ">" {
		h.order = binary.BigEndian
	}
	if err := h.setType(descr[3], descr[4]); err != nil {
		return Header{}, err
	}
	if err := h.setShape(shape[1]); err != nil {
		return Header{}, err
	}
	if need := offset + int64(h.Len())*int64(h.itemSize); need > size {
		return Header{}, badinput.Errorf("the file is cut short: an array of shape %s needs %d bytes, and there are %d", tuple(h.Shape), need, size)
	}
	return h, nil
}

func readDictionary(r io.Reader) (text string, end int64, err error) {
	var start [12]byte
	if _, err := io.ReadFull(r, start[:10]); err != nil || string(start[:6]) != Magic {
		return "", 0, badinput.Errorf("not a .npy file")
	}
	prefix := 10
	switch major := start[6]; major {
	case 1:
	case 2, 3:
		prefix = 12
		if _, err := io.ReadFull(r, start[10:]); err != nil {
			return "", 0, cutShort(err)
		}
	default:
		return "", 0, badinput.Errorf(".npy format version %d is not supported (1 to 3 are)", major)
	}
	length := binary.LittleEndian.Uint32(start[8:])
	if length > maxHeaderBytes {
		return "", 0, badinput.Errorf("the .npy header claims %d bytes; the limit is %d", length, maxHeaderBytes)
	}
	dictionary := make([]byte, length)
	if _, err := io.ReadFull(r, dictionary); err != nil {
		return "", 0, cutShort(err)
	}
	return string(dictionary), int64(prefix) + int64(length), nil
}

func (h *Header) setType(kind, digits string) error {
	size, _ := strconv.Atoi(digits) // 0, which no type has, when absent
	switch kind + digits {
	case "f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1":
		h.kind, h.itemSize = kind[0], size
		return nil
	}
	switch {
	case kind == "U" && size > 0 && size <= maxTextWidth:
		h.kind, h.itemSize = 'U', 4*size
	case kind == "S" && size > 0 && size <= maxTextWidth:
		h.kind, h.itemSize = 'S', size
	case kind == "O":
		return badinput.Errorf("the array holds pickled Python objects; save it after astype(float), or astype(str) for labels")
	case kind == "c":
		return badinput.Errorf("the array holds complex numbers; save its real and imaginary parts as separate columns")
	default:
		return badinput.Errorf("arrays of type %q are not supported; save it after astype(float)", kind+digits)
	}
	return nil
}

func (h *Header) setShape(list string) error {
	bytes := int64(h.itemSize)
	for field := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == ' ' }) {
		extent, err := strconv.Atoi(strings.TrimSuffix(field, "L")) // Python 2 wrote 3L
		if err != nil || extent < 0 {
			return badinput.Errorf("the .npy header is damaged: %q is no size", field)
		}
		if int64(extent) > maxArrayBytes/bytes {
			return badinput.Errorf("the header claims an array of more than 1 PiB, which is the limit")
		}
		bytes *= int64(max(extent, 1))
		h.Shape = append(h.Shape, extent)
	}
	return nil
}

// Len is the number of values.
func (h Header) Len() int {
	count := 1
	for _, extent := range h.Shape {
		count *= extent
	}
	return count
}

// ItemSize is the number of bytes that one value takes in the file.
func (h Header) ItemSize() int { return h.itemSize }

// IsText reports whether the values are strings.
func (h Header) IsText() bool { return h.kind == 'U' || h.kind == 'S' }

// tuple writes a shape as Python does.
func tuple(shape []int) string {
	extents := lists.Map(shape, strconv.Itoa)
	if len(shape) == 1 {
		return "(" + extents[0] + ",)"
	}
	return "(" + strings.Join(extents, ", ") + ")"
}

func cutShort(err error) error {
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return badinput.Errorf("the file is cut short")
	}
	return err
}
