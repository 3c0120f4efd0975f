package cuda_test

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/ridgeless/ridgeless/backend"
	"github.com/ridgeless/ridgeless/backend/backendtest"
	"github.com/ridgeless/ridgeless/cuda"
	"github.com/ridgeless/ridgeless/internal/util/profile"
)

func TestAProfileNamesEveryOperation(t *testing.T) {
	b, p := open(t, cuda.Options{}), new(profile.Profile)
	for _, check := range backendtest.Quick() {
		if err := check.Run(profile.With(t.Context(), p), b); err != nil {
			t.Error(err)
		}
	}
	usages := p.Take()
	untimed := []string{"Device", "Free", "Err", "Sync", "Close"}
	for method := range reflect.TypeFor[backend.Stream]().Methods() {
		named := func(u profile.Usage) bool {
			return strings.HasPrefix(u.Operation+":", method.Name+":") && u.Seconds > 0
		}
		if slices.ContainsFunc(usages, named) == slices.Contains(untimed, method.Name) {
			t.Errorf("%s is wrongly in or out of %v", method.Name, usages)
		}
	}
}

func TestAProfileCountsEachCallOnce(t *testing.T) {
	const products = 3000 // more than a lane has events for
	b, p := open(t, cuda.Options{}), new(profile.Profile)
	err := backend.Run(profile.With(t.Context(), p), b, 0, func(s *backend.Scope) error {
		x, gram := drawn(s, 1, 512, 512), s.Zeros(4, 4) // drawn on the side stream
		for range products {
			s.Syrk(1, x.Slice(0, 4, 0, 4), x.Slice(0, 4, 0, 4), 1, gram)
		}
		s.AddGrams(x.Slice(0, 4, 0, 4), s.Full(4, 1, 2), []backend.Matrix{gram})
		return nil
	})
	calls := map[string]int{}
	for _, usage := range p.Take() {
		calls[usage.Operation] = usage.Calls
	}
	if err != nil || calls["Syrk"] != products || calls["AddGrams: Syrk"] != 1 || calls["Map"] != 2 || calls["Draw"] != 1 {
		t.Errorf("got %v and %v", calls, err)
	}
}
