package parquet

import (
	"encoding/base64"
	"encoding/binary"
)

// addArrowDictionaries reads Arrow's message of a schema, whose fields have a dictionary if they hold categories.
func addArrowDictionaries(declared map[string]bool, note string) (err error) {
	const (
		prefix          = 8 // a marker and a length
		headerOfMessage = 2
		fieldsOfSchema  = 1
		nameOfField     = 0
		dictionary      = 4
	)
	defer recoverDamage(&err)
	message, err := base64.StdEncoding.DecodeString(note)
	if err != nil {
		return err
	}
	b := flatBuffer(message[prefix:])
	fields := b.child(b.child(b.follow(0), headerOfMessage), fieldsOfSchema)
	for k := range b.number(fields) {
		field := b.follow(fields + 4 + 4*k)
		if name := b.child(field, nameOfField); name != 0 && b.child(field, dictionary) != 0 {
			declared[string(b[name+4:][:b.number(name)])] = true
		}
	}
	return nil
}

// A flatBuffer is the encoding of Arrow's metadata. A list or a string begins with its length.
type flatBuffer []byte

func (b flatBuffer) number(at int) int { return int(int32(binary.LittleEndian.Uint32(b[at:]))) }

func (b flatBuffer) follow(at int) int { return at + b.number(at) }

// child returns where field k of a table leads, or 0 if it is absent. A table points back to the list of its fields' offsets.
func (b flatBuffer) child(table, k int) int {
	offsets := b[table-b.number(table):]
	size, at := int(binary.LittleEndian.Uint16(offsets)), 4+2*k
	if at >= size || binary.LittleEndian.Uint16(offsets[at:]) == 0 {
		return 0
	}
	return b.follow(table + int(binary.LittleEndian.Uint16(offsets[at:])))
}
