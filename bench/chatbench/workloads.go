package main

import (
	"cmp"
	"fmt"
	"strings"
	"time"
)

type timing struct {
	total  time.Duration
	ack    time.Duration // mention sent to HTTP 200
	resume time.Duration // first click sent to the next model request
}

// A workload is one run in one thread. It fails unless the bot did all the work.
type workload func(*bot, *thread) (timing, error)

var workloads = map[string]workload{
	"chat":      answered("", 1),
	"council3":  answered("//run bench-council3 ", 4),
	"council7":  answered("//run bench-council7 ", 8),
	"parked":    parked,
	"waterfall": waterfall,
}

// answered waits until the last of the model's replies stands in the thread.
func answered(command string, calls int) workload {
	return func(b *bot, th *thread) (t timing, err error) {
		if t.ack, err = b.mention(th, command+th.goal); err != nil {
			return t, err
		}
		last := endMark(th.goal, calls)
		_, err = th.await("the answer", func(m message) bool { return strings.Contains(m.body, last) })
		return t, cmp.Or(err, th.expectCalls(calls))
	}
}

func parked(b *bot, th *thread) (t timing, err error) {
	_, t.ack, err = plan(b, th)
	return t, err
}

// waterfall is plan, approve, implement, review, approve, closing message.
func waterfall(b *bot, th *thread) (t timing, err error) {
	first, ack, err := plan(b, th)
	if t.ack = ack; err == nil {
		t.resume, err = carryOut(b, th, first)
	}
	return t, err
}

// plan takes a waterfall to its first card.
func plan(b *bot, th *thread) (first card, ack time.Duration, err error) {
	if ack, err = b.mention(th, "//run bench-waterfall "+th.goal); err != nil {
		return first, ack, err
	}
	first, err = th.awaitCard("")
	return first, ack, cmp.Or(err, th.expectCalls(1))
}

// carryOut takes a waterfall from its first card to its end.
func carryOut(b *bot, th *thread, first card) (resume time.Duration, err error) {
	clicked := time.Now()
	if err = b.click(th, first); err != nil {
		return 0, err
	}
	review, err := th.awaitCard(first.ts)
	if err = cmp.Or(err, th.expectCalls(3)); err != nil {
		return 0, err
	}
	resume, clicked = th.callTime(2).Sub(clicked), time.Now()
	if err = b.click(th, review); err != nil {
		return 0, err
	}
	_, err = th.await("the closing message", func(m message) bool {
		return m.isNew && m.at.After(clicked) && strings.Contains(m.body, endMark(th.goal, 3))
	})
	return resume, cmp.Or(err, th.expectCalls(3))
}

// library is written into the bot's home. The peers have the same flows in code.
var library = map[string]string{
	"recipes/bench-council3.yaml": council(3),
	"recipes/bench-council7.yaml": council(7),
	"recipes/bench-waterfall.yaml": `description: Three phases and two approvals.
engine: vogon
params: { strategy: bench-plan }
`,
	"strategies/bench-plan.yaml": `name: bench-plan
phases:
  - name: planning
    worker: ford
    workerInput: "Plan: ${params.goal}"
    checkpoint: { type: approval, message: "Go ahead?", timeoutSeconds: 86400 }
  - name: implementation
    worker: ford
    workerInput: "Implement: ${phases.planning.result}"
  - name: review
    worker: ford
    workerInput: "Review: ${phases.implementation.result}"
    checkpoint: { type: approval, message: "Accept?", timeoutSeconds: 86400 }
result:
  text: "Accepted: ${phases.review.result}"
`,
}

func council(heads int) string {
	var recipe strings.Builder
	recipe.WriteString("description: A council.\nengine: zaphod\nparams:\n  pattern: council\n  heads:\n")
	for i := range heads {
		fmt.Fprintf(&recipe, "    - { name: head%d, recipe: ford, persona: View number %d. }\n", i, i)
	}
	return recipe.String()
}
