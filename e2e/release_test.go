package e2e

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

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
