package benjy

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/markdown"
)

func (r *run) item() *item { return &r.Items[r.At] }

func (r *run) interpreted(a answer) {
	r.Type, r.Criteria = a.TaskType, nil
	for _, criterion := range a.Criteria {
		r.Criteria = append(r.Criteria, r.notes.Keep(criterion))
	}
	r.add(a.Items)
}

// add puts new items ahead of those that are pending, and takes up the first.
func (r *run) add(tasks []string) {
	items := make([]item, len(tasks))
	for i, task := range tasks {
		items[i] = item{Task: r.notes.Keep(task), Status: engines.StepPending}
	}
	r.Items, r.Tried = slices.Insert(r.Items, r.At, items...), 0
	if r.Hold == nil && bound(len(tasks)) > r.MaxInitialItems {
		r.holdFor(manyItems, bullets(tasks))
	}
	r.enter(doing)
}

// work gives the item to a fresh worker, or lets one that was stopped go on.
func (r *run) work(worker helper) {
	key := string(r.Stage)
	if r.Doer != "" {
		r.do(engines.RetryChild{Key: key, Child: r.Doer})
		return
	}
	start := engines.Start{Key: key, Recipe: worker.Recipe.Value, Goal: r.workBrief(), Context: r.threadFor(worker)}
	if worker.load(r.process.Library).Engine.Value == "ford" {
		start.Params = map[string]any{"maxToolCalls": int(r.MaxToolCalls)}
	}
	r.do(start)
	r.Tried++
	r.item().Attempts++
}

func (r *run) threadFor(h helper) []engines.Message {
	if !h.load(r.process.Library).SeesThread() {
		return nil
	}
	return r.notes.Opening(r.Thread)
}

func (r *run) worked(e engines.ChildEnded) {
	result := strings.TrimSpace(e.Text)
	switch {
	case e.Child == "" || e.Outcome == engines.Stopped || e.Outcome == engines.Rejected:
		// Another attempt would fail alike, or override a person.
		r.halt(e.Outcome, "The worker did not finish. "+result)
	case e.Outcome == engines.Failed || result == "":
		r.item().Result = 0
		r.setBack("The worker gave no result. " + markdown.PlainText(result))
		r.branch()
	case ranOutOfToolCalls(e.Data):
		r.item().Result, r.Doer = r.notes.Keep(result), e.Child
		r.holdFor(toolCalls, result)
		r.ask("")
	default:
		r.item().Result = r.notes.Keep(result)
		r.verify()
	}
}

func ranOutOfToolCalls(data json.RawMessage) bool {
	var ford struct{ OutOfToolCalls bool }
	return json.Unmarshal(data, &ford) == nil && ford.OutOfToolCalls
}

// verify takes a result down the rest of its task type's chain.
func (r *run) verify() {
	switch {
	case r.Type == coding && r.Features.Check.Command.Value != "" && r.Stage != checking:
		r.enter(checking)
	case r.Type != info && r.Features.Evaluate.isOn():
		r.enter(evaluating)
	default:
		r.settle(engines.StepDone)
	}
}

func (r *run) check() {
	args := codec.Encode(map[string]string{"command": r.Features.Check.Command.Value})
	step := &engines.PlanStep{Plan: r.process.Recipe.Name, Origin: r.process.OriginOf("features")}
	r.do(engines.CallTool{Key: string(checking), Tool: shell, Args: string(args), Step: step})
}

func (r *run) checked(e engines.ToolReturned) {
	switch output := clip(e.Text, longestQuote); e.Failure {
	case "":
		if e.Data == nil {
			// After a crash a person may say that the command ran, but not that it passed.
			r.halt(engines.Failed, "The check command's exit code was lost. A retry runs it again.")
			return
		}
		r.LastCheck, r.Output = engines.StepDone, r.notes.Keep(output)
		r.verify()
	case engines.ToolFailed, engines.ToolTimedOut:
		r.LastCheck = engines.StepFailed
		r.setBack("The check command failed.\n" + output)
		r.branch()
	case engines.ToolRejected:
		r.halt(engines.Rejected, "The check command was not approved.")
	default:
		r.halt(engines.Failed, "The check command could not be run. "+line(e.Text))
	}
}

func (r *run) evaluated(a answer) {
	if a.Passed {
		r.settle(engines.StepDone)
		return
	}
	if r.setBack("The result was not accepted: " + a.Reason); r.hasAttempts() {
		r.enter(doing)
	} else {
		r.branch()
	}
}

func (r *run) hasAttempts() bool { return r.Tried < r.MaxItemAttempts }

func (r *run) setBack(reason string) {
	r.Setback = r.notes.Keep(reason)
	headline, _, _ := strings.Cut(reason, "\n")
	r.note("Item %d, attempt %d: %s", r.At+1, r.item().Attempts, line(headline))
}

// settle closes the item and goes on to the next, or to the end.
func (r *run) settle(status engines.Status) {
	r.item().Status = status
	r.At, r.Tried, r.Setback, r.Stagnant = r.At+1, 0, 0, 0
	switch {
	case r.At < len(r.Items):
		r.enter(doing)
	case r.Features.Reflect.isOn() && r.countDone() > 0:
		r.enter(reflecting)
	default:
		r.enter(reporting)
	}
}

func (r *run) countDone() (count int) {
	for _, it := range r.Items {
		if it.Status == engines.StepDone {
			count++
		}
	}
	return count
}

func (r *run) reflected(a answer) {
	if r.Achieved, r.Judgement = a.Achieved, r.notes.Keep(a.Reason); a.Achieved {
		r.enter(reporting)
		return
	}
	if len(a.Items) == 0 {
		a.Items = []string{"Supply what is still missing: " + cmp.Or(a.Reason, "see the criteria.")}
	}
	r.note("The goal is not reached yet: %s", line(a.Reason))
	if r.Nos++; r.Nos >= r.MaxReflectNo {
		r.holdFor(reflections, a.Reason+"\n\nStill to do:\n"+bullets(a.Items))
	}
	r.add(a.Items)
}
