package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestInitWritesAHomeThatWorks(t *testing.T) {
	t.Parallel()
	h := newHome(t, nil)
	h.towel("", "init").is(t, 0, "Wrote "+filepath.Join(h.dir, "towel.yaml"))
	require.Equal(t, outcome{stderr: "No errors.\n"}, h.towel("", "check"))
	h.towel("", "test").is(t, 0, "3 passed")
	h.towel("", "run", "announce", "The VPN moves", "--answer", "yes").is(t, 0, "Approved")
	h.towel("", "run", "release-notes", "audience=operators", "Faster search").is(t, 0, "Rehearsal")

	commentedSetting := regexp.MustCompile(`(?m)^#([a-z]|  )`)
	settings := commentedSetting.ReplaceAllString(h.read("towel.yaml"), "$1")
	require.Contains(t, settings, "\ntools:\n")
	h.write("towel.yaml", settings)
	require.Equal(t, outcome{stderr: "No errors.\n"}, h.towel("", "check"))
}

func TestInitKeepsWhatIsThere(t *testing.T) {
	t.Parallel()
	h := newHome(t, map[string]string{"towel.yaml": "admins: [U1]"})
	require.NoError(t, os.Symlink("elsewhere", filepath.Join(h.dir, ".gitignore")))
	h.towel("", "init").is(t, 0, "Kept  "+filepath.Join(h.dir, "towel.yaml"), "Wrote")
	require.Equal(t, "admins: [U1]", h.read("towel.yaml"))
	require.NoFileExists(t, filepath.Join(h.dir, "elsewhere"))
	require.NotContains(t, h.towel("", "init").stdout, "Wrote")
}

func TestInitMakesAFolderThatOnlyItsOwnerCanRead(t *testing.T) {
	t.Parallel()
	h := newHome(t, map[string]string{"taken": ""})
	h.towel("", "init", "new/home").is(t, 0, "Set TOWEL_HOME")
	folder, err := os.Stat(filepath.Join(h.dir, "new/home"))
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o700), folder.Mode().Perm())
	h.towel("", "init", "taken").is(t, 2, "name a folder")
}
