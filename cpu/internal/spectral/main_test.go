package spectral

import (
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/seeded"
)

func TestMain(m *testing.M) { seeded.Main(m) }
