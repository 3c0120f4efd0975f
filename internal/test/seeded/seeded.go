// Package seeded makes property tests repeatable. It imports no backend, so a test that uses it
// in place of package check is linked statically, as it must be to run under qemu.
package seeded

import (
	"flag"
	"os"
	"testing"
)

// Main runs a package's tests with rapid seeded, unless its flags say otherwise.
func Main(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}
