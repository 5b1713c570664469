package script_test

import (
	"testing"

	"towel/adapters/script/scripttest"
)

func TestMain(m *testing.M) { scripttest.Main(m) }
