package parquet

import (
	"bytes"
	"compress/gzip"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"
)

var zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecodeAllCapLimit(true)) // only a bad option fails
	return decoder
})

// decompress takes no more memory than the size that the page states.
func decompress(codec format.CompressionCodec, packed []byte, size int) ([]byte, error) {
	if codec == format.Uncompressed {
		return packed, nil
	}
	data := make([]byte, size)
	var length int
	var err error
	switch codec {
	case format.Snappy:
		length, err = snappy.DecodedLen(packed)
		if err == nil && length == size {
			data, err = snappy.Decode(data, packed)
		}
	case format.Zstd:
		data, err = zstdDecoder().DecodeAll(packed, data[:0])
		length = len(data)
	case format.Lz4Raw:
		length, err = lz4.UncompressBlock(packed, data)
	case format.Brotli:
		length, err = io.ReadFull(brotli.NewReader(bytes.NewReader(packed)), data)
	case format.Gzip:
		length, err = gunzip(data, packed)
	default:
		return nil, unsupported(codec)
	}
	switch {
	case err != nil:
		return nil, damaged(err)
	case length != size:
		return nil, damaged("a page has another size than it states")
	}
	return data, nil
}

func gunzip(data, packed []byte) (length int, err error) {
	stream, err := gzip.NewReader(bytes.NewReader(packed))
	if err == nil {
		length, err = io.ReadFull(stream, data)
	}
	if err != nil {
		return 0, err
	}
	more, err := io.Copy(io.Discard, io.LimitReader(stream, 1)) // the checksum is tested at the end
	return length + int(more), err
}
