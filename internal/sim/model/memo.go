package model

// A memo remembers results, failures included. Its zero value is ready to use.
type memo[K comparable, V any] map[K]result[V]

type result[V any] struct {
	value V
	err   error
}

func (m *memo[K, V]) get(key K, compute func() (V, error)) (V, error) {
	r, known := (*m)[key]
	if !known {
		r.value, r.err = compute()
		if *m == nil {
			*m = memo[K, V]{}
		}
		(*m)[key] = r
	}
	return r.value, r.err
}
