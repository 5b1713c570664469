// Package scripttest lets a test binary stand in for a script's process.
package scripttest

import (
	"os"
	"slices"
	"testing"

	"towel/adapters/script"
)

// Main is the TestMain of a package whose tests run scripts.
func Main(m *testing.M) {
	if slices.Contains(os.Args, script.Command) {
		script.Serve()
	}
	os.Exit(m.Run())
}
