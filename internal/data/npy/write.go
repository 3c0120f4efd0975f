package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"strings"
)

// Order says how the values of a matrix follow one another.
type Order bool

const (
	C       Order = false // row by row
	Fortran Order = true  // column by column
)

// Writer writes a float64 array piece by piece.
type Writer struct {
	w    io.Writer
	left int
}

// NewWriter writes the header of an array of the given shape.
func NewWriter(w io.Writer, order Order, shape ...int) (*Writer, error) {
	fortran := "False"
	if order == Fortran {
		fortran = "True"
	}
	dictionary := fmt.Sprintf("{'descr': '<f8', 'fortran_order': %s, 'shape': %s, }", fortran, tuple(shape))
	const prefix, alignment = len(Magic) + 4, 64
	dictionary += strings.Repeat(" ", alignment-1-(prefix+len(dictionary))%alignment) + "\n"
	header := binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(dictionary)))
	_, err := w.Write(append(header, dictionary...))
	return &Writer{w: w, left: Header{Shape: shape}.Len()}, err
}

// Append writes the next values.
func (w *Writer) Append(values []float64) error {
	if len(values) > w.left {
		return fmt.Errorf("npy: %d values beyond the array's shape", len(values)-w.left)
	}
	w.left -= len(values)
	if hostIsLittleEndian { // in one piece, for which a buffer grows once
		_, err := w.w.Write(bytesOf(values))
		return err
	}
	return binary.Write(w.w, binary.LittleEndian, values)
}

// Close checks that the array is whole. It leaves the underlying writer open.
func (w *Writer) Close() error {
	if w.left > 0 {
		return fmt.Errorf("npy: the array lacks %d values", w.left)
	}
	return nil
}

// Write writes an array whose values are at hand.
func Write(w io.Writer, values []float64, order Order, shape ...int) error {
	array, err := NewWriter(w, order, shape...)
	if err != nil {
		return err
	}
	if err := array.Append(values); err != nil {
		return err
	}
	return array.Close()
}
