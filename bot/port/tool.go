package port

import (
	"context"
	"encoding/json"
	"time"

	"towel/recipes"
	"towel/store"
)

// Tool is something that a model, a plan or a script can call.
type Tool struct {
	ToolSpec
	ToolPolicy
	// Definition stands for whatever, beyond the schema, decides what a call
	// does. An approval lapses if it changes.
	Definition string
	// Vet, if set, sees a call's arguments before any card does. It may complete
	// them, or say why they cannot be used. Numbers are json.Number.
	Vet func(args map[string]any) error
	// Run gets arguments that fit the schema. An error means that the tool
	// could not be run; its text is shown to the model.
	Run func(ctx context.Context, call ToolCall) (ToolResult, error)
}

// ToolPolicy says who may call a tool, and how carefully. Its zero value is the
// careful one: side effects, and an approval for each call.
type ToolPolicy struct {
	// ReadOnly tools need no approval and are simply run again after a crash.
	ReadOnly bool `yaml:"readOnly"`
	// PreApproved tools have side effects but need no approval.
	PreApproved bool `yaml:"preApproved"`
	// Policy says who approves each call.
	recipes.Policy
	recipes.Audience
	// OnlyFrom hides the tool from models and from all but these trusted plans.
	OnlyFrom []string      `yaml:"onlyFrom"`
	Labels   []string      `yaml:"labels"`
	Timeout  time.Duration `yaml:"timeout"`
}

// ToolCall is one use of a tool.
type ToolCall struct {
	// ID is the same if the call is run again after a crash.
	ID        string
	Run       string
	Args      json.RawMessage
	Place     Place
	Requester Person
	// Settings are those of the process that calls.
	Settings recipes.Settings
	// ByPlan says that a plan, not a model, reads the result.
	ByPlan bool
}

// ToolResult is what a tool gave back.
type ToolResult struct {
	Text   string
	Data   json.RawMessage
	Failed bool
	// Whole exempts Text from the cap on output. The tool has bounded it.
	Whole bool
	// Offer, if set, is put in the thread.
	Offer *Offer
	// Writes are committed together with the result. They have no conditions.
	Writes store.Batch
}

// Offer is a version of one of the channel's documents, which the thread is to
// get as a file when the run ends.
type Offer struct {
	Path    string `json:"path"`
	Version int    `json:"version"`
}

// Toolbox is a source of tools whose list may change, such as an MCP server.
type Toolbox interface {
	// Tools returns at once. It returns the same slice until the list changes.
	Tools() []*Tool
}
