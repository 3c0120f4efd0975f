package parquet

import "github.com/parquet-go/parquet-go/format"

// These are the parts of the footer that are used. The library's own types demand a value
// for every key of the metadata, in the file and in each column, though the format does not.

type fileMetaData struct {
	Schema           []format.SchemaElement `thrift:"2,required"`
	NumRows          int64                  `thrift:"3,required"`
	RowGroups        []rowGroup             `thrift:"4,required"`
	KeyValueMetadata []keyValue             `thrift:"5,optional"`
}

type keyValue struct {
	Key   string `thrift:"1,required"`
	Value string `thrift:"2,optional"`
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1,required"`
	NumRows int64         `thrift:"3,required"`
}

type columnChunk struct {
	MetaData columnMetaData `thrift:"3,optional"`
}

type columnMetaData struct {
	Codec                 format.CompressionCodec `thrift:"4,required"`
	TotalUncompressedSize int64                   `thrift:"6,required"`
	TotalCompressedSize   int64                   `thrift:"7,required"`
	DataPageOffset        int64                   `thrift:"9,required"`
	DictionaryPageOffset  int64                   `thrift:"11,optional"`
}
