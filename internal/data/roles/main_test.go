package roles_test

import (
	"testing"

	"github.com/ridgeless/ridgeless/internal/test/check"
)

func TestMain(m *testing.M) { check.Main(m) }
