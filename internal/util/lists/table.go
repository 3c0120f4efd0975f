package lists

// A Table maps a few keys to values, in less time than a map takes to set up. Its zero
// value is empty, and [slices.Clone] copies it.
type Table[K comparable, V any] []tableEntry[K, V]

type tableEntry[K comparable, V any] struct {
	key   K
	value V
}

// Find returns the value under a key, and whether there is one.
func (t Table[K, V]) Find(key K) (value V, found bool) {
	for i := range t {
		if t[i].key == key {
			return t[i].value, true
		}
	}
	return value, false
}

// Set puts a value under a key, in place of any other.
func (t *Table[K, V]) Set(key K, value V) {
	for i := range *t {
		if entry := &(*t)[i]; entry.key == key {
			entry.value = value
			return
		}
	}
	*t = append(*t, tableEntry[K, V]{key, value})
}
