package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"towel/bot/access"
	"towel/bot/library"
	"towel/bot/scenario"
	"towel/bot/sim"
	"towel/engines"
	"towel/engines/vogon"
	"towel/internal/diag"
	"towel/recipes"
)

type planCommands struct {
	Test  testCommand  `cmd:"" help:"Run *.test.yaml scenarios with scripted replies, answers and clock."`
	Graph graphCommand `cmd:"" help:"Print a plan as a Mermaid flowchart."`
}

type testCommand struct {
	Paths []string `arg:"" optional:"" help:"Files or folders; the home by default."`
}

func (c testCommand) Run(a *app) error {
	if len(c.Paths) == 0 {
		c.Paths = []string{a.Home}
	}
	var tally tally
	for _, root := range c.Paths {
		files, err := scenario.Find(root)
		if err != nil || len(files) == 0 {
			return badInput(cmp.Or(err, fmt.Errorf("%s holds no *.test.yaml file", root)))
		}
		for _, file := range files {
			if err := a.testFile(file, &tally); err != nil {
				return badInput(err)
			}
		}
	}
	if fmt.Printf("%d passed, %d failed\n", tally.passed, tally.failed); tally.failed > 0 {
		return exitError{code: exitFailed}
	}
	return nil
}

type tally struct{ passed, failed int }

func (t *tally) count(name string, problems diag.List) {
	if problems.Err() == nil {
		t.passed++
		fmt.Println("ok  ", name)
		return
	}
	t.failed++
	fmt.Println("FAIL", name)
	problems.Print(os.Stdout)
}

func (a *app) testFile(file string, tally *tally) error {
	folder, _, err := library.Locate(file)
	if err != nil {
		return err
	}
	scenarios, problems := scenario.Load(file)
	if problems = append(problems, a.loadConfig(cmp.Or(ownConfig(folder), a.configPath()))...); problems.Err() != nil {
		tally.count(file, problems)
		return nil
	}
	a.access = &access.Policy{} // a scenario tests a plan, not who has been granted it
	for _, each := range scenarios {
		tally.count(file+": "+each.Name, each.Play(sim.New(a.libraryConfig(nil, folder), a.toolsToCheck()), trace))
	}
	return nil
}

func trace(spec engines.Spec, history []engines.Message) ([]string, map[string]json.RawMessage) {
	plan := vogon.PlanIn(spec)
	if plan == nil {
		return nil, nil
	}
	t := vogon.TraceOf(plan, history)
	return t.Path, t.Flags
}

type graphCommand struct {
	Name string `arg:"" help:"A strategy, a workflow or a recipe that runs one, by name or as a .yaml file."`
}

func (c graphCommand) Run(a *app) error {
	name, folders, err := resolve(c.Name)
	if err = cmp.Or(err, a.configure()); err != nil {
		return err
	}
	inventory := a.checker(folders...).In("")
	d := recipes.FindRunnable(inventory, name)
	if d == nil {
		return badInput(fmt.Errorf("no plan %q%s", name, diag.Suggest(name, recipes.RunnableNames(inventory))))
	}
	recipe, problems := recipes.Load(d)
	plan, _ := vogon.PlanOf(engines.Spec{Recipe: recipe, Params: recipe.Params, Library: inventory}, &problems)
	if err := problems.Err(); err != nil || plan == nil {
		return badInput(cmp.Or(err, fmt.Errorf("%s runs no plan, so it has no graph", strings.TrimPrefix(name, "recipes/"))))
	}
	_, err = fmt.Print(plan.Mermaid())
	return err
}
