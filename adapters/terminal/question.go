package terminal

import (
	"slices"
	"strconv"
	"strings"

	"towel/bot/port"
	"towel/bot/present"
)

// question is a message with buttons, which are pressed by typing.
type question struct {
	subject, title string
	buttons        []port.Button
	// card says that it stays open until the bot settles it.
	card bool
	// write is the button whose form takes an answer in the person's own words.
	write port.Button
}

func questionIn(m port.Message) *question {
	q := &question{title: m.Title, buttons: slices.Concat(m.Choices, m.Buttons), card: m.Tone.Asks()}
	asks := false
	for _, button := range q.buttons {
		var action string
		if q.subject, action = present.SplitButtonID(button.ID); action == present.Write {
			q.write = button
		}
		// A status report offers to stop or steer its run, but asks nothing.
		asks = asks || m.Ending != nil || action != "stop" && !strings.HasPrefix(action, present.ActionPrefix)
	}
	if !asks {
		return nil
	}
	return q
}

// wantsText reports whether words are the expected answer, so that "2" and
// "yes" mean themselves.
func (q *question) wantsText() bool { return q.write.Style == port.Primary }

var styleOfWord = map[string]port.ButtonStyle{
	"yes": port.Primary, "y": port.Primary, "approve": port.Primary,
	"no": port.Danger, "n": port.Danger, "reject": port.Danger,
}

// match returns the button that an answer presses and, if the answer is in the
// person's own words, those.
func (q *question) match(answer string) (button port.Button, words string, ok bool) {
	answer = strings.TrimSpace(answer)
	i := slices.IndexFunc(q.buttons, func(b port.Button) bool { return strings.EqualFold(b.Label, answer) })
	if style, isWord := styleOfWord[strings.ToLower(answer)]; i < 0 && !q.wantsText() {
		if number, err := strconv.Atoi(answer); err == nil && 0 < number && number <= len(q.buttons) {
			i = number - 1
		} else if isWord && q.card {
			i = slices.IndexFunc(q.buttons, func(b port.Button) bool { return b.Style == style })
		}
	}
	if i >= 0 {
		return q.buttons[i], "", true
	}
	return q.write, answer, q.write.ID != "" && answer != ""
}

func (q *question) labels() string {
	var labels []string
	for _, button := range q.buttons {
		labels = append(labels, strconv.Quote(button.Label))
	}
	return strings.Join(labels, ", ")
}
