package engines

import (
	"time"

	"towel/recipes"
)

// Card is a question that only a person can answer.
type Card struct {
	Type  CardType `json:"type"`
	Title string   `json:"title"`
	// Body is Markdown: the thing being decided.
	Body    string   `json:"body,omitempty"`
	Options []string `json:"options,omitempty"`
	// FreeText lets a decision be answered with something other than an option.
	FreeText bool `json:"freeText,omitempty"`
	// Yes and No label an approval's buttons, in place of Approve and Reject.
	Yes string `json:"yes,omitempty"`
	No  string `json:"no,omitempty"`

	Criticality Criticality `json:"criticality,omitempty"`
	// Default is adopted at once if the card is LOW: "yes" or "no", an option, or text.
	Default string `json:"default,omitempty"`
	// Timeout counts from the card's delivery. Zero waits for ever.
	Timeout time.Duration `json:"timeout,omitempty"`
	recipes.Policy
	// OrAdmins lets the admins answer beside the approvers.
	OrAdmins bool `json:"orAdmins,omitempty"`
	// Casual cards offer only their options, and send no reminders.
	Casual bool `json:"casual,omitempty"`
	// ButtonsOnly refuses typed answers.
	ButtonsOnly bool     `json:"buttonsOnly,omitempty"`
	Tags        []string `json:"tags,omitempty"`
}

// CardType is the kind of answer that a card takes.
type CardType string

// The card types.
const (
	Approval CardType = "approval"
	Decision CardType = "decision"
	Feedback CardType = "feedback"
)

// Criticality is how much a card matters. Empty is Normal.
type Criticality string

// The criticalities.
const (
	Low      Criticality = "LOW"
	Normal   Criticality = "NORMAL"
	Critical Criticality = "CRITICAL"
)

// The values of a decided approval.
const (
	Yes = "yes"
	No  = "no"
)

// Answer is how a card was settled.
type Answer struct {
	Outcome AnswerOutcome `json:"outcome"`
	// Value is Yes or No, the chosen option, or the feedback.
	Value  string `json:"value,omitempty"`
	Reason string `json:"reason,omitempty"`
	// By is zero for a timeout and for a default.
	By Actor `json:"by,omitzero"`
}

// Approved reports whether the answer is a decided yes.
func (a Answer) Approved() bool { return a.Outcome == Decided && a.Value == Yes }

// AnswerOutcome is the kind of an Answer.
type AnswerOutcome string

// The ways in which a card is settled. Engines never see Withdrawn.
const (
	Decided          AnswerOutcome = "decided"
	InsufficientInfo AnswerOutcome = "insufficient_info"
	Undecidable      AnswerOutcome = "undecidable"
	TimedOut         AnswerOutcome = "timeout"
	Withdrawn        AnswerOutcome = "withdrawn"
)
