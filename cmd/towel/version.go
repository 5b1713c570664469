package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// version is the newest release in CHANGELOG.md. It is in the source so that
// every way of building gets it right.
const version = "0.1.0"

type versionCommand struct{}

func (versionCommand) Run() error {
	info, _ := debug.ReadBuildInfo()
	commit := ""
	for _, setting := range info.Settings {
		switch {
		case setting.Key == "vcs.revision":
			commit = fmt.Sprintf("commit %.12s, ", setting.Value)
		case setting.Key == "vcs.modified" && setting.Value == "true":
			commit += "modified, "
		}
	}
	_, err := fmt.Printf("towel %s (%s%s %s/%s)\n", version, commit, info.GoVersion, runtime.GOOS, runtime.GOARCH)
	return err
}
