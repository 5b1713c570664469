package recipes

import (
	"towel/internal/diag"
	"towel/internal/yamldoc"
)

// Policy says who answers a card. Its lists hold people, roles and groups.
type Policy struct {
	// Approvers, if any, answer in place of the requester and the admins.
	Approvers []string `yaml:"approvers" json:"approvers,omitempty"`
	// EscalateTo may answer too once the deadline has passed, which then starts again.
	EscalateTo []string `json:"escalateTo,omitempty"`
	Terms
}

// Terms is the part of a Policy that names nobody.
type Terms struct {
	// Quorum is how many different people must approve. One rejection rejects.
	Quorum           Count `yaml:"quorum" json:"quorum,omitempty"`
	ExcludeRequester bool  `yaml:"excludeRequester" json:"excludeRequester,omitempty"`
	// RemindEverySeconds replaces the usual, thinning pace. Zero sends no reminders.
	RemindEverySeconds *Pace `yaml:"remindEverySeconds" json:"remindEverySeconds,omitempty"`
}

// Restricts reports whether the requester's word alone may not be enough.
func (p Policy) Restricts() bool { return len(p.Approvers) > 0 || p.Quorum > 1 || p.ExcludeRequester }

// RefuseEmpty reports each of some limits that is written and names nothing, and
// so would limit nothing. An unquoted #channel is the usual cause.
func RefuseEmpty(mapping *yamldoc.Node, problems *diag.List, keys ...string) {
	for _, key := range keys {
		if list := mapping.Get(key); list != nil && (list.Is(yamldoc.Null) || list.Is(yamldoc.List) && len(list.Items) == 0) {
			problems.Errorf(list.Pos, "%s is empty; fill it in, or remove the key to do without that limit", key)
		}
	}
}

// Count is a number of people.
type Count int

// DecodeYAML implements yamldoc.Decoder.
func (c *Count) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	*c = 1
	if n.Decode((*int)(c), problems); *c < 1 {
		problems.Errorf(n.Pos, "a quorum is at least 1")
	}
}

// Pace is a number of seconds between reminders.
type Pace int

// DecodeYAML implements yamldoc.Decoder.
func (p *Pace) DecodeYAML(n *yamldoc.Node, problems *diag.List) {
	const fastest, slowest = 60, 366 * 24 * 60 * 60
	if n.Decode((*int)(p), problems); *p != 0 && (*p < fastest || *p > slowest) {
		problems.Errorf(n.Pos, "reminders are a minute to a year apart; 0 turns them off")
	}
}
