package ford

import (
	"slices"

	"towel/engines"
)

const (
	// mostMessages bounds what each call carries, and so its cost, where the
	// model's window would let a conversation grow for weeks.
	mostMessages = 200
	// The newest messages stay word for word: many if the history is merely long,
	// and few if it fills the window.
	keptIfLong, keptIfCrowded = 50, 6

	summaryRequest = `Write notes that will replace the conversation above; you will carry on from them alone.
Keep the task, who asked for what, decisions, facts and figures found, names and ids, and what is still open. Drop the rest. Write only the notes.`
)

// summarise returns the call that sums up the older part of a history, if that
// is due. The cut never parts a tool call from its results.
func (m *machine) summarise(history, added []engines.Message) (call engines.CallModel, due bool) {
	keep, leastGain := keptIfLong, mostMessages/2
	if m.Crowded {
		keep, leastGain, m.Crowded, m.Squeezed = keptIfCrowded, 1, false, true
	} else if len(history)+len(added) <= mostMessages+m.Tolerated {
		return call, false
	}
	history = slices.Concat(history, added)
	cut := len(history) - min(keep, len(history)/2)
	for cut > 0 && cut < len(history) && history[cut].Role == engines.Tool {
		cut--
	}
	m.Keep = len(history) - cut
	return engines.CallModel{
		Key: summaryKey, Skip: m.Keep, Tools: engines.ToolsDescribed,
		Messages: []engines.Message{engines.UserText(summaryRequest)},
	}, cut >= leastGain && m.Keep > 0
}

func (m *machine) summarised(p *engines.Process, notes string) []engines.Effect {
	m.Tolerated = 0
	summary := engines.Message{Role: engines.User, Speaker: "your notes on the conversation so far", Text: notes}
	return []engines.Effect{engines.Compact{Summary: summary, Keep: m.Keep}, m.ask(p)}
}
