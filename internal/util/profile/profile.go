// Package profile adds up a device's time by operation. A backend that can time its
// work does so on the streams whose context carries a [Profile].
package profile

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
)

// Usage is what one operation took.
type Usage struct {
	Operation string
	Calls     int // to the driver and its libraries
	Seconds   float64
}

// A Profile is safe for concurrent use. Its zero value is empty.
type Profile struct {
	mutex  sync.Mutex
	usages map[string]Usage
}

type key struct{}

// With returns a context that carries p.
func With(ctx context.Context, p *Profile) context.Context { return context.WithValue(ctx, key{}, p) }

// From returns the profile that ctx carries, or nil.
func From(ctx context.Context) *Profile {
	p, _ := ctx.Value(key{}).(*Profile)
	return p
}

// Add counts one call.
func (p *Profile) Add(operation string, seconds float64) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.usages == nil {
		p.usages = map[string]Usage{}
	}
	before := p.usages[operation]
	p.usages[operation] = Usage{operation, before.Calls + 1, before.Seconds + seconds}
}

// Take returns the usages so far, the longest first, and forgets them.
func (p *Profile) Take() []Usage {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	defer clear(p.usages)
	return slices.SortedFunc(maps.Values(p.usages), func(a, b Usage) int {
		return cmp.Or(cmp.Compare(b.Seconds, a.Seconds), cmp.Compare(a.Operation, b.Operation))
	})
}
