package main

import (
	"fmt"
	"os"
	"strings"
)

type doctorCommand struct{}

// examination reports on one thing: what was found or, as an error, what is
// wrong and how to mend it.
type examination struct {
	name string
	run  func() (finding string, err error)
}

func (doctorCommand) Run(a *app) error {
	problems := a.checkHome()
	examinations := []examination{
		{"library", func() (string, error) {
			return fmt.Sprintf("%s has no errors, and %d warnings", a.Home, len(problems)), problems.Err()
		}},
		{"store", a.examineStore},
		{"models", a.examineModels},
		{"tools", a.examineTools},
	}
	var failed error
	for _, e := range append(examinations, a.platformExaminations()...) {
		finding, err := e.run()
		mark := "ok  "
		if err != nil {
			mark, finding, failed = "FAIL", err.Error(), exitError{code: exitFailed}
		}
		fmt.Fprintf(os.Stdout, "%s %-8s %s\n", mark, e.name, strings.ReplaceAll(finding, "\n", "\n              "))
	}
	return failed
}
