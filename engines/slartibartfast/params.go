package slartibartfast

import (
	"cmp"
	"slices"
	"strings"

	"towel/engines"
	"towel/internal/diag"
	"towel/internal/yamldoc"
	"towel/recipes"
	"towel/strategies"
)

// Mode says whether a plan is new.
type Mode string

// The modes.
const (
	Create Mode = "CREATE"
	Edit   Mode = "EDIT"   // a saved recipe gets its next version
	Update Mode = "UPDATE" // a script gets a successor, and stays as it is
)

// What becomes of doubtful assumptions, and of a run that is out of recoveries.
const (
	dropDoubtful = "DROP_LOW_CONF"
	keepDoubtful = "KEEP_ALL"
	askDoubtful  = "ASK_LOW_CONF"

	giveUp  = "FAIL"
	askUser = "ASK_USER"
)

// Rules are the settings that a run's gates went by.
type Rules struct {
	ConfirmationMode      string  `json:"confirmationMode"`
	ConfirmationThreshold float64 `json:"confirmationThreshold"`
	MaxSpeculativeRatio   float64 `json:"maxSpeculativeRatio"`
	EscalationMode        string  `json:"escalationMode"`
	MaxRecoveries         int     `json:"maxRecoveries"`
}

var policyKeys = []string{"approvers", "escalateToUsers", "quorum", "excludeRequester", "remindEverySeconds", "timeoutSeconds"}

type params struct {
	yamldoc.Open
	Description string `yaml:"userDescription"`
	PlanOnly    bool   `yaml:"planOnly"`
	Hints       string `yaml:"proposingHints"` // the proposer's prompt reads it
	AuditCalls  bool   `yaml:"auditLlmCalls"`

	Threshold      yamldoc.At[float64] `yaml:"confirmationThreshold"`
	MaxSpeculation yamldoc.At[float64] `yaml:"maxSpeculativeRatio"`
	MaxRecoveries  yamldoc.At[int]     `yaml:"maxRecoveries"`
	MaxCalls       yamldoc.At[int]     `yaml:"maxLlmCallsPerSpawn"`
	MaxNewRecipes  yamldoc.At[int]     `yaml:"maxNewRecipes"`

	Target       string `yaml:"targetRecipeName"`
	Script       string `yaml:"existingScriptRef"`
	PriorFailure string `yaml:"failureReason"`

	Approvers  []string           `yaml:"approvers"`
	EscalateTo []string           `yaml:"escalateToUsers"`
	Timeout    strategies.Seconds `yaml:"timeoutSeconds"`
	recipes.Terms

	// Mode is empty if framing may find that the request is an edit.
	Mode   Mode
	Schema SchemaType
	rules  Rules
}

func paramsOf(spec engines.Spec, problems *diag.List) *params {
	p := &params{AuditCalls: true}
	p.Threshold.Value, p.MaxSpeculation.Value = 0.85, 0.3
	p.MaxRecoveries.Value, p.MaxCalls.Value, p.MaxNewRecipes.Value = 5, 60, 3
	spec.Params.Decode(p, problems)
	p.Description = strings.TrimSpace(cmp.Or(p.Description, spec.Goal()))
	yamldoc.CheckRange("confirmationThreshold", p.Threshold, 0, 1, problems)
	yamldoc.CheckRange("maxSpeculativeRatio", p.MaxSpeculation, 0, 1, problems)
	yamldoc.CheckRange("maxRecoveries", p.MaxRecoveries, 0, 50, problems)
	yamldoc.CheckRange("maxLlmCallsPerSpawn", p.MaxCalls, 1, 1000, problems)
	yamldoc.CheckRange("maxNewRecipes", p.MaxNewRecipes, 0, 10, problems)
	p.rules = Rules{
		ConfirmationMode:      choice(spec, "confirmationMode", problems, dropDoubtful, keepDoubtful, askDoubtful),
		EscalationMode:        choice(spec, "escalationMode", problems, giveUp, askUser),
		ConfirmationThreshold: p.Threshold.Value, MaxSpeculativeRatio: p.MaxSpeculation.Value, MaxRecoveries: p.MaxRecoveries.Value,
	}
	p.Schema = SchemaType(choice(spec, "outputSchemaType", problems, schemaNames()...))
	p.Schema = cmp.Or(otherSpellings[p.Schema], p.Schema)
	p.readMode(spec, problems)
	p.checkPolicy(spec, problems)
	return p
}

// choice returns one of some words. The first is the default, also for a word that is not known.
func choice(spec engines.Spec, key string, problems *diag.List, words ...string) string {
	written := spec.Params.Get(key)
	i := slices.IndexFunc(words, func(word string) bool { return yamldoc.Fold(word) == yamldoc.Fold(written.String()) })
	if i < 0 && !written.Is(yamldoc.Null) {
		problems.Warnf(written.Pos, "%s %.40q is not known and is ignored%s", key, written.String(), diag.Suggest(written.String(), words))
	}
	return words[max(i, 0)]
}

func (p *params) readMode(spec engines.Spec, problems *diag.List) {
	switch p.Mode = Mode(choice(spec, "mode", problems, "", string(Create), string(Edit), string(Update))); {
	case p.Mode == "" && p.Script != "":
		p.Mode = Update
	case p.Mode == "" && p.Target != "":
		p.Mode = Edit
	}
	p.Target = strings.TrimPrefix(recipes.NewRef(recipes.Recipes, p.Target).Name, recipes.Saved+"/")
	if p.Mode == Edit && p.Target != "" && !plainName.MatchString(p.Target) {
		problems.Errorf(spec.Params.Get("targetRecipeName").Pos, "only a recipe that was saved under a plain name can be edited, and %.80q is none", p.Target)
	}
}

func (p *params) policy() recipes.Policy {
	return recipes.Policy{Approvers: p.Approvers, EscalateTo: p.EscalateTo, Terms: p.Terms}
}

func (p *params) checkPolicy(spec engines.Spec, problems *diag.List) {
	for _, key := range policyKeys {
		if given := spec.Params.Get(key); given != nil && !spec.OriginOf(key).Trusted() {
			problems.Errorf(given.Pos, "a caller cannot set %s; put it in a recipe's params", key)
		}
	}
	recipes.RefuseEmpty(spec.Params, problems, "approvers", "escalateToUsers")
	if p.EscalateTo != nil && p.Timeout.Duration == 0 {
		problems.Errorf(spec.Params.Get("escalateToUsers").Pos, "escalateToUsers are asked at the deadline; add timeoutSeconds")
	}
}
