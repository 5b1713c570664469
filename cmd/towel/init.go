package main

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

//go:embed all:starter
var starter embed.FS

type initCommand struct {
	Folder string `arg:"" optional:"" type:"path" help:"Where to write; the home by default."`
}

func (c initCommand) Run(a *app) error {
	home := cmp.Or(c.Folder, a.Home)
	if err := writeStarter(home); err != nil {
		return badInput(fmt.Errorf("%w; name a folder that you can write to", err))
	}
	if home != a.Home {
		fmt.Println("\nSet TOWEL_HOME to", home, "to use it.")
	}
	_, err := fmt.Println("\nRead towel.yaml, then try:\n  towel check\n  towel test\n  towel run announce \"The VPN moves on Monday\"")
	return err
}

func writeStarter(home string) error {
	// The home will hold conversations.
	if err := os.MkdirAll(home, 0o700); err != nil {
		return err
	}
	return fs.WalkDir(starter, "starter", func(name string, entry fs.DirEntry, _ error) error {
		path := filepath.Join(home, strings.TrimPrefix(name, "starter"))
		if entry.IsDir() {
			return os.MkdirAll(path, 0o755)
		}
		text, _ := starter.ReadFile(name) // it is embedded
		switch err := createFile(path, text); {
		case errors.Is(err, fs.ErrExist):
			fmt.Println("Kept ", path)
		case err != nil:
			return err
		default:
			fmt.Println("Wrote", path)
		}
		return nil
	})
}

// createFile replaces nothing, and leaves no part of a file that would be kept the next time.
func createFile(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	if err = errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
