package e2e

import (
	"os"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// newestRelease is the version that the release script gives its archives.
func newestRelease(t *testing.T) string {
	heading := regexp.MustCompile(`(?m)^## (\S+)`).FindStringSubmatch(readText(t, "../CHANGELOG.md"))
	require.NotNil(t, heading)
	return heading[1]
}

func TestVersionIsTheChangelogsNewest(t *testing.T) {
	t.Parallel()
	newHome(t, nil).towel("", "version").is(t, 0, "towel "+newestRelease(t)+" (")
}
