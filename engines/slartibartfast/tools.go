package slartibartfast

import "towel/recipes"

// The tools through which the engine reads and writes. No model gets them. Each
// takes and returns JSON.
const (
	// SurveyTool returns a Survey.
	SurveyTool = "draft_survey"
	// GatherTool takes a Selection and returns []Passage.
	GatherTool = "draft_gather"
	// KeepTool takes a Passage, and keeps its findings for later runs.
	KeepTool = "draft_keep"
	// ReadTool takes and returns a Reading.
	ReadTool = "draft_read"
	// VetTool takes a Trial and returns a Verdict.
	VetTool = "draft_vet"
	// WriteTool takes a Writing.
	WriteTool = "draft_write"
)

// Classifier is the recipe that reads claims out of a passage.
const Classifier = "slartibartfast-classify"

// Survey is what the requester's plans can use in the channel.
type Survey struct {
	// Recipes are those that suit the request best, if there are too many.
	Recipes []Offer `json:"recipes"`
	Tools   []Offer `json:"tools"`
	// Saved names the recipes that can be edited.
	Saved []string `json:"saved"`
}

// Offer is a recipe or a tool.
type Offer struct {
	Name        string `json:"name"`
	Description string `json:"description"`
	// Takes is a recipe's required params, or a tool's JSON Schema.
	Takes string `json:"takes,omitempty"`
	// Asks says that a person must approve each call.
	Asks bool `json:"asks,omitempty"`
}

// Selection asks for the team's manuals, after one more.
type Selection struct {
	First string `json:"first"`
}

// Passage is a manual, or a part of a long one. It has findings, or else its text.
type Passage struct {
	Path     string    `json:"path"`
	Hash     string    `json:"hash"`
	Text     string    `json:"text,omitempty"`
	Findings []Finding `json:"claims"`
}

// Finding is a claim as a model gave it.
type Finding struct {
	Text      string `json:"text"`
	Kind      string `json:"classification"`
	Rationale string `json:"rationale"`
}

// Reading asks for documents of the channel or of its library, and comes back
// with the texts of those that exist.
type Reading struct {
	Paths []string          `json:"paths"`
	Texts map[string]string `json:"texts,omitempty"`
	// Acted says that a tool has had a side effect in the run, or a person has
	// answered a card of one of its plans.
	Acted bool `json:"acted,omitempty"`
}

// Trial asks whether a draft could be run under a name.
type Trial struct {
	Ref  recipes.Ref `json:"ref"`
	Text string      `json:"text"`
	Goal string      `json:"goal"`
	// MayLack allows required params, which a person would have to give.
	MayLack bool `json:"mayLack,omitempty"`
	// Saving asks about the name too, and for no rehearsal.
	Saving bool `json:"saving,omitempty"`
}

// Verdict has at most one of Mistakes, Refusal and DeadEnd, as plain text.
type Verdict struct {
	Mistakes string `json:"mistakes,omitempty"`
	Refusal  string `json:"refusal,omitempty"`
	DeadEnd  string `json:"deadEnd,omitempty"`
	// Paths counts the ways through the plan that were rehearsed.
	Paths int `json:"paths,omitempty"`
	// Needs names the params that a run must be given.
	Needs []string `json:"needs,omitempty"`

	// Version and Author are those of what saving would replace, and Diff is the change.
	Version int    `json:"version,omitempty"`
	Author  string `json:"author,omitempty"`
	Diff    string `json:"diff,omitempty"`
}

// Writing is a generated document. It fails if Replaces is not the version that is there.
type Writing struct {
	Path     string `json:"path"`
	Text     string `json:"text"`
	Replaces *int   `json:"replaces,omitempty"`
}
