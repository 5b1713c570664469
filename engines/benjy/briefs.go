package benjy

import (
	"fmt"
	"strings"

	"towel/engines"
	"towel/internal/codec"
	"towel/internal/prose"
)

// Briefs are kept short, for small models. The limits are in bytes.
const (
	longestQuote = 4 << 10
	// roomForResults is shared by all the results that a brief quotes.
	roomForResults = 32 << 10
)

// mostShown, of the items before or after one, keeps its cost from growing with
// the list. Only a reflection or a new plan is shown all items.
const mostShown = 50

// answer holds the fields of all four schemas.
type answer struct {
	TaskType taskType `json:"taskType"`
	Criteria []string `json:"criteria"`
	Items    []string `json:"items"`
	Reason   string   `json:"reason"`
	Passed   bool     `json:"passed"`
	Action   action   `json:"action"`
	Achieved bool     `json:"achieved"`
}

// The reason comes first, so that a model thinks before it decides.
const (
	evaluateSchema = `{"type":"object","required":["reason","passed"],"properties":{"reason":{"type":"string"},"passed":{"type":"boolean"}}}`
	reflectSchema  = `{"type":"object","required":["reason","achieved"],"properties":{"reason":{"type":"string"},"achieved":{"type":"boolean"},"items":` + texts + `}}}`

	// texts lacks its closing brace.
	texts = `{"type":"array","items":{"type":"string","minLength":1}`
)

func (r *run) interpretSchema() string {
	return fmt.Sprintf(`{"type":"object","required":["taskType","criteria","items"],"properties":{"taskType":{"type":"string","enum":%s},"criteria":%s,"minItems":1},"items":%[2]s,"minItems":1}}}`,
		codec.Encode(r.openTypes()), texts)
}

func (r *run) routeSchema() string {
	return fmt.Sprintf(`{"type":"object","required":["reason","action"],"properties":{"reason":{"type":"string"},"action":{"type":"string","enum":%s},"items":%s}}}`,
		codec.Encode(r.actions()), texts)
}

// openTypes keeps a new plan from leaving a failing check behind.
func (r *run) openTypes() []taskType {
	if r.LastCheck == engines.StepFailed {
		return []taskType{coding}
	}
	return r.TaskTypes.Value
}

func (r *run) interpretBrief() string {
	return prose.Paragraphs(r.background(r.At), section("Why the last plan was given up", r.notes.Read(r.Setback)),
		fmt.Sprintf("Give the task type, the acceptance criteria, and the items to work on, in order: %d at most.", r.MaxInitialItems))
}

func (r *run) workBrief() string {
	var command string
	if r.Type == coding {
		command = r.Features.Check.Command.Value
	}
	return prose.Paragraphs(r.notes.Read(r.item().Task), "That is your one item of a larger job. Do it, and leave the rest to others.", r.background(mostShown),
		section("This command must succeed afterwards, in the shell's directory", command),
		section("The last attempt at your item", clip(r.notes.Read(r.item().Result), longestQuote)),
		section("What went wrong before", r.notes.Read(r.Setback)))
}

func (r *run) evaluateBrief() string {
	var check string
	if r.Type == coding && r.LastCheck == engines.StepDone {
		check = prose.Paragraphs("It passed.", r.notes.Read(r.Output))
	}
	return prose.Paragraphs(r.aim(), section("The item", r.notes.Read(r.item().Task)), section("Its result", clip(r.notes.Read(r.item().Result), roomForResults)),
		section("The check command", check), "Has this one item been done?")
}

func (r *run) routeBrief() string {
	var choices []string
	for _, a := range r.actions() {
		choices = append(choices, string(a)+": "+meanings[a])
	}
	return prose.Paragraphs(r.background(mostShown), section("Items to come", bullets(r.toCome())), section("The item that is in trouble", r.notes.Read(r.item().Task)),
		section("Its last result", clip(r.notes.Read(r.item().Result), longestQuote)), section("What went wrong", r.notes.Read(r.Setback)),
		fmt.Sprintf("Attempts left: %d.", max(r.MaxItemAttempts-r.Tried, 0)), section("Choose one action", bullets(choices)))
}

func (r *run) toCome() (tasks []string) {
	later := r.Items[r.At+1:]
	for i, it := range later {
		if i == mostShown {
			return append(tasks, fmt.Sprintf("and %d more", len(later)-i))
		}
		tasks = append(tasks, prose.Shorten(r.notes.Read(it.Task), longestLine))
	}
	return tasks
}

func (r *run) reflectBrief() string {
	return prose.Paragraphs(r.background(r.At), r.checkLine(), "Does the work as a whole meet every criterion? If not, list the items that would close the gap.")
}

func (r *run) aim() string {
	return prose.Paragraphs(section("The goal", r.process.Goal()), section("Acceptance criteria", bullets(r.readAll(r.Criteria))), r.guidance())
}

func (r *run) guidance() string {
	return section("Guidance from the requester", bullets(r.readAll(r.Guidance)))
}

// background is the aim, and what came of the last items that were settled.
func (r *run) background(most int) string {
	parts, first := []string{r.aim()}, max(r.At-most, 0)
	if first > 0 {
		parts = append(parts, fmt.Sprintf("[The items before item %d are settled, and not shown]", first+1))
	}
	for i, it := range r.Items[first:r.At] {
		result := clip(r.notes.Read(it.Result), roomForResults/(r.At-first))
		if it.Status == engines.StepSkipped {
			result = "The requester chose to leave this out."
		}
		parts = append(parts, section(fmt.Sprintf("Item %d: %s", first+i+1, prose.Shorten(r.notes.Read(it.Task), longestLabel)), result))
	}
	return prose.Paragraphs(parts...)
}

func section(title, body string) string {
	if body == "" {
		return ""
	}
	return "[" + title + "]\n" + strings.TrimSpace(body)
}

func bullets(lines []string) string {
	if len(lines) == 0 {
		return ""
	}
	return "- " + strings.Join(lines, "\n- ")
}

// clip keeps both ends of a long text, since errors and conclusions come last.
func clip(words string, most int) string {
	if len(words) <= most {
		return words
	}
	return strings.ToValidUTF8(words[:most/2]+"\n[…]\n"+words[len(words)-most/2:], "")
}
