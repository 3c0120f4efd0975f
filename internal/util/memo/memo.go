// Package memo remembers the results of computations.
package memo

// A Map remembers results, failures included. Its zero value is ready to use.
type Map[K comparable, V any] map[K]result[V]

type result[V any] struct {
	value V
	err   error
}

// Get returns the result under a key, and computes it the first time.
func (m *Map[K, V]) Get(key K, compute func() (V, error)) (V, error) {
	r, known := (*m)[key]
	if !known {
		r.value, r.err = compute()
		if *m == nil {
			*m = Map[K, V]{}
		}
		(*m)[key] = r
	}
	return r.value, r.err
}

// A Value remembers one result, for one goroutine. Its zero value is ready to use.
type Value[V any] struct {
	value V
	known bool
}

// Get returns the result, and computes it the first time.
func (v *Value[V]) Get(compute func() V) V {
	if !v.known {
		v.value, v.known = compute(), true
	}
	return v.value
}
