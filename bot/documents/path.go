package documents

import (
	"path"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"towel/bot/tools"
	"towel/recipes"
)

const longestPath = 200

// cleanPath gives each document one spelling, apart from case.
func cleanPath(written string) (string, error) {
	// Measured as it is stored, which can be longer than it was written.
	plain := norm.NFKC.String(written)
	if len(plain) > longestPath {
		return "", refuse("A path has at most %d bytes.", longestPath)
	}
	var parts []string
	for part := range strings.SplitSeq(strings.ReplaceAll(plain, `\`, "/"), "/") {
		switch part = strings.TrimSpace(part); {
		case part == ".." || strings.ContainsFunc(part, tools.Invisible):
			return "", refuse("The path %+q holds .. or an invisible character; write it plainly, as in notes/plan.md.", written)
		case part != "" && part != "." && (len(parts) > 0 || !strings.EqualFold(part, "_vance")):
			parts = append(parts, part)
		}
	}
	if len(parts) == 0 {
		return "", refuse("The path is empty; write one such as notes/plan.md.")
	}
	return path.Join(parts...), nil
}

// WritablePath returns the clean form of a path, or why a run cannot write there.
func WritablePath(written string) (string, error) {
	clean, err := cleanPath(written)
	if err == nil && inLibrary(clean) {
		err = refuse("%q lies in a folder of the library, where documents cannot be written. Use another, such as drafts/.", clean)
	}
	return clean, err
}

// inLibrary takes a clean path. Windows drops the dots that end a folder's name.
func inLibrary(clean string) bool {
	parts := strings.Split(strings.ToLower(clean), "/")
	if parts[0] == "channels" && len(parts) > 2 {
		parts = parts[2:]
	}
	return slices.Contains(recipes.Kinds, recipes.Kind(strings.TrimRight(parts[0], ". ")))
}
