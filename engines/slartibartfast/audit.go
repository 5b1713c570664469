package slartibartfast

import (
	"strconv"
	"time"

	"towel/engines"
	"towel/internal/codec"
)

// Audit is how a plan came about. Each part names what it rests on: a draft its
// subgoals, a subgoal its criteria and claims, a claim its source. It is the
// run's data, and is kept beside the plan as audit.json.
type Audit struct {
	RunID           string `json:"runId"`
	UserDescription string `json:"userDescription"`
	// Changes are what people asked for once they had seen a draft.
	Changes []string   `json:"changes,omitempty"`
	Schema  SchemaType `json:"outputSchemaType"`
	Mode    Mode       `json:"mode"`
	Status  Phase      `json:"status"`
	Rules

	Goal               Goal        `json:"goal"`
	AcceptanceCriteria []Criterion `json:"acceptanceCriteria,omitempty"`
	Sources            []Source    `json:"evidenceSources,omitempty"`
	Claims             []Claim     `json:"evidenceClaims,omitempty"`
	Subgoals           []Subgoal   `json:"subgoals,omitempty"`
	DecompositionID    string      `json:"decompositionRationaleId,omitempty"`
	Draft              *Draft      `json:"proposedRecipe,omitempty"`
	Rationales         []Rationale `json:"rationales,omitempty"`

	Iterations []Iteration `json:"iterations,omitempty"`
	Calls      []Call      `json:"llmCallRecords,omitempty"`
	// Report is what the last gate found.
	Report        []Check   `json:"validationReport,omitempty"`
	Recovery      *Recovery `json:"pendingRecovery,omitempty"`
	RecoveryCount int       `json:"recoveryCount"`

	Termination *Termination `json:"terminationRationale,omitempty"`
	Path        string       `json:"persistedRecipePath,omitempty"`
	// Recipe is the name by which this very draft can be run.
	Recipe        string          `json:"recipe,omitempty"`
	Child         string          `json:"childExecutionProcessId,omitempty"`
	ChildOutcome  engines.Outcome `json:"childExecutionOutcome,omitempty"`
	FailureReason string          `json:"failureReason,omitempty"`
}

// AuditOf reads the audit out of a process's state, or out of its result's data.
func AuditOf(state []byte) (audit Audit, err error) {
	err = codec.Decode(state, &audit)
	return audit, err
}

// Goal is the request, restated.
type Goal struct {
	Framed  string      `json:"framed"`
	Stated  []Criterion `json:"statedCriteria,omitempty"`
	Assumed []Criterion `json:"assumedCriteria,omitempty"`
}

// Criterion is something that must hold of the plan or of what it makes.
type Criterion struct {
	ID          string  `json:"id"`
	Text        string  `json:"text"`
	Origin      string  `json:"origin"`
	Confidence  float64 `json:"confidence"`
	RationaleID string  `json:"rationaleId,omitempty"`
}

// Source is the request, or a manual or a part of one.
type Source struct {
	ID          string `json:"id"`
	Path        string `json:"path"`
	Hash        string `json:"hash,omitempty"`
	RationaleID string `json:"gatheringRationaleId"`
}

// Claim is one statement of a source.
type Claim struct {
	ID          string `json:"id"`
	SourceID    string `json:"sourceId"`
	Text        string `json:"text"`
	Kind        string `json:"classification"`
	RationaleID string `json:"classificationRationaleId,omitempty"`
}

// Subgoal is a part of what the plan must do.
type Subgoal struct {
	ID          string   `json:"id"`
	Text        string   `json:"text"`
	Criteria    []string `json:"criterionRefs"`
	Evidence    []string `json:"evidenceRefs"`
	Speculative bool     `json:"speculative"`
	RationaleID string   `json:"rationaleId,omitempty"`
	// Writes holds the paths of the documents that must exist afterwards.
	Writes []string `json:"writes,omitempty"`
}

// Draft is a plan as a model wrote it.
type Draft struct {
	Name string `json:"name"`
	Text string `json:"text"`
	// Justifications gives the subgoal that each part of the text serves.
	Justifications map[string]string `json:"justifications"`
	RationaleID    string            `json:"shapeRationaleId"`
	Confidence     float64           `json:"confidence"`
}

// Rationale is a reason that something else refers to.
type Rationale struct {
	ID    string `json:"id"`
	Phase Phase  `json:"phase"`
	Text  string `json:"text"`
}

// Iteration is one entry into a phase.
type Iteration struct {
	Phase  Phase     `json:"phase"`
	At     time.Time `json:"at"`
	CallID string    `json:"llmCallRecordId,omitempty"`
	// SentBack is why a gate did not let the work pass.
	SentBack string `json:"sentBack,omitempty"`
}

// Call is one question to a model. Its process holds the prompts and replies.
type Call struct {
	ID      string          `json:"id"`
	Phase   Phase           `json:"phase"`
	Process string          `json:"processId"`
	Tries   int             `json:"attempts"`
	Outcome engines.Outcome `json:"outcome"`
}

// Check is one rule of a gate. It has passed if it has no problem.
type Check struct {
	Rule    string `json:"rule"`
	Passed  bool   `json:"passed"`
	Problem string `json:"problem,omitempty"`
}

// Recovery is work that a gate has sent back.
type Recovery struct {
	From Phase  `json:"fromPhase"`
	To   Phase  `json:"toPhase"`
	Hint string `json:"hint"`
}

// Termination is why the plan was taken to be good enough.
type Termination struct {
	Stated    []string `json:"statedCriteriaSatisfied"`
	Granted   []string `json:"assumedCriteriaTakenForGranted"`
	Confirmed []string `json:"assumedCriteriaUserConfirmed"`
	// Coverage lists the subgoals that address each criterion.
	Coverage         map[string][]string `json:"criterionCoverage"`
	EvidenceCoverage float64             `json:"evidenceCoverage"`
	Iterations       int                 `json:"iterationCount"`
	Recoveries       int                 `json:"recoveryEvents"`
	Confidence       float64             `json:"finalConfidence"`
}

func nextID[T any](prefix string, earlier []T) string { return prefix + strconv.Itoa(len(earlier)+1) }

// because keeps a reason, and returns its id.
func (a *Audit) because(text string) string {
	id := nextID("rt", a.Rationales)
	a.Rationales = append(a.Rationales, Rationale{id, a.Status, text})
	return id
}

func (a *Audit) speculation() float64 {
	guesses := 0
	for _, s := range a.Subgoals {
		if s.Speculative {
			guesses++
		}
	}
	return float64(guesses) / float64(max(len(a.Subgoals), 1))
}

func (a *Audit) coverage() map[string][]string {
	serving := map[string][]string{}
	for _, s := range a.Subgoals {
		for _, id := range s.Criteria {
			serving[id] = append(serving[id], s.ID)
		}
	}
	return serving
}

func (a *Audit) sumUp() {
	t := &Termination{
		Stated: []string{}, Granted: []string{}, Confirmed: []string{}, Coverage: a.coverage(),
		EvidenceCoverage: 1 - a.speculation(), Iterations: len(a.Iterations), Confidence: a.Draft.Confidence,
	}
	for _, c := range a.AcceptanceCriteria {
		switch c.Origin {
		case userStated:
			t.Stated = append(t.Stated, c.ID)
		case userConfirmed:
			t.Confirmed = append(t.Confirmed, c.ID)
		default:
			t.Granted = append(t.Granted, c.ID)
		}
	}
	for _, each := range a.Iterations {
		if each.SentBack != "" {
			t.Recoveries++
		}
	}
	a.Termination = t
}
