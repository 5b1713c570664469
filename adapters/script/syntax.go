package script

import (
	"context"
	"crypto/sha256"
	"errors"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"towel/internal/diag"
	"towel/recipes"
)

const (
	mostChecking = 2
	verdictsKept = 1024
	// longestCheck covers the wait for a turn. The child has far less processor time.
	longestCheck = 30 * time.Second
)

// CheckSyntax returns a script's first syntax error, if it has one, and runs
// none of it. Some short texts take the parser years, so a child does the work.
func (r *Runner) CheckSyntax(ctx context.Context, source *recipes.Source) (problems diag.List) {
	key := sha256.Sum256([]byte(source.Text))
	wrong, known := r.checked.Get(key)
	if !known {
		var err error
		if wrong, err = r.compileInChild(ctx, source.Text); err != nil {
			problems.Errorf(source.At(0), "the script could not be checked: %v; try again", err)
			return problems
		}
		r.checked.Add(key, wrong)
	}
	if wrong != nil {
		problems.Errorf(source.At(wrong.Offset), "%s", wrong.Message)
	}
	return problems
}

func (r *Runner) compileInChild(ctx context.Context, text string) (wrong *mistake, err error) {
	ctx, cancel := context.WithTimeout(ctx, longestCheck)
	defer cancel()
	if err := r.checking.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer r.checking.Release(1)
	c, err := start()
	if err != nil {
		return nil, err
	}
	defer c.end()
	err = c.exchange(ctx, request{CompileOnly: true, Source: text}, &wrong)
	if _, passed := errors.AsType[limit](err); passed {
		return &mistake{Message: "the script takes too much time or memory to parse; nest its functions and brackets less deeply"}, nil
	}
	return wrong, err
}

// mistake is why a text cannot be compiled.
type mistake struct {
	Offset  int    `json:"offset"`
	Message string `json:"message"`
}

// compile is for a child alone.
func compile(path, text string) (*goja.Program, *mistake) {
	invalid := func(offset int, why string) *mistake {
		return &mistake{offset, "not valid JavaScript: " + shorten(why, longestNote)}
	}
	// A source map comment would have the parser read whatever file it names.
	tree, err := parser.ParseFile(nil, path, text, 0, parser.WithDisableSourceMaps)
	if all, ok := errors.AsType[parser.ErrorList](err); ok {
		return nil, invalid(all[0].Offset, all[0].Message) // the others mostly follow from it
	}
	must(err)
	program, err := goja.CompileAST(tree, false)
	if wrong, ok := errors.AsType[*goja.CompilerSyntaxError](err); ok {
		return nil, invalid(wrong.Offset, wrong.Message)
	}
	must(err)
	return program, nil
}
