package parquet

import (
	"cmp"
	"errors"
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// decodeThrift returns the length of the record that data begins with.
func decodeThrift(data []byte, record any, spend func(count, size int64) error) (length int, err error) {
	defer recoverDamage(&err)
	r := &boundedReader{thriftReader: new(thrift.CompactProtocol).NewReaderFromBytes(data), size: len(data), spend: spend}
	err = thrift.NewDecoder(r).Decode(record)
	switch {
	case r.refusal != nil:
		return 0, r.refusal
	case errors.Is(err, errNesting):
		return 0, damaged(errNesting)
	case err != nil:
		return 0, damaged("its metadata cannot be decoded")
	}
	return r.BytesRead(), nil
}

// A boundedReader refuses a list before the memory for it is taken, and a tree before it fills the stack.
type boundedReader struct {
	thriftReader
	size    int
	spend   func(count, size int64) error
	refusal error
	open    []int32 // at each depth, how many records are still to end
}

type thriftReader = thrift.Reader

// Discard is how the decoder passes over the text of a field that it does not know. The interface lacks it.
func (r *boundedReader) Discard(count int) (int, error) {
	return r.thriftReader.(interface{ Discard(int) (int, error) }).Discard(count)
}

var errNesting = errors.New("its metadata nests too deep")

func (r *boundedReader) ReadField() (thrift.Field, error) {
	field, err := r.thriftReader.ReadField()
	top := len(r.open) - 1
	switch {
	case err != nil:
	case field.Type == thrift.SET || field.Type == thrift.MAP:
		err = errNesting
	case field.Type == thrift.STRUCT:
		err = r.descend(1)
	case field.Type == thrift.STOP && top >= 0:
		r.open[top]--
		if r.open[top] == 0 {
			r.open = r.open[:top]
		}
	}
	return field, err
}

func (r *boundedReader) ReadList() (thrift.List, error) {
	const recordBytes, itemBytes = 1024, 16
	list, err := r.thriftReader.ReadList()
	switch {
	case err != nil || list.Size == 0:
		return list, err
	case int(list.Size) > r.size-r.BytesRead():
		return list, io.ErrUnexpectedEOF
	case list.Type == thrift.LIST || list.Type == thrift.SET || list.Type == thrift.MAP:
		return list, errNesting
	case list.Type == thrift.STRUCT:
		r.refusal = r.spend(int64(list.Size), recordBytes)
		return list, cmp.Or(r.refusal, r.descend(list.Size))
	}
	r.refusal = r.spend(int64(list.Size), itemBytes)
	return list, r.refusal
}

func (r *boundedReader) descend(records int32) error {
	const deepest = 32
	r.open = append(r.open, records)
	if len(r.open) > deepest {
		return errNesting
	}
	return nil
}
